"""Rows as users get them: a list of dicts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from crawlrank.storage.database import Connection

Row = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any]


class Listing(list[Row]):
    """A list of rows that knows its columns even when it is empty."""

    def __init__(self, columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
        self.columns: list[str] = []
        for name in columns:  # a query may give two columns one name
            unique, repeat = name, 1
            while unique in self.columns:
                repeat += 1
                unique = f"{name}_{repeat}"
            self.columns.append(unique)
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in rows)


def select(db: Connection, query: str, parameters: Parameters = (), limit: int = 0) -> Listing:
    cursor = db.execute(query, parameters)
    columns = [column[0] for column in cursor.description or ()]
    return Listing(columns, cursor.fetchmany(limit) if limit else cursor)
