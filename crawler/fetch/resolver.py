"""Looking up a host before its first request: for the private-address rule and shared ceilings."""

import asyncio
import logging
import socket
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress

from crawlrank.config.causes import Cause
from crawlrank.config.errors import UsageError
from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.addresses import NAME_NOT_FOUND, endpoint, lookup_failure, may_connect
from crawlrank.crawler.fetch.descriptors import is_shortage
from crawlrank.crawler.fetch.proxies import Proxies
from crawlrank.crawler.hosts.schedule import Host, Hosts
from crawlrank.crawler.messages import Endpoint, Problem
from crawlrank.crawler.urls import name_and_port

log = logging.getLogger(__name__)

_LOOKUPS_AT_ONCE = 32
_BACKOFFS = (0.4, 0.8, 1.6)


class Resolver:
    """Only the endpoints that the user's own seeds resolve to are trusted, and none added later."""

    def __init__(
        self, settings: Settings, hosts: Hosts, done: Callable[[Host, Problem | None], None]
    ) -> None:
        self._settings, self._hosts, self._done = settings, hosts, done
        self._trusted: set[Endpoint] = set()
        self._proxies = Proxies(settings)
        self._seed_sites: set[str] = set()
        self._seed_lookups: list[asyncio.Task[None]] = []
        self._slots = asyncio.Semaphore(_LOOKUPS_AT_ONCE)
        self._has_warned = False
        self.pending: set[asyncio.Task[None]] = set()

    def start(self, host: Host, *, is_seed: bool = False) -> None:
        host.blocked = True
        task = asyncio.create_task(self._resolve(host, is_seed))
        self.pending.add(task)
        if is_seed:
            self._seed_lookups.append(task)
            self._seed_sites.add(host.site)

    async def _resolve(self, host: Host, is_seed: bool) -> None:
        problem = await self._place(host, is_seed)
        self.pending.discard(asyncio.current_task())
        self._done(host, problem)

    async def _place(self, host: Host, is_seed: bool) -> Problem | None:
        """Give the host its address, or return why it cannot be reached."""
        try:
            is_proxied = bool(self._proxies.for_origin(host.origin))
        except UsageError as error:
            return Problem(Cause.PROXY_REFUSED, str(error))
        # Behind a proxy, names often resolve only there. One unknown here could be anything.
        is_vouched_for = self._settings.allow_private or host.site in self._seed_sites
        is_left_to_proxy = is_proxied and is_vouched_for
        endpoints, problem = await self._find(host.origin, () if is_left_to_proxy else _BACKOFFS)
        if is_seed:
            self._trusted.update(endpoints)
        elif not self._allows(endpoints) and self._seed_lookups:
            await asyncio.wait(self._seed_lookups)
            self._seed_lookups = []
        host.private = not self._allows(endpoints)
        host.trusted = tuple(self._trusted.intersection(endpoints))
        host.blocked = False
        self._hosts.place(host, min(endpoints, default=None))
        if is_proxied:
            problem += " (--allow-private leaves names to the proxy)"
        return None if endpoints or is_left_to_proxy else Problem(Cause.DNS, problem)

    async def _find(self, origin: str, backoffs: Iterable[float]) -> tuple[list[Endpoint], str]:
        """The endpoints, and what to say if there are none."""
        pauses = iter(backoffs)
        while True:
            try:
                async with self._slots:
                    return await _look_up(*name_and_port(origin)), NAME_NOT_FOUND
            except OSError as error:
                if is_shortage(error):  # which says nothing about the name
                    if not self._has_warned:
                        log.warning("waiting for file descriptors (see ulimit -n)")
                    self._has_warned = True
                    await asyncio.sleep(_BACKOFFS[0])
                    continue
                problem = lookup_failure(error)
            if problem == NAME_NOT_FOUND or (pause := next(pauses, None)) is None:
                return [], problem
            await asyncio.sleep(pause)

    def _allows(self, endpoints: list[Endpoint]) -> bool:
        allowed = (may_connect(target, self._trusted) for target in endpoints)
        return self._settings.allow_private or all(allowed)


async def _look_up(name: str, port: int) -> list[Endpoint]:
    with suppress(ValueError):
        return [endpoint(name, port)]
    answer: Future[list[Endpoint]] = Future()

    def ask() -> None:
        if not answer.set_running_or_notify_cancel():
            return
        try:
            infos = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)
            answer.set_result([endpoint(str(info[4][0]), port) for info in infos])
        except UnicodeError:
            answer.set_result([])
        except OSError as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()  # a slow name must not delay the exit
    return await asyncio.wrap_future(answer)
