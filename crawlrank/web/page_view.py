"""The live page about one URL."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.audit.job import Audit
from crawlrank.jobs.audit.kinds import KINDS
from crawlrank.jobs.explain import explain
from crawlrank.jobs.lookup import page_named
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import overview
from crawlrank.web.problems import NOT_PAGES

_MOST_ROWS = 500
_FOLDS = ("folded into", "stands for", "redirects to", "canonical", "duplicate of")


class NoSuchPage(CrawlrankError):
    pass


def page_values(db: Connection, name: str, audit: Callable[[], Audit]) -> dict[str, Any]:
    if (number := page_named(db, name)) is None:
        raise NoSuchPage(f"the crawl has no page {name!r}")
    page = overview.describe_page(db, number)
    lines = defaultdict(list)
    for line in explain(db, page["url"], _MOST_ROWS):
        lines[line["section"]].append(line)
    return {
        "page": page,
        "lines": lines,
        "folds": [line for section in _FOLDS for line in lines[section]],
        "findings": audit().findings(n=_MOST_ROWS, page=number),
        "kinds": KINDS,
        "not_pages": NOT_PAGES,
        "inlinks": overview.page_links(db, number, incoming=True, limit=_MOST_ROWS),
        "outlinks": overview.page_links(db, number, incoming=False, limit=_MOST_ROWS),
    }
