"""Moving many rows between SQLite and Python at little cost a row."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.database import Connection

Column = Sequence[Any] | NDArray[Any]

_VALUES_PER_STATEMENT = 8192
_IDS_PER_READ = 50_000


def insert_columns(
    db: Connection, into: str, *columns: Column, row: str = "", then: str = ""
) -> None:
    """Run `{into} VALUES {row}, ... {then}` for rows given column by column."""
    cells: list[Any] = [None] * (len(columns) * len(columns[0]))
    for index, column in enumerate(columns):
        cells[index :: len(columns)] = column.tolist() if isinstance(column, np.ndarray) else column
    _insert_cells(db, into, len(columns), cells, row, then)


def insert_rows(db: Connection, into: str, rows: Iterable[Sequence[Any]]) -> None:
    if listed := list(rows):
        _insert_cells(db, into, len(listed[0]), list(chain.from_iterable(listed)), "", "")


def _insert_cells(
    db: Connection, into: str, width: int, cells: list[Any], row: str, then: str
) -> None:
    # Many rows a statement: fewer calls into SQLite, and the GIL changes hands less often.
    row = row or f"({','.join('?' * width)})"
    done = 0
    for rows in (_VALUES_PER_STATEMENT // width, 128, 8, 1):
        step = rows * width
        end = len(cells) - (len(cells) - done) % step
        if end > done:
            db.executemany(
                f"{into} VALUES {','.join([row] * rows)} {then}",
                (cells[start : start + step] for start in range(done, end, step)),
            )
        done = end


def parse_integers(joined: str | None) -> NDArray[np.int64]:
    return np.fromstring(joined or "", dtype=np.int64, sep=",")


def id_limit(db: Connection) -> int:
    """One more than the highest page id. Ids count from 1, so 0 can mean no page."""
    return int(db.execute("SELECT coalesce(max(id), 0) + 1 FROM urls").fetchone()[0])


def read_integers(db: Connection, table: str, into: dict[str, NDArray[Any]]) -> None:
    """Fill arrays, indexed by id, with integer expressions over a table. None may be NULL."""
    joined = ", ".join(f"group_concat({expression})" for expression in ("id", *into))
    size = len(next(iter(into.values())))
    for start in range(0, size, _IDS_PER_READ):
        bounds = (start, min(start + _IDS_PER_READ, size))
        row = db.execute(f"SELECT {joined} FROM {table} WHERE id >= ? AND id < ?", bounds)
        ids, *columns = map(parse_integers, row.fetchone())
        for array, column in zip(into.values(), columns, strict=True):
            array[ids] = column


def read_mask(db: Connection, query: str, size: int) -> NDArray[np.bool_]:
    """Marks each `id` that the query gives."""
    mask = np.zeros(size, np.bool_)
    mask[parse_integers(db.execute(f"SELECT group_concat(id) FROM ({query})").fetchone()[0])] = True
    return mask


def read_by_id(db: Connection, table: str, column: str, ids: Column) -> Iterator[tuple[int, Any]]:
    """`(id, column)` for those of the ids that the table holds, in the order given."""
    for start in range(0, len(ids), _IDS_PER_READ):
        wanted = json.dumps(np.asarray(ids[start : start + _IDS_PER_READ]).tolist())
        yield from db.execute(
            f"SELECT t.id, t.{column} FROM json_each(?) CROSS JOIN {table} AS t ON t.id = value",
            (wanted,),
        )
