"""What one shard tells another in one commit, and how a crawl takes that in."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from crawlrank.config import limits
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.messages import Alternate, Listing
from crawlrank.storage.codes import Flag

CARRIED_FLAGS = Flag.IN_SITEMAP | Flag.SEED | Flag.LINKED | Flag.FOLLOWED | Flag.VOUCHED | Flag.ACTS


@dataclass
class Message:
    clock: int = 0  # the sender's last fetch order
    seeds: list[str] = field(default_factory=list)  # that a seed redirects to; for every shard
    # Flags, depth, redirects in a row, URLs one a line, and the cash for each.
    finds: list[tuple[int, int, int, str, list[int]]] = field(default_factory=list)
    # Pages and sitemaps that a sitemap lists, and how deep that one is nested.
    listings: list[tuple[list[str], list[str], int]] = field(default_factory=list)
    alternates: list[Alternate] = field(default_factory=list)  # of those pages
    # A robots.txt that redirects to the receiver's host: URL, whose it is, redirects so far.
    questions: list[tuple[str, str, int]] = field(default_factory=list)
    answers: list[tuple[str, str, int, dict[str, Any]]] = field(default_factory=list)

    @property
    def cash(self) -> int:
        return sum(sum(cash) for *_, cash in self.finds)

    def pack(self) -> bytes:
        return json.dumps(vars(self), separators=(",", ":")).encode()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(**json.loads(packed))

    def add_to(self, crawl: CrawlState) -> None:
        """All that lasts. Questions and answers matter only to a shard that is running."""
        for url in self.seeds:
            crawl.rules.scope.add_seed(url)
            page = crawl.discovery.add_one(url, 0, hops=limits.REDIRECTS)  # its finds say the rest
            crawl.store.batch.seeds.setdefault(page, page in crawl.seeds)
        for flags, depth, hops, urls, cash in self.finds:
            pages = crawl.discovery.add(urls.encode().split(b"\n"), flags, depth=depth, hops=hops)
            crawl.frontier.credit(pages, cash)
        for listed, sitemaps, nesting in self.listings:
            crawl.sitemaps.take(Listing(listed, sitemaps), nesting)
        if self.alternates:
            crawl.sitemaps.take_alternates(self.alternates)
