"""The hosts of a crawl, and whose turn it is.

Invariant: a host that has work and room for a request is in one of the two queues, or waits for
its address. Whatever gives a host work or room calls `wake`. Nothing scans all hosts.
"""

import heapq
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from crawlrank.config import limits
from crawlrank.config.settings import Settings
from crawlrank.crawler.hosts.politeness import Pace
from crawlrank.crawler.hosts.robots import Robots
from crawlrank.crawler.messages import Endpoint, Problem
from crawlrank.crawler.urls import site_of
from crawlrank.storage.crawl.batch import Batch
from crawlrank.storage.crawl.resume import HostRow

if TYPE_CHECKING:
    from crawlrank.crawler.hosts.job import Job


@dataclass(slots=True)
class Address:
    in_flight: int = 0
    waiting: list["Host"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Host:
    """One origin: a scheme, a name and a port."""

    id: int
    origin: str
    site: str
    pace: Pace
    address: Address | None = None  # until it has been looked up
    trusted: tuple[Endpoint, ...] = ()
    private: bool = False
    robots: Robots | None = None
    robots_expiry: float = 0.0
    robots_answer: tuple[int, str | None] | None = None  # status and type, if it is a real file
    robots_are_odd: bool = False  # an answer came in their place that might be a wall's
    blocked: bool = False  # waiting for its address or its robots.txt
    opening: "Job | None" = None  # it may bring a cookie, so other pages wait for it
    urgent: list["Job"] = field(default_factory=list)  # checks, and any host's robots.txt
    jobs: list["Job"] = field(default_factory=list)  # sitemaps and retries
    job_went_last: bool = False
    session_params: tuple[str, ...] = ()
    failures: int = 0  # in a row
    failing_since: float = 0.0
    parked: Problem | None = None  # why it is left for a later run
    note: Problem | None = None  # why a part of it is
    scheduled: bool = False


class Hosts:
    def __init__(self, settings: Settings, best_priority: Callable[[int], float | None]) -> None:
        self.by_id: dict[int, Host] = {}
        self._settings = settings
        self._best_priority = best_priority  # of the pages queued for a host
        self._by_origin: dict[str, Host] = {}
        self._by_site: dict[str, list[Host]] = {}
        self._addresses: dict[Endpoint, Address] = {}
        self._per_address = max(settings.per_address, settings.per_host)
        self._by_time: list[tuple[float, int]] = []
        self._ready: list[tuple[float, int, int]] = []  # by the priority of the best page
        self._turns = 0
        self._next_id = 1
        self._changed: set[Host] = set()

    def load(self, rows: list[HostRow]) -> None:
        for number, origin, not_before, note, _ in rows:
            host = self._add(number, origin)
            self.hold(host, (not_before or 0) - time.time())
            if not note:  # otherwise it must be saved, to clear the note
                self._changed.discard(host)

    def save(self, batch: Batch) -> None:
        to_wall_time = time.time() - time.monotonic()
        for host in self._changed:
            not_before = max(0.0, host.pace.next_time + to_wall_time)
            cause, reason = host.parked or host.note or (None, None)
            batch.hosts[host.id] = (host.origin, not_before or None, reason, cause)
        self._changed.clear()

    def at(self, origin: str) -> Host:
        if (host := self._by_origin.get(origin)) is None:
            host = self._add(self._next_id, origin)
            self._changed.add(host)
        return host

    def place(self, host: Host, endpoint: Endpoint | None) -> None:
        host.address = self._addresses.setdefault(endpoint, Address()) if endpoint else Address()

    def hold(self, host: Host, seconds: float) -> None:
        """Send nothing to the host for this long, in this run or the next."""
        host.pace.not_before = max(host.pace.not_before, time.monotonic() + seconds)
        self._changed.add(host)

    def park(self, host: Host, problem: Problem) -> None:
        host.parked = host.parked or problem
        self._changed.add(host)

    def parked_ids(self) -> list[int]:
        return [host.id for host in self.by_id.values() if host.parked]

    def note(self, host: Host, problem: Problem) -> None:
        host.note = host.note or problem
        self._changed.add(host)

    def enqueue(self, job: "Job") -> None:
        """Probes and robots.txt go before a host's pages. Other jobs take turns with them."""
        queue = job.host.urgent if job.owner or job.then else job.host.jobs
        queue.append(job)
        self.wake(job.host)

    def wake(self, host: Host) -> None:
        if host.scheduled or not host.pace.has_room or not self._has_work(host):
            return
        host.scheduled = True
        # One that would have to wait too long comes up at once, to be parked.
        when = 0.0 if self.wait_is_too_long(host) else host.pace.next_time
        heapq.heappush(self._by_time, (when, host.id))

    def wait_is_too_long(self, host: Host) -> bool:
        return host.pace.next_time - time.monotonic() > limits.LONGEST_WAIT * 1.05

    def next_time(self) -> float | None:
        """When some host's turn comes; None if no host waits for one."""
        return 0.0 if self._ready else self._by_time[0][0] if self._by_time else None

    def check_out(self, now: float) -> Host | None:
        """A host whose turn has come. The caller wakes it again when it is done with it."""
        while self._by_time and self._by_time[0][0] <= now:
            _, number = heapq.heappop(self._by_time)
            priority = self._best_priority(number) or 0.0
            self._turns += 1
            heapq.heappush(self._ready, (-priority, self._turns, number))
        while self._ready:
            host = self.by_id[heapq.heappop(self._ready)[2]]
            if host.address and host.address.in_flight >= self._per_address:
                host.address.waiting.append(host)
                continue
            host.scheduled = False
            is_due = host.pace.next_time <= now or self.wait_is_too_long(host)
            if is_due and host.pace.has_room and self._has_work(host):
                return host
            self.wake(host)
        return None

    def is_free(self, host: Host, now: float) -> bool:
        """Whether it may be sent a request out of turn."""
        is_crowded = host.address and host.address.in_flight >= self._per_address
        return host.pace.has_room and host.pace.next_time <= now and not is_crowded

    def started(self, host: Host, now: float, *, awaits_sending: bool) -> None:
        assert host.address
        host.address.in_flight += 1
        host.pace.in_flight += 1
        host.pace.unsent += awaits_sending
        host.pace.last_sent = now

    def sent(self, host: Host, when: float) -> None:
        host.pace.unsent -= 1
        host.pace.last_sent = when
        self._changed.add(host)
        self._wake_site(host)

    def finished(self, host: Host) -> None:
        address = host.address
        assert address
        address.in_flight -= 1
        host.pace.in_flight -= 1
        # One takes the freed place. If it turns out not to, the last request out frees them all.
        freed = 1 if address.in_flight else len(address.waiting)
        for waiting in address.waiting[:freed]:
            waiting.scheduled = False
            self.wake(waiting)
        del address.waiting[:freed]
        self._wake_site(host)

    def _has_work(self, host: Host) -> bool:
        if host.parked or (host.blocked and host.address is None):
            return False
        if host.urgent:
            return True
        has_pages = self._best_priority(host.id) is not None
        return not (host.blocked or host.opening) and (has_pages or bool(host.jobs))

    def _wake_site(self, host: Host) -> None:
        for sharing in self._by_site[host.site]:
            self.wake(sharing)

    def _add(self, number: int, origin: str) -> Host:
        site = site_of(origin)
        sharing = self._by_site.setdefault(site, [])
        pace = sharing[0].pace if sharing else Pace(self._settings.delay, self._settings.per_host)
        host = self.by_id[number] = self._by_origin[origin] = Host(number, origin, site, pace)
        sharing.append(host)
        self._next_id = number + 1
        return host
