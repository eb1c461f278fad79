"""Crawl sites into SQLite and rank their pages.

import crawlrank

crawlrank.crawl("site.db", ["https://example.org/"])
crawlrank.open("site.db").top(n=10)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import VERSION as __version__

if TYPE_CHECKING:
    from crawlrank.api.crawling import crawl, crawl_async
    from crawlrank.api.database import Database, open
    from crawlrank.api.kernels import hits, pagerank
    from crawlrank.api.loading import load

__all__ = [
    "CrawlrankError",
    "Database",
    "UsageError",
    "__version__",
    "crawl",
    "crawl_async",
    "hits",
    "load",
    "open",
    "pagerank",
]

# Loaded on first use: Numba alone takes longer to import than most commands take to run.
_HOMES = {
    "crawl": "crawling",
    "crawl_async": "crawling",
    "Database": "database",
    "open": "database",
    "load": "loading",
    "hits": "kernels",
    "pagerank": "kernels",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"crawlrank.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
