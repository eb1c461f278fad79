"""Choosing a host's next request, and deciding what becomes of its answer."""

import heapq
import itertools
import math
import time
from collections.abc import Callable

import numpy as np

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.crawler.engine import refresh, seeds
from crawlrank.crawler.engine.recorder import Recorder
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.engine.walls.guard import Walls
from crawlrank.crawler.fetch.addresses import PRIVATE_ADDRESS
from crawlrank.crawler.fetch.credentials import holds_credential
from crawlrank.crawler.fetch.resolver import Resolver
from crawlrank.crawler.hosts.job import Job, SetCookies
from crawlrank.crawler.hosts.retries import weigh
from crawlrank.crawler.hosts.schedule import Host
from crawlrank.crawler.messages import Problem, Purpose, Request, Sent, Visit
from crawlrank.crawler.urls import origin_of
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.queries.urls import find_page


class Dispatcher:
    def __init__(
        self,
        crawl: CrawlState,
        recorder: Recorder,
        headers: dict[str, dict[str, str]],
        notify: Callable[[], None],
    ) -> None:
        self.in_flight: dict[int, Job] = {}
        self.pages_under_way = 0  # in flight; only these hold a place in the budget
        self.pages_waiting = 0  # those, and the ones to be tried again
        self.retries: list[tuple[float, int, Job]] = []
        self.resolver = Resolver(crawl.settings, crawl.hosts, self._resolved)
        self._crawl, self._recorder, self._headers, self._notify = crawl, recorder, headers, notify
        self._hosts, self._frontier, self._settings = crawl.hosts, crawl.frontier, crawl.settings
        self.walls = Walls(crawl, recorder, self._may_request, self.park)
        self._asked_again: set[int] = set()  # because a cookie has turned up
        self._tickets = itertools.count(1)
        self._logins = {origin for origin, named in headers.items() if holds_credential(named)}
        if self._logins:  # even for another shard's host, which our pages may link to
            crawl.actions.expect_login()
        for origin in dict.fromkeys(map(origin_of, crawl.seeds.values())):
            self.resolver.start(self._hosts.at(origin), is_seed=True)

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
        headers = self._headers.get(host.origin, {}).copy()
        if self._crawl.cookies.opens_site(job) or (job.then and not job.page):
            host.opening = job
        if not self._crawl.cookies.is_giver(job):  # a 304 may set no cookie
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
                (job.host.urgent if job.owner or job.then else job.host.jobs).append(job)
                self._hosts.wake(job.host)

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
        verdict = weigh(self._hosts, job, visit, now)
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
            self._recorder.record(job, visit)
            if verdict.ask_next_run:
                self._frontier.change_flags(job.page, add=Flag.DUE)
        else:
            job.ask_next_run = verdict.ask_next_run
            self._on_page(job, visit)
        self._hosts.finished(job.host)

    def _on_page(self, job: Job, visit: Visit) -> None:
        crawl, host = self._crawl, job.host
        crawl.cookies.store(job, visit)
        if self._is_sent_back(job, visit) or self._may_need_cookies(job, visit):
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
            is_home = crawl.rules.scope.is_home(host.origin)
            visit = seeds.judged(
                job.url, visit, self._frontier.flags.item(job.page), is_home=is_home
            )
        self.walls.take(job, visit)
        for source in crawl.cookies.were_turned_away(job, visit):
            is_new = not source.previous and source.page not in self._asked_again
            if is_new and self._recorder.revoke(source):
                self._asked_again.add(source.page)
                crawl.discovery.queue(np.array([source.page], np.int32))

    def _may_need_cookies(self, job: Job, visit: Visit) -> bool:
        crawl = self._crawl
        if job.cookies or not job.page or not (cookies := crawl.cookies.for_second_try(job, visit)):
            return False
        if job.page not in crawl.seeds and crawl.actions.forbids(job.url, job.page):
            return False  # whatever it is called, a cookie that opens a page may be a login
        job.cookies, job.without_cookies = cookies, visit
        return True

    def _may_request(self, job: Job) -> bool:
        """For a stored page, outside its turn."""
        flags = self._frontier.flags.item(job.page) | Flag.DUE
        return self._last_check(job.host, job.page, job.url, flags, False) is State.QUEUED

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
            has_pages = self._frontier.best_priority(host.id) is not None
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
        while job := self._crawl.cookies.next_giver(host):
            page = find_page(self._crawl.store.db, job.url) or 0
            is_due = page in self._crawl.seeds and self._frontier.flags.item(page) & Flag.DUE
            if not is_due and host.robots.allows(job.url) and not self._acts(host, job.url, page):
                return job
        return None

    def _allowed(self, job: Job) -> Job | None:
        assert job.host.robots
        if job.purpose is Purpose.SITEMAP and not job.host.robots.allows(job.url):
            self._crawl.sitemaps.fail(job, "disallowed by robots.txt")
            return None
        if job.purpose is Purpose.SITEMAP and self._acts(job.host, job.url):
            self._crawl.sitemaps.fail(job, "a URL that acts (see --allow-action)")
            return None
        return job

    def _has_login(self, host: Host) -> bool:
        return host.origin in self._logins or self._crawl.cookies.holds_login(host.origin)

    def _acts(self, host: Host, url: str, page: int = 0) -> bool:
        crawl = self._crawl
        return (
            self._has_login(host) and page not in crawl.seeds and crawl.actions.forbids(url, page)
        )

    def _page_job(self, host: Host, page: int) -> Job | None:
        url, flags = self._crawl.store.url(page), self._frontier.flags.item(page)
        is_check = self._frontier.state.item(page) >= State.TO_CHECK
        verdict = self._last_check(host, page, url, flags, is_check)
        if verdict is State.ALIAS:
            self._recorder.record_alias(page, self._crawl.clean(host, url))
        elif verdict is State.ROBOTS and flags & Flag.DUE and not is_check:
            job = self._job_for(host, page, url, flags)
            self._recorder.record(job, Visit(cause=Cause.ROBOTS, reason="a ban in robots.txt"))
        elif verdict is not State.QUEUED:
            self._skip(page, verdict)
        elif is_check:
            return Job(Purpose.STATUS, url, host, page)
        elif not self.walls.skips(host, page, url):
            job = self._job_for(host, page, url, flags)
            host.pace.pages += job.previous is None
            self.pages_waiting += 1
            return job
        return None

    def _job_for(self, host: Host, page: int, url: str, flags: int) -> Job:
        previous = self._crawl.store.fetch(page) if flags & Flag.DUE else None
        return Job(Purpose.SEED if flags & Flag.SEED else Purpose.PAGE, url, host, page, previous)

    def _last_check(self, host: Host, page: int, url: str, flags: int, is_check: bool) -> State:
        """What can only be told when a page's turn has come. QUEUED lets it go ahead."""
        crawl = self._crawl
        assert host.robots
        if not host.robots.allows(url):
            return State.ROBOTS
        if self._acts(host, url, page):
            return State.ACTION
        if crawl.was_banned(page) and not flags & Flag.SEED and self.walls.doubts_robots(host):
            return State.ROBOTS
        if is_check:
            return State.QUEUED
        if flags & Flag.DUE:  # the rules may have changed since it was fetched
            return crawl.rules.judge(url, flags | Flag.FOLLOWED, self._frontier.depth.item(page), 0)
        if not flags & Flag.SEED and crawl.clean(host, url) != url:
            return State.ALIAS
        if not flags & Flag.VOUCHED and crawl.traps.skips(page, url):
            return State.TRAP
        is_spent = host.pace.pages >= (self._settings.max_pages_per_host or math.inf)
        return State.HOST_BUDGET if is_spent else State.QUEUED

    def _skip(self, page: int, state: State) -> None:
        if self._frontier.flags[page] & Flag.DUE:  # what was stored stays
            self._frontier.change_flags(page, remove=Flag.DUE)
        else:
            self._frontier.set_state(page, state)

    def _is_sent_back(self, job: Job, visit: Visit) -> bool:
        """Whether a page redirects to itself with a cookie, or with a parameter that we drop."""
        target = visit.redirect_to
        if not target or job.hops >= 2 or not job.page:
            return False
        is_itself = self._crawl.clean(job.host, target) == self._crawl.store.url(job.page)
        if not is_itself or (target == job.url and not visit.cookies):
            return False
        job.cookies += (SetCookies(job.url, visit.cookies),)
        job.url, job.hops = target, job.hops + 1
        return True

    def _refuse_private(self, host: Host) -> None:
        while self._frontier.best_priority(host.id) is not None:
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
            while is_dead and self._frontier.best_priority(host.id) is not None:
                self._abandon(Job(Purpose.STATUS, "", host, self._frontier.pop(host.id)))

    def _abandon(self, job: Job) -> None:
        assert job.host.parked
        cause, reason = job.host.parked
        if job.owner:
            self._crawl.robots.fail(job, reason)
        elif job.is_page:
            self.pages_waiting -= 1
        elif job.page and State.TO_CHECK <= self._frontier.state[job.page] <= State.CHECK_FAILED:
            self._recorder.record(job, Visit(cause=cause, reason=reason))


def _long_wait(host: Host, now: float) -> str:
    if host.pace.delay > limits.LONGEST_WAIT:
        return f"the host asks for {host.pace.delay:g} s between requests"
    until = time.gmtime(time.time() + host.pace.next_time - now)
    return time.strftime("the host asks to wait until %Y-%m-%d %H:%M UTC", until)
