"""What `explain` and `tree` read. Call these inside one transaction."""

from collections import deque
from collections.abc import Iterator

from crawlrank.config.wording import counted
from crawlrank.storage.codes import NO_DEPTH, Flag, LinkFlag, State
from crawlrank.storage.database import IS_PUBLISHED, Connection, get_meta
from crawlrank.storage.queries.freshness import ID_IS_CURRENT
from crawlrank.storage.queries.listing import Row, select
from crawlrank.storage.queries.urls import url_of

Step = tuple[str, int, bool, str | None]  # URL, depth, whether a redirect led to it, anchor

_COUNTS_FOR_RANK = "~edges.flags & (SELECT value FROM meta WHERE key = 'ranked_flags') = 0"


def page_row(db: Connection, page: int) -> Row:
    query = f"""
        SELECT url, state, status, reason, content_type, title, depth, redirect_to, canonical,
            noindex, duplicate_of, similarity, fetched_at, cause,
            (SELECT state = {State.CHECKED:d} FROM frontier WHERE id = ?1) AS was_only_checked,
            ?1 NOT IN (SELECT id FROM not_current) AS is_current
        FROM pages WHERE url = (SELECT url FROM urls WHERE id = ?1)"""
    return select(db, query, (page,))[0]


def has_seeds(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM seeds").fetchone() is not None


def discoveries(db: Connection, page: int) -> Iterator[tuple[str, str | None]]:
    """The ways in which the crawl came to know the page, each with a page that it did so on."""
    if _is_seed(db, page):
        yield "as a seed", None
    if db.execute(
        f"SELECT flags & {Flag.IN_SITEMAP} FROM frontier WHERE id = ?", (page,)
    ).fetchone()[0]:
        yield "in a sitemap", None
    links, followed = db.execute(
        f"SELECT count(*), total(flags & {LinkFlag.FOLLOWED}) FROM edges"
        " WHERE target = ?1 AND source != ?1",
        (page,),
    ).fetchone()
    if links:
        nofollow = f", {links - int(followed):,} of them nofollow" * (followed < links)
        yield f"in links on {counted(links, 'page')}{nofollow}", None
        return
    for how, naming in (
        ("as the target of a redirect", "SELECT id FROM fetches WHERE redirect_to = ?1"),
        ("as a canonical", "SELECT id FROM fetches WHERE canonical = ?1 AND id != ?1"),
        ("in an hreflang link", "SELECT source FROM hreflangs WHERE target = ?1 AND source != ?1"),
    ):
        if row := db.execute(f"SELECT url FROM urls WHERE id = ({naming})", (page,)).fetchone():
            yield how, row[0]


def click_path(db: Connection, page: int) -> list[Step]:
    """A shortest way from a seed to a page that has a depth. It prefers followed links."""
    linking = f"""
        SELECT source, anchor FROM edges JOIN frontier ON id = source JOIN urls USING (id)
        WHERE target = ? AND depth < ?
        ORDER BY depth, edges.flags & {LinkFlag.FOLLOWED} DESC,
            edges.flags & {LinkFlag.IN_CONTENT} DESC, length(url), url LIMIT 1"""
    redirecting: dict[int, list[int]] | None = None
    steps: list[Step] = []
    while True:
        (depth,) = db.execute("SELECT depth FROM frontier WHERE id = ?", (page,)).fetchone()
        # Go back through redirects, which cost no click, to a page that is linked or is a seed.
        routes, seen = deque([[page]]), {page}
        while routes:
            route = routes.popleft()
            link = db.execute(linking, (route[-1], depth)).fetchone()
            if link or _is_seed(db, route[-1]):
                break
            redirecting = _redirecting(db) if redirecting is None else redirecting
            earlier = [other for other in redirecting.get(route[-1], ()) if other not in seen]
            seen.update(earlier)
            routes.extend([*route, other] for other in earlier)
        else:  # the links have changed since the depths were computed
            route, link = [page], None
        *redirected, first = route
        steps += [(url_of(db, member), depth, True, None) for member in redirected]
        steps.append((url_of(db, first), depth, False, link[1] if link else None))
        if not link:
            return steps[::-1]
        page = link[0]


def _is_seed(db: Connection, page: int) -> bool:
    return bool(db.execute("SELECT 1 FROM seeds WHERE page = ? AND given", (page,)).fetchone())


def _redirecting(db: Connection) -> dict[int, list[int]]:
    sources: dict[int, list[int]] = {}
    for page, target in db.execute("SELECT id, redirect_to FROM fetches WHERE redirect_to"):
        sources.setdefault(target, []).append(page)
    return sources


def linking_pages(db: Connection, page: int, limit: int) -> Iterator[tuple[str, str | None, int]]:
    """Source, anchor and flags, the best sources first."""
    query = f"""
        SELECT url, anchor, flags FROM edges JOIN urls ON id = source
        LEFT JOIN ranks ON {IS_PUBLISHED} AND page = source
        WHERE target = ? ORDER BY pagerank DESC, url LIMIT ?"""
    return db.execute(query, (page, limit or -1))


def node_of(db: Connection, page: int) -> int | None:
    row = db.execute("SELECT node FROM stand_ins WHERE page = ?", (page,)).fetchone()
    return row[0] if row else None


def folded_into(db: Connection, node: int) -> list[int]:
    query = "SELECT page FROM stand_ins WHERE node = ?1 AND page != ?1"
    return [page for (page,) in db.execute(query, (node,))]


def rank_of(db: Connection, node: int) -> tuple[str, float, int, int, float]:
    """URL, score, place, the number of nodes, and the score of all dead ends together."""
    url, score = db.execute(
        f"SELECT url, pagerank FROM ranks JOIN urls ON id = page WHERE {IS_PUBLISHED} AND page = ?",
        (node,),
    ).fetchone()
    place, nodes, dangling = db.execute(
        "SELECT 1 + sum(pagerank > ?), count(*), total(pagerank * (outlinks = 0))"
        f" FROM ranks WHERE {IS_PUBLISHED}",
        (score,),
    ).fetchone()
    return url, score, place, nodes, dangling


def inflows(db: Connection, node: int) -> Iterator[tuple[str, float, str | None]]:
    """Source, the part of its score that goes by its link to the node, and the anchor."""
    weight = "coalesce(sum(edges.weight), 1.0) AS weight"
    is_ranked = f"""a.gives_outlinks AND {_COUNTS_FOR_RANK}
        AND (a.node != b.node OR (source = target AND flags & {LinkFlag.IMPORTED}))"""
    part = "1.0 / max(outlinks, 1)"
    if get_meta(db, "weighted"):
        part = f"""weight / (SELECT sum(weight) FROM (
            SELECT {weight} FROM stand_ins AS a CROSS JOIN edges ON source = a.page
            CROSS JOIN stand_ins AS b ON b.page = target
            WHERE a.node = ranks.page AND {is_ranked} GROUP BY b.node))"""
    query = f"""
        SELECT url, ifnull(pagerank * ({part}), 0) AS passed, anchor FROM (
            SELECT a.node AS page, {weight}, nullif(max(anchor), '') AS anchor
            FROM stand_ins AS b CROSS JOIN edges ON target = b.page
            CROSS JOIN stand_ins AS a ON a.page = source
            WHERE b.node = ? AND {is_ranked} GROUP BY a.node
        ) CROSS JOIN ranks USING (page) CROSS JOIN urls ON id = page
        WHERE {IS_PUBLISHED} ORDER BY passed DESC, url"""
    return db.execute(query, (node,))


def ranked_pages(db: Connection) -> Iterator[tuple[str, float, int | None]]:
    """URL, score and click depth of those that are current."""
    return db.execute(
        f"SELECT url, pagerank, nullif(depth, {NO_DEPTH}) FROM ranks CROSS JOIN urls ON id = page"
        f" CROSS JOIN frontier USING (id) WHERE {IS_PUBLISHED} AND {ID_IS_CURRENT}"
    )
