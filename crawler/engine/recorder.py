"""Turning a visit into rows, new URLs and moved cash, all in the same batch."""

import logging

import numpy as np

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.config.statuses import is_success
from crawlrank.crawler.engine import refresh
from crawlrank.crawler.engine.revocations import Revocations
from crawlrank.crawler.engine.seeds import leads_to_sign_in
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.extract.answers import Answer
from crawlrank.crawler.frontier.discovery import REACHED
from crawlrank.crawler.frontier.frontier import FOLLOWED, LINKS_PERCENT
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.robots import Robots
from crawlrank.crawler.messages import REDIRECT_LOOP, Purpose, Visit
from crawlrank.crawler.urls import origin_of
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.crawl.batch import Content, Fetch
from crawlrank.storage.document import Document
from crawlrank.storage.runs import timestamp

log = logging.getLogger(__name__)

_NO_PAGES = np.zeros(0, np.int32)


class Recorder:
    def __init__(self, crawl: CrawlState) -> None:
        self.revocations = Revocations(crawl)
        self._crawl, self._counts = crawl, crawl.counts
        self._frontier, self._store, self._discovery = crawl.frontier, crawl.store, crawl.discovery

    def record(self, job: Job, visit: Visit) -> None:
        page, previous, frontier = job.page, job.previous, self._frontier
        self._counts["pages"] += 1
        self._counts["errors"] += visit.is_error
        if previous:
            frontier.change_flags(page, remove=Flag.DUE)
            was_doubted = page in self._crawl.unconfirmed or job.purpose is Purpose.SEED
            self._crawl.confirm(page)
            if previous.is_worth_keeping and self._keeps_stored(job, previous, visit):
                return
            if was_doubted:
                self.revocations.doubt_targets(previous)
            self._crawl.near_duplicates.forget(page)
            self._store.batch.outdated.add(page)
        frontier.set_state(page, State.FAILED if visit.has_failed else State.FETCHED)
        if job.ask_next_run:
            frontier.change_flags(page, add=Flag.DUE)
        if job.purpose is Purpose.SEED:
            self._widen_scope(job, visit)
        fetch = self._record_fetch(job, visit)
        if self._crawl.is_refresh and (change := refresh.name_change(previous, fetch)):
            self._note_change(page, change, previous, visit)
        if fetch.redirect_to:
            self._check_for_loop(fetch)
        if visit.listing:
            self._crawl.sitemaps.take(visit.listing, 0)

    def record_status(self, job: Job, visit: Visit) -> None:
        """For an off-site link, which --check-external asks for its status alone."""
        page, target = job.page, visit.redirect_to
        self._counts["checked"] += 1
        self._frontier.change_flags(page, remove=Flag.DUE)
        self._frontier.set_state(page, State.CHECK_FAILED if visit.has_failed else State.CHECKED)
        self._store.batch.fetches[page] = Fetch(
            page,
            visit.status,
            visit.reason,
            visit.content_type,
            fetched_at=timestamp(),
            cause=visit.cause,
            redirect_to=self._discovery.add_one(target, 0) if target else None,
        )

    def record_alias(self, page: int, url: str) -> None:
        """A queued URL has turned out to stand for another, as if it redirected there."""
        frontier = self._frontier
        flags = frontier.flags.item(page) & (REACHED | Flag.VOUCHED | Flag.IN_SITEMAP)
        target = self._discovery.add_one(url, flags, frontier.depth.item(page))
        frontier.set_state(page, State.ALIAS)
        self._store.batch.fetches[page] = Fetch(page, redirect_to=target)

    def _widen_scope(self, job: Job, visit: Visit) -> None:
        """Only to where a seed's redirects end in a page, and not to the places on the way."""
        crawl = self._crawl
        if not is_success(visit.status) or visit.has_failed or visit.redirect_to:
            return
        if job.url not in crawl.rules.scope and not Answer(job.url, visit).is_challenge:
            log.info("a seed redirects to %s; the scope follows it", job.url)
            crawl.rules.scope.add_seed(job.url)
            self._store.batch.seeds.setdefault(job.page, False)
            crawl.sitemaps.request_for(job.host, job.host.robots or Robots())

    def _record_fetch(self, job: Job, visit: Visit) -> Fetch:
        """Store the content, follow where the visit leads, and pass on the cash."""
        page, document, frontier, content = job.page, visit.document, self._frontier, None
        targets, link_flags, percent = _NO_PAGES, b"", LINKS_PERCENT
        canonical = visit.canonical and self._crawl.clean(job.host, visit.canonical)
        flags = REACHED | frontier.flags.item(page) & Flag.VOUCHED
        if document:
            content, flags, passes_cash = self._record_content(job, document, canonical)
            targets, link_flags = content.targets, document.link_flags
            percent = percent if passes_cash else 0
        if redirect_to := self._follow(job, visit, flags):
            targets, link_flags, percent = np.array([redirect_to], np.int32), FOLLOWED, 100
        frontier.visit(page, targets, link_flags, percent)
        earlier_order = job.previous and job.previous.fetch_order
        fetch = visit.as_fetch(page, timestamp())._replace(
            fetch_order=earlier_order or self._crawl.next_fetch_order(),
            redirect_to=redirect_to,
            canonical=self._discovery.add_one(canonical, flags) if canonical else None,
        )
        return self._store.batch.add(fetch, content)

    def _record_content(
        self, job: Job, document: Document, canonical: str | None
    ) -> tuple[Content, int, bool]:
        """What to store, the flags that its links' targets gain, and whether they get cash."""
        crawl, page, frontier = self._crawl, job.page, self._frontier
        is_duplicate = job.is_duplicate = crawl.near_duplicates.check(page, document)
        self._counts["duplicates"] += is_duplicate
        crawl.sessions.observe(job, document)
        is_stale = crawl.traps.is_stale(job.url, document, canonical, is_duplicate)
        if revived := crawl.traps.note_result(page, job.url, is_stale=is_stale):
            trapped = (page for page in revived if frontier.state[page] == State.TRAP)
            self._discovery.judge((page, self._store.url(page)) for page in trapped)

        flags = REACHED if is_stale else REACHED | Flag.VOUCHED
        urls = document.targets.split(b"\n") if document.targets else []
        first_new, depth = frontier.limit, frontier.depth.item(page) + 1
        targets = self._discovery.add(urls, flags, document.link_flags, depth)
        crawl.actions.note_links(page, document, targets, first_new)
        if is_stale:
            crawl.traps.note_found(job.url, range(first_new, frontier.limit))
        alternates = [
            self._discovery.add_one(crawl.clean(job.host, url), flags)
            for _, url in document.hreflangs
        ]
        passes_cash = not is_duplicate and not (is_stale and canonical not in (None, job.url))
        return Content(document, targets, alternates), flags, passes_cash

    def _follow(self, job: Job, visit: Visit, flags: int) -> int | None:
        """Returns the id of the redirect's target, if there is one."""
        if not (url := visit.redirect_to):
            return None
        frontier, crawl = self._frontier, self._crawl
        url = crawl.clean(crawl.hosts.at(origin_of(url)), url)
        hops = min(frontier.hops.item(job.page) + 1, limits.REDIRECTS + 1)
        if frontier.flags.item(job.page) & Flag.SEED:
            flags |= Flag.SEED
            if leads_to_sign_in(job.url, url, visit.status):
                flags &= ~Flag.VOUCHED  # see `seeds.reject_login`
        return self._discovery.add_one(url, flags, frontier.depth.item(job.page), hops)

    def _check_for_loop(self, fetch: Fetch) -> None:
        chain: list[Fetch] = []
        for hop in self._store.redirect_chain(fetch):
            if chain and self._frontier.flags.item(hop.id) & Flag.DUE:
                return
            chain.append(hop)
            if hop.redirect_to == fetch.id:
                marked = (member._replace(**REDIRECT_LOOP._asdict()) for member in chain)
                self._store.batch.fetches |= {member.id: member for member in marked}
                return

    def _keeps_stored(self, job: Job, previous: Fetch, visit: Visit) -> bool:
        """On a refresh: if the stored page stands, note the visit and pass on its cash."""
        page, store = job.page, self._store
        if visit.redirect_to:
            visit = visit._replace(redirect_to=self._crawl.clean(job.host, visit.redirect_to))
        blocked_by = refresh.reason_to_keep(job, visit, store)
        if blocked_by and not job.overwrites:
            if visit.redirect_to and blocked_by.cause is Cause.TEMPORARY_REDIRECT:
                depth = self._frontier.depth.item(page)  # its new place is worth a look
                target = self._discovery.add_one(visit.redirect_to, REACHED, depth)
                self.revocations.keep(target)
            reason = f"kept from an earlier crawl; now {blocked_by.reason}"
            fetch = previous._replace(reason=reason, cause=blocked_by.cause)
            self._note_change(page, "kept", previous, visit)
        elif refresh.is_unchanged(previous, visit):
            if visit.document:
                self._crawl.actions.note_unchanged(page, visit.document)
            fetch = previous._replace(
                reason=None,
                cause=None,
                fetched_at=timestamp(),
                etag=visit.etag or previous.etag,
                last_modified=visit.last_modified or previous.last_modified,
                metadata=visit.document.metadata() if visit.document else previous.metadata,
            )
            self._counts["unchanged"] += self._crawl.is_refresh
        else:
            return False
        store.batch.fetches[page] = fetch
        store.batch.graph_changed |= fetch.cause != previous.cause  # it decides what is current
        targets = store.followed_targets(page)
        percent = 0 if store.is_copy(page) else LINKS_PERCENT
        if previous.redirect_to:
            targets, percent = np.array([previous.redirect_to], np.int32), 100
        self._frontier.visit(page, targets, FOLLOWED * len(targets), percent)
        return True

    def _note_change(self, page: int, change: str, previous: Fetch | None, visit: Visit) -> None:
        self._counts[change] += 1
        old_status = previous.status if previous else None
        self._store.batch.changes.append((self._crawl.run, page, change, old_status, visit.status))
