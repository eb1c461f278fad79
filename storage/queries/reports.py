"""Read-only questions, answered as rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from crawlrank.config import limits
from crawlrank.config.causes import Cause, cause_of_status
from crawlrank.storage.codes import NO_DEPTH, Flag, State
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries import freshness

Row = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any]
StatusRow = tuple[str, str, Any]


class Answer(NamedTuple):
    state: str
    status: int | None = None
    redirect_to: str | None = None
    reason: str | None = None
    cause: str | None = None


Answers = dict[str, Answer]  # by URL

_UNKNOWN = Answer("queued")
_TITLE = "(SELECT title FROM urls JOIN fetches USING (id) WHERE urls.url = best.url) AS title"
_WAITING = f"(state IN ({State.QUEUED:d}, {State.TO_CHECK:d}) OR flags & {Flag.DUE})"
_NAMED = "NOT (url LIKE '%/sitemap.xml' AND problem IS 'HTTP 404')"  # as against a wrong guess
_ANSWERS = """(  -- a stored status that no longer holds is counted apart
    SELECT status FROM fetches
    WHERE id NOT IN (SELECT id FROM kept_pages UNION ALL SELECT id FROM pathless))"""
MOST_DETAILS = 20

# For each order of `top`: the rows, and the column that sorts them.
RANKINGS = {
    "pagerank": ("SELECT * FROM scores", "pagerank"),
    "authority": ("SELECT * FROM scores", "authority"),
    "hub": ("SELECT * FROM scores", "hub"),
    "opic": ("SELECT url, opic, state FROM pages WHERE opic > 0", "opic"),
    "cheirank": ("SELECT * FROM reverse_scores", "cheirank"),
    "host": ("SELECT * FROM host_scores", "pagerank"),
}


class Listing(list[Row]):
    """A list of rows that knows its columns even when it is empty."""

    def __init__(self, columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
        self.columns: list[str] = []
        for name in columns:  # a query may give two columns one name
            unique, repeat = name, 1
            while unique in self.columns:
                repeat += 1
                unique = f"{name}_{repeat}"
            self.columns.append(unique)
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in rows)


def select(db: Connection, query: str, parameters: Parameters = (), limit: int = 0) -> Listing:
    cursor = db.execute(query, parameters)
    columns = [column[0] for column in cursor.description or ()]
    return Listing(columns, cursor.fetchmany(limit) if limit else cursor)


def top(db: Connection, by: str, topic: str | None, limit: int) -> Listing:
    rows, order = RANKINGS[by]
    if topic is not None:
        rows, order = "SELECT url, score FROM topic_scores WHERE topic = :topic", "score"
    current = "" if by == "host" else f"WHERE {freshness.URL_IS_CURRENT}"
    best = f"SELECT * FROM ({rows}) {current} ORDER BY {order} DESC, 1 LIMIT :limit"
    query = best if by == "host" else f"SELECT *, {_TITLE} FROM ({best}) AS best"
    return select(db, query, {"topic": topic, "limit": limit or -1})


def duplicates(db: Connection, limit: int) -> Listing:
    query = f"""
        SELECT kept.url AS duplicate_of, count(*) OVER (PARTITION BY original) + 1 AS group_size,
            copy.url, similarity
        FROM copies CROSS JOIN urls AS copy USING (id) JOIN urls AS kept ON kept.id = original
        WHERE copy.{freshness.ID_IS_CURRENT}
        ORDER BY group_size DESC, kept.url, copy.url"""
    return select(db, query, limit=limit)


def find_page(db: Connection, url: str) -> int | None:
    query = "SELECT id FROM urls LEFT JOIN frontier USING (id) WHERE url = ? AND state IS NOT ?"
    row = db.execute(query, (url, State.NEW)).fetchone()
    return row[0] if row else None


def waiting_hosts(db: Connection, limit: int) -> Listing:
    query = f"""
        SELECT origin, note AS reason, cause, count(*) AS urls
        FROM hosts CROSS JOIN urls ON urls.host = hosts.id JOIN frontier ON frontier.id = urls.id
        WHERE note NOTNULL AND {_WAITING} GROUP BY origin ORDER BY urls DESC, origin"""
    return select(db, query, limit=limit)


def traps(db: Connection, limit: int) -> Listing:
    return select(
        db, "SELECT family, skipped FROM traps WHERE skipped ORDER BY 2 DESC", limit=limit
    )


def skipped_as_actions(db: Connection) -> int:
    query = "SELECT count(*) FROM frontier WHERE state = ?"
    return int(db.execute(query, (State.ACTION,)).fetchone()[0])


def skipped_for_lack_of_depth(db: Connection) -> int:
    query = "SELECT count(*) FROM frontier WHERE state = ? AND depth = ? AND flags & ?"
    return int(db.execute(query, (State.TOO_DEEP, NO_DEPTH, Flag.IN_SITEMAP)).fetchone()[0])


def answers(db: Connection, urls: Iterable[str]) -> Answers:
    """A stored page that its host has left unanswered goes by the host's reason."""
    is_left = f"(frontier.flags & {Flag.DUE} AND note NOTNULL)"
    query = f"""
        SELECT pages.state, status, redirect_to,
            CASE WHEN {is_left} THEN note ELSE reason END,
            CASE WHEN {is_left} THEN hosts.cause ELSE pages.cause END
        FROM pages JOIN urls USING (url) JOIN frontier USING (id)
        LEFT JOIN hosts ON hosts.id = urls.host WHERE url = ? AND pages.state NOTNULL"""
    return {url: Answer(*row) for url in urls if (row := db.execute(query, (url,)).fetchone())}


