"""Asking for a page once more, with the cookies that may open it."""

from crawlrank.crawler.engine.revocations import Revocations
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.hosts.job import Job, SetCookies
from crawlrank.crawler.messages import Visit


class CookieRetries:
    def __init__(self, crawl: CrawlState, revocations: Revocations) -> None:
        self._crawl, self._revocations = crawl, revocations
        self._asked_again: set[int] = set()

    def prepare(self, job: Job, visit: Visit) -> bool:
        """Take in the visit's cookies. Returns whether the job is now set for a second try."""
        self._crawl.cookies.store(job, visit)
        return self._redirects_to_itself(job, visit) or self._may_need_cookies(job, visit)

    def requeue_refused(self, job: Job, visit: Visit) -> None:
        """The recorded pages that this visit's cookies may open."""
        for source in self._crawl.cookies.refused_before(job, visit):
            is_new = not source.previous and source.page not in self._asked_again
            if is_new and self._revocations.revoke(source):
                self._asked_again.add(source.page)
                self._crawl.discovery.queue_again(source.page)

    def _redirects_to_itself(self, job: Job, visit: Visit) -> bool:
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

    def _may_need_cookies(self, job: Job, visit: Visit) -> bool:
        crawl = self._crawl
        if job.cookies or not job.page or not (cookies := crawl.cookies.for_second_try(job, visit)):
            return False
        if job.page not in crawl.seeds and crawl.actions.forbids(job.url, job.page):
            return False  # whatever it is called, a cookie that opens a page may be a login
        job.cookies, job.without_cookies = cookies, visit
        return True
