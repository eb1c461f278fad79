"""A small site on loopback, so that a newcomer can see the whole job without a network.

`python -m crawlrank.demo DB [OPTIONS]` serves it and crawls it.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from crawlrank.cli.main import run

_PORT = 8717  # the same each time, so that a second run resumes the first

# Title, text and links. There is a redirect, a broken link, a duplicate and an orphan to find.
_PAGES = {
    "/": (
        "The tea shop",
        "We sell loose leaf tea and explain how to brew it.",
        "/teas/ /guides/brewing",
    ),
    "/teas/": (
        "Our teas",
        "Four teas, each from a single garden.",
        "/teas/sencha /teas/assam /teas/oolong /teas/darjeeling",
    ),
    "/teas/sencha": (
        "Sencha",
        "A steamed green tea that tastes of grass and the sea.",
        "/guides/brewing /guides/water",
    ),
    "/teas/assam": (
        "Assam",
        "A malty black tea that stands up to milk.",
        "/guides/brewing /teas/darjeeling",
    ),
    "/teas/oolong": (
        "Oolong",
        "Rolled leaves that open over many infusions.",
        "/brewing /teas/jasmine",
    ),
    "/teas/darjeeling": (
        "Darjeeling",
        "A light black tea picked in early spring.",
        "/guides/brewing /teas/assam",
    ),
    "/guides/": ("Guides", "Short notes on making a better cup.", "/guides/brewing /guides/water"),
    "/guides/brewing": (
        "Brewing",
        "Warm the pot, weigh the leaves and watch the clock.",
        "/guides/water /guides/brewing?print",
    ),
    "/guides/water": (
        "Water",
        "Soft water, well below the boil for green tea.",
        "/teas/sencha /staff/",
    ),
    "/guides/storing": ("Storing tea", "Keep it dark, dry and away from the coffee.", "/guides/"),
}
_PAGES["/guides/brewing?print"] = _PAGES["/guides/brewing"]
_NAVIGATION = (
    '<nav><a href="/">Home</a> <a href="/teas/">Teas</a> <a href="/guides/">Guides</a></nav>'
)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path in _PAGES:
            title, text, links = _PAGES[self.path]
            names = ((path, _PAGES.get(path, ("More",))[0]) for path in links.split())
            anchors = " ".join(f'<a href="{path}">{name}</a>' for path, name in names)
            main = f"<main><h1>{title}</h1><p>{text}</p><p>{anchors}</p></main>"
            self._answer(200, f"<title>{title}</title>{_NAVIGATION}{main}")
        elif self.path == "/robots.txt":
            self._answer(200, "User-agent: *\nDisallow: /staff/\n")
        elif self.path == "/sitemap.xml":
            self._answer(200, "<urlset><url><loc>/guides/storing</loc></url></urlset>")
        else:
            self._answer(301 if self.path == "/brewing" else 404, "")

    def _answer(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        if status == 301:
            self.send_header("Location", "/guides/brewing")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def demo_site() -> Iterator[str]:
    try:
        server = ThreadingHTTPServer(("127.0.0.1", _PORT), _Handler)
    except OSError:
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


if __name__ == "__main__":
    with demo_site() as seed:
        sys.exit(run(["crawl", "--proxy", "none", *sys.argv[1:], seed]))
