"""`crawlrank.crawl` and `crawlrank.crawl_async`."""

import os
import threading
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from crawlrank.config.settings import PLACEMENT
from crawlrank.config.sources import chosen_settings
from crawlrank.crawler.engine.progress import CrawlSummary
from crawlrank.jobs.arguments import listed
from crawlrank.jobs.crawling import Reporter, crawl_and_rank, crawl_and_rank_async, crawl_here
from crawlrank.storage.queries.head import is_sharded


def crawl(
    db: str | os.PathLike[str],
    seeds: str | Iterable[str] = (),
    *,
    progress: Reporter | None = None,
    **settings: Any,
) -> CrawlSummary:
    """Crawl from the seeds into the file `db`, then rank. Called again, it resumes.

    The settings are the options of `crawlrank crawl`, such as `max_pages=100` or `rank=False`.
    `progress` is called several times a second, from another thread. On KeyboardInterrupt the
    crawl is saved before the exception goes on.
    """
    path, chosen = Path(db), chosen_settings(settings)
    return crawl_and_rank(path, chosen, partial(_crawl, path, listed(seeds), chosen, progress))


async def crawl_async(
    db: str | os.PathLike[str],
    seeds: str | Iterable[str] = (),
    *,
    progress: Reporter | None = None,
    **settings: Any,
) -> CrawlSummary:
    """`crawl` without blocking the event loop. Cancelling it saves the crawl."""
    path, chosen = Path(db), chosen_settings(settings)
    job = partial(_crawl, path, listed(seeds), chosen, progress)
    return await crawl_and_rank_async(path, chosen, job)


def _crawl(
    path: Path,
    seeds: list[str],
    chosen: dict[str, Any],
    show: Reporter | None,
    stop: threading.Event,
) -> CrawlSummary:
    report = show or (lambda _: None)
    if any(map(chosen.get, ("shards", *PLACEMENT))) or is_sharded(path):
        from crawlrank.cluster.crawl.job import crawl_in_shards

        return crawl_in_shards(path, seeds, chosen, stop, report)
    return crawl_here(path, seeds, chosen, stop, report)
