"""The stored link graph as arrays, indexed by page id."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import parse_integers, read_integers
from crawlrank.storage.database import Connection, get_meta

_LINKS_PER_READ = 500_000


@dataclass(frozen=True)
class Links:
    """Page `i` links to `targets[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    targets: NDArray[np.int32]
    flags: NDArray[np.uint8]
    weights: NDArray[np.float64] | None  # 0 for a link without one; None when no link has one


def read_links(db: Connection, size: int) -> Links:
    """Call this inside a transaction, or while no crawl writes."""
    (count,) = db.execute("SELECT count(*) FROM edges").fetchone()
    offsets = np.zeros(size + 1, np.int64)
    targets, flags = np.empty(count, np.int32), np.empty(count, np.uint8)
    weights = np.empty(count) if get_meta(db, "weighted") else None
    step = max(1, size * _LINKS_PER_READ // max(count, 1))
    done = 0
    for first in range(0, size, step):
        rows, bounds = "FROM edges WHERE source >= ?1 AND source < ?2", (first, first + step)
        # One string a chunk is several times as fast as a tuple a row.
        joined = db.execute(
            "SELECT group_concat(source - ?1), group_concat(target << 3 | flags) " + rows,
            bounds,
        )
        sources, packed = map(parse_integers, joined.fetchone())
        degrees = np.bincount(sources)
        offsets[first + 1 : first + 1 + len(degrees)] = degrees
        chunk = slice(done, done + len(packed))
        targets[chunk], flags[chunk] = packed >> 3, packed & 7
        if weights is not None:
            weights[chunk] = [w for (w,) in db.execute(f"SELECT ifnull(weight, 0) {rows}", bounds)]
        done = chunk.stop
    return Links(np.cumsum(offsets, out=offsets), targets, flags, weights)


def read_redirects(db: Connection, size: int) -> NDArray[np.int32]:
    """Where each page redirects to, or 0."""
    redirects = np.zeros(size, np.int32)
    read_integers(db, "fetches", {"ifnull(redirect_to, 0)": redirects})
    return redirects
