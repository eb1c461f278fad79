"""Opening a connection with aiohttp: name lookup, the address guard, proxies and TLS."""

import socket
import ssl
from typing import Any, NoReturn

import aiohttp
from yarl import URL

from crawlrank.config.errors import CrawlrankError
from crawlrank.crawler.fetch.addresses import PRIVATE_ADDRESS, endpoint, may_connect
from crawlrank.crawler.messages import Endpoint


class _Outcome(Exception):
    """Leaves the session before it sends a request or tries again."""


class Connector(aiohttp.TCPConnector):
    """Connects to public addresses and the `trusted` ones, or to any if that is None."""

    def __init__(self, trusted: set[Endpoint] | None, headers: dict[str, str]) -> None:
        resolver = aiohttp.ThreadedResolver()
        super().__init__(limit=0, ttl_dns_cache=300, resolver=resolver, socket_factory=self._socket)
        self._trusted, self._is_guard_in_use = trusted, False
        self.session = aiohttp.ClientSession(
            connector=self, headers=headers, timeout=aiohttp.ClientTimeout(total=None)
        )

    async def open(
        self, origin: URL, proxy: URL | None, tls: ssl.SSLContext | bool
    ) -> tuple[Any, dict[str, str]]:
        """aiohttp's `Connection`, and the headers for every request on it."""
        try:
            (await self.session.get(origin, allow_redirects=False, proxy=proxy, ssl=tls)).close()
        except _Outcome as outcome:
            connection, headers = outcome.args
            if isinstance(connection, Exception):
                raise connection from None
            if self._is_guard_in_use:
                return connection, {name.title(): value for name, value in headers.items()}
            connection.close()
        raise CrawlrankError(
            f"aiohttp {aiohttp.__version__} bypasses the checks on connections:"
            " install another version of it"
        )

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **options: Any) -> NoReturn:
        try:
            connection: object = await super().connect(req, *args, **options)
        except Exception as error:
            connection = error
        raise _Outcome(connection, req.headers)

    def _socket(self, address: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (host, port, *_) = address
        if self._trusted is not None and not may_connect(endpoint(host, port), self._trusted):
            raise OSError(PRIVATE_ADDRESS)
        self._is_guard_in_use = True
        return socket.socket(family, kind, protocol)
