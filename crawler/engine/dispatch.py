"""Choosing a host's next request, and deciding what becomes of its answer."""

import heapq
import itertools
import time
from collections.abc import Callable

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.crawler.engine import refresh, seeds
from crawlrank.crawler.engine.admission import Admission
from crawlrank.crawler.engine.cookie_retries import CookieRetries
from crawlrank.crawler.engine.recorder import Recorder
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.engine.walls.guard import Walls
from crawlrank.crawler.fetch.addresses import PRIVATE_ADDRESS
from crawlrank.crawler.fetch.resolver import Resolver
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.retries import judge_attempt
from crawlrank.crawler.hosts.schedule import Host
from crawlrank.crawler.messages import Problem, Purpose, Request, Sent, Visit
from crawlrank.crawler.urls import origin_of
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.queries.urls import find_page


class Dispatcher:
    def __init__(self, crawl: CrawlState, notify: Callable[[], None]) -> None:
        self.in_flight: dict[int, Job] = {}
        self.pages_under_way = 0  # in flight; only these hold a place in the budget
        self.pages_waiting = 0  # those, and the ones to be tried again
        self.retries: list[tuple[float, int, Job]] = []
        self.resolver = Resolver(crawl.settings, crawl.hosts, self._resolved)
        self._crawl, self._notify = crawl, notify
        self._hosts, self._frontier, self._settings = crawl.hosts, crawl.frontier, crawl.settings
        self._recorder = Recorder(crawl)
        self._admission = Admission(crawl, lambda host: self.walls.doubts_robots(host))
        self.walls: Walls = Walls(crawl, self._recorder, self._admission.allows_again, self.park)
        self._cookie_retries = CookieRetries(crawl, self._recorder.revocations)
        self._tickets = itertools.count(1)
        for origin in dict.fromkeys(map(origin_of, crawl.seeds.values())):
            self.resolver.start(self._hosts.at(origin), is_seed=True)

    @property
    def pages_taken(self) -> int:
        """Of the budget."""
        return self._crawl.counts["pages"] + self.pages_under_way

    def take_turn(self, host: Host, now: float) -> Request | None:
        """Use a host's turn. Not every turn ends in a request."""
        job = self._next_job(host, now)
        if job is None:
            return None
        ticket = next(self._tickets)
        self.in_flight[ticket] = job
        self.pages_under_way += job.is_page
        job.asked_at, job.awaits_sending = now, host.pace.interval > 0
        self._hosts.started(host, now, awaits_sending=job.awaits_sending)
        headers = self._crawl.headers.get(host.origin, {}).copy()
        if self._crawl.cookies.opens_site(job) or (job.then and not job.page):
            host.opening = job
        if not self._crawl.cookies.is_setter(job):  # a 304 may set no cookie
            headers |= refresh.validators(job.previous)
        job.cookie_header = self._crawl.cookies.header_for(job)
        if cookies := job.cookie_header:
            headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), cookies)))
        params = host.session_params
        purpose = job.purpose.value
        return Request(ticket, job.url, purpose, headers, job.awaits_sending, host.trusted, params)

    def release_retries(self, now: float) -> None:
        while self.retries and self.retries[0][0] <= now:
            job = heapq.heappop(self.retries)[2]
            if job.host.parked:
                self._abandon(job)
            else:
                self._hosts.enqueue(job)

    def on_sent(self, sent: Sent) -> None:
        if (job := self.in_flight.get(sent.ticket)) and job.awaits_sending:
            job.awaits_sending = False
            self._hosts.sent(job.host, sent.time)

    def on_visit(self, visit: Visit, now: float) -> None:
        self.on_sent(Sent(visit.ticket, now))  # in case it never went out
        job = self.in_flight.pop(visit.ticket)
        self.pages_under_way -= job.is_page
        if job is job.host.opening:
            job.host.opening = None
        if visit.cause is Cause.PARSE_LIMIT and job.page:
            job.attempts += bool(self._frontier.flags[job.page] & Flag.STRUCK)
            self._frontier.change_flags(job.page, add=Flag.STRUCK)
        verdict = judge_attempt(self._hosts, job, visit, now)
        if verdict.host_is_down:
            self.park(job.host, visit.problem)
            self._abandon(job)
        elif verdict.retry_in is not None:
            heapq.heappush(self.retries, (now + verdict.retry_in, visit.ticket, job))
        elif job.purpose is Purpose.ROBOTS:
            self._crawl.robots.receive(job, visit, now)
            if job.owner and job.owner.parked:
                self.park(job.owner, job.owner.parked)
        elif job.purpose is Purpose.SITEMAP:
            self._crawl.sitemaps.receive(job, visit)
        elif job.purpose is Purpose.STATUS:
            self._recorder.record_status(job, visit)
            if verdict.ask_next_run:
                self._frontier.change_flags(job.page, add=Flag.DUE)
        else:
            job.ask_next_run = verdict.ask_next_run
            self._on_page(job, visit)
        self._hosts.finished(job.host)

    def _on_page(self, job: Job, visit: Visit) -> None:
        crawl, host = self._crawl, job.host
        if self._cookie_retries.prepare(job, visit):
            if host.parked:
                self._abandon(job)
            else:
                host.urgent.append(job)
            return
        if job.without_cookies:
            visit, job.without_cookies = crawl.cookies.choose(job, job.without_cookies, visit), None
        if job.then:
            job.then(visit)
            return
        self.pages_waiting -= 1
        if host.parked and host.parked.cause is Cause.WALL:  # it was in flight as that was found
            return
        if job.purpose is Purpose.SEED and job.page not in crawl.seeds:
            flags = self._frontier.flags.item(job.page)
            is_home = crawl.rules.scope.is_home(host.origin)
            visit = seeds.reject_login(job.url, visit, flags, is_home=is_home)
        self.walls.take(job, visit)
        self._cookie_retries.requeue_refused(job, visit)

    def _next_job(self, host: Host, now: float) -> Job | None:
        if host.address is None:
            self.resolver.start(host)
        elif self._hosts.wait_is_too_long(host):
            self.park(host, Problem(Cause.LONG_WAIT, _long_wait(host, now)))
        elif host.private:
            self._refuse_private(host)
        elif host.urgent:
            return host.urgent.pop()
        elif self._crawl.robots.are_known(host, now):
            has_pages = self._frontier.has_pages(host.id)
            if has_pages and (job := self._cookie_job(host)):
                return job
            # Sitemaps and retries take every other turn, so that neither side starves.
            host.job_went_last = bool(host.jobs) and not (host.job_went_last and has_pages)
            if host.job_went_last:
                return self._allowed(host.jobs.pop())
            if has_pages:
                return self._page_job(host, self._frontier.pop(host.id))
        return None

    def _cookie_job(self, host: Host) -> Job | None:
        assert host.robots
        while job := self._crawl.cookies.next_setter(host):
            page = find_page(self._crawl.store.db, job.url) or 0
            is_due = page in self._crawl.seeds and self._frontier.flags.item(page) & Flag.DUE
            is_allowed = not is_due and host.robots.allows(job.url)
            if is_allowed and not self._admission.acts(host, job.url, page):
                return job
        return None

    def _allowed(self, job: Job) -> Job | None:
        assert job.host.robots
        if job.purpose is Purpose.SITEMAP and not job.host.robots.allows(job.url):
            self._crawl.sitemaps.fail(job, "disallowed by robots.txt")
            return None
        if job.purpose is Purpose.SITEMAP and self._admission.acts(job.host, job.url):
            self._crawl.sitemaps.fail(job, "a URL that acts (see --allow-action)")
            return None
        return job

    def _page_job(self, host: Host, page: int) -> Job | None:
        url, flags = self._crawl.store.url(page), self._frontier.flags.item(page)
        job = Job(Purpose.SEED if flags & Flag.SEED else Purpose.PAGE, url, host, page)
        if self._frontier.state.item(page) >= State.TO_CHECK:
            job.purpose = Purpose.STATUS
        elif flags & Flag.DUE:
            job.previous = self._crawl.store.fetch(page)
        verdict = self._admission.judge(job, flags)
        if verdict is State.ALIAS:
            self._recorder.record_alias(page, self._crawl.clean(host, url))
        elif verdict is State.ROBOTS and flags & Flag.DUE and job.is_page:
            self._recorder.record(job, Visit(cause=Cause.ROBOTS, reason="a ban in robots.txt"))
        elif verdict is not State.QUEUED:
            self._skip(page, verdict)
        elif job.purpose is Purpose.STATUS:
            return job
        elif not self.walls.skips(job):
            host.pace.pages += job.previous is None
            self.pages_waiting += 1
            return job
        return None

    def _skip(self, page: int, state: State) -> None:
        if self._frontier.flags[page] & Flag.DUE:  # what was stored stays
            self._frontier.change_flags(page, remove=Flag.DUE)
        else:
            self._frontier.set_state(page, state)

    def _refuse_private(self, host: Host) -> None:
        while self._frontier.has_pages(host.id):
            self._skip(self._frontier.pop(host.id), State.PRIVATE)
        while host.urgent:
            self._crawl.robots.fail(host.urgent.pop(), f"it redirects to a {PRIVATE_ADDRESS}")
        while host.jobs:
            self._crawl.sitemaps.fail(host.jobs.pop(), PRIVATE_ADDRESS)

    def _resolved(self, host: Host, problem: Problem | None) -> None:
        if problem:
            self.park(host, problem)
        self._hosts.wake(host)
        self._notify()

    def park(self, host: Host, problem: Problem) -> None:
        """Leave the host's pages queued for a later run."""
        self._hosts.park(host, problem)
        for job in host.urgent + host.jobs:
            self._abandon(job)
        host.urgent, host.jobs = [], []
        self.walls.give_up(host)

    def fail_unreachable_checks(self) -> None:
        """For an off-site link, a dead host is the answer."""
        for host in self._hosts.by_id.values() if self._settings.check_external else ():
            is_dead = host.parked and not self._crawl.rules.scope.is_home(host.origin)
            while is_dead and self._frontier.has_pages(host.id):
                self._abandon(Job(Purpose.STATUS, "", host, self._frontier.pop(host.id)))

    def _abandon(self, job: Job) -> None:
        assert job.host.parked
        cause, reason = job.host.parked
        if job.owner:
            self._crawl.robots.fail(job, reason)
        elif job.is_page:
            self.pages_waiting -= 1
        elif job.page and State.TO_CHECK <= self._frontier.state[job.page] <= State.CHECK_FAILED:
            self._recorder.record_status(job, Visit(cause=cause, reason=reason))


def _long_wait(host: Host, now: float) -> str:
    if host.pace.delay > limits.LONGEST_WAIT:
        return f"the host asks for {host.pace.delay:g} s between requests"
    until = time.gmtime(time.time() + host.pace.next_time - now)
    return time.strftime("the host asks to wait until %Y-%m-%d %H:%M UTC", until)
