"""`top` and `status`, which also answer for a crawl in shards, from what its head has kept."""

import logging
from pathlib import Path

from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.lookup import require_scores, required_topic
from crawlrank.jobs.reading import Reader
from crawlrank.storage.database import connect, transaction
from crawlrank.storage.queries import head
from crawlrank.storage.queries.listing import Listing
from crawlrank.storage.queries.rankings import read_top
from crawlrank.storage.queries.status import read_status

log = logging.getLogger(__name__)

_JOBS = {"cheirank": "reverse", "host": "by-host"}  # for the orders that plain `rank` does not give


def top(reader: Reader, by: str, topic: str | None, limit: int) -> Listing:
    in_shards = by not in _JOBS and head.is_sharded(reader.path)
    with reader.snapshot(sharded=in_shards) as db:
        if topic is not None:
            required_topic(db, topic)
        if by != "opic":
            require_scores(db, _JOBS.get(by, "rank"))
        listing = (head.read_saved_top if in_shards else read_top)(db, by, topic, limit)
    if in_shards and len(listing) == head.TOP_ROWS != limit:
        log.warning(f"only the top {len(listing):,} are at hand; `crawlrank gather` has them all")
    if topic is not None and not listing:
        raise CrawlrankError(f"the topic {topic!r} has no scores yet: run `crawlrank rank`")
    if by == "opic" and not listing:
        log.warning("OPIC comes from crawling, and this file holds no crawl")
    return listing


def status(path: Path, limit: int) -> Listing:
    with connect(path, sharded=head.is_sharded(path)) as db, transaction(db, "DEFERRED"):
        listing = read_status(db)
    del listing[limit or len(listing) :]
    return listing
