"""aiohttp's connection pool, with the address guard, a `Framer` and a bound on idle sockets.

Invariant: an `Exchange` gets one connection, so the session cannot send a request twice.
"""

import asyncio
import socket
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import aiohttp

from crawlrank.config.errors import CrawlrankError
from crawlrank.crawler.fetch.addresses import PRIVATE_ADDRESS, endpoint, may_connect
from crawlrank.crawler.fetch.framing import Framer, Malformed
from crawlrank.crawler.messages import Endpoint


class StaleConnection(Exception):
    """A kept connection was closed, or held an earlier response's bytes, in place of an answer."""


def unsupported_aiohttp(passed_by: str) -> CrawlrankError:
    return CrawlrankError(
        f"aiohttp {aiohttp.__version__} bypasses {passed_by}: install another version of it"
    )


class Exchange:
    """One request and its response. Its connection may serve the next while the body is read."""

    protocol: "FramedProtocol | None" = None
    error: Malformed | StaleConnection | None = None  # aiohttp reports any in a body as a cut-off
    has_begun = is_address_checked = is_on_kept_connection = False

    def __init__(self, origin: str, on_sent: Callable[[], None]) -> None:
        self.origin, self.on_sent, self.framer = origin, on_sent, Framer()

    def abort(self) -> None:
        if self.protocol and self.protocol.exchange is self:
            self.protocol.abort()


# The session passes nothing of the caller's on to its connector.
EXCHANGE: ContextVar[Exchange] = ContextVar("exchange")


class Sockets:
    """The open connections of a process. aiohttp's own limit does not count the idle ones."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.busy: set[FramedProtocol] = set()
        self.idle: dict[FramedProtocol, None] = {}  # or closing; the longest unused first

    def make_room(self) -> None:
        while self.idle and len(self.idle) + len(self.busy) >= self._most:
            next(iter(self.idle)).abort()

    def close_idle(self, origin: str | None = None) -> None:
        for protocol in [idle for idle in self.idle if origin in (None, idle.exchange.origin)]:
            protocol.abort()


class FramedProtocol(asyncio.Protocol):
    """Stands between a transport and aiohttp's protocol."""

    exchange: Exchange

    def __init__(self, transport: asyncio.Transport, sockets: Sockets) -> None:
        self._transport, self._sockets = transport, sockets
        self._inner: Any = transport.get_protocol()
        transport.set_protocol(self)
        # While reading is paused, uvloop's TLS reads ahead, and drops that if the server hangs up.
        if limit_read_ahead := getattr(transport, "set_read_buffer_limits", None):
            limit_read_ahead(high=1, low=0)

    def begin(self, exchange: Exchange) -> None:
        self.exchange, exchange.protocol = exchange, self
        self._sockets.idle.pop(self, None)
        self._sockets.busy.add(self)

    def abort(self) -> None:
        self._forget()
        self._transport.abort()  # closing would wait for the server's end of TLS

    def data_received(self, data: bytes) -> None:
        exchange = self.exchange
        framer = exchange.framer
        try:
            self._pass_on(framer.feed(data))
        except Malformed as error:
            exchange.error = error
        if exchange.error or framer.has_surplus:
            self.abort()
        elif framer.is_complete and self in self._sockets.busy:
            self._sockets.busy.remove(self)
            self._sockets.idle[self] = None

    def eof_received(self) -> None:
        self._inner.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        exchange = self.exchange
        # Not in `eof_received`, which is skipped when a server ends TLS without saying so.
        if exc is None and self in self._sockets.busy:
            try:
                self._pass_on(exchange.framer.end())
            except Malformed as error:
                exchange.error = error
        self._forget()
        if exchange.is_on_kept_connection and not exchange.framer.has_head:
            exchange.error = StaleConnection()
        self._inner.connection_lost(exchange.error or exc)

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()

    def _pass_on(self, pieces: list[bytes]) -> None:
        for piece in pieces:
            self._inner.data_received(piece)

    def _forget(self) -> None:
        self._sockets.idle.pop(self, None)
        self._sockets.busy.discard(self)


class Connector(aiohttp.TCPConnector):
    """Connects to public addresses and the `trusted` ones, or to any if that is None."""

    def __init__(self, sockets: Sockets, trusted: set[Endpoint] | None) -> None:
        resolver = aiohttp.ThreadedResolver()
        super().__init__(limit=0, ttl_dns_cache=300, resolver=resolver, socket_factory=self._socket)
        self._sockets, self._trusted = sockets, trusted

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **options: Any) -> Any:
        exchange = EXCHANGE.get()
        if exchange.has_begun:  # the session tries again when a connection ends without an answer
            raise aiohttp.ServerDisconnectedError
        exchange.has_begun = True
        self._sockets.make_room()
        connection = await super().connect(req, *args, **options)
        if (transport := connection.transport) is None or transport.is_closing():
            connection.close()
            raise aiohttp.ServerDisconnectedError
        if isinstance(protocol := transport.get_protocol(), FramedProtocol):
            exchange.is_on_kept_connection = True
        elif exchange.is_address_checked:
            protocol = FramedProtocol(transport, self._sockets)
        else:
            connection.close()
            raise unsupported_aiohttp("the check for private addresses")
        protocol.begin(exchange)
        return connection

    def _socket(self, address: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (host, port, *_) = address
        if self._trusted is not None and not may_connect(endpoint(host, port), self._trusted):
            raise OSError(PRIVATE_ADDRESS)
        EXCHANGE.get().is_address_checked = True
        return socket.socket(family, kind, protocol)
