"""The counts that `status` lists, and that a crawl sums itself up with."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from crawlrank.storage.codes import NO_DEPTH, Flag, State
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries import freshness
from crawlrank.storage.queries.listing import Listing, Row, select
from crawlrank.storage.queries.seeds import seed_outcomes

StatusRow = tuple[str, str, Any]

_WAITING = f"(state IN ({State.QUEUED:d}, {State.TO_CHECK:d}) OR flags & {Flag.DUE})"
_NAMED = "NOT (url LIKE '%/sitemap.xml' AND problem IS 'HTTP 404')"  # as against a wrong guess
_ANSWERS = """(  -- a stored status that no longer holds is counted apart
    SELECT status FROM fetches
    WHERE id NOT IN (SELECT id FROM kept_pages UNION ALL SELECT id FROM pathless))"""
MOST_DETAILS = 20


def read_status(db: Connection) -> Listing:
    # The head of a crawl in shards has the rows that the driver last saved.
    rows = get_meta(db, "findings") or status_of_pages(db, seed_outcomes(db))
    ending = freshness.last_ending(db)
    notices = [("notice", "not done", str(ending))] if ending and not ending.is_done else []
    return Listing(("section", "name", "value"), chain(notices, rows, _last_runs(db)))


def status_of_pages(db: Connection, seeds: Iterable[Row]) -> Iterator[StatusRow]:
    by_code = db.execute(
        f"SELECT state, reason, pages FROM ({_tally('frontier', 'state', State.FETCHED)})"
        " JOIN states USING (code) ORDER BY pages DESC"
    ).fetchall()
    yield "pages", "known", sum(pages for *_, pages in by_code)
    for name in ("fetched", "queued", "failed", "skipped"):
        yield "pages", name, sum(pages for state, _, pages in by_code if state == name)
    for name, rows in (("duplicates", "copies"), ("ranked", "scores")):
        yield "pages", name, db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]
    not_current = freshness.count_not_current(db)
    yield "pages", "not current", sum(not_current.values())
    yield "pages", "kept after a fault", freshness.count_kept(db)
    yield from (("not current", why, pages) for why, pages in not_current.items())
    if period := freshness.fetch_period(db):
        yield from (("fetched", end, time) for end, time in period._asdict().items())
    for name, rows in (("found", "edges"), ("invalid", "bad_hrefs")):
        yield "links", name, db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]
    yield from (("skipped", reason, pages) for _, reason, pages in by_code if reason)
    for section, query in (
        ("status", f"SELECT code || '', pages FROM ({_tally(_ANSWERS, 'status', 200)})"),
        ("problem", "SELECT reason, count(*) FROM fetches WHERE reason NOTNULL GROUP BY 1"),
        (
            "sitemap",
            f"SELECT url, coalesce(problem, listed, 'queued') FROM sitemaps WHERE {_NAMED}",
        ),
    ):
        for name, value in db.execute(f"{query} ORDER BY 2 DESC LIMIT {MOST_DETAILS}"):
            yield section, name, value
    yield from (("trap", row["family"], row["skipped"]) for row in read_traps(db, MOST_DETAILS))
    yield from (("seed", row["url"], row["outcome"]) for row in seeds)
    for row in waiting_hosts(db, MOST_DETAILS):
        yield "waiting host", row["origin"], f"{row['urls']} to fetch: {row['reason']}"
    for origin, names in get_meta(db, "session_params", {}).items():
        yield "session parameter", origin, ", ".join(names)


def waiting_hosts(db: Connection, limit: int) -> Listing:
    query = f"""
        SELECT origin, note AS reason, cause, count(*) AS urls
        FROM hosts CROSS JOIN urls ON urls.host = hosts.id JOIN frontier ON frontier.id = urls.id
        WHERE note NOTNULL AND {_WAITING} GROUP BY origin ORDER BY urls DESC, origin"""
    return select(db, query, limit=limit)


def read_traps(db: Connection, limit: int) -> Listing:
    return select(
        db, "SELECT family, skipped FROM traps WHERE skipped ORDER BY 2 DESC", limit=limit
    )


def skipped_as_actions(db: Connection) -> int:
    query = "SELECT count(*) FROM frontier WHERE state = ?"
    return int(db.execute(query, (State.ACTION,)).fetchone()[0])


def skipped_for_lack_of_depth(db: Connection) -> int:
    query = "SELECT count(*) FROM frontier WHERE state = ? AND depth = ? AND flags & ?"
    return int(db.execute(query, (State.TOO_DEEP, NO_DEPTH, Flag.IN_SITEMAP)).fetchone()[0])


def _tally(table: str, column: str, usual: int) -> str:
    """A query for `code, pages`. Grouping sorts, so the usual value is counted apart."""
    return f"""SELECT * FROM (
        SELECT {usual:d} AS code, count(*) AS pages FROM {table} WHERE {column} = {usual:d}
        UNION ALL SELECT {column}, count(*) FROM {table} WHERE {column} NOT IN (0, {usual:d})
        GROUP BY 1
    ) WHERE pages"""


def _last_runs(db: Connection) -> Iterator[StatusRow]:
    latest = """
        SELECT kind, started_at, outcome || ifnull(': ' || rtrim(reason, '.'), ''), counts, max(id)
        FROM runs GROUP BY kind ORDER BY 5"""
    for kind, started_at, outcome, counts, _ in db.execute(latest):
        numbers = (
            f", {name} {round(n, 1):,}" for name, n in json.loads(counts or "{}").items() if n
        )
        yield "last run", kind, f"{started_at}: {outcome or 'running or killed'}{''.join(numbers)}"
