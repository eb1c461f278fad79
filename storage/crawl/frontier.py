"""The frontier's rows in the file.

In a large crawl, each commit moves cash to pages all over the table, and rewriting those rows
would hold up the writer. So such a commit appends the new balances to a journal
instead, and a later one folds the journal into the table.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import insert_columns, read_integers
from crawlrank.storage.database import Connection

_COLUMNS = ("state", "flags", "hops", "depth", "cash", "history")
_ROWS_PER_WRITE = 50_000
BALANCE = np.dtype([("page", "<i4"), ("cash", "<i8")])


class FrontierChanges(NamedTuple):
    pages: NDArray[np.int64]
    rows: NDArray[Any]  # of those pages, with a field for each column
    balances: NDArray[Any] | None  # for the journal; None if the rows make the journal obsolete

    def write(self, db: Connection) -> None:
        for start in range(0, len(self.pages), _ROWS_PER_WRITE):
            step = slice(start, start + _ROWS_PER_WRITE)
            columns = (self.rows[name][step] for name in _COLUMNS)
            insert_columns(db, "REPLACE INTO frontier", self.pages[step], *columns)
        if self.balances is None:
            db.execute("DELETE FROM cash_journal")
        else:
            db.execute("INSERT INTO cash_journal (balances) VALUES (?)", (self.balances.tobytes(),))


def read_frontier(db: Connection, rows: NDArray[Any]) -> NDArray[np.int32]:
    """Fill in the rows. Returns the pages whose cash came from the journal."""
    small = np.zeros(len(rows), np.int64)  # four columns in one, since each takes time to read
    packed = "state | (flags << 8) | (hops << 16) | (depth << 24)"
    read_integers(db, "frontier", {packed: small, "cash": rows["cash"], "history": rows["history"]})
    for shift, column in enumerate(_COLUMNS[:4]):
        rows[column] = small >> 8 * shift  # cut to the column's width
    read_integers(db, "urls", {"host": rows["host"]})
    journalled = [np.zeros(0, np.int32)]
    for (entry,) in db.execute("SELECT balances FROM cash_journal ORDER BY id"):
        balances = np.frombuffer(entry, BALANCE)
        rows["cash"][balances["page"]] = balances["cash"]
        journalled.append(balances["page"])
    return np.concatenate(journalled)
