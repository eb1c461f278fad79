"""Keeping the head of a crawl on a cluster: its list of shards, seeds, topics and top scores."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crawlrank.storage.bulk import insert_rows, read_by_id
from crawlrank.storage.codes import FOREIGN
from crawlrank.storage.database import Connection, set_meta, transaction
from crawlrank.storage.queries.listing import Row
from crawlrank.storage.queries.urls import find_page, urls_of
from crawlrank.storage.results.topics import Topic, read_topics


class Location(NamedTuple):
    node: str
    file: str


class NamedTopic(NamedTuple):
    """A topic in a form that holds in any file."""

    id: int
    name: str
    urls: list[str]
    globs: list[str]


def read_locations(db: Connection) -> list[Location]:
    return [Location(*row) for row in db.execute("SELECT node, file FROM shards ORDER BY shard")]


def record_shards(db: Connection, crawl: str, address: str, locations: Sequence[Location]) -> None:
    with transaction(db):
        set_meta(db, cluster={"id": crawl, "address": address})
        insert_rows(db, "REPLACE INTO shards", ((n, *place) for n, place in enumerate(locations)))


def note_url(db: Connection, url: str) -> int:
    """An id for a seed or a topic's page, which means nothing to the shards."""
    db.execute("INSERT OR IGNORE INTO urls (url, host) VALUES (?, 0)", (url,))
    return find_page(db, url) or 0


def add_seeds(db: Connection, urls: Iterable[str]) -> None:
    insert_rows(db, "REPLACE INTO seeds", [(note_url(db, url), True) for url in urls])


def own_pages(db: Connection, pages: Sequence[int]) -> list[int]:
    """In a shard: without the pages of other shards."""
    return [p for p, state in read_by_id(db, "frontier", "state", pages) if state not in FOREIGN]


def named_topics(db: Connection) -> list[NamedTopic]:
    return [NamedTopic(t.id, t.name, urls_of(db, t.pages), t.globs) for t in read_topics(db)]


def replace_topics(db: Connection, named: Iterable[NamedTopic]) -> None:
    """They keep their ids. URLs that this file does not know are left out."""
    topics = [
        Topic(number, name, [p for url in urls if (p := find_page(db, url))], globs)
        for number, name, urls, globs in named
    ]
    for table, rows in (
        ("topics", [(topic.id, topic.name) for topic in topics]),
        ("topic_pages", [(topic.id, page) for topic in topics for page in topic.pages]),
        ("topic_globs", [(topic.id, glob) for topic in topics for glob in topic.globs]),
    ):
        db.execute(f"DELETE FROM {table}")
        insert_rows(db, f"INSERT INTO {table}", rows)


def write_top(db: Connection, by: str, topic: int, rows: Sequence[Row]) -> None:
    """`by` is `topic` for a topic."""
    db.execute("DELETE FROM top_scores WHERE ranking = ? AND topic = ?", (by, topic))
    db.execute("DELETE FROM top_scores WHERE topic AND topic NOT IN (SELECT id FROM topics)")
    column = "score" if topic else by
    cells = ((by, topic, n, r["url"], r[column], json.dumps(r)) for n, r in enumerate(rows, 1))
    insert_rows(db, "INSERT INTO top_scores", cells)
