"""aiohttp's connection pool, with a `Framer` in front of its parser and a bound on idle sockets.

This uses only public interfaces, and works under a `ClientSession` as well.
"""

import asyncio
from typing import Any

import aiohttp
from aiohttp.connector import Connection

from crawlrank.crawler.fetch.framing import Framer, Malformed


class StaleConnection(Exception):
    """A kept connection was closed, or held an earlier response's bytes, in place of an answer."""


class Sockets:
    """The open connections of a process. aiohttp's own limit does not count the idle ones."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.busy: set[FramedProtocol] = set()
        self.idle: dict[FramedProtocol, None] = {}  # or closing; the longest unused first

    def make_room(self) -> None:
        while self.idle and len(self.idle) + len(self.busy) >= self._most:
            next(iter(self.idle)).abort()

    def close_idle(self, host: str | None = None) -> None:
        for protocol in [idle for idle in self.idle if host in (None, idle.host)]:
            protocol.abort()


class FramedProtocol(asyncio.Protocol):
    """Stands between a transport and aiohttp's protocol."""

    def __init__(self, transport: asyncio.Transport, host: str, sockets: Sockets) -> None:
        self.host = host
        self.requests = 0
        self.error: Malformed | None = None  # aiohttp reports any in a body as a cut-off
        self._transport, self._sockets = transport, sockets
        self._inner: Any = transport.get_protocol()
        self._framer = Framer()
        transport.set_protocol(self)
        # While reading is paused, uvloop's TLS reads ahead, and drops that if the server hangs up.
        if limit_read_ahead := getattr(transport, "set_read_buffer_limits", None):
            limit_read_ahead(high=1, low=0)

    def expect_response(self) -> None:
        if self.requests:
            self._framer = Framer()
        self.requests += 1
        self._sockets.idle.pop(self, None)
        self._sockets.busy.add(self)

    def abandon_response(self) -> None:
        if not self._framer.is_complete:
            self.abort()

    def abort(self) -> None:
        self._forget()
        self._transport.abort()  # closing would wait for the server's end of TLS

    def data_received(self, data: bytes) -> None:
        framer = self._framer
        try:
            self._pass_on(framer.feed(data))
        except Malformed as error:
            self.error = error
        if self.error or framer.has_surplus:
            self.abort()
        elif framer.is_complete and self in self._sockets.busy:
            self._sockets.busy.remove(self)
            self._sockets.idle[self] = None

    def eof_received(self) -> None:
        self._inner.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        # Not in `eof_received`, which is skipped when a server ends TLS without saying so.
        if exc is None and self in self._sockets.busy:
            try:
                self._pass_on(self._framer.end())
            except Malformed as error:
                self.error = error
        self._forget()
        is_stale = self.requests > 1 and not self._framer.has_head
        self._inner.connection_lost(StaleConnection() if is_stale else self.error or exc)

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
    def __init__(self, sockets: Sockets, **options: Any) -> None:
        super().__init__(limit=0, ttl_dns_cache=300, resolver=aiohttp.ThreadedResolver(), **options)
        self._sockets = sockets

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **options: Any) -> Connection:
        self._sockets.make_room()
        connection = await super().connect(req, *args, **options)
        if (transport := connection.transport) is None or transport.is_closing():
            connection.close()
            raise aiohttp.ServerDisconnectedError
        protocol = transport.get_protocol()
        if not isinstance(protocol, FramedProtocol):
            protocol = FramedProtocol(transport, req.headers["Host"], self._sockets)
        protocol.expect_response()
        return connection
