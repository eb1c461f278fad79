"""One GET through aiohttp's session. Redirects, cookies and retries are left to the coordinator."""

import ssl
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import aiohttp
from yarl import URL

from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.certificates import tls_context
from crawlrank.crawler.fetch.connections import (
    EXCHANGE,
    Connector,
    Exchange,
    Sockets,
    StaleConnection,
    unsupported_aiohttp,
)
from crawlrank.crawler.fetch.content_codings import ACCEPTED
from crawlrank.crawler.fetch.framing import HEAD_BYTES
from crawlrank.crawler.fetch.proxies import Proxies
from crawlrank.crawler.messages import Endpoint
from crawlrank.crawler.urls import origin_of

CHUNK = 256 * 1024
_REMEMBERED_STALE = 1024


class Reply(aiohttp.ClientResponse):
    """Its `content` is still in its content coding."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.exchange = EXCHANGE.get()
        self.exchange.on_sent()  # tracing would tell of it before the request is written

    def finish(self) -> None:
        """The connection is used again only if the body has come to its end."""
        if not self.exchange.framer.is_complete:
            self.exchange.abort()
        if self.connection:
            self.release()


class _Route(NamedTuple):
    session: aiohttp.ClientSession
    origin: URL
    proxy: URL | None
    tls: ssl.SSLContext | bool


class Client:
    def __init__(self, settings: Settings, sockets: Sockets) -> None:
        self.proxies = Proxies(settings)
        self.trusted: set[Endpoint] = set()
        self._settings, self._sockets = settings, sockets
        self._direct = self._session(None if settings.allow_private else self.trusted)
        self._proxied = self._session(None)  # meets only the proxy; the coordinator checks hosts
        self._route_to = lru_cache(maxsize=1024)(self._route)
        self._met_stale: dict[str, None] = {}

    async def get(self, url: str, headers: dict[str, str], on_sent: Callable[[], None]) -> Reply:
        """A URL that has met a StaleConnection gets a new one, so asking again comes to an end."""
        origin = origin_of(url)
        session, base, proxy, tls = self._route_to(origin)
        if url in self._met_stale:
            self._sockets.close_idle(origin)
        EXCHANGE.set(exchange := Exchange(origin, on_sent))
        target = base.with_path(url[len(origin) :], encoded=True)  # parsing drops an empty query
        try:
            reply = await session.get(
                target, headers=headers, allow_redirects=False, proxy=proxy, ssl=tls
            )
            if not (isinstance(reply, Reply) and exchange.framer.has_head):
                reply.close()
                raise unsupported_aiohttp("the checks on responses")
            if reply.status in (408, 421) and exchange.is_on_kept_connection:  # said of that
                exchange.abort()
                reply.close()
                raise StaleConnection
        except BaseException as error:
            exchange.abort()
            if isinstance(error, StaleConnection):
                self._met_stale[url] = None
                if len(self._met_stale) > _REMEMBERED_STALE:
                    del self._met_stale[next(iter(self._met_stale))]
            raise
        return reply

    async def aclose(self) -> None:
        await self._direct.close()
        await self._proxied.close()

    def _session(self, trusted: set[Endpoint] | None) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=Connector(self._sockets, trusted),
            headers={
                "User-Agent": self._settings.user_agent,
                "Accept": "text/html,*/*;q=0.8",
                "Accept-Encoding": ACCEPTED,
            },
            response_class=Reply,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
            auto_decompress=False,
            read_bufsize=CHUNK,
            max_line_size=2 * HEAD_BYTES,  # the framer sets the limit
            max_field_size=2 * HEAD_BYTES,
            max_headers=HEAD_BYTES,
        )

    def _route(self, origin: str) -> _Route:
        url, proxy = URL(origin, encoded=True), self.proxies.for_origin(origin)
        proxy_url = URL(proxy) if proxy else None
        uses_tls = "https" in (url.scheme, proxy_url and proxy_url.scheme)
        session = self._proxied if proxy else self._direct
        return _Route(session, url, proxy_url, self._tls if uses_tls else True)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._settings)
