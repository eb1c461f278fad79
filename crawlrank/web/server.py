"""The live pages, on loopback.

The server has a thread and an event loop of its own, so that it also starts from a notebook.
"""

import asyncio
import errno
import logging
import re
import socket
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Self

from aiohttp import web

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.jobs.reading import Reader
from crawlrank.web.access import PARAMETER, Access
from crawlrank.web.queries import Query
from crawlrank.web.rendering import content_policy
from crawlrank.web.views import Views

log = logging.getLogger(__name__)

_ADDRESS = "127.0.0.1"
_USUAL_PORT = 8718
# Any other name means that a web page has pointed its own domain here (DNS rebinding).
# The port is free to differ, as it does through an SSH tunnel.
_OWN_NAMES = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_LONGEST_REQUEST = 2**17  # a search carries the URLs of its marked pages, and cookies are shared
_HEADERS = {
    "Content-Security-Policy": f"{content_policy(live=True)}; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Server:
    """Answers at `url` until it is closed. That holds the token which every request needs."""

    def __init__(self, reader: Reader, port: int | None) -> None:
        listener = _listen(port)
        port = listener.getsockname()[1]
        access = Access(port)
        application = _application(Views(reader), access)
        self.url = f"http://{_ADDRESS}:{port}/?{access.query}"
        self._files = ExitStack()
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = Thread(target=self._run, args=(application, listener), daemon=True)
        self._thread.start()

    def __repr__(self) -> str:
        return f"<crawlrank at {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open_browser(self) -> None:
        """Through a file that only this user can read, since all can see a browser's arguments."""
        folder = self._files.enter_context(TemporaryDirectory(prefix="crawlrank-"))
        start = Path(folder, "open.html")
        start.touch(0o600)
        start.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={self.url}">')
        webbrowser.open(start.as_uri())

    def wait(self) -> None:
        self._thread.join()

    def close(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._closing.set)
        self._files.close()
        self.wait()

    def _run(self, application: web.Application, listener: socket.socket) -> None:
        async def answer_until_closed() -> None:
            runner = web.AppRunner(
                application,
                access_log=None,
                shutdown_timeout=0.5,
                max_line_size=_LONGEST_REQUEST,
                max_field_size=_LONGEST_REQUEST,
            )
            await runner.setup()
            await web.SockSite(runner, listener).start()
            await self._closing.wait()
            await runner.cleanup()

        try:
            self._loop.run_until_complete(answer_until_closed())
        finally:
            self._loop.close()


def serve(reader: Reader, port: int | None, *, browser: bool, background: bool) -> Server:
    server = Server(reader, port)
    if background:
        log.info("serving at %s", server.url)
    else:  # the caller has no other way to learn the address
        log.warning("serving at %s (Ctrl-C stops it)", server.url)
    if browser:
        server.open_browser()
    if not background:
        with server:
            server.wait()
    return server


def _listen(port: int | None) -> socket.socket:
    if port is not None and not (isinstance(port, Integral) and 0 <= port <= 65535):
        raise UsageError("--port must be from 0 (any free port) to 65535")
    try:
        return socket.create_server((_ADDRESS, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise CrawlrankError(f"cannot listen on port {port}: {cause}") from None


def _application(views: Views, access: Access) -> web.Application:
    @web.middleware
    async def only_with_token(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not access.admits(request):
            raise web.HTTPForbidden(text="Open the address that `serve` printed, with its token.\n")
        return await handler(request)

    async def answer(request: web.Request) -> web.Response:
        pairs = [pair for pair in request.query.items() if pair[0] != PARAMETER]
        status, html = await asyncio.to_thread(views.answer, Query(request.path, pairs))
        return access.response(request, status, html)

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    application = web.Application(middlewares=[_only_from_here, only_with_token])
    application.router.add_get("/{path:.*}", answer)
    application.on_response_prepare.append(add_headers)
    return application


@web.middleware
async def _only_from_here(request: web.Request, handler: Handler) -> web.StreamResponse:
    if not _OWN_NAMES.fullmatch(request.headers.get("Host", "")):
        raise web.HTTPForbidden(text=f"This server answers only to {_ADDRESS} and localhost.\n")
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if is_foreign and request.headers.get("Sec-Fetch-Dest") != "document":
        raise web.HTTPForbidden(text="Other sites may link here, but not load these pages.\n")
    return await handler(request)
