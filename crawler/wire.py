"""A GET on aiohttp's connection pool and response parser.

`ClientSession` would add redirects, cookies and silent retries, which the coordinator must decide
on, and as much work for each request as reading the page takes.
"""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http_writer import _serialize_headers  # it refuses control characters
from yarl import URL

from crawlrank.config import limits
from crawlrank.config.settings import Settings
from crawlrank.crawler.urls import origin_of

CHUNK = 256 * 1024
_NO_TIMEOUT = aiohttp.ClientTimeout()


class Reply(NamedTuple):
    """Release the connection afterwards. It is used again only if the body was read to its end."""

    connection: Connection
    status: int
    headers: tuple[tuple[bytes, bytes], ...]
    body: aiohttp.StreamReader  # decompressed


class Client:
    def __init__(self, settings: Settings, connector: aiohttp.TCPConnector) -> None:
        self._connector = connector
        self._proxy = URL(settings.proxy) if settings.proxy else None
        self._headers = {"User-Agent": settings.user_agent, "Accept": "text/html,*/*;q=0.8"}
        self._route_to = lru_cache(maxsize=1024)(self._route)

    async def get(self, url: str, headers: dict[str, str], on_sent: Callable[[], None]) -> Reply:
        origin = origin_of(url)
        route = self._route_to(origin)
        connection = await self._connector.connect(route, [], _NO_TIMEOUT)
        try:
            protocol, transport = connection.protocol, connection.transport
            if protocol is None or transport is None:
                raise aiohttp.ServerDisconnectedError
            protocol.set_response_params(
                read_until_eof=True,
                read_bufsize=CHUNK,
                max_line_size=limits.HEADER_BYTES,
                max_field_size=limits.HEADER_BYTES,
                max_headers=limits.HEADERS,
            )
            sent = route.headers
            if headers:
                (sent := sent.copy()).update(headers)
            target = url if self._proxy and not route.is_ssl() else url[len(origin) :]
            transport.write(_serialize_headers(f"GET {target} HTTP/1.1", sent))
            on_sent()
            message, body = await protocol.read()
            while 100 <= message.code < 200 and message.code != 101:  # such as early hints
                message, body = await protocol.read()
        except BaseException:
            connection.close()
            raise
        return Reply(connection, message.code, message.raw_headers, body)

    def _route(self, origin: str) -> aiohttp.ClientRequest:
        """What all requests to an origin share: the way there, and the usual headers."""
        url, loop = URL(origin, encoded=True), asyncio.get_running_loop()
        return aiohttp.ClientRequest(
            "GET", url, headers=self._headers, proxy=self._proxy, loop=loop
        )
