"""The requests made to tell a wall. They go before a host's pages, and are no part of a budget."""

from collections import Counter
from collections.abc import Callable, Generator
from functools import partial
from typing import TypeVar

from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.schedule import Host, Hosts
from crawlrank.crawler.messages import Visit

T = TypeVar("T")
Probing = Generator[Job, Visit, T]  # yields each request that it wants made, and is sent the visit


class Probes:
    def __init__(self, hosts: Hosts) -> None:
        self.under_way: Counter[Host] = Counter()
        self._hosts = hosts

    def send(self, job: Job, then: Callable[[Visit], None]) -> None:
        """`then` is never called if the host is left for a later run meanwhile."""
        if not job.host.parked:
            job.then = partial(self._receive, job.host, then)
            self.under_way[job.host] += 1
            self._hosts.enqueue(job)

    def run(self, probing: Probing[None], visit: Visit | None = None) -> None:
        try:
            job = next(probing) if visit is None else probing.send(visit)
        except StopIteration:
            return
        self.send(job, partial(self.run, probing))

    def _receive(self, host: Host, then: Callable[[Visit], None], visit: Visit) -> None:
        if not host.parked:
            self.under_way[host] -= 1
            if not self.under_way[host]:
                del self.under_way[host]
            then(visit)
