"""Looking up a URL: its id, and what its last request brought."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from crawlrank.storage.codes import Flag, State
from crawlrank.storage.database import Connection

if TYPE_CHECKING:
    from crawlrank.storage.bulk import Column


class Answer(NamedTuple):
    state: str
    status: int | None = None
    redirect_to: str | None = None
    reason: str | None = None
    cause: str | None = None


Answers = dict[str, Answer]  # by URL


def find_page(db: Connection, url: str) -> int | None:
    query = "SELECT id FROM urls LEFT JOIN frontier USING (id) WHERE url = ? AND state IS NOT ?"
    row = db.execute(query, (url, State.NEW)).fetchone()
    return row[0] if row else None


def read_answers(db: Connection, urls: Iterable[str]) -> Answers:
    """A stored page that its host has left unanswered goes by the host's reason."""
    is_left = f"(frontier.flags & {Flag.DUE} AND note NOTNULL)"
    query = f"""
        SELECT pages.state, status, redirect_to,
            CASE WHEN {is_left} THEN note ELSE reason END,
            CASE WHEN {is_left} THEN hosts.cause ELSE pages.cause END
        FROM pages JOIN urls USING (url) JOIN frontier USING (id)
        LEFT JOIN hosts ON hosts.id = urls.host WHERE url = ? AND pages.state NOTNULL"""
    return {url: Answer(*row) for url in urls if (row := db.execute(query, (url,)).fetchone())}


def url_of(db: Connection, page: int) -> str:
    return str(db.execute("SELECT url FROM urls WHERE id = ?", (int(page),)).fetchone()[0])


def urls_of(db: Connection, pages: "Column") -> list[str]:
    from crawlrank.storage.bulk import read_by_id  # the other look-ups need no NumPy

    return [url for _, url in read_by_id(db, "urls", "url", pages)]
