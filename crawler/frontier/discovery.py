"""Taking URLs in: giving them ids, applying the rules, and queueing those that pass."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from crawlrank.analysis.arrays import Ints
from crawlrank.crawler.frontier.frontier import FOLLOWED, Frontier
from crawlrank.crawler.frontier.scope import Rules
from crawlrank.crawler.hosts.schedule import Hosts
from crawlrank.crawler.urls import origin_of
from crawlrank.storage.codes import NO_DEPTH, Flag, State
from crawlrank.storage.crawl.checkpoint import Checkpoint

REACHED = Flag.LINKED | Flag.FOLLOWED


class Discovery:
    def __init__(self, frontier: Frontier, hosts: Hosts, rules: Rules, store: Checkpoint) -> None:
        self._frontier, self._hosts, self._rules, self._store = frontier, hosts, rules, store

    def add(
        self,
        urls: Sequence[bytes],
        flags: int,
        link_flags: bytes | None = None,
        depth: int = NO_DEPTH,
        hops: int = 0,
    ) -> Ints:
        """The ids of the URLs. A nofollow link passes on neither FOLLOWED nor VOUCHED."""
        frontier = self._frontier
        next_new = frontier.limit
        pages = frontier.identify(urls)
        link_flags = link_flags or FOLLOWED * len(urls)
        positions = frontier.reach(pages, link_flags, flags, min(depth, NO_DEPTH), hops)
        if not positions:
            return pages
        ids = pages.tolist()
        to_judge = {ids[position]: urls[position].decode() for position in positions}
        stored, hosts = self._store.batch.urls, frontier.host
        for page, url in to_judge.items():
            if page >= next_new:
                host = hosts[page] = self._hosts.at(origin_of(url)).id
                stored[page] = (url, host)
        self._store.batch.size += 200 * len(to_judge)
        self.judge(to_judge.items())
        return pages

    def add_one(self, url: str, flags: int, depth: int = NO_DEPTH, hops: int = 0) -> int:
        return int(self.add([url.encode()], flags, depth=depth, hops=hops)[0])

    def add_seeds(self, urls: Sequence[str]) -> Ints:
        for url in urls:
            self._rules.scope.add_seed(url)
        flags = Flag.SEED | Flag.FOLLOWED | Flag.VOUCHED
        pages = self.add([url.encode() for url in urls], flags, depth=0)
        self._store.batch.seeds |= dict.fromkeys(pages.tolist(), True)
        return pages

    def judge(self, urls: Iterable[tuple[int, str]]) -> None:
        """Apply the rules to pages that are not in any queue."""
        frontier, judge = self._frontier, self._rules.judge
        flags, depth, hops = frontier.flags.item, frontier.depth.item, frontier.hops.item
        verdicts = defaultdict(list)
        for page, url in urls:
            verdicts[judge(url, flags(page), depth(page), hops(page))].append(page)
        for state, listed in verdicts.items():
            pages = np.array(listed, np.int32)
            frontier.set_state(pages, state)
            if state in (State.QUEUED, State.TO_CHECK):
                self._queue(pages)

    def queue_again(self, page: int) -> None:
        self._queue(np.array([page], np.int32))

    def _queue(self, pages: Ints) -> None:
        for host in self._frontier.push(pages):
            self._hosts.wake(self._hosts.by_id[host])
