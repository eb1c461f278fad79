"""What a ranking job reads. Call these inside one transaction."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import id_limit, parse_integers, read_integers, read_mask
from crawlrank.storage.codes import State
from crawlrank.storage.database import Connection
from crawlrank.storage.queries.freshness import ID_IS_CURRENT

Ints = NDArray[np.int32]

_SIGNATURES_PER_READ = 20_000


@dataclass(frozen=True)
class PageColumns:
    """By page id. 0 stands for NULL."""

    state: NDArray[np.uint8]
    flags: NDArray[np.uint8]
    depth: Ints
    host: Ints
    status: NDArray[np.int16]
    noindex: NDArray[np.bool_]
    redirect_to: Ints
    canonical: Ints
    refused: NDArray[np.bool_]  # kept as stored, though the site now turns the crawl away

    @property
    def succeeded(self) -> NDArray[np.bool_]:
        return np.asarray((self.state == State.FETCHED) & (self.status // 100 == 2))


def read_pages(db: Connection) -> PageColumns:
    size = id_limit(db)
    types = (np.uint8, np.uint8, np.int32, np.int32, np.int16, np.bool_, np.int32, np.int32)
    pages = PageColumns(*(np.zeros(size, kind) for kind in (*types, np.bool_)))  # type: ignore[arg-type]
    read_integers(
        db, "frontier", {name: getattr(pages, name) for name in ("state", "flags", "depth")}
    )
    if db.execute("SELECT 1 FROM hosts").fetchone():
        read_integers(db, "urls", {"host": pages.host})
    fetched = ("status", "noindex", "redirect_to", "canonical")
    read_integers(db, "fetches", {f"ifnull({name}, 0)": getattr(pages, name) for name in fetched})
    pages.refused[:] = read_mask(db, "SELECT id FROM refused_pages", size)
    return pages


def read_signatures(db: Connection) -> Iterator[tuple[Ints, bytes]]:
    """Page ids and their signatures, end to end, a chunk at a time."""
    cursor = db.execute("SELECT id, signature FROM signatures")
    while rows := cursor.fetchmany(_SIGNATURES_PER_READ):
        pages, signatures = zip(*rows, strict=True)
        yield np.array(pages, np.int32), b"".join(signatures)


def read_current_signatures(db: Connection, after: int, limit: int) -> list[tuple[int, str, bytes]]:
    """The id, URL and signature of the current pages that follow the id `after`."""
    query = f"""
        SELECT id, url, signature FROM signatures CROSS JOIN urls USING (id)
        WHERE id > ? AND {ID_IS_CURRENT} ORDER BY id LIMIT ?"""
    return db.execute(query, (after, limit)).fetchall()


def read_copies(db: Connection) -> dict[int, tuple[int, float]]:
    return {page: (kept, value) for page, kept, value in db.execute("SELECT * FROM copies")}


def are_alternates(db: Connection, first: int, second: int) -> bool:
    query = "SELECT 1 FROM hreflangs WHERE source = ? AND target = ?"
    return any(db.execute(query, pair).fetchone() for pair in ((first, second), (second, first)))


def read_folds(db: Connection, generation: int) -> list[NDArray[np.int64]]:
    """The pages that stand for a node, those nodes, and whether they give them their outlinks."""
    folded = db.execute(
        "SELECT group_concat(page), group_concat(node), group_concat(gives_outlinks)"
        " FROM folds WHERE generation = ?",
        (generation,),
    )
    return [parse_integers(joined) for joined in folded.fetchone()]
