"""Looking up a host before its first request: for the private-address rule and shared ceilings."""

import asyncio
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from crawlrank.config.causes import Cause
from crawlrank.config.settings import Settings
from crawlrank.crawler.addresses import Endpoint, endpoint, may_connect
from crawlrank.crawler.hosts import Host, Hosts
from crawlrank.crawler.messages import Problem
from crawlrank.crawler.urls import name_and_port

_LOOKUPS_AT_ONCE = 32


class Resolver:
    """Only the endpoints that the user's own seeds resolve to are trusted, and none added later."""

    def __init__(
        self, settings: Settings, hosts: Hosts, done: Callable[[Host, Problem | None], None]
    ) -> None:
        self._settings, self._hosts, self._done = settings, hosts, done
        self._trusted: set[Endpoint] = set()
        self._seed_lookups: list[asyncio.Task[None]] = []
        self._slots = asyncio.Semaphore(_LOOKUPS_AT_ONCE)
        self.pending: set[asyncio.Task[None]] = set()

    def start(self, host: Host, *, is_seed: bool = False) -> None:
        host.blocked = True
        task = asyncio.create_task(self._resolve(host, is_seed))
        self.pending.add(task)
        if is_seed:
            self._seed_lookups.append(task)

    async def _resolve(self, host: Host, is_seed: bool) -> None:
        async with self._slots:
            endpoints = await _look_up(*name_and_port(host.origin))
        if is_seed:
            self._trusted.update(endpoints)
        elif not self._allows(endpoints) and self._seed_lookups:
            await asyncio.wait(self._seed_lookups)
            self._seed_lookups = []
        host.private = not self._allows(endpoints)
        host.trusted = tuple(self._trusted.intersection(endpoints))
        host.blocked = False
        self._hosts.place(host, min(endpoints, default=None))
        self.pending.discard(asyncio.current_task())
        # Behind a proxy, names often resolve only there. One unknown here could be anything.
        may_pass = self._settings.proxy and (is_seed or self._settings.allow_private)
        problem = "host name not found"
        if self._settings.proxy:
            problem += " (--allow-private leaves names to the proxy)"
        self._done(host, None if endpoints or may_pass else Problem(Cause.DNS, problem))

    def _allows(self, endpoints: list[Endpoint]) -> bool:
        allowed = (may_connect(target, self._trusted) for target in endpoints)
        return self._settings.allow_private or all(allowed)


async def _look_up(name: str, port: int) -> list[Endpoint]:
    with suppress(ValueError):
        return [endpoint(name, port)]
    answer: Future[list[Endpoint]] = Future()

    def ask() -> None:
        found = []
        with suppress(OSError, UnicodeError):
            infos = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)
            found = [endpoint(str(info[4][0]), port) for info in infos]
        if answer.set_running_or_notify_cancel():
            answer.set_result(found)

    threading.Thread(target=ask, daemon=True).start()  # a slow name must not delay the exit
    return await asyncio.wrap_future(answer)
