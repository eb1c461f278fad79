"""What the search for walls reads and writes."""

import json
from collections.abc import Collection, Iterator

from crawlrank.storage.codes import Flag
from crawlrank.storage.database import Connection

_URLS_SCANNED, _PAGES_OFFERED = 20_000, 500


def good_pages_under(db: Connection, folder: str) -> Iterator[tuple[int, str]]:
    """Some of the HTML pages that gave an answer of their own when they were last asked."""
    yield from db.execute(
        f"""SELECT id, url FROM (
            SELECT id, url FROM urls WHERE url >= ?1 AND url < ?1 || char(1114111)
            LIMIT {_URLS_SCANNED}
        ) CROSS JOIN fetches USING (id)
        WHERE digest NOTNULL AND cause ISNULL AND redirect_to ISNULL
            AND id NOT IN (SELECT id FROM copies) AND id NOT IN unconfirmed
        LIMIT {_PAGES_OFFERED}""",
        (folder,),
    ).fetchall()


def read_unconfirmed(db: Connection) -> set[int]:
    return {page for (page,) in db.execute("SELECT page FROM unconfirmed")}


def named_from_outside(
    db: Connection, pages: Collection[int], *, by_sitemaps: bool = True
) -> set[int]:
    """Those of the pages that the user, a sitemap, or a page that is not among them leads to."""
    query = """
        WITH among AS (SELECT value FROM json_each(?1))
        SELECT value FROM among WHERE EXISTS (
            SELECT 1 FROM edges WHERE target = value AND source NOT IN among)
        UNION SELECT redirect_to FROM fetches WHERE redirect_to IN among AND id NOT IN among
        UNION SELECT canonical FROM fetches WHERE canonical IN among AND id NOT IN among
        UNION SELECT target FROM hreflangs WHERE target IN among AND source NOT IN among
        UNION SELECT page FROM seeds WHERE page IN among AND given
        UNION SELECT id FROM frontier WHERE id IN among AND flags & ?2"""
    listed = Flag.IN_SITEMAP * by_sitemaps
    return {page for (page,) in db.execute(query, (json.dumps(list(pages)), listed))}


def named_only_by_walls(db: Connection, found: set[int], first_new: int) -> set[int]:
    """Of the URLs that walls led to, and that those led to, the ones with no other way to them."""
    pages = _onward(db, found - named_from_outside(db, found), first_new)
    while pages and (named := named_from_outside(db, pages)):
        pages -= _onward(db, named, first_new)
    return pages


def _onward(db: Connection, pages: set[int], first_new: int) -> set[int]:
    """These and all that they lead to, short of the pages that an earlier run stored."""
    query = """
        WITH RECURSIVE led (id) AS (
            SELECT value FROM json_each(?1)
            UNION SELECT target FROM led JOIN edges ON source = led.id
            WHERE target >= ?2 OR target NOT IN (SELECT id FROM texts)
            UNION SELECT redirect_to FROM led JOIN fetches USING (id)
            WHERE redirect_to >= ?2 OR redirect_to NOT IN (SELECT id FROM texts)
        ) SELECT id FROM led WHERE id NOTNULL"""
    return {page for (page,) in db.execute(query, (json.dumps(list(pages)), first_new))}


def forget_seed(db: Connection, page: int) -> None:
    db.execute("DELETE FROM seeds WHERE page = ?", (page,))


def forget_sitemap(db: Connection, url: str) -> None:
    db.execute("DELETE FROM sitemaps WHERE url = ?", (url,))
