"""What a run reads, or resets, when it takes up a stored crawl."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import id_limit, read_integers
from crawlrank.storage.database import IS_PUBLISHED, Connection, set_meta

HostRow = tuple[int, str, float | None, str | None, str | None]

_URLS_PER_READ = 50_000


def read_urls(db: Connection) -> Iterator[list[bytes]]:
    """Every URL in the order of its id, a chunk at a time. Ids have no gaps."""
    # One string a chunk spares a tuple a row. No UTF-8 holds the byte FF.
    query = "SELECT CAST(group_concat(url, x'ff') AS BLOB) FROM urls WHERE id >= ? AND id < ?"
    for first in range(1, id_limit(db), _URLS_PER_READ):
        yield db.execute(query, (first, first + _URLS_PER_READ)).fetchone()[0].split(b"\xff")


def read_hosts(db: Connection) -> list[HostRow]:
    query = "SELECT id, origin, not_before, note, cause FROM hosts ORDER BY id"
    return db.execute(query).fetchall()


def read_seeds(db: Connection) -> list[tuple[int, str, bool]]:
    """Page, URL, and whether the user gave it, as against a seed redirecting to it."""
    return db.execute("SELECT id, url, given FROM seeds CROSS JOIN urls ON id = page").fetchall()


def read_sitemaps(db: Connection) -> list[tuple[str, int, int | None, str | None]]:
    return db.execute("SELECT url, nesting, listed, problem FROM sitemaps").fetchall()


def read_traps(db: Connection) -> list[tuple[str, int, int]]:
    return db.execute("SELECT family, staleness, skipped FROM traps WHERE staleness").fetchall()


def number_fetches(db: Connection, after: int = 0) -> None:
    """Close the gaps in the fetch order."""
    done = db.execute(
        """UPDATE fetches SET fetch_order = ?1 + place FROM (
            SELECT id, row_number() OVER (ORDER BY fetch_order, id) AS place
            FROM fetches WHERE fetch_order > ?1
        ) AS ordered WHERE ordered.id = fetches.id""",
        (after,),
    )
    set_meta(db, fetch_order=after + done.rowcount)


def forget_validators(db: Connection) -> None:
    db.execute("UPDATE fetches SET etag = NULL, last_modified = NULL")


def read_kept_signatures(db: Connection) -> Iterator[tuple[int, bytes]]:
    return db.execute("SELECT * FROM signatures WHERE id NOT IN (SELECT id FROM copies)")


def read_pageranks(db: Connection, size: int) -> NDArray[np.float64]:
    """By page id; 0 for a page that the last `rank` did not score."""
    return read_scores(db, "SELECT generation, page, pagerank AS score FROM ranks", size)


def read_ages(db: Connection, size: int) -> NDArray[np.int64]:
    """By page id, the seconds since it was last fetched; 0 if it never was."""
    ages = np.zeros(size, np.int64)
    age = "max(ifnull(strftime('%s', 'now') - strftime('%s', fetched_at), 0), 0)"
    read_integers(db, "fetches", {age: ages})
    return ages


def read_scores(db: Connection, rows: str, size: int) -> NDArray[np.float64]:
    """The same from any query for `generation, page, score`."""
    scores = np.zeros(size)
    # Read as integers, which parse faster; the error is below 1e-18.
    table = f"(SELECT page AS id, score FROM ({rows}) WHERE {IS_PUBLISHED})"
    read_integers(db, table, {"CAST(score * 1e18 AS INTEGER)": scores})
    return scores / 1e18


def origins_with_pages(db: Connection, origins: list[str]) -> list[str]:
    """Those of the origins that have answered a request for a page without an error."""
    query = (
        "SELECT 1 FROM fetches CROSS JOIN urls USING (id) JOIN hosts ON hosts.id = urls.host"
        " WHERE origin = ? AND status < 400"
    )
    return [origin for origin in origins if db.execute(query, (origin,)).fetchone()]


def read_latest_pages(db: Connection, count: int) -> Iterator[tuple[str, str | None, str]]:
    """URL, title and text."""
    return db.execute(
        "SELECT url, title, text FROM (SELECT id, title FROM fetches ORDER BY fetch_order DESC"
        " LIMIT ?) CROSS JOIN texts USING (id) CROSS JOIN urls USING (id)",
        (count,),
    )
