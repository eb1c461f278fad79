"""The crawl of one shard.

Another shard's URL gets a row in the frontier like any other, but never a place in a queue. The
row accumulates flags, depth and cash. Each commit moves what such rows have gained into the
outbox, so it is stored together with the pages that it came from.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial

import numpy as np

from crawlrank.analysis.arrays import Ints
from crawlrank.analysis.ranking.depth import shorten_depths
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.cluster.crawl.delivery import Delivery
from crawlrank.cluster.crawl.messages import CARRIED_FLAGS, Message
from crawlrank.cluster.crawl.remote_requests import ShardRobots, ShardSitemaps
from crawlrank.cluster.partition import Part
from crawlrank.config.settings import Settings
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.frontier.queues import CHANGED, PAID
from crawlrank.crawler.frontier.scope import Rules
from crawlrank.crawler.urls import origin_of
from crawlrank.storage.codes import FOREIGN, NO_DEPTH, TOTAL_CASH, State
from crawlrank.storage.crawl.checkpoint import Checkpoint
from crawlrank.storage.database import get_meta
from crawlrank.storage.shards import outbox


class _ShardRules(Rules):
    def __init__(self, settings: Settings, part: Part) -> None:
        super().__init__(settings)
        self._part = part

    def judge(self, url: str, flags: int, depth: int, hops: int) -> State:
        state = super().judge(url, flags, depth, hops)
        if self._part.owns(origin_of(url)):
            return state
        return State.ELSEWHERE if state is State.QUEUED else State.SKIPPED_ELSEWHERE


class ShardState(CrawlState):
    sitemaps: ShardSitemaps
    robots: ShardRobots

    def __init__(self, settings: Settings, store: Checkpoint, run: int, delivery: Delivery) -> None:
        super().__init__(settings, store, run, _ShardRules(settings, delivery.part))
        self.part, self._delivery = delivery.part, delivery
        self.messages: defaultdict[int, Message] = defaultdict(Message)  # for the next commit
        self.sitemaps = ShardSitemaps(self)
        self.robots = ShardRobots(self)
        self._shared_seeds: set[str] = set()

    def take_share_of_cash(self, seeds: Sequence[str]) -> None:
        """The shards of a new crawl divide the cash as they divide the seeds."""
        if get_meta(self.store.db, "opic_virtual_cash") is None:
            owners = np.array([self.part.owner(origin_of(url)) for url in seeds])
            before, with_own = (int(np.sum(owners < self.part.number + n)) for n in (0, 1))
            shares = [TOTAL_CASH * count // len(seeds) for count in (before, with_own)]
            self.frontier.virtual_cash = shares[1] - shares[0]

    def wait_out_lost_requests(self, stop: threading.Event) -> None:
        """After a kill, any host may have been asked later than the file says, even a new one."""
        for host, delay in outbox.read_slow_hosts(self.store.db).items():
            self.hosts.hold(self.hosts.by_id[host], delay)
        stop.wait(self.settings.delay)

    def begin(self, new_seeds: Sequence[str], *, new_logins: set[str]) -> None:
        super().begin(new_seeds, new_logins=new_logins)
        self._commit()  # every shard has the seeds, and judges its own pages

    def apply_rules(self) -> bool:
        """Commit first: a new verdict on another shard's pages is no news to it."""
        if has_changed := super().apply_rules():
            self._commit()
        return has_changed

    def apply(self, message: Message) -> None:
        self._fetch_order = max(self._fetch_order, message.clock)
        self._shared_seeds.update(message.seeds)
        message.add_to(self)

    def next_fetch_order(self) -> int:
        """The time, but later than the fetches that led here, whatever other clocks say."""
        self._fetch_order = max(self._fetch_order, time.time_ns() // 1000)
        return super().next_fetch_order()

    def renumber_fetches(self, after: int) -> None:
        """`gather` does it for all shards."""

    def commit(self, *, may_journal: bool = False) -> Future[None]:
        self._share_new_seeds()
        self._empty_foreign_rows()
        return self._commit(may_journal=may_journal)

    def _commit(self, *, may_journal: bool = False) -> Future[None]:
        batch = self.store.batch
        for message in self.messages.values():
            message.clock = self._fetch_order
        numbers, rows = self._delivery.number({to: p.pack() for to, p in self.messages.items()})
        self.messages.clear()
        self.hosts.save(batch)
        delays = {host: self.hosts.by_id[host].pace.delay for host in batch.hosts}
        slow = {host: delay for host, delay in delays.items() if delay > self.settings.delay}
        batch.meta["counts"] = dict(self.counts)
        batch.further_writes += [
            partial(outbox.write_outbox, numbers=numbers, messages=rows),
            partial(outbox.write_slow_hosts, delays=slow),
        ]
        writing = super().commit(may_journal=may_journal)
        writing.add_done_callback(partial(self._delivery.note_commit, numbers))
        return writing

    def _share_new_seeds(self) -> None:
        found = [
            self.store.url(page) for page, given in self.store.batch.seeds.items() if not given
        ]
        if news := [url for url in found if url not in self._shared_seeds]:
            for shard in set(range(self.part.of)) - {self.part.number}:
                self.messages[shard].seeds += news

    def _empty_foreign_rows(self) -> None:
        rows = self.frontier.rows
        pages = np.flatnonzero(rows["dirty"] & (CHANGED | PAID)).astype(np.int32)
        pages = pages[np.isin(rows["state"][pages], FOREIGN)]
        gains = rows[pages]
        rows["cash"][pages] = 0
        rows["dirty"][pages] &= CHANGED  # without its cash, a row that was only paid is as stored
        hosts, by_host = np.unique(gains["host"], return_inverse=True)
        owners = np.array(
            [self.part.owner(self.hosts.by_id[h].origin) for h in hosts.tolist()], int
        )
        labels = (owners[by_host], gains["flags"] & CARRIED_FLAGS, gains["depth"], gains["hops"])
        urls = dict(self.store.urls(pages))
        groups = defaultdict(list)
        for index, label in enumerate(zip(*(column.tolist() for column in labels), strict=True)):
            groups[label].append(index)
        for (owner, flags, depth, hops), group in groups.items():
            lines = "\n".join([urls[page] for page in pages[group].tolist()])
            self.messages[owner].finds.append(
                (flags, depth, hops, lines, gains["cash"][group].tolist())
            )

    def _click_depths(self, graph: Graph, redirects: Ints) -> Ints:
        """Paths may run through other shards, so every depth that is known is a start."""
        known = self.frontier.rows["depth"]
        pages = np.flatnonzero(known[1:] < NO_DEPTH).astype(np.int32) + 1
        depths = np.full(graph.size, NO_DEPTH, np.int32)
        shorten_depths(graph, redirects, depths, pages, known[pages])
        return depths
