"""Making topics."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.jobs.lookup import page_named
from crawlrank.storage.database import Connection
from crawlrank.storage.formats.topic_lists import read_members
from crawlrank.storage.results import topics

log = logging.getLogger(__name__)


class Catalogue:
    """Where a topic's pages are looked for. This one is the file itself."""

    def __init__(self, db: Connection) -> None:
        self.db = db

    def named(self, names: Iterable[str]) -> dict[str, int | None]:
        return {name: page_named(self.db, name) for name in names}

    def count(self, pages: Sequence[int], globs: Sequence[str]) -> tuple[int, bool]:
        """How many known pages these make, and whether any can be ranked."""
        matched = {*pages, *topics.matching_pages(self.db, globs)}
        return len(matched), topics.any_rankable(self.db, matched)


def add_topic(catalogue: Catalogue, name: str, urls: Sequence[str], globs: Sequence[str]) -> int:
    """Returns how many known pages the URLs and globs match. Call this inside a transaction."""
    if not name.strip():
        raise UsageError("a topic needs a name")
    if not urls and not globs:
        raise UsageError(f"the topic {name!r} needs some URLs, a --match or a --query")
    named = catalogue.named(urls)
    if unknown := [url for url, page in named.items() if page is None]:
        raise CrawlrankError(f"the topic {name!r} matches no page: {unknown[0]!r} is unknown")
    pages = [page for page in named.values() if page]
    matched, is_rankable = catalogue.count(pages, globs)
    if not is_rankable:
        kind = "no page that was fetched with a 2xx status" if matched else "no page"
        raise CrawlrankError(f"the topic {name!r} matches {kind}: {', '.join([*globs, *urls][:3])}")
    topics.add_to_topic(catalogue.db, name.strip(), pages, globs)
    return matched


def import_topics(catalogue: Catalogue, path: Path) -> dict[str, int]:
    """Call this inside a transaction. A list may be older than the crawl, so unknown URLs pass."""
    rows = read_members(path, lambda url: bool(catalogue.named([url])[url]))
    known = catalogue.named(url for *_, url in rows)
    members: dict[str, tuple[list[str], list[str]]] = {}
    unknown = []
    for line, name, url in rows:
        urls, globs = members.setdefault(name, ([], []))
        if known[url]:
            urls.append(url)
        elif "*" in url:
            globs.append(url)
        else:
            unknown.append((line, url))
    if unknown:
        log.warning("skipped %d unknown URLs, the first on line %d: %s", len(unknown), *unknown[0])
    if empty := [name for name, (urls, globs) in members.items() if not urls and not globs]:
        raise CrawlrankError(f"{path}: the topic {empty[0]!r} matches no page")
    return {name: add_topic(catalogue, name, *listed) for name, listed in members.items()}
