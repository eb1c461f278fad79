"""One HTTP request, without following redirects and within the limits of time and size."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import NamedTuple

import aiohttp

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import Settings
from crawlrank.config.statuses import GONE, is_success
from crawlrank.crawler.extract.extractor import Response, read_headers
from crawlrank.crawler.fetch.connections import Reply, Sockets, StaleConnection
from crawlrank.crawler.fetch.content_codings import (
    GZIP_MAGIC,
    Decoder,
    TooLarge,
    decoder_for,
    gzip_file_decoder,
)
from crawlrank.crawler.fetch.descriptors import allow_many_connections, is_shortage
from crawlrank.crawler.fetch.failures import describe
from crawlrank.crawler.fetch.http_client import Client
from crawlrank.crawler.hosts.sitemaps import SitemapReader, is_sitemap, may_be_sitemap
from crawlrank.crawler.messages import Listing, Purpose, Request, Visit
from crawlrank.crawler.urls import origin_of

# The memory budget: every request may hold a small body, and a few at a time a larger one.
SMALL_BODY = 512 * 1024
_LARGE_BODIES_BYTES = 100_000_000
_SNIFFED_BYTES = 1024
_SNIFFED_OF_SEED = 64 * 1024  # warnings may stand before a sitemap
_ERROR_BODY_BYTES, _ERROR_BODY_SECONDS = 256 * 1024, 2.0
_LAST_CHUNK_SECONDS = 0.5
_SHORTAGE_PAUSE, _SHORTAGE_SECONDS = 0.2, 5.0
# The fault was ours, as when a worker is lost: the request is made again, and costs no attempt.
_ASK_AGAIN = Visit(cause=Cause.WORKER_LOST)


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
        self._large_bodies = asyncio.Semaphore(max(1, _LARGE_BODIES_BYTES // settings.max_bytes))
        # A third for open connections. One that is being made may try two addresses at once.
        share = allow_many_connections() // 3
        self._sockets, self._requests = Sockets(share), asyncio.Semaphore(share)
        self._short_since: float | None = None
        self._client = Client(settings, self._sockets)

    async def fetch(self, request: Request, on_sent: Callable[[], None]) -> Download | Visit:
        """A Visit stands for a failure."""
        self._client.trusted.update(request.trusted)
        response = None
        await self._requests.acquire()
        try:
            started = self._clock()
            async with asyncio.timeout(self._settings.timeout) as deadline:
                reply = await self._client.get(request.url, request.headers, on_sent)
                self._short_since = None
                try:
                    response = Response(
                        request.url, reply.framer.status, read_headers(reply.framer.fields)
                    )
                    download = Download(response, self._clock() - started)
                    if response.status == 407:
                        reason = "the proxy wants a login (407)"
                        return Visit(cause=Cause.PROXY_REFUSED, reason=reason)
                    if is_success(response.status) and _wants_body(request.purpose, response):
                        return await self._read(request.purpose, download, reply, deadline)
                    if _wants_error_body(request.purpose, response):
                        deadline.reschedule(None)  # the status stands, however slow the body
                        body = await self._read_error_body(response, reply)
                        return download._replace(error_body=body)
                    return download
                finally:
                    reply.finish()
        except CrawlrankError:
            raise
        except Exception as error:  # whatever a server provokes must cost only that URL
            return await self._failure(request, error, response)
        finally:
            self._requests.release()

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _failure(
        self, request: Request, error: Exception, response: Response | None
    ) -> Visit:
        if isinstance(error, StaleConnection):
            return _ASK_AGAIN
        if isinstance(error, aiohttp.ClientConnectorError) and is_shortage(error.os_error):
            await self._wait_for_descriptors()
            return _ASK_AGAIN
        self._short_since = None
        is_proxied = bool(self._client.proxies.for_origin(origin_of(request.url)))
        visit = describe(error, self._settings, answered=bool(response), is_proxied=is_proxied)
        if response is None:
            return visit
        return visit._replace(status=response.status, content_type=response.media_type)

    async def _wait_for_descriptors(self) -> None:
        now = self._clock()
        if self._short_since is None or self._sockets.busy:  # those will be given back
            self._short_since = now
        if now - self._short_since > _SHORTAGE_SECONDS:
            raise CrawlrankError("this machine has no file descriptors left (see ulimit -n)")
        self._sockets.close_idle()
        await asyncio.sleep(_SHORTAGE_PAUSE)

    async def _read(
        self, purpose: int, download: Download, reply: Reply, limit: asyncio.Timeout
    ) -> Download:
        response, max_bytes = download.response, self._settings.max_bytes
        is_page = purpose == Purpose.PAGE
        decoder = _decoder(response, max_bytes if is_page else max(max_bytes, limits.SITEMAP_BYTES))
        if is_page and reply.framer.is_complete:  # most pages have come whole by now
            body = reply.take()
            body = decoder.decode(body) if decoder else body
            if not response.is_html(body):
                return download
            if len(body) > max_bytes:
                raise TooLarge
            return Download(response, download.latency, body)
        chunks = _chunks(reply, decoder, may_be_empty=purpose > Purpose.SEED)
        start = b""
        sniffed = _SNIFFED_OF_SEED if purpose == Purpose.SEED else _SNIFFED_BYTES
        while len(start) < sniffed and (chunk := await anext(chunks, b"")):
            start += chunk

        if purpose == Purpose.ROBOTS:
            return download._replace(body=await _read_robots(start, chunks))
        if purpose == Purpose.SITEMAP or (purpose == Purpose.SEED and is_sitemap(start)):
            if start.startswith(GZIP_MAGIC):
                start, chunks = b"", _decoded(start, chunks, gzip_file_decoder())
            return download._replace(listing=await _read_sitemap(response.url, start, chunks))
        if not response.is_html(start):
            return download
        return download._replace(body=await self._read_page(start, chunks, limit))

    async def _read_error_body(self, response: Response, reply: Reply) -> bytes | None:
        body = b""
        with suppress(Exception):
            async with asyncio.timeout(min(_ERROR_BODY_SECONDS, self._settings.timeout)):
                async for chunk in _chunks(reply, _decoder(response, _ERROR_BODY_BYTES)):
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
                if size > SMALL_BODY and not is_large:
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
    is_refusal = 400 <= response.status < 600 and response.status not in GONE
    return is_refusal and purpose <= Purpose.SEED and response.is_html()


async def _acquire_off_the_clock(semaphore: asyncio.Semaphore, deadline: asyncio.Timeout) -> None:
    now = asyncio.get_running_loop().time
    remaining = (deadline.when() or 0) - now()
    deadline.reschedule(None)
    await semaphore.acquire()
    deadline.reschedule(now() + remaining)


def _decoder(response: Response, limit: int) -> Decoder | None:
    codings = response.headers.get("content-encoding")
    is_coded = codings and response.header("content-length") != "0" and response.status != 204
    return decoder_for(codings, limit) if codings and is_coded else None


def _chunks(
    reply: Reply, decoder: Decoder | None, *, may_be_empty: bool = False
) -> AsyncIterator[bytes]:
    return _coded_chunks(reply, decoder, may_be_empty) if decoder else reply.chunks()


async def _coded_chunks(reply: Reply, decoder: Decoder, may_be_empty: bool) -> AsyncIterator[bytes]:
    chunks = reply.chunks()
    if not (start := await anext(chunks, b"")) and may_be_empty:
        return
    async for piece in _decoded(start, chunks, decoder):
        yield piece
    with suppress(TimeoutError):  # the content is whole, and this only saves the connection
        async with asyncio.timeout(_LAST_CHUNK_SECONDS):
            while not (reply.framer.is_complete or reply.error):
                await reply.news()


async def _decoded(
    data: bytes, chunks: AsyncIterator[bytes], decoder: Decoder
) -> AsyncIterator[bytes]:
    while data:
        piece = b""
        for piece in decoder.feed(data):
            yield piece
        if not piece:  # no limit on size would stop this, so the timeout must get its turn
            await asyncio.sleep(0)
        if decoder.has_ended:
            break
        data = await anext(chunks, b"")
    decoder.finish()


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
