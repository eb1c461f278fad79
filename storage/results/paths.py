"""What `rank` reads and writes to tell which pages have lost every path."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crawlrank.config.causes import Cause
from crawlrank.storage.bulk import insert_columns, read_mask
from crawlrank.storage.database import Connection

_VARIANTS = 100  # of one place, by their queries


def read_pathless(db: Connection, size: int) -> NDArray[np.bool_]:
    return read_mask(db, "SELECT id FROM pathless", size)


def read_not_current(db: Connection, size: int) -> NDArray[np.bool_]:
    return read_mask(db, "SELECT id FROM not_current", size)


def write_pathless(db: Connection, pages: NDArray[np.int64]) -> None:
    db.execute("DELETE FROM pathless")
    insert_columns(db, "INSERT INTO pathless", pages)


def read_detours(db: Connection) -> Iterator[tuple[int, int]]:
    """Each kept page that now redirects temporarily, and where to.

    Its row still holds the old answer, so only the end of its reason has the place, with no query.
    """
    kept = db.execute("SELECT id, reason FROM fetches WHERE cause = ?", (Cause.TEMPORARY_REDIRECT,))
    query = "SELECT id FROM urls WHERE url = ?1 OR (url >= ?1 || '?' AND url < ?1 || '@')"
    for page, reason in kept:
        targets = db.execute(f"{query} LIMIT {_VARIANTS}", (reason.rpartition(" ")[2],))
        yield from ((page, target) for (target,) in targets)


def newly_unreadable(db: Connection, size: int) -> NDArray[np.bool_]:
    """The URLs that the latest refresh was the first to find failing, in a way that may pass."""
    query = """
        SELECT id FROM page_changes CROSS JOIN fetches ON id = page
        WHERE change IN ('new', 'changed') AND (status ISNULL OR status >= 500 OR status = 429)
            AND run >= coalesce(
                (SELECT max(id) FROM runs JOIN crawl_starts ON run = id
                    WHERE kind = 'refresh' AND NOT resumes_refresh),
                (SELECT max(run) FROM page_changes))"""  # a shard has no record of the runs
    return read_mask(db, query, size)


def maybe_archived(db: Connection, size: int) -> NDArray[np.bool_]:
    """In a file that something was imported into, the URLs of hosts that have no seed."""
    if not db.execute("SELECT 1 FROM runs WHERE kind = 'import'").fetchone():
        return np.zeros(size, np.bool_)
    seeded = "SELECT host FROM seeds CROSS JOIN urls ON id = page"
    return read_mask(db, f"SELECT id FROM urls WHERE host NOT IN ({seeded})", size)
