"""Making topics."""

from collections.abc import Sequence

from crawlrank.api.lookup import page_named
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.storage import topics
from crawlrank.storage.database import Connection


def add_topic(db: Connection, name: str, urls: Sequence[str], globs: Sequence[str]) -> int:
    """Returns how many known pages the URLs and globs match. Call this inside a transaction."""
    if not name.strip():
        raise UsageError("a topic needs a name")
    if not urls and not globs:
        raise UsageError(f"the topic {name!r} needs some URLs or a --match")
    named = {url: page_named(db, url) for url in urls}
    if unknown := [url for url, page in named.items() if page is None]:
        raise CrawlrankError(f"the topic {name!r} matches no page for {unknown[0]!r}")
    pages = [page for page in named.values() if page]
    matched = {*pages, *topics.matching_pages(db, globs)}
    if not topics.any_rankable(db, matched):
        kind = "no page that was fetched with a 2xx status" if matched else "no page"
        raise CrawlrankError(f"the topic {name!r} matches {kind}: {', '.join([*globs, *urls][:3])}")
    topics.add_to_topic(db, name.strip(), pages, globs)
    return len(matched)
