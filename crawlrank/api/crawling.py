"""`crawl`, on a thread of its own so that it also works inside a running event loop."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from typing import Any

from crawlrank.config.settings import PLACEMENT
from crawlrank.config.sources import chosen_settings
from crawlrank.crawler.engine.progress import CrawlSummary, Progress
from crawlrank.crawler.workers.forkserver import FORKSERVER
from crawlrank.storage.queries.head import is_sharded
from crawlrank.storage.waiting import cutting_waits_short

Reporter = Callable[[Progress], None]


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
    chosen = chosen_settings(settings)
    stop, running = _start(Path(db), seeds, chosen, progress)
    try:
        summary = running.result()
    except KeyboardInterrupt:
        stop.set()
        with cutting_waits_short(Path(db)):
            wait([running])
        raise
    _rank_here(Path(db), chosen)
    return summary


async def crawl_async(
    db: str | os.PathLike[str],
    seeds: str | Iterable[str] = (),
    *,
    progress: Reporter | None = None,
    **settings: Any,
) -> CrawlSummary:
    """`crawl` without blocking the event loop. Cancelling it saves the crawl."""
    chosen = chosen_settings(settings)
    stop, running = _start(Path(db), seeds, chosen, progress)
    try:
        summary = await asyncio.wrap_future(running)
    except asyncio.CancelledError:
        stop.set()
        with cutting_waits_short(Path(db)):
            await asyncio.to_thread(wait, [running])
        raise
    await asyncio.to_thread(_rank_here, Path(db), chosen)
    return summary


def _start(
    path: Path, seeds: str | Iterable[str], chosen: dict[str, Any], progress: Reporter | None
) -> tuple[threading.Event, Future[CrawlSummary]]:
    typed = [seeds] if isinstance(seeds, str) else [str(seed) for seed in seeds]
    stop = threading.Event()
    running: Future[CrawlSummary] = Future()
    running.set_running_or_notify_cancel()

    def run() -> None:
        try:
            running.set_result(_run(path, typed, chosen, stop, progress or (lambda _: None)))
        except BaseException as error:
            running.set_exception(error)

    threading.Thread(target=run, name="crawlrank", daemon=True).start()
    return stop, running


def _run(
    path: Path, seeds: list[str], chosen: dict[str, Any], stop: threading.Event, report: Reporter
) -> CrawlSummary:
    if any(map(chosen.get, ("shards", *PLACEMENT))) or is_sharded(path):
        from crawlrank.cluster.crawl.job import crawl_in_shards

        then = partial(_rank_if_wanted, path, chosen, stop)
        return crawl_in_shards(path, seeds, chosen, stop, report, then)
    with FORKSERVER.in_use():
        from crawlrank.crawler.engine.run import run_crawl  # loads while the forkserver does

        return run_crawl(path, seeds, chosen, stop, report)


def _rank_here(path: Path, chosen: dict[str, Any]) -> None:
    if not is_sharded(path):  # a cluster ranks before its crawl lets go of it
        _rank_if_wanted(path, chosen)


def _rank_if_wanted(
    path: Path, chosen: dict[str, Any], stop: threading.Event | None = None
) -> None:
    if chosen.get("rank", True):
        from crawlrank.jobs.rank.job import rank, settings_of_rank

        rank(path, settings_of_rank(chosen), after_crawl=True, stop=stop)
