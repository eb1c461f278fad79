"""What a refresh found to have changed."""

from collections import defaultdict

from crawlrank.api.site.diff_crawls import between_crawls
from crawlrank.storage import history, overview
from crawlrank.storage.database import Connection
from crawlrank.storage.reports import Row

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


def changes_by_name(db: Connection) -> dict[str, list[Row]] | None:
    """None unless the last crawl was a refresh. A resumed crawl adds pages that are not new."""
    run = overview.last_gathering(db)
    if not run or run["kind"] != "refresh" or len(history.crawl_starts(db)) < 2:
        return None
    found = defaultdict(list)
    for row in between_crawls(db, _LEAST_MOVE, 0):
        found[row["change"]].append(row)
    return {name: found[change] for change, name in _NAMES.items() if found[change]}
