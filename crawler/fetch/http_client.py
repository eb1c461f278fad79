"""One GET. Redirects, cookies and retries are left to the coordinator."""

import asyncio
import ssl
from collections.abc import Callable
from functools import cached_property, lru_cache

from yarl import URL

from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.certificates import tls_context
from crawlrank.crawler.fetch.connections import Connection, Reply, Sockets, StaleConnection
from crawlrank.crawler.fetch.connector import Connector
from crawlrank.crawler.fetch.content_codings import ACCEPTED
from crawlrank.crawler.fetch.proxies import Proxies
from crawlrank.crawler.messages import Endpoint
from crawlrank.crawler.urls import origin_of

_REMEMBERED_STALE = 1024


class Client:
    def __init__(self, settings: Settings, sockets: Sockets) -> None:
        self.proxies = Proxies(settings)
        self.trusted: set[Endpoint] = set()
        self._settings, self._sockets = settings, sockets
        headers = {
            "User-Agent": settings.user_agent,
            "Accept": "text/html,*/*;q=0.8",
            "Accept-Encoding": ACCEPTED,
        }
        self._direct = Connector(None if settings.allow_private else self.trusted, headers)
        self._proxied = Connector(None, headers)  # meets the proxy; the coordinator checks hosts
        self._proxy_for = lru_cache(maxsize=1024)(self.proxies.for_origin)
        self._met_stale: dict[str, None] = {}

    async def get(self, url: str, headers: dict[str, str], on_sent: Callable[[], None]) -> Reply:
        """A URL that has met a StaleConnection gets a new one, so asking again comes to an end."""
        origin = origin_of(url)
        if url in self._met_stale:
            self._sockets.close_idle(origin)
        connection = self._sockets.kept_for(origin) or await self._connect(origin)
        is_relayed = self._proxy_for(origin) and url.startswith("http:")
        reply = connection.send(url if is_relayed else url[len(origin) :], headers)
        try:
            on_sent()
            while not reply.framer.has_head:
                if reply.error:
                    raise reply.error
                await reply.news()
        except BaseException as error:
            reply.finish()
            if isinstance(error, StaleConnection):
                self._met_stale[url] = None
                if len(self._met_stale) > _REMEMBERED_STALE:
                    del self._met_stale[next(iter(self._met_stale))]
            raise
        return reply

    async def aclose(self) -> None:
        self._sockets.close_idle()
        await asyncio.sleep(0)  # in which aiohttp hears of that
        await self._direct.session.close()
        await self._proxied.session.close()

    async def _connect(self, origin: str) -> Connection:
        url, proxy = URL(origin, encoded=True), self._proxy_for(origin)
        proxy_url = URL(proxy) if proxy else None
        uses_tls = "https" in (url.scheme, proxy_url and proxy_url.scheme)
        connector = self._proxied if proxy else self._direct
        self._sockets.make_room()
        opened, headers = await connector.open(url, proxy_url, self._tls if uses_tls else True)
        return Connection(opened, headers, origin, self._sockets)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._settings)
