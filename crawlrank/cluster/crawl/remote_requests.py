"""Sitemaps and robots.txt on another shard's host. That shard fetches them, at its own pace."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from crawlrank.config.causes import Cause
from crawlrank.crawler.frontier.sitemap_requests import SitemapRequests
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.robots_requests import RobotsRequests
from crawlrank.crawler.hosts.schedule import Host
from crawlrank.crawler.messages import Alternate, Listing, Purpose, Visit
from crawlrank.crawler.urls import origin_of

if TYPE_CHECKING:
    from crawlrank.cluster.crawl.state import ShardState


class ShardSitemaps(SitemapRequests):
    def __init__(self, crawl: "ShardState") -> None:
        scope = crawl.rules.scope
        super().__init__(crawl.settings, crawl.hosts, scope, crawl.discovery, crawl.store)
        self._crawl = crawl

    def take(self, listing: Listing, nesting: int) -> None:
        part, by_owner = self._crawl.part, defaultdict(list)
        for url in listing.pages:
            by_owner[part.owner(origin_of(url))].append(url)
        own: list[Alternate] = []
        for alternate in listing.alternates:  # kept with the page that they are alternates of
            owner = part.owner(origin_of(alternate[0]))
            (own if owner == part.number else self._crawl.messages[owner].alternates).append(
                alternate
            )
        super().take(listing._replace(pages=by_owner.pop(part.number, []), alternates=own), nesting)
        for owner, pages in by_owner.items():
            self._crawl.messages[owner].listings.append((pages, [], nesting))

    def forget_listed(self) -> None:
        """Another shard has not read all its sitemaps, and those may list pages of this one."""
        self._reads_all = False

    def _send(self, url: str, nesting: int) -> None:
        part = self._crawl.part
        if (owner := part.owner(origin_of(url))) == part.number:
            super()._send(url, nesting)
        elif url not in self._known:
            self._known.add(url)
            self._crawl.messages[owner].listings.append(([], [url], nesting - 1))


class ShardRobots(RobotsRequests):
    def __init__(self, crawl: "ShardState") -> None:
        super().__init__(crawl.settings, crawl.hosts, crawl.sitemaps.request_for)
        self._crawl, self._part = crawl, crawl.part
        self._awaited: dict[Host, tuple[str, int]] = {}

    def take_question(self, url: str, whose: str, hops: int) -> None:
        self._send(url, self._hosts.at(whose), hops)

    def take_answer(
        self, url: str, whose: str, hops: int, answer: dict[str, Any], now: float
    ) -> Host:
        """Returns the host that was waiting for it."""
        owner = self._hosts.at(whose)
        if self._awaited.get(owner) == (url, hops):
            del self._awaited[owner]
            visit = Visit(**answer)._replace(body=answer["body"].encode("latin-1"))
            self.receive(Job(Purpose.ROBOTS, url, owner, owner=owner, hops=hops), visit, now)
        return owner

    def ask_again(self) -> None:
        """A shard has restarted, and has forgotten what it was asked."""
        for owner, (url, hops) in list(self._awaited.items()):
            self._send(url, owner, hops)

    def receive(self, job: Job, visit: Visit, now: float) -> None:
        if not self._answer(job, visit):
            super().receive(job, visit, now)

    def fail(self, job: Job, reason: str) -> None:
        if not self._answer(job, Visit(cause=Cause.ROBOTS_UNREADABLE, reason=reason)):
            super().fail(job, reason)

    def _answer(self, job: Job, visit: Visit) -> bool:
        """Whether the request was another shard's."""
        assert job.owner
        if self._part.owns(job.owner.origin):
            return False
        told = {name: getattr(visit, name) for name in ("status", "cause", "reason", "redirect_to")}
        told["body"] = visit.body.decode("latin-1")
        message = self._crawl.messages[self._part.owner(job.owner.origin)]
        message.answers.append((job.url, job.owner.origin, job.hops, told))
        return True

    def _send(self, url: str, owner: Host, hops: int) -> None:
        if (shard := self._part.owner(origin_of(url))) == self._part.number:
            super()._send(url, owner, hops)
        else:
            self._awaited[owner] = url, hops
            self._crawl.messages[shard].questions.append((url, owner.origin, hops))
