"""Finding the pages that a user names."""

from contextlib import suppress

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.crawler.urls import origin_of, parse_typed, try_resolve
from crawlrank.storage.database import Connection
from crawlrank.storage.reports import find_page
from crawlrank.storage.resume import read_hosts, read_seeds


def page_named(db: Connection, name: str) -> int | None:
    """By its label, its URL however that is typed, or its path on a crawled or imported site."""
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