def _tally(table: str, column: str, usual: int) -> str:
    """A query for `code, pages`. Grouping sorts, so the usual value is counted apart."""
    return f"""SELECT * FROM (
        SELECT {usual:d} AS code, count(*) AS pages FROM {table} WHERE {column} = {usual:d}
        UNION ALL SELECT {column}, count(*) FROM {table} WHERE {column} NOT IN (0, {usual:d})
        GROUP BY 1
    ) WHERE pages"""


def seed_outcomes(
    db: Connection, look_up: Callable[[set[str]], Answers] | None = None
) -> Iterator[Row]:
    """For each seed: where its redirects end, and the `problem` if that is no usable page.

    `look_up` gives the `answers`, if the pages are not in this file.
    """
    seeds = db.execute("SELECT url FROM seeds CROSS JOIN urls ON id = page WHERE given")
    ends = {seed: seed for (seed,) in seeds}
    known: Answers = {}
    moving = list(ends)
    for _ in range(2 * limits.REDIRECTS):
        if wanted := {ends[seed] for seed in moving} - known.keys():
            known |= look_up(wanted) if look_up else answers(db, wanted)
        moving = [seed for seed in moving if _leads_on(known.get(ends[seed], _UNKNOWN))]
        ends |= {seed: known[ends[seed]].redirect_to for seed in moving}
    for seed, url in ends.items():
        state, status, _, reason, cause = known.get(url, _UNKNOWN)
        is_error = (status or 0) >= 300
        is_fine = not is_error and cause in (None, Cause.TEMPORARY_REDIRECT)
        outcome = reason or (f"HTTP {status}" if status else state)
        outcome = outcome if url == seed else f"redirects to {url}: {outcome}"
        yield {
            "url": seed,
            "end": url,
            "status": status,
            "outcome": outcome,
            "problem": None if is_fine else outcome,
            "cause": cause or (cause_of_status(status) if status and is_error else None),
        }


def _leads_on(answer: Answer) -> bool:
    return bool(answer.redirect_to) and not answer.reason and (answer.status or 0) // 100 != 2


def status(db: Connection, findings: Iterable[StatusRow] | None = None) -> Listing:
    """`findings` stand for those of this file, if the pages are elsewhere."""
    rows = status_of_pages(db, seed_outcomes(db)) if findings is None else findings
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
    yield from (("trap", row["family"], row["skipped"]) for row in traps(db, MOST_DETAILS))
    yield from (("seed", row["url"], row["outcome"]) for row in seeds)
    for row in waiting_hosts(db, MOST_DETAILS):
        yield "waiting host", row["origin"], f"{row['urls']} to fetch: {row['reason']}"
    for origin, names in get_meta(db, "session_params", {}).items():
        yield "session parameter", origin, ", ".join(names)


def _last_runs(db: Connection) -> Iterator[StatusRow]:
    latest = """
        SELECT kind, started_at, outcome || ifnull(': ' || rtrim(reason, '.'), ''), counts, max(id)
        FROM runs GROUP BY kind ORDER BY 5"""
    for kind, started_at, outcome, counts, _ in db.execute(latest):
        numbers = (
            f", {name} {round(n, 1):,}" for name, n in json.loads(counts or "{}").items() if n
        )
        yield "last run", kind, f"{started_at}: {outcome or 'running or killed'}{''.join(numbers)}"
