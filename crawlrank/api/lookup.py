"""Finding the pages that a user names."""

from contextlib import suppress

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.crawler.urls import parse_typed
from crawlrank.storage.database import Connection
from crawlrank.storage.reports import find_page


def page_named(db: Connection, name: str) -> int | None:
    """By its label as it stands, or by its URL however that is typed."""
    page = find_page(db, name)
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
