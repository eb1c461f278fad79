"""A loopback HTTP server that tests can make misbehave, and helpers for writing its pages."""

import random
import socket
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise


@dataclass
class Reply:
    body: object = ""  # text, bytes, or an iterator of bytes that ends with the connection
    status: int = 200
    headers: dict | list = field(default_factory=dict)
    type: str | None = "text/html"
    reset: bool = False


@dataclass
class Request:
    path: str
    headers: object
    time: float


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


def prose(seed, words=60):
    chance = random.Random(str(seed))
    return " ".join("".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(words))


def page(*hrefs, text=None, title="A page", head=""):
    """Without `text`, the page gets words that no other has."""
    links = "".join(f'<a href="{href}">link</a> ' for href in hrefs)
    text = prose(next(_unique)) if text is None else text
    body = f"<nav>{links}</nav><main><p>{text}</p></main>"
    return f"<html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def in_turn(*replies):
    """A route that gives these replies one after another, and then stays with the last."""
    remaining = list(replies)
    return lambda _request: remaining.pop(0) if len(remaining) > 1 else remaining[0]


_unique = iter(range(10**9))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        request = Request(self.requestline.split()[1], self.headers, time.monotonic())
        site.requests.append(request)
        reply = site.routes.get(request.path, site.routes.get("*"))
        reply = reply(request) if callable(reply) else reply
        if not isinstance(reply, Reply):
            reply = Reply(status=404) if reply is None else Reply(reply)
        with suppress(OSError):
            self._send(reply)

    def log_message(self, *_):
        pass

    def _send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = list(reply.headers.items() if isinstance(reply.headers, dict) else reply.headers)
        headers += [("Content-Type", reply.type)] if reply.type else []
        if isinstance(body, bytes):
            headers.append(("Content-Length", len(body) + 100 * reply.reset))
        self.close_connection = reply.reset or not isinstance(body, bytes)
        lines = [f"HTTP/1.1 {reply.status} X", *(f"{name}: {value}" for name, value in headers)]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode("latin-1"))
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)
        if reply.reset:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


class Site(ThreadingHTTPServer):
    """`routes` maps a path, or `*`, to a body, a Reply, or a function of the request."""

    request_queue_size = 256
    block_on_close = False

    def __init__(self, routes, address="127.0.0.1", port=0, tls=None):
        super().__init__((address, port), _Handler)
        self.routes, self.requests, self.connections = routes, [], 0
        self.origin = f"{'https' if tls else 'http'}://{address}:{self.server_port}"
        self.url = self.origin + "/"
        self._open = []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def paths(self):
        """The pages asked for, in order."""
        return [r.path for r in self.requests if r.path not in ("/robots.txt", "/sitemap.xml")]

    @property
    def gaps(self):
        times = sorted(request.time for request in self.requests)
        return [later - earlier for earlier, later in pairwise(times)]

    def verify_request(self, request, client_address):
        self.connections += 1
        self._open.append(request)
        return True

    def handle_error(self, request, client_address):
        pass

    def stop(self):
        self.shutdown()
        self.server_close()
        for connection in self._open:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def random_site(seed, size, links=5):
    """Routes with redirects, broken links, nofollow links, canonicals and duplicates."""
    chance = random.Random(seed)
    routes = {"/": page(*(f"/p{n}" for n in range(min(size, 5))))}
    for number in range(size):
        targets = [f"/p{chance.randrange(size)}" for _ in range(chance.randrange(links * 2))]
        luck, text, head = chance.random(), prose((seed, number)), ""
        if luck < 0.06:
            routes[f"/p{number}"] = redirect(f"/p{chance.randrange(size)}")
        elif luck > 0.12:
            text = prose((seed, number % 7)) if luck < 0.2 else text
            if luck > 0.94:
                head = f'<link rel=canonical href="/p{chance.randrange(size)}">'
            body = page(*targets, text=text, head=head)
            routes[f"/p{number}"] = body.replace("<a ", "<a rel=nofollow ", int(luck * 100) % 2)
    return routes
