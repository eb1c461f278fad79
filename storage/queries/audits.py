"""What `audit` reads, beside the arrays of a ranking. Call these inside one transaction."""

import json
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import parse_integers, read_integers, read_mask
from crawlrank.storage.codes import Flag, State, Trait
from crawlrank.storage.database import Connection

_READ_AS_HTML = "SELECT id FROM fetches WHERE digest NOTNULL"


def urls_starting(db: Connection, prefix: str) -> Iterator[tuple[int, str]]:
    query = "SELECT id, url FROM urls WHERE url >= ?1 AND url < ?1 || char(1114111)"
    return db.execute(query, (prefix,))


def count_states(db: Connection) -> dict[int, int]:
    return dict(db.execute("SELECT state, count(*) FROM frontier GROUP BY state"))


def count_due(db: Connection) -> tuple[int, int]:
    """The URLs to request again: those that worked when they were stored, and those that failed."""
    query = f"""
        SELECT count(*), count(*) FILTER (WHERE status < 400)
        FROM frontier LEFT JOIN fetches USING (id) WHERE flags & {Flag.DUE} AND state"""
    due, worked = db.execute(query).fetchone()
    return worked, due - worked


def has_pages(db: Connection) -> bool:
    """Whether any page was read as HTML, or imported."""
    query = f"{_READ_AS_HTML} UNION ALL SELECT id FROM frontier WHERE state = ?"
    return db.execute(query, (State.IMPORTED,)).fetchone() is not None


def count_unread_sitemaps(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM sitemaps WHERE listed ISNULL").fetchone()[0])


def read_failures(db: Connection) -> dict[int, tuple[str, str]]:
    """The cause and the reason of each request that had one."""
    query = "SELECT id, cause, reason FROM fetches CROSS JOIN frontier USING (id)"
    rows = db.execute(f"{query} WHERE cause NOTNULL AND state != {State.NEW:d}")
    return {page: (cause, reason) for page, cause, reason in rows}


def read_kept(db: Connection) -> dict[int, int | None]:
    """The status that each kept page now gives, unless that was a wall's."""
    kept = "SELECT id FROM kept_pages WHERE cause != 'wall'"
    query = f"SELECT page, new_status FROM page_changes WHERE page IN ({kept}) ORDER BY run"
    return dict(db.execute(query)) if db.execute(kept).fetchone() else {}


def count_checks(db: Connection) -> list[tuple[int | None, str | None, int]]:
    """Status, cause and number of the URLs on other sites that were checked and are not fine."""
    return db.execute(
        "SELECT status, cause, count(*) FROM frontier CROSS JOIN fetches USING (id)"
        " WHERE state IN (?, ?) AND (status >= 400 OR cause NOTNULL) GROUP BY 1, 2",
        (State.CHECKED, State.CHECK_FAILED),
    ).fetchall()


def read_is_html(db: Connection, size: int) -> NDArray[np.bool_]:
    return read_mask(db, _READ_AS_HTML, size)


def read_traits(db: Connection, size: int) -> NDArray[np.uint8]:
    traits = np.full(size, Trait.UNKNOWN, np.uint8)
    read_integers(db, "fetches", {f"ifnull(traits, {Trait.UNKNOWN})": traits})
    return traits


def read_headings(db: Connection, most_bytes: int) -> Iterator[tuple[int, str, str, str | None]]:
    """Page, title and h1, and the text unless it is longer than this."""
    return db.execute(
        "SELECT id, ifnull(title, ''), ifnull(h1, ''),"
        " CASE WHEN length(CAST(text AS BLOB)) <= ? THEN text END"
        " FROM texts CROSS JOIN fetches USING (id) WHERE status",
        (most_bytes,),
    )


def read_bad_hrefs(db: Connection) -> Iterator[tuple[int, str]]:
    return db.execute("SELECT source, href FROM bad_hrefs")


def read_hreflangs(db: Connection) -> list[NDArray[np.int64]]:
    """Sources, targets, and whether the link is only the x-default. No page names itself."""
    row = db.execute(
        "SELECT group_concat(source), group_concat(target), group_concat(is_default) FROM"
        " (SELECT source, target, min(lower(lang) = 'x-default') AS is_default FROM hreflangs"
        " WHERE source != target GROUP BY source, target)"
    )
    return [parse_integers(joined) for joined in row.fetchone()]


def anchors(
    db: Connection, sources: NDArray[np.int32], targets: NDArray[np.int32]
) -> list[str | None]:
    pairs = json.dumps((sources.astype(np.int64) << 32 | targets).tolist())
    query = (
        "SELECT (SELECT nullif(anchor, '') FROM edges"
        " WHERE source = value >> 32 AND target = value & 0xffffffff) FROM json_each(?)"
    )
    return [anchor for (anchor,) in db.execute(query, (pairs,))]
