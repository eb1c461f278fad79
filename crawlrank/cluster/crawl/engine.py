"""The ordinary engine, except that it waits when it has nothing to do, and takes orders."""

import threading
import time
from collections import deque
from concurrent.futures import Future

from crawlrank.cluster.crawl.delivery import Delivery
from crawlrank.cluster.crawl.messages import Message
from crawlrank.cluster.crawl.orders import Orders, Report
from crawlrank.cluster.crawl.state import ShardState
from crawlrank.crawler.engine.loop import GRACE_SECONDS, Engine

Request = tuple[Orders, Future[Report]]

_LEASE_SECONDS = 30  # without word from the driver for this long, nothing more is fetched
_REST_PER_SEARCH = 3  # looking for skipped URLs to admit takes at most a quarter of the time


class ShardEngine(Engine):
    _crawl: ShardState

    def __init__(
        self, crawl: ShardState, stop: threading.Event, delivery: Delivery, requests: deque[Request]
    ) -> None:
        super().__init__(crawl, stop, lambda _: None)
        self._delivery, self._requests = delivery, requests
        self._orders = Orders()
        self._ordered_at = self._ending_at = self._search_at = time.monotonic()
        self._allowance = 0.0
        self._is_flushed = False  # idle, and all that it has done is stored
        self._flushes = 0

    def report(self) -> Report:
        crawl = self._crawl
        is_idle = self._is_flushed and self._is_idle() and self._delivery.is_empty
        is_closing = crawl.is_refresh and self._orders.is_ending
        return Report(
            self.progress(),
            crawl.counts.copy(),
            self._dispatcher.pages_taken,
            self._flushes if is_idle else None,
            is_closing and crawl.sitemaps.all_listed() is not None,
        )

    def _reason_to_stop(self) -> str | None:
        if self._delivery.failure:
            raise self._delivery.failure
        return "interrupted" if self._stop.is_set() else None

    def _wants_pages(self) -> bool:
        return self._dispatcher.pages_taken < self._allowance

    def _is_idle(self) -> bool:
        if not self._orders.is_ending:
            return super()._is_idle()
        return not self._dispatcher.in_flight or time.monotonic() > self._ending_at + GRACE_SECONDS

    def _dispatch(self) -> None:
        self._is_flushed &= self._is_idle()
        super()._dispatch()

    def _find_more(self) -> bool:
        """Always true, since only the driver can tell that no message will come."""
        crawl, started = self._crawl, time.monotonic()
        if self._is_flushed or started < self._search_at:
            return True
        if self._orders.is_ending:
            if self._is_winding_down(GRACE_SECONDS):
                return True
        else:
            self._dispatcher.fail_unreachable_checks()
            if self._dispatcher.walls.conclude():
                return True
            crawl.commit()
            if crawl.apply_rules() or (
                self._settings.max_depth is not None and crawl.update_depths()
            ):
                return True
            now = time.monotonic()
            self._search_at = now + _REST_PER_SEARCH * (now - started)
        crawl.commit().result()
        self._is_flushed = True
        self._flushes += 1
        return True

    def _do_periodic_work(self, now: float) -> None:
        for packed in self._delivery.take_new():
            self._apply(Message.unpack(packed), now)
        while self._requests:
            orders, reply = self._requests[0]
            self._take_orders(orders, now)
            reply.set_result(self.report())
            self._requests.popleft()
        if now - self._ordered_at > _LEASE_SECONDS:
            self._allowance = 0
        super()._do_periodic_work(now)

    def _apply(self, message: Message, now: float) -> None:
        self._is_flushed = False
        self._crawl.apply(message)
        for question in message.questions:
            self._crawl.robots.take_question(*question)
        for answer in message.answers:
            host = self._crawl.robots.take_answer(*answer, now)
            if host.parked:
                self._dispatcher.park(host, host.parked)

    def _take_orders(self, orders: Orders, now: float) -> None:
        if orders.restarts != self._orders.restarts:
            self._crawl.robots.ask_again()
            self._is_flushed = False
        if orders.is_ending != self._orders.is_ending:
            self._ending_at, self._is_flushed = now, False
        self._orders, self._ordered_at = orders, now
        self._allowance = 0 if orders.is_ending else orders.allowance
