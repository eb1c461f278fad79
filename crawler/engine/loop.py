"""The coordinator's main loop."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from crawlrank.analysis.ranking.folding import fold_links, follow
from crawlrank.config.causes import Cause
from crawlrank.crawler.engine.dispatch import Dispatcher
from crawlrank.crawler.engine.progress import Progress
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.messages import Sent, Visit
from crawlrank.crawler.workers.pool import Pool
from crawlrank.storage.codes import LinkFlag, State

_TICK = 0.1
_COMMIT_SECONDS = 0.7
# No new request goes out while this much waits for the writer.
_MOST_UNWRITTEN_SECONDS, _MOST_UNWRITTEN_BYTES = 1.0, 16_000_000
_TURNS_BETWEEN_READS = 2000
GRACE_SECONDS = 2.0  # for requests in flight, when told to stop
_CHECK_SECONDS = 30.0
_REORDER_GROWTH = 1.2


class Engine:
    def __init__(
        self, crawl: CrawlState, stop: threading.Event, report: Callable[[Progress], None]
    ) -> None:
        self._crawl, self._settings, self._stop, self._report = crawl, crawl.settings, stop, report
        self._loop = asyncio.get_running_loop()
        self._wakeup = asyncio.Event()
        self._inbox: list[Any] = []
        self._pool = Pool(crawl.settings, self._deliver)
        self._dispatcher = Dispatcher(crawl, self._wakeup.set)
        self._started = self._committed = self._reported = time.monotonic()
        self._reorder_at = 2.0
        self._spent_at: float | None = None

    async def run(self) -> str:
        """Crawl until there is a reason to stop, and return that reason."""
        try:
            while not (outcome := self._reason_to_stop()):
                self._dispatch()
                if self._is_idle() and not self._find_more():
                    outcome = "done"
                    break
                await self._receive()
            deadline = time.monotonic() + GRACE_SECONDS
            while self._dispatcher.in_flight and time.monotonic() < deadline:
                await self._receive()
        finally:
            for lookup in self._dispatcher.resolver.pending:
                lookup.cancel()
            await self._pool.close()
        self._report(self.progress())
        return outcome

    def close(self, *, is_done: bool) -> None:
        """After `run`. It is done if it ran out of URLs to ask for."""
        crawl, counts = self._crawl, self._crawl.counts
        has_left_pages = self._dispatcher.walls.close(is_done=is_done)
        hosts = (crawl.hosts.by_id[crawl.frontier.host.item(page)] for page in crawl.seeds)
        causes = [host.parked.cause for host in hosts if host.parked]
        only_waiting = causes.count(Cause.LONG_WAIT) if counts["pages"] else 0
        counts["stopped_seeds"] = len(causes) - only_waiting
        counts["is_refresh"] = crawl.is_refresh
        if has_left_pages or crawl.hosts.parked_ids():  # they count as queued
            crawl.restore_bans()
            crawl.frontier.requeue()
            self._dispatcher.pages_waiting = 0
        if crawl.is_refresh and is_done:
            crawl.end_refresh()

    def progress(self) -> Progress:
        counts = self._crawl.counts
        queued = self._crawl.frontier.queued + self._dispatcher.pages_waiting
        seconds = time.monotonic() - self._started
        return Progress(counts["pages"], queued, counts["errors"], counts["duplicates"], seconds)

    def wake(self) -> None:
        """From any thread."""
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(self._wakeup.set)

    def _reason_to_stop(self) -> str | None:
        if self._stop.is_set():
            return "interrupted"
        if self._is_late():
            return None if self._is_winding_down(GRACE_SECONDS) else "time budget"
        if not self._wants_pages() and not self._dispatcher.pages_under_way:
            return None if self._is_winding_down(_CHECK_SECONDS) else "page budget"
        self._spent_at = None
        return None

    def _is_winding_down(self, seconds: float) -> bool:
        """A budget is spent, and what is held back as a possible wall gets this long to settle."""
        self._spent_at = self._spent_at or time.monotonic()
        has_time = time.monotonic() - self._spent_at < seconds
        return has_time and self._dispatcher.walls.conclude(is_cut_short=True)

    def _is_late(self) -> bool:
        return time.monotonic() - self._started > (self._settings.max_time or np.inf)

    def _dispatch(self) -> None:
        hosts, dispatcher, now = self._crawl.hosts, self._dispatcher, time.monotonic()
        dispatcher.release_retries(now)
        if self._is_writer_behind(now):
            return
        for _ in range(_TURNS_BETWEEN_READS):
            if self._is_full() or not self._wants_pages() or not (host := hosts.check_out(now)):
                break
            if request := dispatcher.take_turn(host, now):
                self._pool.submit(request)
            hosts.wake(host)
        for host in () if self._wants_pages() else list(dispatcher.walls.probes.under_way):
            is_free = host.urgent and hosts.is_free(host, now) and not self._is_full()
            if is_free and (request := dispatcher.take_turn(host, now)):
                self._pool.submit(request)

    async def _receive(self) -> None:
        """Wait until there is something to do, and take in what the workers have sent."""
        timer = self._loop.call_later(self._seconds_to_wait(), self._wakeup.set)
        await self._wakeup.wait()
        timer.cancel()
        self._wakeup.clear()
        now = time.monotonic()
        messages, self._inbox = self._inbox, []
        for message in messages:
            if isinstance(message, Visit):
                self._dispatcher.on_visit(message, now)
            elif isinstance(message, Sent):
                self._dispatcher.on_sent(message)
            else:
                raise message
        self._do_periodic_work(now)

    def _do_periodic_work(self, now: float) -> None:
        crawl = self._crawl
        is_large = crawl.store.batch.size > _MOST_UNWRITTEN_BYTES / 2
        if (is_large or now - self._committed > _COMMIT_SECONDS) and not crawl.store.is_writing():
            self._committed = now
            crawl.commit(may_journal=True).add_done_callback(lambda _: self.wake())
        if now - self._reported > _TICK:
            self._reported = now
            self._pool.kill_hung_workers(now)
            self._report(self.progress())
        if self._settings.order == "pagerank" and crawl.frontier.visits >= self._reorder_at:
            self._reorder_at = crawl.frontier.visits * _REORDER_GROWTH + 1
            self._reorder_by_pagerank()

    def _reorder_by_pagerank(self) -> None:
        """On the graph as far as it is known: the fetched and the queued pages."""
        from crawlrank.analysis.ranking.pagerank import pagerank  # only this order loads it

        links, redirects = self._crawl.stored_links()
        state = self._crawl.frontier.rows["state"]
        in_scope = (state >= State.QUEUED) & (state <= State.IMPORTED)
        pages = follow(redirects)
        nodes = np.where(in_scope[pages], pages, -1).astype(np.int32)
        graph = fold_links(links, nodes, nodes, len(nodes), LinkFlag.FOLLOWED)
        ranking = pagerank(graph, in_scope.astype(np.float64), self._settings.damping)
        self._crawl.frontier.reorder(ranking.scores)

    def _find_more(self) -> bool:
        """A wider scope or a shorter path may admit URLs that were skipped."""
        self._dispatcher.fail_unreachable_checks()
        if not self._wants_pages():
            return True  # `_reason_to_stop` names the budget
        crawl = self._crawl
        return self._dispatcher.walls.conclude() or crawl.apply_rules() or crawl.update_depths()

    def _seconds_to_wait(self) -> float:
        now = time.monotonic()
        times = [now + _TICK]
        if self._dispatcher.retries:
            times.append(self._dispatcher.retries[0][0])
        can_send = self._wants_pages() and not self._is_full() and not self._is_writer_behind(now)
        if can_send and (turn := self._crawl.hosts.next_time()) is not None:
            times.append(turn)
        spare = min(times) - now
        return max(spare, 0.001) if spare > 0 else 0  # timers fire to the millisecond

    def _wants_pages(self) -> bool:
        budget = self._settings.max_pages or np.inf
        return self._dispatcher.pages_taken < budget and not self._is_late()

    def _is_full(self) -> bool:
        return len(self._dispatcher.in_flight) >= self._settings.concurrency

    def _is_writer_behind(self, now: float) -> bool:
        store = self._crawl.store
        is_late = now - self._committed > _MOST_UNWRITTEN_SECONDS
        return (is_late or store.batch.size > _MOST_UNWRITTEN_BYTES) and store.is_writing()

    def _is_idle(self) -> bool:
        dispatcher = self._dispatcher
        busy = dispatcher.in_flight or dispatcher.retries or dispatcher.resolver.pending
        return not busy and self._crawl.hosts.next_time() is None

    def _deliver(self, messages: list[Any]) -> None:
        self._inbox += messages
        self._wakeup.set()
