"""Topics: named sets of pages, given as pages and as globs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from crawlrank.config.globs import url_matcher
from crawlrank.storage.codes import IMPORTED_OR_2XX, State
from crawlrank.storage.database import Connection, touch_graph


class Topic(NamedTuple):
    id: int
    name: str
    pages: list[int]
    globs: list[str]


def add_to_topic(db: Connection, name: str, pages: Iterable[int], globs: Iterable[str]) -> None:
    db.execute("INSERT OR IGNORE INTO topics (name) VALUES (?)", (name,))
    topic = find_topic(db, name)
    db.executemany("INSERT OR IGNORE INTO topic_pages VALUES (?, ?)", ((topic, p) for p in pages))
    db.executemany("INSERT OR IGNORE INTO topic_globs VALUES (?, ?)", ((topic, g) for g in globs))
    touch_graph(db)


def remove_topic(db: Connection, topic: int) -> None:
    """Its scores vanish from view at once; the next `rank` deletes them."""
    db.execute("DELETE FROM topics WHERE id = ?", (topic,))
    for table in ("topic_pages", "topic_globs"):
        db.execute(f"DELETE FROM {table} WHERE topic = ?", (topic,))


def find_topic(db: Connection, name: str) -> int | None:
    row = db.execute("SELECT id FROM topics WHERE name = ?", (name,)).fetchone()
    return row[0] if row else None


def topic_names(db: Connection) -> dict[int, str]:
    return dict(db.execute("SELECT id, name FROM topics ORDER BY name"))


def read_topics(db: Connection) -> Iterator[Topic]:
    for topic, name in topic_names(db).items():
        pages = db.execute("SELECT page FROM topic_pages WHERE topic = ?", (topic,))
        globs = db.execute("SELECT glob FROM topic_globs WHERE topic = ?", (topic,))
        yield Topic(topic, name, [page for (page,) in pages], [glob for (glob,) in globs])


def matching_pages(db: Connection, globs: Sequence[str]) -> list[int]:
    matches = url_matcher(globs)
    known = f"SELECT id, url FROM urls CROSS JOIN frontier USING (id) WHERE state != {State.NEW:d}"
    urls = db.execute(known) if globs else ()
    return [page for page, url in urls if matches(url)]


def any_rankable(db: Connection, pages: Iterable[int]) -> bool:
    """Whether one of the pages is a node of the graph, or may fold into one."""
    query = f"""
        SELECT 1 FROM frontier LEFT JOIN fetches USING (id) WHERE id = ?1 AND (
            {IMPORTED_OR_2XX} OR redirect_to NOTNULL
            OR EXISTS (SELECT 1 FROM stand_ins WHERE page = ?1))"""
    return any(db.execute(query, (page,)).fetchone() for page in pages)
