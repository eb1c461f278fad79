"""What a refresh found to have changed."""

from collections import defaultdict
from typing import NamedTuple

from crawlrank.jobs.diff.crawls import between_crawls
from crawlrank.storage.crawl import history
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import overview
from crawlrank.storage.queries.listing import Row

_LEAST_MOVE = 0.05
_NAMES = {
    "gone": "Gone",
    "cut off": "Cut off",
    "status": "New status",
    "added": "Added",
    "content": "Edited",
    "winner": "Gained rank",
    "loser": "Lost rank",
}


class Changes(NamedTuple):
    by_name: dict[str, list[Row]]
    partial: str  # what was compared, if that is not everything


def changes(db: Connection) -> Changes | None:
    """None unless the last crawl was a refresh. A resumed crawl adds pages that are not new."""
    run, starts = overview.last_crawl_or_import(db), history.crawl_starts(db)
    if not run or run["kind"] == "import" or len(starts) < 2 or not starts[0].is_refresh:
        return None
    found, rows = defaultdict(list), between_crawls(db, _LEAST_MOVE, 0)
    for row in rows:
        found[row["change"]].append(row)
    by_name = {name: found[change] for change, name in _NAMES.items() if found[change]}
    return Changes(by_name, rows.partial)
