"""The head of a crawl on a cluster is the file that the user names. This needs no shards."""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.database import Connection, connect, get_meta
from crawlrank.storage.queries.listing import Listing, Parameters
from crawlrank.storage.queries.rankings import read_top
from crawlrank.storage.results.topics import find_topic

TOP_ROWS = 10_000  # kept for each ranking
_COMPLETE_TABLES = {"runs", "shards", "top_scores", "topics"}


def cluster_of(db: Connection) -> dict[str, str] | None:
    """The crawl's `id` and its last Ray `address`, or None for an ordinary database."""
    cluster: dict[str, str] | None = get_meta(db, "cluster")
    return cluster


def is_sharded(path: Path) -> bool:
    with suppress(CrawlrankError), connect(path, sharded=True) as db:
        return cluster_of(db) is not None
    return False


def read_saved_top(db: Connection, by: str, topic: str | None, limit: int) -> Listing:
    """As `read_top`, from the rows that were kept."""
    ranking = (by, 0) if topic is None else ("topic", find_topic(db, topic))
    query = "SELECT details FROM top_scores WHERE ranking = ? AND topic = ? ORDER BY place LIMIT ?"
    rows = (json.loads(row).values() for (row,) in db.execute(query, (*ranking, limit or -1)))
    return Listing(read_top(db, by, topic, 1).columns, rows)


def needs_shards(db: Connection, query: str, parameters: Parameters) -> bool:
    """Whether a user's query reads a table whose rows are in the shards."""
    read = set()

    def note(action: int, table: str | None, *_: str | None) -> int:
        read.add(table if action == sqlite3.SQLITE_READ else None)
        return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_PRAGMA else sqlite3.SQLITE_OK

    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    db.set_authorizer(note)
    with suppress(sqlite3.Error, UnicodeError, OverflowError):  # running it will say what is wrong
        db.execute(f"EXPLAIN {query}", parameters).close()
    db.set_authorizer(None)
    return bool(read & tables - _COMPLETE_TABLES)
