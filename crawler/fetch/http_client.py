"""A GET on aiohttp's connection pool and response parser.

`ClientSession` would add redirects, cookies and silent retries, which the coordinator must decide
on, and as much work for each request as reading the page takes.
"""

import asyncio
import socket
import ssl
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http_writer import _serialize_headers  # it refuses control characters
from yarl import URL

from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.addresses import PRIVATE_ADDRESS, endpoint, may_connect
from crawlrank.crawler.fetch.certificates import tls_context
from crawlrank.crawler.fetch.connections import Connector, FramedProtocol, Sockets, StaleConnection
from crawlrank.crawler.fetch.content_codings import ACCEPTED
from crawlrank.crawler.fetch.framing import HEAD_BYTES
from crawlrank.crawler.fetch.proxies import Proxies
from crawlrank.crawler.messages import Endpoint
from crawlrank.crawler.urls import origin_of

CHUNK = 256 * 1024
_NO_TIMEOUT = aiohttp.ClientTimeout()
_REMEMBERED_STALE = 1024


class Reply(NamedTuple):
    connection: Connection
    framed: FramedProtocol
    status: int
    headers: tuple[tuple[bytes, bytes], ...]
    body: aiohttp.StreamReader  # still in its content coding

    def release(self) -> None:
        """The connection is used again only if the body has come to its end."""
        self.framed.abandon_response()
        self.connection.release()


class Client:
    def __init__(self, settings: Settings, sockets: Sockets) -> None:
        self.proxies = Proxies(settings)
        self.trusted: set[Endpoint] = set()
        self._settings, self._sockets = settings, sockets
        guard = None if settings.allow_private else self._guarded_socket
        self._direct = Connector(sockets, socket_factory=guard)
        self._proxied = Connector(sockets)  # meets only the proxy; the coordinator checks the hosts
        self._headers = {
            "User-Agent": settings.user_agent,
            "Accept": "text/html,*/*;q=0.8",
            "Accept-Encoding": ACCEPTED,
        }
        self._route_to = lru_cache(maxsize=1024)(self._route)
        self._met_stale: dict[str, None] = {}

    async def get(self, url: str, headers: dict[str, str], on_sent: Callable[[], None]) -> Reply:
        """A URL that has met a StaleConnection gets a new one, so asking again comes to an end."""
        origin = origin_of(url)
        route = self._route_to(origin)
        if url in self._met_stale:
            self._sockets.close_idle(route.headers["Host"])
        connector = self._proxied if route.proxy else self._direct
        connection = await connector.connect(route, [], _NO_TIMEOUT)
        protocol, transport = connection.protocol, connection.transport
        assert protocol is not None and transport is not None
        framed = transport.get_protocol()
        assert isinstance(framed, FramedProtocol)
        try:
            protocol.set_response_params(
                auto_decompress=False,
                read_bufsize=CHUNK,
                max_line_size=2 * HEAD_BYTES,  # the framer sets the limit
                max_field_size=2 * HEAD_BYTES,
                max_headers=HEAD_BYTES,
            )
            sent = route.headers
            if headers:
                (sent := sent.copy()).update(headers)
            target = url if route.proxy and not route.is_ssl() else url[len(origin) :]
            transport.write(_serialize_headers(f"GET {target} HTTP/1.1", sent))
            on_sent()
            message, body = await protocol.read()
            if message.code in (408, 421) and framed.requests > 1:  # said of the connection
                raise StaleConnection
        except BaseException as error:
            framed.abort()
            connection.close()
            if isinstance(error, StaleConnection):
                self._met_stale[url] = None
                if len(self._met_stale) > _REMEMBERED_STALE:
                    del self._met_stale[next(iter(self._met_stale))]
            raise
        return Reply(connection, framed, message.code, message.raw_headers, body)

    def _route(self, origin: str) -> aiohttp.ClientRequest:
        """What all requests to an origin share: the way there, and the usual headers."""
        url, proxy = URL(origin, encoded=True), self.proxies.for_origin(origin)
        proxy_url = URL(proxy) if proxy else None
        uses_tls = "https" in (url.scheme, proxy_url and proxy_url.scheme)
        return aiohttp.ClientRequest(
            "GET",
            url,
            headers=self._headers,
            proxy=proxy_url,
            ssl=self._tls if uses_tls else True,
            loop=asyncio.get_running_loop(),
        )

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._settings)

    def _guarded_socket(self, address: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (host, port, *_) = address
        if not may_connect(endpoint(host, port), self.trusted):
            raise OSError(PRIVATE_ADDRESS)
        return socket.socket(family, kind, protocol)
