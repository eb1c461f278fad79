"""A worker process: takes requests from the coordinator and answers with visits."""

import asyncio
import os
import socket
import time
from codecs import BOM_UTF8
from typing import Any

import uvloop

from crawlrank.config.causes import Cause
from crawlrank.config.settings import DEFAULTS, Settings
from crawlrank.crawler.extract.extractor import Capture, Extractor, Response
from crawlrank.crawler.fetch.content_codings import BadCoding, CutShort, TooLarge, decoder_for
from crawlrank.crawler.fetch.failures import describe
from crawlrank.crawler.fetch.fetcher import SMALL_BODY, Download, Fetcher
from crawlrank.crawler.fetch.warc import WarcFile
from crawlrank.crawler.messages import Purpose, Request, Sent, Visit
from crawlrank.crawler.workers.channel import Channel
from crawlrank.crawler.workers.parse_limits import memory_limit, time_limit
from crawlrank.crawler.workers.worker_status import WorkerStatus

# Parsing several pages in a row is faster than fetching and parsing by turns. Their visits go back
# before all the waiting pages are parsed, so that new requests arrive meanwhile.
_PAGES_PER_BATCH = 8


def prepare() -> None:
    """Load the compiled kernels before forking."""
    Extractor(DEFAULTS).read(Response("http://a/", 200, {}), b"<a href=b title=c>1 2 3 4 5</a>")


def run(connection: int, worker_status: int) -> None:
    uvloop.run(_Worker(WorkerStatus(worker_status)).serve(socket.socket(fileno=connection)))


class _Worker:
    def __init__(self, worker_status: WorkerStatus) -> None:
        self._worker_status, worker_status.pid = worker_status, os.getpid()
        self._channel = Channel(self._receive, lambda: os._exit(0))
        self._tasks: dict[int, asyncio.Task[None]] = {}  # by ticket
        self._downloads: list[tuple[Request, Download]] = []
        self._busy = 0.0  # seconds spent parsing, during which no socket is read

    async def serve(self, connection: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        await loop.create_unix_connection(lambda: self._channel, sock=connection)
        await loop.create_future()

    def _receive(self, messages: list[Any]) -> None:
        for message in messages:
            if isinstance(message, Request):
                self._tasks[message.ticket] = asyncio.create_task(self._fetch(message))
            elif isinstance(message, Capture):
                self._channel.send(self._read_capture(message))
            elif isinstance(message, Settings):  # for captures alone
                self._settings, self._extractor = message, Extractor(message, memory_limit)
            else:
                self._configure(*message)

    def _configure(self, settings: Settings, environment: dict[str, str]) -> None:
        os.environ.clear()  # the forkserver's may be out of date
        os.environ.update(environment)
        self._fetcher = Fetcher(settings, clock=lambda: time.monotonic() - self._busy)
        self._extractor = Extractor(settings, memory_limit)
        self._warc = WarcFile(settings.save_warc) if settings.save_warc else None

    async def _fetch(self, request: Request) -> None:
        def report_sending() -> None:
            if request.report_sending:
                self._channel.send(Sent(request.ticket, time.monotonic()))
                self._channel.flush()

        try:
            outcome = await self._fetcher.fetch(request, report_sending)
        except Exception as error:  # not the page's fault, so the coordinator must stop
            self._channel.send(error)
            return
        finally:
            del self._tasks[request.ticket]
        if isinstance(outcome, Visit):
            self._channel.send(outcome._replace(ticket=request.ticket))
            return
        if not self._downloads:
            asyncio.get_running_loop().call_soon(self._read_downloads)
        self._downloads.append((request, outcome))
        if len(self._downloads) >= _PAGES_PER_BATCH or len(outcome.body or b"") > SMALL_BODY:
            self._read_downloads()

    def _read_downloads(self) -> None:
        downloads, self._downloads = self._downloads, []
        try:
            for request, download in downloads:
                self._channel.send(self._read(request, download))
        except Exception as error:
            self._channel.send(error)
        self._channel.flush()

    def _read(self, request: Request, download: Download) -> Visit:
        response, body = download.response, download.body
        ticket, params = request.ticket, request.session_params
        is_page = request.purpose <= Purpose.SEED
        if self._warc and is_page:
            self._warc.append(response, body)
        visit = self._parse(ticket, response, body if is_page else None, params)
        robots = b"" if is_page else body or b""
        visit = visit._replace(
            ticket=ticket, latency=download.latency, listing=download.listing, body=robots
        )
        if download.error_body:
            read = self._parse(ticket, response, download.error_body, params, if_killed=visit)
            return visit._replace(error_document=read.document)
        return visit

    def _read_capture(self, capture: Capture) -> Visit:
        response, body, is_cut_off = capture
        try:
            body = body and _decompress(response, body, self._settings.max_bytes)
        except (BadCoding, CutShort, TooLarge) as error:
            return describe(error, self._settings, answered=True, is_proxied=False)
        html = body if body is not None and response.is_html(body) else None
        if is_cut_off and html is not None:
            return Visit(cause=Cause.CUT_OFF, reason="the capture is cut off")
        return self._parse(1, response, html)  # they come one at a time

    def _parse(
        self,
        ticket: int,
        response: Response,
        html: bytes | None,
        session_params: tuple[str, ...] = (),
        if_killed: Visit | None = None,
    ) -> Visit:
        started = time.monotonic()
        self._worker_status.begin_parsing(ticket, if_killed)
        with time_limit(len(html or b"")):
            visit = self._extractor.read(response, html, session_params)
        self._worker_status.end_parsing()
        self._busy += time.monotonic() - started
        return visit


def _decompress(response: Response, body: bytes, max_bytes: int) -> bytes:
    if len(body) > max_bytes:
        raise TooLarge
    decoded = bytearray()
    try:
        if not (decoder := decoder_for(response.headers.get("content-encoding", ()), max_bytes)):
            return body
        for piece in decoder.feed(body):
            decoded += piece
            if len(decoded) > max_bytes:
                raise TooLarge
        decoder.finish()
    except (BadCoding, CutShort):
        # Some archivers store the body decompressed, and leave the header as it came.
        if body.removeprefix(BOM_UTF8).lstrip().startswith(b"<") and b"\0" not in body:
            return body
        raise
    return bytes(decoded)
