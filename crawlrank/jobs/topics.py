"""Making, listing and removing topics."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.jobs.lookup import page_named, required_topic
from crawlrank.storage.database import Connection, connect, transaction
from crawlrank.storage.formats.topic_lists import read_members
from crawlrank.storage.queries.head import is_sharded
from crawlrank.storage.queries.listing import Listing
from crawlrank.storage.results import topics

log = logging.getLogger(__name__)


class PageFinder:
    """Where a topic's pages are looked for. This one is the file itself."""

    def __init__(self, db: Connection) -> None:
        self.db = db

    def named(self, names: Iterable[str]) -> dict[str, int | None]:
        return {name: page_named(self.db, name) for name in names}

    def count(self, pages: Sequence[int], globs: Sequence[str]) -> tuple[int, bool]:
        """How many known pages these make, and whether any can be ranked."""
        matched = {*pages, *topics.matching_pages(self.db, globs)}
        return len(matched), topics.any_rankable(self.db, matched)


@contextmanager
def finder_in_file(path: Path) -> Iterator[PageFinder]:
    with connect(path) as db:
        yield PageFinder(db)


def add_topic(finder: PageFinder, name: str, urls: Sequence[str], globs: Sequence[str]) -> int:
    """Returns how many known pages the URLs and globs match."""
    with transaction(finder.db):
        return _add(finder, name, urls, globs)


def import_topics(finder: PageFinder, path: Path) -> dict[str, int]:
    with transaction(finder.db):
        members = _urls_and_globs(finder, path)
        return {name: _add(finder, name, *listed) for name, listed in members.items()}


def list_topics(finder: PageFinder, limit: int) -> Listing:
    with transaction(finder.db, "DEFERRED"):
        rows = [
            (topic.name, finder.count(topic.pages, topic.globs)[0], " ".join(topic.globs))
            for topic in islice(topics.read_topics(finder.db), limit or None)
        ]
    return Listing(("topic", "pages", "match"), rows)


def remove_topic(path: Path, name: str) -> None:
    with connect(path, sharded=is_sharded(path)) as db, transaction(db):
        topics.remove_topic(db, required_topic(db, name))


def _add(finder: PageFinder, name: str, urls: Sequence[str], globs: Sequence[str]) -> int:
    if not name.strip():
        raise UsageError("a topic needs a name")
    if not urls and not globs:
        raise UsageError(f"the topic {name!r} needs some URLs, a --match or a --query")
    named = finder.named(urls)
    if unknown := [url for url, page in named.items() if page is None]:
        raise CrawlrankError(f"the topic {name!r} matches no page: {unknown[0]!r} is unknown")
    pages = [page for page in named.values() if page]
    matched, is_rankable = finder.count(pages, globs)
    if not is_rankable:
        kind = "no page that was fetched with a 2xx status" if matched else "no page"
        raise CrawlrankError(f"the topic {name!r} matches {kind}: {', '.join([*globs, *urls][:3])}")
    topics.add_to_topic(finder.db, name.strip(), pages, globs)
    return matched


def _urls_and_globs(finder: PageFinder, path: Path) -> dict[str, tuple[list[str], list[str]]]:
    """By topic. A list may be older than the crawl, so unknown URLs pass."""
    rows = read_members(path, lambda url: bool(finder.named([url])[url]))
    known = finder.named(url for *_, url in rows)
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
    return members
