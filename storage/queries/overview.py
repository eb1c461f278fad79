"""What the report and the live pages show of a crawl. Call these inside one transaction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import id_limit, read_integers
from crawlrank.storage.codes import NO_DEPTH, LinkFlag, State
from crawlrank.storage.database import IS_PUBLISHED, Connection, get_meta
from crawlrank.storage.queries.freshness import ID_IS_CURRENT, fetch_period
from crawlrank.storage.queries.listing import Listing, Row, select

_VISITED = f"({State.FETCHED:d}, {State.FAILED:d}, {State.IMPORTED:d})"
_SCORES = "pagerank, link_score, inlinks, outlinks"

PAGE_ORDERS = ("url", "pagerank", "link_score", "inlinks", "outlinks", "depth", "status")


@dataclass(frozen=True)
class RankedPages:
    pagerank: NDArray[np.float64]
    depth: NDArray[np.int32]
    fetch_order: NDArray[np.int64]  # 0 for a page that was not fetched
    requests: int  # the highest fetch order of any URL, ranked or not


def ranked_pages(db: Connection) -> RankedPages:
    size = id_limit(db)
    depth, order = np.full(size, NO_DEPTH, np.int32), np.zeros(size, np.int64)
    read_integers(db, "frontier", {"depth": depth})
    read_integers(db, "fetches", {"ifnull(fetch_order, 0)": order})
    query = f"SELECT page AS id, pagerank FROM ranks WHERE {IS_PUBLISHED} AND {ID_IS_CURRENT}"
    ranks = np.fromiter(db.execute(query), [("page", np.int64), ("pagerank", np.float64)])
    return RankedPages(
        ranks["pagerank"], depth[ranks["page"]], order[ranks["page"]], int(order.max())
    )


def list_pages(
    db: Connection,
    limit: int,
    offset: int = 0,
    *,
    order: str = "pagerank",
    descending: bool = True,
    containing: str = "",
    only_current: bool = False,
) -> Listing:
    """The URLs that were requested, imported or ranked. `order` is one of `PAGE_ORDERS`."""
    query = f"""
        SELECT url, title, status, nullif(depth, {NO_DEPTH}) AS depth, {_SCORES},
            {ID_IS_CURRENT} AS is_current
        FROM urls CROSS JOIN frontier USING (id) LEFT JOIN fetches USING (id)
        LEFT JOIN ranks ON page = urls.id AND {IS_PUBLISHED}
        WHERE (state IN {_VISITED} OR pagerank NOTNULL) {"AND is_current" * only_current}
            AND (:part = '' OR instr(lower(url || ' ' || ifnull(title, '')), lower(:part)))
        ORDER BY {order} {"DESC" if descending else "ASC"} NULLS LAST, url
        LIMIT :limit OFFSET :offset"""
    return select(db, query, {"part": containing, "limit": limit, "offset": offset})


def describe_page(db: Connection, page: int) -> Row:
    query = f"""
        SELECT pages.*, {_SCORES},
            (SELECT count(*) + 1 FROM ranks AS other
                WHERE {IS_PUBLISHED} AND other.pagerank > scores.pagerank) AS position
        FROM pages LEFT JOIN scores USING (url) WHERE url = (SELECT url FROM urls WHERE id = ?)"""
    return select(db, query, (page,))[0]


def page_links(db: Connection, page: int, *, incoming: bool, limit: int) -> tuple[int, Listing]:
    """How many links as found lead to the page, or from it, and those of the best pages."""
    here, there = ("target", "source") if incoming else ("source", "target")
    wanted = f"{here} = ? AND source != target"
    query = f"""
        SELECT url, anchor, status, pagerank, {ID_IS_CURRENT} AS is_current,
            edges.flags & {LinkFlag.FOLLOWED} = 0 AS nofollow
        FROM edges CROSS JOIN urls ON id = {there} LEFT JOIN fetches USING (id)
        LEFT JOIN ranks ON page = {there} AND {IS_PUBLISHED}
        WHERE {wanted} ORDER BY ifnull(status, 0) >= 400 DESC, pagerank DESC, url LIMIT ?"""
    (count,) = db.execute(f"SELECT count(*) FROM edges WHERE {wanted}", (page,)).fetchone()
    return count, select(db, query, (page, limit))


def ranked_outlinks(db: Connection, url: str) -> dict[str, float]:
    return dict(db.execute("SELECT target, weight FROM ranked_links WHERE source = ?", (url,)))


def origins(db: Connection, limit: int) -> list[str]:
    """Those of the seeds, or without seeds those of the imported pages."""
    seeded = "SELECT host FROM seeds CROSS JOIN urls ON id = page WHERE given"
    visited = f"SELECT host FROM frontier CROSS JOIN urls USING (id) WHERE state IN {_VISITED}"
    for hosts in (seeded, visited):
        query = f"SELECT origin FROM hosts WHERE id IN ({hosts}) ORDER BY id LIMIT ?"
        if found := [origin for (origin,) in db.execute(query, (limit,))]:
            return found
    return []


def start_title(db: Connection) -> str | None:
    """That of the page where a crawl with one start page began."""
    query = "SELECT title FROM frontier JOIN fetches USING (id) WHERE depth = 0 AND title != ''"
    titles = db.execute(query).fetchmany(2)
    return titles[0][0] if len(titles) == 1 else None


def last_crawl_or_import(db: Connection) -> Row | None:
    """The latest run that brought pages in: its kind and when it was."""
    query = """
        SELECT kind, ifnull(finished_at, started_at) AS at FROM runs
        WHERE kind IN ('crawl', 'refresh', 'import') ORDER BY id DESC"""
    return next(iter(select(db, query, limit=1)), None)


def newest_data(db: Connection) -> str | None:
    """When the newest page was fetched, or else when the graph was imported."""
    if period := fetch_period(db):
        return period.last
    run = last_crawl_or_import(db)
    return run["at"] if run and run["kind"] == "import" else None


def data_version(db: Connection) -> tuple[object, ...]:
    """Changes whenever a crawl, an import or a ranking writes."""
    runs = db.execute("SELECT max(id), count(finished_at) FROM runs").fetchone()
    return *runs, *(get_meta(db, key) for key in ("revision", "generation", "fetch_order"))
