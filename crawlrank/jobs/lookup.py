"""Finding what a user names: pages, topics and scores."""

import logging
from contextlib import suppress

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries.freshness import scores_are_stale
from crawlrank.storage.queries.urls import find_page
from crawlrank.storage.results import topics

log = logging.getLogger(__name__)


def page_named(db: Connection, name: str) -> int | None:
    """By its label, its URL however that is typed, or its path on a crawled or imported site."""
    # Imported here, since `top`, `status` and `sql` need neither ada-url nor NumPy.
    from crawlrank.crawler.urls import origin_of, parse_typed, try_resolve
    from crawlrank.storage.crawl.resume import read_hosts, read_seeds

    page = find_page(db, name)
    if page is None and name.startswith("/"):
        origins = {origin_of(url) for _, url, _ in read_seeds(db)}
        origins = origins or {origin for _, origin, *_ in read_hosts(db)}
        pages = {find_page(db, try_resolve(origin, name) or "") for origin in origins} - {None}
        return pages.pop() if len(pages) == 1 else None
    if page is None:
        with suppress(UsageError):
            url, _ = parse_typed(name)
            page = find_page(db, url)
            if page is None and "://" not in name:
                page = find_page(db, url.replace("https", "http", 1))
    return page


def required_page(db: Connection, name: str) -> int:
    if (page := page_named(db, name)) is None:
        raise CrawlrankError(f"the database has no page {name!r}")
    return page


def require_scores(db: Connection, kind: str = "rank") -> None:
    if not get_meta(db, f"{kind}_basis"):
        raise CrawlrankError(f"there are no such scores yet: run {_command(kind)}")
    warn_if_stale(db, kind)


def warn_if_stale(db: Connection, kind: str = "rank") -> None:
    if scores_are_stale(db, kind):
        log.warning(
            "the database has changed since these scores were computed: run %s", _command(kind)
        )


def _command(kind: str) -> str:
    return "`crawlrank rank`" if kind == "rank" else f"`crawlrank rank --{kind}`"


def required_topic(db: Connection, name: str) -> int:
    if (topic := topics.find_topic(db, name)) is None:
        raise CrawlrankError(f"there is no topic {name!r}; `crawlrank topic list` shows them")
    return topic
