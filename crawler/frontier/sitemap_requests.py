"""Asking for sitemaps, and queueing the pages that they list."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from crawlrank.analysis.arrays import Ints
from crawlrank.config import limits
from crawlrank.config.settings import Settings
from crawlrank.config.statuses import GONE
from crawlrank.crawler.frontier.discovery import REACHED, Discovery
from crawlrank.crawler.frontier.scope import Scope
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.robots import Robots
from crawlrank.crawler.hosts.schedule import Host, Hosts
from crawlrank.crawler.messages import Alternate, Listing, Purpose, Visit
from crawlrank.crawler.urls import origin_of, parameter_filter
from crawlrank.storage.codes import Flag
from crawlrank.storage.crawl import resume, sitemap_hreflangs, suspects
from crawlrank.storage.crawl.checkpoint import Checkpoint

_ABSENT = tuple(f"HTTP {status}" for status in GONE)


class SitemapRequests:
    """Each sitemap is read once in a crawl, and once more in each refresh.

    One that listed nothing is asked for again, as a wall may have answered in its place: by every
    run or, if it was not found, by one that has pages `in_doubt`.
    """

    def __init__(
        self,
        settings: Settings,
        hosts: Hosts,
        scope: Scope,
        discovery: Discovery,
        store: Checkpoint,
    ) -> None:
        self._settings, self._hosts, self._scope = settings, hosts, scope
        self._discovery, self._store = discovery, store
        self._known: set[str] = set()
        self._per_host: Counter[Host] = Counter()
        self._listed: list[Ints] = []
        self._unread: set[str] = set()
        self._empty: defaultdict[Host, dict[str, int]] = defaultdict(dict)  # with their nesting
        self._redirected_from: dict[str, Job] = {}
        self._had_pages: set[str] = set()  # those that listed pages when they were last read
        self.has_lost_one = self._reads_all = False
        self._round = 0

    def load(self, seeds: list[str], *, read_again: bool, in_doubt: bool = False) -> None:
        self._reads_all = read_again and self._settings.sitemaps
        self._round = sitemap_hreflangs.next_round(self._store.db) if self._reads_all else 0
        self._known.update(seeds)  # a seed is read as a sitemap if it is one
        for url, nesting, listed, problem in resume.read_sitemaps(self._store.db):
            if listed:
                self._had_pages.add(url)
            is_settled = listed or (problem in _ABSENT and not in_doubt)
            if self._settings.sitemaps and (read_again or not is_settled):
                self._send(url, nesting)
            self._known.add(url)

    def request_for(self, host: Host, robots: Robots) -> None:
        if self._settings.sitemaps and self._scope.is_home(host.origin):
            for url in robots.sitemaps or [f"{host.origin}/sitemap.xml"]:
                self._send(url, 0)

    def receive(self, job: Job, visit: Visit) -> None:
        if visit.listing:
            self.take(visit.listing, job.hops)
            self._record(job, len(visit.listing.pages), visit.listing.problem)
        elif visit.redirect_to:
            if visit.redirect_to not in self._known:
                self._redirected_from[visit.redirect_to] = self._redirected_from.get(job.url, job)
            self._send(visit.redirect_to, job.hops + 1)
            self._record(job, 0, None)
        elif visit.is_transient:  # the next run asks again
            self._store.batch.sitemaps[job.url] = (job.hops, None, visit.problem.reason)
        else:
            self.fail(job, visit.problem.reason)

    def doubt(self, host: Host, *, read_again: bool) -> None:
        """The host has had a wall, and what its sitemaps failed to say proves nothing."""
        empty = self._empty.pop(host, {})
        self._unread.update(empty)
        self._known.difference_update(empty)
        for url, nesting in empty.items() if read_again else ():
            self._send(url, nesting)

    def all_listed(self) -> Ints | None:
        """The pages of all sitemaps, if this run has read every one."""
        is_complete = self._reads_all and not self._unread
        return np.concatenate([np.zeros(0, np.int32), *self._listed]) if is_complete else None

    def fail(self, job: Job, reason: str) -> None:
        self._record(job, 0, reason)

    def take(self, listing: Listing, nesting: int) -> None:
        pages = self._add(listing.pages, Flag.IN_SITEMAP | Flag.FOLLOWED | Flag.VOUCHED)
        if self._reads_all:
            self._listed.append(pages)
        self._store.batch.graph_changed = True
        if listing.alternates:
            self.take_alternates(listing.alternates)
        for url in listing.sitemaps:
            self._send(url, nesting + 1)

    def take_alternates(self, alternates: Sequence[Alternate]) -> None:
        pages, langs, urls = zip(*alternates, strict=True)
        sources, targets = self._add(pages, 0), self._add(urls, REACHED | Flag.VOUCHED)
        self._store.batch.further_writes.append(
            lambda db: sitemap_hreflangs.write(db, sources, langs, targets, self._round)
        )

    def drop_unlisted_alternates(self) -> None:
        """Only after every sitemap has been read."""
        self._store.batch.further_writes.append(
            partial(sitemap_hreflangs.drop_older, round_=self._round)
        )

    def _add(self, urls: Sequence[str], flags: int) -> Ints:
        clean = parameter_filter(self._settings)
        return self._discovery.add([clean(url).encode() for url in urls], flags)

    def _record(self, job: Job, listed: int, problem: str | None) -> None:
        # Where a redirect led in vain, perhaps to a wall, only the sitemap that was named is kept.
        if not listed and (named := self._redirected_from.pop(job.url, None)):
            self._unread.discard(job.url)
            self._store.batch.further_writes.append(partial(suspects.forget_sitemap, url=job.url))
            job = named
            self._unread.add(job.url)
        self._store.batch.sitemaps[job.url] = (job.hops, listed, problem)
        if not listed:
            self.has_lost_one |= job.url in self._had_pages and problem is not None
            self._empty[job.host][job.url] = job.hops
        if problem in (None, *_ABSENT):
            self._unread.discard(job.url)

    def _send(self, url: str, nesting: int) -> None:
        if url in self._known:
            return
        self._known.add(url)
        host = self._hosts.at(origin_of(url))
        job = Job(Purpose.SITEMAP, url, host, hops=nesting)
        self._per_host[host] += 1
        if nesting > limits.SITEMAP_NESTING or self._per_host[host] > limits.SITEMAPS_PER_SITE:
            self.fail(job, "too many sitemaps, or nested too deeply")
            return
        self._store.batch.sitemaps[url] = (nesting, None, None)
        self._unread.add(url)
        self._hosts.enqueue(job)
