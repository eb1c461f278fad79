"""The rules that can only be applied when a page's turn has come."""

import math
from collections.abc import Callable

from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.fetch.credentials import holds_credential
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.schedule import Host
from crawlrank.crawler.messages import Purpose
from crawlrank.storage.codes import Flag, State


class Admission:
    def __init__(self, crawl: CrawlState, doubts_robots: Callable[[Host], bool]) -> None:
        self._crawl, self._doubts_robots = crawl, doubts_robots
        self._logins = {origin for origin, sent in crawl.headers.items() if holds_credential(sent)}
        if self._logins:  # even for another shard's host, which our pages may link to
            crawl.actions.expect_login()

    def judge(self, job: Job, flags: int) -> State:
        """QUEUED lets the page go ahead."""
        crawl, host, page, url = self._crawl, job.host, job.page, job.url
        assert host.robots
        if not host.robots.allows(url):
            return State.ROBOTS
        if self.acts(host, url, page):
            return State.ACTION
        if crawl.was_banned(page) and not flags & Flag.SEED and self._doubts_robots(host):
            return State.ROBOTS
        if job.purpose is Purpose.STATUS:
            return State.QUEUED
        if flags & Flag.DUE:  # the rules may have changed since it was fetched
            return crawl.rules.judge(url, flags | Flag.FOLLOWED, crawl.frontier.depth.item(page), 0)
        if not flags & Flag.SEED and crawl.clean(host, url) != url:
            return State.ALIAS
        if not flags & Flag.VOUCHED and crawl.traps.skips(page, url):
            return State.TRAP
        is_spent = host.pace.pages >= (crawl.settings.max_pages_per_host or math.inf)
        return State.HOST_BUDGET if is_spent else State.QUEUED

    def allows_again(self, job: Job) -> bool:
        """For a stored page, outside its turn."""
        flags = self._crawl.frontier.flags.item(job.page) | Flag.DUE
        return self.judge(job, flags) is State.QUEUED

    def acts(self, host: Host, url: str, page: int = 0) -> bool:
        """Whether the request could change something in the user's name."""
        crawl = self._crawl
        has_login = host.origin in self._logins or crawl.cookies.holds_login(host)
        return has_login and page not in crawl.seeds and crawl.actions.forbids(url, page)
