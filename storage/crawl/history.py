"""What `diff` reads: the latest crawl's changes, and the scores that stood before it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage import document
from crawlrank.storage.bulk import parse_integers
from crawlrank.storage.codes import NO_DEPTH, Flag, State
from crawlrank.storage.database import Connection, get_meta

_SCORE = np.dtype("<f8")
_SCORES_PER_ROW = 1_000_000


class CrawlStart(NamedTuple):
    run: int
    started_at: str
    fetch_order: int | None  # these three are None for a crawl in a format-1 file
    generation: int | None
    was_ranked: int | None
    is_refresh: int


def crawl_starts(db: Connection) -> list[CrawlStart]:
    """The last two crawls, the latest first.

    A run that takes up an unfinished refresh, or that had nothing to fetch, is no crawl of its own.
    """
    query = """
        SELECT id, started_at, fetch_order, generation, was_ranked, kind = 'refresh'
        FROM runs LEFT JOIN crawl_starts ON run = id
        WHERE kind IN ('crawl', 'refresh') AND NOT coalesce(
                resumes_refresh,  -- a gathered file has no such record
                kind = 'crawl' AND json_extract(counts, '$.unchanged')
                    AND id > (SELECT min(id) FROM runs WHERE kind = 'refresh'),
                0)
            AND (kind = 'refresh' OR json_extract(counts, '$.pages') IS NOT 0)
        ORDER BY id DESC LIMIT 2"""
    return [CrawlStart(*row) for row in db.execute(query)]


def was_refreshed(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM runs WHERE kind = 'refresh'").fetchone() is not None


def unreached_pages(db: Connection) -> NDArray[np.int64]:
    """Those to which no click path led at the last ranking."""
    query = "SELECT group_concat(id) FROM frontier WHERE depth = ?"
    return parse_integers(db.execute(query, (NO_DEPTH,)).fetchone()[0])


def unreached_before(db: Connection, start: CrawlStart) -> NDArray[np.int64] | None:
    """The fetched pages without a click path as a refresh began, if that is on record."""
    query = "SELECT unreached FROM crawl_starts WHERE run = ? AND unreached NOTNULL"
    row = db.execute(query, (start.run,)).fetchone()
    return parse_integers(row[0]) if row else None


def keep_earlier_scores(db: Connection, scores: NDArray[np.float64]) -> None:
    """Call this as the current scores are replaced. They are kept if the latest crawl met them."""
    generation = get_meta(db, "generation")
    if generation and [start.generation for start in crawl_starts(db)[:1]] == [generation]:
        db.execute("DELETE FROM earlier_scores")
        for first in range(0, len(scores), _SCORES_PER_ROW):
            packed = scores[first : first + _SCORES_PER_ROW].astype(_SCORE).tobytes()
            db.execute("INSERT INTO earlier_scores VALUES (?, ?, ?)", (generation, first, packed))


def read_earlier_scores(db: Connection, generation: int | None, size: int) -> NDArray[np.float64]:
    """By page id; all 0 if that generation was not kept."""
    query = "SELECT scores FROM earlier_scores WHERE generation = ? ORDER BY first_page"
    kept = np.frombuffer(b"".join(row[0] for row in db.execute(query, (generation,))), _SCORE)
    return np.pad(kept, (0, size - len(kept)))


def changes_since(
    db: Connection, start: CrawlStart
) -> Iterator[tuple[int, str, int | None, int | None]]:
    """Page, change, old status and new status, in the order that they happened."""
    # Only a refresh records changes. Any other crawl adds pages, at the end of the fetch order.
    is_new = "fetch_order > :fetch_order"
    if start.fetch_order is None:
        is_new = "fetched_at >= :started_at AND NOT :is_refresh"
    query = f"""
        SELECT id, 'new', NULL, status FROM fetches WHERE fetch_order AND {is_new} UNION ALL
        SELECT * FROM (
            SELECT page, change, old_status, new_status FROM page_changes WHERE run >= :run
            ORDER BY run)"""
    return db.execute(query, start._asdict())


def read_outcomes(db: Connection) -> Iterator[tuple[Any, ...]]:
    """Page, URL, state, status, redirect target, digest, reason, cause and flags of every URL."""
    return db.execute(
        "SELECT id, url, frontier.state, status, redirect_to, digest,"
        " coalesce(states.reason, fetches.reason), coalesce(states.cause, fetches.cause), flags"
        " FROM urls CROSS JOIN frontier USING (id)"
        " JOIN states ON code = frontier.state LEFT JOIN fetches USING (id)"
    )


def count_compared(db: Connection, start: CrawlStart) -> tuple[int, int]:
    """How many of the URLs stored before this crawl it has requested, and how many there are."""
    query = f"""
        SELECT count(*) FILTER (
            WHERE id IN (SELECT page FROM page_changes WHERE run >= :run)
                OR (:is_refresh AND fetched_at >= :started_at AND NOT is_due)
        ), count(*)
        FROM (  -- a failed request leaves its page due, too
            SELECT *, flags & {Flag.DUE} AND ifnull(status, 999) < 400 AS is_due
            FROM fetches CROSS JOIN frontier USING (id)
        ) WHERE state IN ({State.FETCHED:d}, {State.FAILED:d})
            AND NOT ifnull(fetch_order > :fetch_order, 0)
            AND id NOT IN (SELECT page FROM page_changes WHERE run >= :run AND change = 'new')"""
    compared, stored = db.execute(query, start._asdict()).fetchone()
    # Times are in whole seconds, so those of the crawl before may pass for this one's.
    requests = """
        SELECT CASE count(*) WHEN count(counts) THEN sum(json_extract(counts, '$.pages')) END
        FROM runs WHERE id >= ? AND kind IN ('crawl', 'refresh')"""
    (most,) = db.execute(requests, (start.run,)).fetchone()
    return compared if most is None else min(compared, most), stored


def named_by(db: Connection, page: int) -> list[str]:
    """The URLs to which the page leads a crawl."""
    query = """
        SELECT url FROM urls WHERE id IN (
            SELECT target FROM edges WHERE source = ?1
            UNION ALL SELECT target FROM hreflangs WHERE source = ?1
            UNION ALL SELECT redirect_to FROM fetches WHERE id = ?1
            UNION ALL SELECT canonical FROM fetches WHERE id = ?1)"""
    return [url for (url,) in db.execute(query, (page,))]


def has_read_sitemaps(db: Connection) -> bool:
    """Whether the crawl looked for sitemaps, and read each one that exists."""
    query = """
        SELECT min(listed NOTNULL AND ifnull(problem, '') IN ('', 'HTTP 404', 'HTTP 410'))
        FROM sitemaps"""
    return bool(db.execute(query).fetchone()[0])


def content_of(db: Connection, page: int) -> dict[str, object]:
    """The parts of a page that can change, by the names that `diff` gives them."""
    parts = {name: name for name in document.columns(document.Use.PUBLIC)} | {
        "noindex": "ifnull(noindex, 0)",
        "canonical": "(SELECT url FROM urls WHERE id = canonical)",
        "text": "text",
    }
    query = f"""SELECT {", ".join(parts.values())}
        FROM frontier LEFT JOIN fetches USING (id) LEFT JOIN texts USING (id) WHERE id = ?"""
    return dict(zip(parts, db.execute(query, (page,)).fetchone(), strict=True))


def links_of(db: Connection, page: int) -> list[tuple[str, int, float | None, str | None]]:
    """Target, flags, weight and anchor."""
    query = "SELECT url, flags, weight, anchor FROM edges JOIN urls ON id = target WHERE source = ?"
    return db.execute(query, (page,)).fetchall()
