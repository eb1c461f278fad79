"""The coordinator's end of its workers. Every request comes back as a visit, whatever happens."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from crawlrank.config.causes import Cause
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import Settings, cores
from crawlrank.crawler.messages import Request, Visit
from crawlrank.crawler.workers.channel import Channel
from crawlrank.crawler.workers.parse_limits import allowed_seconds
from crawlrank.crawler.workers.worker_status import start_worker

_MOST_DEATHS_WITHOUT_CAUSE = 8


class _Worker:
    def __init__(self, pool: "Pool") -> None:
        self._pool = pool
        self.tickets: set[int] = set()
        self.last_heard = time.monotonic()
        self.channel = Channel(self._receive, lambda: pool.replace(self))
        ours, self.worker_status = start_worker()
        self.connected = asyncio.ensure_future(
            asyncio.get_running_loop().create_unix_connection(lambda: self.channel, sock=ours)
        )

    def kill(self) -> None:
        if self.worker_status.pid:
            with suppress(ProcessLookupError):
                os.kill(self.worker_status.pid, signal.SIGKILL)

    def _receive(self, messages: list[Any]) -> None:
        self.last_heard = time.monotonic()
        self.tickets.difference_update([m.ticket for m in messages if isinstance(m, Visit)])
        self._pool.deaths = 0
        self._pool.deliver(messages)


class Pool:
    """Delivers Visit and Sent messages, and any exception that must end the crawl."""

    def __init__(self, settings: Settings, deliver: Callable[[list[Any]], None]) -> None:
        self.deliver = deliver
        self.deaths = 0
        self._settings = settings
        self._workers: list[_Worker] = []
        self._longest_silence = settings.timeout + allowed_seconds(settings.max_bytes)
        for _ in range(settings.workers or cores()):
            self._add_worker()

    def submit(self, request: Request) -> None:
        worker = min(self._workers, key=lambda worker: len(worker.tickets))
        if not worker.tickets:
            worker.last_heard = time.monotonic()
        worker.tickets.add(request.ticket)
        worker.channel.send(request)

    def kill_hung_workers(self, now: float) -> None:
        for worker in self._workers:
            if not worker.worker_status.pid:  # the forkserver may be compiling
                worker.last_heard = now
            elif worker.tickets and now - worker.last_heard > self._longest_silence:
                worker.kill()

    def replace(self, worker: _Worker) -> None:
        if worker not in self._workers:
            return
        self._workers.remove(worker)
        last = worker.worker_status.last_visit()
        self.deaths += last is None
        self._add_worker()
        if self.deaths > _MOST_DEATHS_WITHOUT_CAUSE + len(self._workers):
            self.deliver([CrawlrankError("the worker processes keep dying")])
        lost = [Visit(ticket, cause=Cause.WORKER_LOST) for ticket in worker.tickets]
        self.deliver([last if last and last.ticket == visit.ticket else visit for visit in lost])

    async def close(self) -> None:
        workers, self._workers = self._workers, []
        await asyncio.gather(*(worker.connected for worker in workers), return_exceptions=True)
        for worker in workers:
            worker.channel.close()  # it ends on seeing this, and never in the middle of a write

    def _add_worker(self) -> None:
        worker = _Worker(self)
        worker.channel.send((self._settings, dict(os.environ)))
        self._workers.append(worker)
