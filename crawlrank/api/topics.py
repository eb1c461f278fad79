"""Making topics."""

import logging
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

from crawlrank.api.lookup import page_named
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.storage import topics
from crawlrank.storage.database import Connection
from crawlrank.storage.delimited import bad_row, header_word, read_rows

log = logging.getLogger(__name__)

_HEADERS = (
    ("topic", "topics", "category", "name", "label"),
    ("url", "urls", "address", "page", "node"),
)


def add_topic(db: Connection, name: str, urls: Sequence[str], globs: Sequence[str]) -> int:
    """Returns how many known pages the URLs and globs match. Call this inside a transaction."""
    if not name.strip():
        raise UsageError("a topic needs a name")
    if not urls and not globs:
        raise UsageError(f"the topic {name!r} needs some URLs, a --match or a --query")
    named = {url: page_named(db, url) for url in urls}
    if unknown := [url for url, page in named.items() if page is None]:
        raise CrawlrankError(f"the topic {name!r} matches no page: {unknown[0]!r} is unknown")
    pages = [page for page in named.values() if page]
    matched = {*pages, *topics.matching_pages(db, globs)}
    if not topics.any_rankable(db, matched):
        kind = "no page that was fetched with a 2xx status" if matched else "no page"
        raise CrawlrankError(f"the topic {name!r} matches {kind}: {', '.join([*globs, *urls][:3])}")
    topics.add_to_topic(db, name.strip(), pages, globs)
    return len(matched)


def import_topics(db: Connection, path: Path) -> dict[str, int]:
    """Call this inside a transaction. A list may be older than the crawl, so unknown URLs pass."""
    with read_rows(path) as numbered:
        rows = list(numbered)
    topic_column, url_column, width = 0, 1, 0
    for index, (_, cells) in enumerate(rows[:20]):
        if any(page_named(db, cell) for cell in cells[1:2] if header_word(cell) not in _HEADERS[1]):
            break  # a row of data, so there is no header
        header = list(map(header_word, cells))
        named = [[header.index(word) for word in words if word in header] for words in _HEADERS]
        if all(named):
            (topic_column, *_), (url_column, *_) = named
            rows, width = rows[index + 1 :], len(cells)
            break
    if not width:
        rows = list(dropwhile(lambda row: not all(row[1][:2]) or len(row[1]) < 2, rows))
    members: dict[str, tuple[list[str], list[str]]] = {}
    spellings: dict[str, str] = {}
    unknown = []
    for line, cells in rows:
        name, url = ("".join(cells[at : at + 1]) for at in (topic_column, url_column))
        if not name or not url or any(cells[width or 2 :]):
            raise bad_row(path, line, "a row needs one topic and one URL")
        urls, globs = members.setdefault(spellings.setdefault(name.lower(), name), ([], []))
        if page_named(db, url):
            urls.append(url)
        elif "*" in url:
            globs.append(url)
        else:
            unknown.append((line, url))
    if not members:
        raise CrawlrankError(f"{path} holds no rows of a topic and a URL")
    if unknown:
        log.warning("skipped %d unknown URLs, the first on line %d: %s", len(unknown), *unknown[0])
    if empty := [name for name, (urls, globs) in members.items() if not urls and not globs]:
        raise CrawlrankError(f"{path}: the topic {empty[0]!r} matches no page")
    return {name: add_topic(db, name, *listed) for name, listed in members.items()}
