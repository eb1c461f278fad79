"""Requests and replies on open connections, and the pool that bounds and keeps those."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Any

from crawlrank.crawler.fetch.framing import Framer, Malformed

_BUFFERED_BYTES = 512 * 1024
_IDLE_SECONDS = 15.0
_CONTROL = re.compile(r"[\x00-\x08\n-\x1f\x7f]")


class StaleConnection(Exception):
    """A kept connection was closed, or held an earlier response's bytes, in place of an answer."""


class Reply:
    """Its body is still in its content coding. Once that is whole, the connection is free."""

    def __init__(self, connection: "Connection") -> None:
        self.framer, self._connection = Framer(), connection
        self.error: Exception | None = None
        self._pieces: list[bytes] = []
        self._size, self._is_paused = 0, False
        self._news: asyncio.Future[None] | None = None

    def add(self, piece: bytes = b"") -> None:
        if piece:
            self._pieces.append(piece)
            self._size += len(piece)
        self._set_paused(self._size > _BUFFERED_BYTES and not self.framer.is_complete)
        if self._news and not self._news.done():
            self._news.set_result(None)

    def news(self) -> asyncio.Future[None]:
        self._news = asyncio.get_running_loop().create_future()
        return self._news

    def take(self) -> bytes:
        """What has arrived of the body since the last call."""
        data, self._pieces, self._size = b"".join(self._pieces), [], 0
        self._set_paused(False)
        return data

    async def chunks(self) -> AsyncIterator[bytes]:
        while not self.error:
            if data := self.take():
                yield data
            elif self.framer.is_complete:
                return
            else:
                await self.news()
        raise self.error

    def finish(self) -> None:
        if not self.framer.is_complete:
            self._connection.abort()

    def _set_paused(self, is_paused: bool) -> None:
        transport = self._connection.transport
        if is_paused != self._is_paused and not transport.is_closing():
            (transport.pause_reading if is_paused else transport.resume_reading)()
        self._is_paused = is_paused


class Sockets:
    """The open connections of a process."""

    def __init__(self, most: int) -> None:
        self._most, self._loop = most, asyncio.get_running_loop()
        self.busy: set[Connection] = set()
        self._idle: dict[Connection, float] = {}  # since when; the longest unused first
        self._by_origin: dict[str, list[Connection]] = {}
        self._expire()

    def kept_for(self, origin: str) -> "Connection | None":
        while kept := self._by_origin.get(origin):
            self.forget(connection := kept[-1])
            if not connection.transport.is_closing():
                return connection
        return None

    def keep(self, connection: "Connection") -> None:
        self.busy.remove(connection)
        self._idle[connection] = self._loop.time()
        self._by_origin.setdefault(connection.origin, []).append(connection)

    def forget(self, connection: "Connection") -> None:
        self.busy.discard(connection)
        if self._idle.pop(connection, None) is not None:
            (kept := self._by_origin[connection.origin]).remove(connection)
            if not kept:
                del self._by_origin[connection.origin]

    def make_room(self) -> None:
        while self._idle and len(self._idle) + len(self.busy) >= self._most:
            next(iter(self._idle)).abort()

    def close_idle(self, origin: str | None = None) -> None:
        for connection in list(self._by_origin.get(origin, ()) if origin else self._idle):
            connection.abort()

    def _expire(self) -> None:
        too_early = self._loop.time() - _IDLE_SECONDS
        for connection in [idle for idle, since in self._idle.items() if since < too_early]:
            connection.abort()
        self._loop.call_later(1, self._expire)


class Connection(asyncio.Protocol):
    """Takes over the transport of a connection that aiohttp has opened."""

    def __init__(self, opened: Any, headers: dict[str, str], origin: str, sockets: Sockets) -> None:
        if opened.transport is None or opened.transport.is_closing():
            opened.close()
            raise ConnectionError
        self.transport: asyncio.Transport = opened.transport
        self.origin, self._opened, self._headers, self._sockets = origin, opened, headers, sockets
        self._requests, self._reply = 0, Reply(self)
        self.transport.set_protocol(self)
        # While reading is paused, uvloop's TLS reads ahead, and drops that if the server hangs up.
        if limit_read_ahead := getattr(self.transport, "set_read_buffer_limits", None):
            limit_read_ahead(high=1, low=0)

    def send(self, target: str, headers: dict[str, str]) -> Reply:
        fields = self._headers | {name.title(): value for name, value in headers.items()}
        lines = [f"GET {target} HTTP/1.1", *map(": ".join, fields.items()), "", ""]
        try:
            if _CONTROL.search("".join(lines)):
                raise ValueError("a control character in the request")
            self.transport.write("\r\n".join(lines).encode())
        except BaseException:
            self.abort()
            raise
        self._requests, self._reply = self._requests + 1, Reply(self)
        self._sockets.busy.add(self)
        return self._reply

    def abort(self) -> None:
        self._sockets.forget(self)
        self.transport.abort()  # closing would wait for the server's end of TLS

    def data_received(self, data: bytes) -> None:
        reply, framer = self._reply, self._reply.framer
        had_head = framer.has_head
        try:
            piece = framer.feed(data)
        except Malformed as error:
            self._fail(error)
            framer.has_head = had_head
            return
        if framer.status in (408, 421) and self._requests > 1:  # said of the connection
            framer.has_head = False
            self._fail(StaleConnection())
            return
        reply.add(piece)
        if framer.has_surplus or (framer.is_complete and not framer.keeps_alive):
            self.abort()
        elif framer.is_complete:
            self._sockets.keep(self)

    def connection_lost(self, exc: Exception | None) -> None:
        # Not in `eof_received`, which is skipped when a server ends TLS without saying so.
        reply = self._reply
        try:
            if exc is None and self in self._sockets.busy:
                reply.framer.end()
        except Malformed as error:
            self._fail(error)
        if not (reply.framer.is_complete or reply.error):
            self._fail(ConnectionError())
        reply.add()
        self._sockets.forget(self)
        self._opened.close()

    def _fail(self, error: Exception) -> None:
        is_stale = self._requests > 1 and not self._reply.framer.has_head
        self._reply.error = StaleConnection() if is_stale else error
        self._reply.add()
        self.abort()
