"""The link graph as arrays, indexed by page id.

Each page's links are stored a second time, packed into one row of `outlinks`, because reading
`edges` row by row takes longer than all the rest of ranking.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import insert_columns, insert_rows, read_integers
from crawlrank.storage.codes import LinkFlag
from crawlrank.storage.database import Connection, get_meta

_LINK = np.dtype([("target", "<i4"), ("flags", "u1")])
_WEIGHT = np.dtype("<f8")
_PAGES_PER_STEP = 20_000


@dataclass(frozen=True)
class Links:
    """Page `i` links to `targets[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    targets: NDArray[np.int32]
    flags: NDArray[np.uint8]
    weights: NDArray[np.float64] | None  # 0 for a link without one; None when no link has one


def pack_links(
    db: Connection,
    sources: NDArray[np.integer],
    targets: NDArray[np.integer],
    flags: NDArray[np.integer],
    weights: NDArray[np.float64] | None = None,
) -> None:
    """Store all the links of some pages, sorted by source, beside their rows in `edges`."""
    links = np.empty(len(targets), _LINK)
    links["target"], links["flags"] = targets, flags
    starts = np.flatnonzero(np.diff(sources, prepend=0))
    ends = np.append(starts[1:], len(links))
    for first in range(0, len(starts), _PAGES_PER_STEP):
        step = slice(first, first + _PAGES_PER_STEP)
        spans = list(map(slice, starts[step].tolist(), ends[step].tolist()))
        insert_columns(
            db,
            "REPLACE INTO outlinks",
            sources[starts[step]],
            [links[span].tobytes() for span in spans],
            [None if weights is None else weights[s].astype(_WEIGHT).tobytes() for s in spans],
        )


@contextmanager
def inlinks_indexed_afterwards(db: Connection) -> Iterator[None]:
    """For filling an empty `edges`: building its index at the end spares many scattered writes."""
    figures = db.execute("SELECT * FROM sqlite_stat1 WHERE idx = 'inlinks'").fetchall()
    db.execute("DROP INDEX inlinks")  # which also drops the planner's figures
    yield
    db.execute("PRAGMA threads = 2")  # for sorting
    db.execute("CREATE INDEX inlinks ON edges (target)")
    insert_rows(db, "INSERT INTO sqlite_stat1", figures)


def read_links(db: Connection, size: int) -> Links:
    """Call this inside a transaction, or while no crawl writes."""
    (stored,) = db.execute("SELECT total(length(links)) FROM outlinks").fetchone()
    count = int(stored) // _LINK.itemsize
    offsets = np.zeros(size + 1, np.int64)
    targets, flags = np.empty(count, np.int32), np.empty(count, np.uint8)
    weights = np.empty(count) if get_meta(db, "weighted") else None
    no_weights = f"zeroblob(length(links) / {_LINK.itemsize} * {_WEIGHT.itemsize})"
    third = "" if weights is None else f", ifnull(weights, {no_weights})"
    cursor, done = db.execute(f"SELECT id + 1, links{third} FROM outlinks ORDER BY id"), 0
    while rows := cursor.fetchmany(_PAGES_PER_STEP):
        after, packed, *packed_weights = zip(*rows, strict=True)
        offsets[list(after)] = np.fromiter(map(len, packed), np.int64) // _LINK.itemsize
        links = np.frombuffer(b"".join(packed), _LINK)
        span = slice(done, done + len(links))
        targets[span], flags[span], done = links["target"], links["flags"], span.stop
        if weights is not None:
            weights[span] = np.frombuffer(b"".join(packed_weights[0]), _WEIGHT)
    return Links(np.cumsum(offsets, out=offsets), targets, flags, weights)


def read_anchored_links(
    db: Connection,
) -> Iterator[tuple[int, NDArray[np.int32], list[str], list[str]]]:
    """Each crawled page, with the ids, the URLs and the anchors of its links."""
    rows = db.execute(
        "SELECT source, target, url, ifnull(anchor, '') FROM edges CROSS JOIN urls ON id = target"
        " WHERE NOT flags & ? ORDER BY source",
        (LinkFlag.IMPORTED,),
    )
    for source, links in groupby(rows, itemgetter(0)):
        _, targets, urls, anchors = zip(*links, strict=True)
        yield source, np.array(targets, np.int32), list(urls), list(anchors)


def read_redirects(db: Connection, size: int) -> NDArray[np.int32]:
    """Where each page redirects to, or 0."""
    redirects = np.zeros(size, np.int32)
    read_integers(db, "fetches", {"ifnull(redirect_to, 0)": redirects})
    return redirects
