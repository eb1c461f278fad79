"""`crawl`, on a thread of its own so that it also works inside a running event loop."""

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from crawlrank.crawler.engine.progress import CrawlSummary, Progress
from crawlrank.crawler.workers.forkserver import FORKSERVER
from crawlrank.jobs.rank.job import rank_after_crawl
from crawlrank.storage.queries.head import is_sharded
from crawlrank.storage.waiting import cutting_waits_short

Reporter = Callable[[Progress], None]
Crawl = Callable[[threading.Event], CrawlSummary]  # it saves and returns once the event is set


def crawl_here(
    path: Path,
    seeds: Sequence[str],
    chosen: Mapping[str, Any],
    stop: threading.Event,
    report: Reporter,
) -> CrawlSummary:
    with FORKSERVER.in_use():
        from crawlrank.crawler.engine.run import run_crawl  # loads while the forkserver does

        return run_crawl(path, seeds, chosen, stop, report)


def crawl_and_rank(path: Path, chosen: Mapping[str, Any], crawl: Crawl) -> CrawlSummary:
    stop, running = _start(crawl)
    try:
        summary = running.result()
    except KeyboardInterrupt:
        stop.set()
        with cutting_waits_short(path):
            wait([running])
        raise
    _rank_here(path, chosen)
    return summary


async def crawl_and_rank_async(path: Path, chosen: Mapping[str, Any], crawl: Crawl) -> CrawlSummary:
    stop, running = _start(crawl)
    try:
        summary = await asyncio.wrap_future(running)
    except asyncio.CancelledError:
        stop.set()
        with cutting_waits_short(path):
            await asyncio.to_thread(wait, [running])
        raise
    await asyncio.to_thread(_rank_here, path, chosen)
    return summary


def _start(crawl: Crawl) -> tuple[threading.Event, Future[CrawlSummary]]:
    stop = threading.Event()
    running: Future[CrawlSummary] = Future()
    running.set_running_or_notify_cancel()

    def run() -> None:
        try:
            running.set_result(crawl(stop))
        except BaseException as error:
            running.set_exception(error)

    threading.Thread(target=run, name="crawlrank", daemon=True).start()
    return stop, running


def _rank_here(path: Path, chosen: Mapping[str, Any]) -> None:
    if not is_sharded(path):  # a cluster ranks before its crawl lets go of it
        rank_after_crawl(path, chosen)
