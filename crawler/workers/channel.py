"""Pickled messages over a socket between our own processes, sent a few at a time."""

import asyncio
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast

_LENGTH_BYTES = 4


def frame(messages: list[object]) -> bytes:
    pickled = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
    return len(pickled).to_bytes(_LENGTH_BYTES) + pickled


def read_frame(file: IO[bytes]) -> list[Any]:
    """For an end without an event loop. It gives no messages once the other end has gone."""
    with suppress(ConnectionError, EOFError, pickle.UnpicklingError):
        return list(pickle.loads(file.read(int.from_bytes(file.read(_LENGTH_BYTES)))))
    return []


class Channel(asyncio.Protocol):
    def __init__(self, receive: Callable[[list[Any]], None], closed: Callable[[], None]) -> None:
        self._receive, self._closed = receive, closed
        self._transport: asyncio.Transport | None = None
        self._incoming = bytearray()
        self._outgoing: list[object] = []

    def send(self, message: object) -> None:
        """Send with the next flush, which comes by itself soon."""
        if not self._outgoing:
            asyncio.get_running_loop().call_soon(self.flush)
        self._outgoing.append(message)

    def flush(self) -> None:
        if self._outgoing and self._transport and not self._transport.is_closing():
            messages, self._outgoing = self._outgoing, []
            self._transport.write(frame(messages))

    def close(self) -> None:
        if self._transport:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.flush()

    def data_received(self, data: bytes) -> None:
        incoming = self._incoming
        incoming += data
        while len(incoming) >= (end := _LENGTH_BYTES + int.from_bytes(incoming[:_LENGTH_BYTES])):
            messages = pickle.loads(memoryview(incoming)[_LENGTH_BYTES:end])
            del incoming[:end]
            self._receive(messages)

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed()
