"""Asking for a host's robots.txt, and taking in its rules."""

from collections.abc import Callable

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.config.settings import Settings
from crawlrank.config.statuses import GONE
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.robots import Robots, parse_robots
from crawlrank.crawler.hosts.schedule import Host, Hosts
from crawlrank.crawler.messages import Problem, Purpose, Visit
from crawlrank.crawler.urls import origin_of


class RobotsRequests:
    def __init__(
        self, settings: Settings, hosts: Hosts, on_rules: Callable[[Host, Robots], None]
    ) -> None:
        self._settings, self._hosts, self._on_rules = settings, hosts, on_rules

    def are_known(self, host: Host, now: float) -> bool:
        """If the host's rules are not at hand, this sends for them."""
        if host.robots and now < host.robots_expiry:
            return True
        if self._settings.ignore_robots:
            self._set_rules(host, Robots(), now)
            return True
        host.blocked = True
        self._send(f"{host.origin}/robots.txt", host, 0)
        return False

    def read_again(self, host: Host) -> None:
        host.robots_expiry = 0.0

    def receive(self, job: Job, visit: Visit, now: float) -> None:
        owner = job.owner
        assert owner
        if visit.has_failed or (visit.status or 0) >= 500 or visit.status in (408, 429):
            self.fail(job, visit.problem.reason)
        elif visit.redirect_to and job.hops < limits.ROBOTS_REDIRECTS:
            self._send(visit.redirect_to, owner, job.hops + 1)
        else:  # any other status comes without a body, which allows everything
            is_refusal = visit.is_error and visit.status not in GONE
            owner.robots_are_odd = is_refusal or visit.body.lstrip().startswith(b"<")
            is_real = visit.status == 200 and not (owner.robots_are_odd or job.hops)
            owner.robots_answer = (200, visit.content_type) if is_real else None
            robots = parse_robots(visit.body, job.url, self._settings.user_agent)
            self._set_rules(owner, robots, now)

    def fail(self, job: Job, reason: str) -> None:
        """Without its rules, nothing may be fetched from a host."""
        assert job.owner
        reason = f"robots.txt could not be read: {reason}"
        self._hosts.park(job.owner, Problem(Cause.ROBOTS_UNREADABLE, reason))

    def _send(self, url: str, owner: Host, hops: int) -> None:
        host = self._hosts.at(origin_of(url))
        job = Job(Purpose.ROBOTS, url, host, owner=owner, hops=hops)
        if host.parked:
            self.fail(job, host.parked.reason)
        else:
            self._hosts.enqueue(job)

    def _set_rules(self, host: Host, robots: Robots, now: float) -> None:
        host.robots, host.robots_expiry, host.blocked = robots, now + limits.ROBOTS_SECONDS, False
        host.pace.delay = max(host.pace.delay, robots.delay)
        self._hosts.hold(host, 0)  # so that the next commit has the delay
        self._on_rules(host, robots)
        self._hosts.wake(host)
