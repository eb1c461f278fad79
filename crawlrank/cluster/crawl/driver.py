"""The driver's side of a crawl: it starts the shards, keeps the budgets and sees when all is done.

Pages and the shards' messages never pass through here, so the other shards go on while one is down.
"""

import logging
import math
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from crawlrank.cluster.crawl.budget import PageBudget
from crawlrank.cluster.crawl.orders import Assignment, Closing, Orders, Report, Secrets
from crawlrank.cluster.shards import Shards, relay_log
from crawlrank.config.errors import CrawlrankError
from crawlrank.crawler.engine.progress import Ending, Progress
from crawlrank.crawler.engine.run import Plan

log = logging.getLogger(__name__)

_TICK = 0.2
_DRAIN_SECONDS = 10  # after that, messages wait in the outboxes for the next run
_SILENCE_SECONDS = 5
_MOST_FUTILE_RESTARTS = 5


@dataclass
class _Member:
    call: Future[Any] | None = None
    orders: Orders | None = None  # that the call carries; None if it starts the shard
    called_at: float = 0.0
    report: Report | None = None
    idle_from: float = math.inf  # it has done nothing from then ...
    idle_until: float = -math.inf  # ... until then
    starts: int = 0  # since it last fetched a page
    is_missed: bool = False


class Driver:
    def __init__(
        self,
        shards: Shards,
        plan: Plan,
        all_seeds: list[str],
        stop: threading.Event,
        show: Callable[[Progress], None],
    ) -> None:
        self._shards, self._all_seeds, self._stop, self._show = shards, all_seeds, stop, show
        self._plan, self._secrets = Secrets.take_from(plan)
        self._settings = plan.settings
        self._members = [_Member() for _ in range(shards.count)]
        self._budget = PageBudget(plan.settings.max_pages, shards.count)
        self._token = secrets.token_hex(8)
        self._orders = Orders()
        self._started = time.monotonic()

    def run(self) -> Ending:
        while not (outcome := self._reason_to_stop()):
            self._round()
        self._change_orders(is_ending=True)
        deadline = time.monotonic() + _DRAIN_SECONDS
        while not self._is_quiet() and time.monotonic() < deadline:
            self._round()
        have_read = all(m.report and m.report.has_read_sitemaps for m in self._members)
        closing = Closing(outcome == "done", have_read)
        for member, report in zip(self._members, self._shards.each("finish", closing), strict=True):
            member.report = report or member.report
        self._show(progress := self._progress())
        counts = sum((report.counts for report in self._reports()), Counter[str]())
        return Ending(outcome, progress, counts)

    def _reason_to_stop(self) -> str | None:
        if self._stop.is_set():
            return "interrupted"
        is_late = time.monotonic() - self._started > (self._settings.max_time or math.inf)
        if is_late and all(member.report or member.is_missed for member in self._members):
            return "time budget"
        if self._progress().pages >= (self._settings.max_pages or math.inf):
            return "page budget"
        return "done" if self._is_quiet() else None

    def _is_quiet(self) -> bool:
        """Whether there was one moment at which every shard, and so every outbox, was empty."""
        return max(m.idle_from for m in self._members) < min(m.idle_until for m in self._members)

    def _round(self) -> None:
        for number, member in enumerate(self._members):
            if member.call is None:
                member.orders = self._orders._replace(allowance=self._budget.allowance(number))
                self._call(number, "poll", member.orders)
        time.sleep(_TICK)
        for number, member in enumerate(self._members):
            if member.call and member.call.done():
                answer, member.call = self._shards.result(number, member.call), None
                if member.orders:
                    self._take(number, member.orders, *answer)
            elif time.monotonic() - member.called_at > _SILENCE_SECONDS and not member.is_missed:
                member.is_missed = number in self._shards.down()
                if member.is_missed:
                    log.warning("%s is down; waiting for its node", self._shards.name(number))
        self._show(self._progress())

    def _call(self, number: int, method: str, *arguments: Any) -> None:
        member = self._members[number]
        member.called_at = time.monotonic()
        member.call = self._shards.actors[number].call(method, *arguments)

    def _take(
        self, number: int, orders: Orders, report: Report | None, logged: list[tuple[int, str]]
    ) -> None:
        relay_log(logged)
        member = self._members[number]
        if report is None:
            self._start(number)
            return
        if not member.report:  # starting up is not part of --max-time
            self._started = time.monotonic()
        last, member.report, member.is_missed = member.report, report, False
        if last and report.progress.pages > last.progress.pages:
            member.starts = 1
        self._budget.note(number, orders.allowance, report.taken, has_work=report.idle_mark is None)
        if report.idle_mark is None or orders[1:] != self._orders[1:]:
            member.idle_from = math.inf
        elif member.idle_from == math.inf or not last or last.idle_mark != report.idle_mark:
            member.idle_from = time.monotonic()
        member.idle_until = member.called_at

    def _start(self, number: int) -> None:
        member, shards = self._members[number], self._shards
        if member.starts > _MOST_FUTILE_RESTARTS:
            raise CrawlrankError(f"{shards.name(number)} keeps dying; is the node short of memory?")
        if member.starts:
            log.warning("%s was restarted, and goes on from its file", shards.name(number))
            self._change_orders(restarts=self._orders.restarts + 1)
        member.starts += 1
        member.orders = None
        nodes = [node for node, _ in shards.locations.values()]
        job = Assignment(self._plan, self._all_seeds, self._token, nodes.count(nodes[number]))
        self._call(number, "start", job, self._secrets, list(shards.actors.values()))

    def _change_orders(self, **changes: Any) -> None:
        self._orders = self._orders._replace(**changes)
        for member in self._members:
            member.idle_from = math.inf

    def _reports(self) -> list[Report]:
        return [member.report for member in self._members if member.report]

    def _progress(self) -> Progress:
        parts = [report.progress for report in self._reports()]
        pages, queued, errors, duplicates = (sum(int(p[n]) for p in parts) for n in range(4))
        return Progress(pages, queued, errors, duplicates, time.monotonic() - self._started)
