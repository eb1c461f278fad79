"""Publishing scores. Readers see the old ones or the new ones, never a mixture.

Rows are written in short transactions under a new generation number. One last transaction points
`meta` at that generation, and then the old rows are deleted.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import insert_columns, insert_rows
from crawlrank.storage.database import Connection, get_meta, set_meta, transaction
from crawlrank.storage.locks import Turns

_ROWS_PER_TRANSACTION = 100_000
_TABLES = {
    "generation": {"ranks": "page", "folds": "page", "topic_ranks": "topic, page"},
    "reverse_generation": {"reverse_ranks": "page"},
    "host_generation": {"host_ranks": "host"},
}


class Generation:
    """Only one may be under way in a database at a time."""

    def __init__(self, db: Connection, pointer: str) -> None:
        self._db, self._pointer = db, pointer
        self._number = get_meta(db, pointer, 0) + 1
        self._turn = Turns(db).take
        self._delete_all_but(self._number - 1)  # what a killed job left

    def write(self, table: str, *columns: NDArray[np.generic] | int | None) -> None:
        """A number or None stands for a column that is the same in every row."""
        arrays = [column for column in columns if isinstance(column, np.ndarray)]
        cells = ["?" if isinstance(c, np.ndarray) else str(c or "NULL") for c in columns]
        row = f"({self._number},{','.join(cells)})"
        for start in range(0, len(arrays[0]), _ROWS_PER_TRANSACTION):
            chunk = [array[start : start + _ROWS_PER_TRANSACTION] for array in arrays]
            with self._turn():
                insert_columns(self._db, f"INSERT INTO {table}", *chunk, row=row)

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """What is written in this block appears together with the scores."""
        with transaction(self._db):
            yield
            set_meta(self._db, **{self._pointer: self._number})
        self._delete_all_but(self._number)

    def _delete_all_but(self, kept: int) -> None:
        for table, key in _TABLES[self._pointer].items():
            for generation in (kept - 1, kept + 1):
                rows = f"FROM {table} WHERE generation = {generation}"
                while self._db.execute(f"SELECT 1 {rows}").fetchone():
                    last = self._db.execute(
                        f"SELECT {key} {rows} ORDER BY {key} LIMIT 1 OFFSET ?",
                        (4 * _ROWS_PER_TRANSACTION,),
                    ).fetchone()
                    up_to = f"AND ({key}) <= ({','.join(map(str, last))})" if last else ""
                    with self._turn():
                        self._db.execute(f"DELETE {rows} {up_to}")


def write_depths(db: Connection, pages: NDArray[np.int64], depths: NDArray[np.int32]) -> None:
    db.executemany(
        "UPDATE frontier SET depth = ? WHERE id = ?",
        zip(depths.tolist(), pages.tolist(), strict=True),
    )


def write_copies(
    db: Connection, old: Mapping[int, tuple[int, float]], new: Mapping[int, tuple[int, float]]
) -> None:
    """Only the differences, so that marks made by a crawl in the meantime survive."""
    db.executemany("DELETE FROM copies WHERE id = ?", [(page,) for page in old.keys() - new])
    insert_rows(
        db, "REPLACE INTO copies", ((page, *row) for page, row in new.items() - old.items())
    )
