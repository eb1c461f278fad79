"""One HTTP request, without following redirects and within the limits of time and size."""

import asyncio
import socket
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, NamedTuple

import aiohttp

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.config.settings import Settings
from crawlrank.crawler.addresses import PRIVATE_ADDRESS, Endpoint, endpoint, may_connect
from crawlrank.crawler.extraction import Response, read_headers
from crawlrank.crawler.failures import TooLarge, describe
from crawlrank.crawler.messages import Purpose, Request, Visit
from crawlrank.crawler.sitemaps import Listing, SitemapReader, is_sitemap, may_be_sitemap
from crawlrank.crawler.wire import CHUNK, Client

# The memory budget: every request may hold a small body, and a few at a time a larger one.
_SMALL_BODY = 512 * 1024
_LARGE_BODIES_BYTES = 100_000_000
_SNIFFED_BYTES = 1024
_ERROR_BODY_BYTES, _ERROR_BODY_SECONDS = 256 * 1024, 2.0
_GZIP = b"\x1f\x8b"


class Download(NamedTuple):
    response: Response
    latency: float
    body: bytes | None = None
    listing: Listing | None = None
    error_body: bytes | None = None  # the HTML that came with a page's error status


class Fetcher:
    def __init__(self, settings: Settings, clock: Callable[[], float]) -> None:
        self._settings = settings
        self._clock = clock
        self._trusted: set[Endpoint] = set()
        self._large_bodies = asyncio.Semaphore(max(1, _LARGE_BODIES_BYTES // settings.max_bytes))
        # Behind a proxy the only connection is to the proxy; the coordinator checks the hosts.
        guarded = not (settings.allow_private or settings.proxy)
        connector = aiohttp.TCPConnector(
            limit=0,
            ttl_dns_cache=300,
            resolver=aiohttp.ThreadedResolver(),
            socket_factory=self._guarded_socket if guarded else None,
        )
        self._client = Client(settings, connector)

    def _guarded_socket(self, address: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (host, port, *_) = address
        if not may_connect(endpoint(host, port), self._trusted):
            raise OSError(PRIVATE_ADDRESS)
        return socket.socket(family, kind, protocol)

    async def fetch(self, request: Request, on_sent: Callable[[], None]) -> Download | Visit:
        """A Visit stands for a failure."""
        self._trusted.update(request.trusted)
        started, response = self._clock(), None
        try:
            async with asyncio.timeout(self._settings.timeout) as deadline:
                reply = await self._client.get(request.url, request.headers, on_sent)
                try:
                    response = Response(request.url, reply.status, read_headers(reply.headers))
                    download = Download(response, self._clock() - started)
                    if reply.status == 407:
                        reason = "the proxy wants a login (407)"
                        return Visit(cause=Cause.PROXY_REFUSED, reason=reason)
                    if 200 <= reply.status < 300 and _wants_body(request.purpose, response):
                        return await self._read(request.purpose, download, reply.body, deadline)
                    if _wants_error_body(request.purpose, response):
                        deadline.reschedule(None)  # the status stands, however slow the body
                        body = await self._read_error_body(response, reply.body)
                        return download._replace(error_body=body)
                    return download
                finally:
                    reply.connection.release()
        except Exception as error:  # whatever a server provokes must cost only that URL
            cause, reason = describe(error, self._settings, answered=response is not None)
            if response is None:
                return Visit(cause=cause, reason=reason)
            status, media_type = response.status, response.media_type
            return Visit(status=status, cause=cause, reason=reason, content_type=media_type)

    async def _read(
        self, purpose: int, download: Download, stream: aiohttp.StreamReader, limit: asyncio.Timeout
    ) -> Download:
        response = download.response
        chunks: AsyncIterator[bytes] = stream.iter_chunked(CHUNK)
        if (response.header("content-encoding") or "").lower() == "x-gzip":
            chunks = _gunzip(b"", chunks)
        elif purpose == Purpose.PAGE and stream.is_eof():  # most pages have come whole by now
            body = stream.read_nowait()
            if not response.is_html(body):
                return download
            if len(body) > self._settings.max_bytes:
                raise TooLarge
            return Download(response, download.latency, body)
        start = b""
        while len(start) < _SNIFFED_BYTES and (chunk := await anext(chunks, b"")):
            start += chunk

        if purpose == Purpose.ROBOTS:
            return download._replace(body=await _read_robots(start, chunks))
        if purpose == Purpose.SITEMAP or (purpose == Purpose.SEED and is_sitemap(start)):
            if start.startswith(_GZIP):
                start, chunks = b"", _gunzip(start, chunks)
            return download._replace(listing=await _read_sitemap(response.url, start, chunks))
        if not response.is_html(start):
            return download
        return download._replace(body=await self._read_page(start, chunks, limit))

    async def _read_error_body(
        self, response: Response, stream: aiohttp.StreamReader
    ) -> bytes | None:
        body = b""
        with suppress(Exception):
            async with asyncio.timeout(min(_ERROR_BODY_SECONDS, self._settings.timeout)):
                async for chunk in stream.iter_chunked(CHUNK):
                    if len(body := body + chunk) > _ERROR_BODY_BYTES:
                        return None
            return body if body and response.is_html(body) else None
        return None

    async def _read_page(
        self, start: bytes, chunks: AsyncIterator[bytes], deadline: asyncio.Timeout
    ) -> bytes:
        parts, size, is_large = [start], len(start), False
        try:
            while size <= self._settings.max_bytes:
                if not (chunk := await anext(chunks, b"")):
                    return b"".join(parts)
                parts.append(chunk)
                size += len(chunk)
                if size > _SMALL_BODY and not is_large:
                    await _acquire_off_the_clock(self._large_bodies, deadline)
                    is_large = True
        finally:
            if is_large:
                self._large_bodies.release()
        raise TooLarge


def _wants_body(purpose: int, response: Response) -> bool:
    if purpose == Purpose.SEED:
        return response.is_html() or may_be_sitemap(response.media_type)
    return response.is_html() if purpose == Purpose.PAGE else purpose != Purpose.STATUS


def _wants_error_body(purpose: int, response: Response) -> bool:
    is_refusal = 400 <= response.status < 600 and response.status not in (404, 410)
    return is_refusal and purpose <= Purpose.SEED and response.is_html()


async def _acquire_off_the_clock(semaphore: asyncio.Semaphore, deadline: asyncio.Timeout) -> None:
    now = asyncio.get_running_loop().time
    remaining = (deadline.when() or 0) - now()
    deadline.reschedule(None)
    await semaphore.acquire()
    deadline.reschedule(now() + remaining)


async def _gunzip(data: bytes, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    while data := data or await anext(chunks, b""):
        if inflater.eof:
            if not _GZIP.startswith(data[:2]):
                return
            inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        while inflated := inflater.decompress(data, CHUNK):
            yield inflated
            data = inflater.unconsumed_tail
            if inflater.eof:
                break
        data = inflater.unused_data
    if not inflater.eof:
        raise EOFError


async def _read_robots(body: bytes, chunks: AsyncIterator[bytes]) -> bytes:
    while len(body) <= limits.ROBOTS_BYTES:
        if not (chunk := await anext(chunks, b"")):
            return body
        body += chunk
    return body[: max(body.rfind(end, 0, limits.ROBOTS_BYTES) for end in b"\r\n") + 1]


async def _read_sitemap(url: str, start: bytes, chunks: AsyncIterator[bytes]) -> Listing:
    reader, size = SitemapReader(url), len(start)
    reader.feed(start)
    async for chunk in chunks:
        if (size := size + len(chunk)) > limits.SITEMAP_BYTES:
            return reader.finish()._replace(problem=f"cut off at {limits.SITEMAP_BYTES:,} bytes")
        reader.feed(chunk)
    return reader.finish()
