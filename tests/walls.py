"""Walls of many kinds, to put in front of a test site."""

import itertools
import random
import secrets
import threading
import time
from contextlib import suppress
from urllib.parse import quote

import crawlrank
from tests.servers import Reply, page, prose, redirect

MENU = ("/", "/docs/0", "/blog/0", "/shop/0")
_counter = itertools.count()


def _challenge(request):
    return (
        "<title>Just a moment...</title><script src=/cdn/challenge.js></script>"
        f"<h1>Checking your browser</h1><p>before you reach {request.path}."
        f"<p>Ray ID: {secrets.token_hex(8)} <a href=https://cdn.invalid/about>Protected</a>"
    )


def _login(_request):
    return (
        "<title>Anmelden</title><form><input name=u><input type=password></form>"
        "<p>Bitte melden Sie sich an. <a href=/passwort>Passwort vergessen?</a>"
    )


def _sent_to(place, body, status=302):
    def answer(request):
        if request.path.startswith(place):
            return body(request)
        return redirect(f"{place}?next={quote(request.path, safe='')}", status)

    return answer


WALLS = {
    "maintenance": lambda _: "<title>Maintenance</title><p>Back soon.",
    "in the template": lambda _: page(
        *MENU, "/status", text="Wir sind gleich zurück.", title="Pause"
    ),
    "long apology": lambda _: page(
        "/status", text=f"{prose('sorry', 400)} {time.time()}", title="Sorry"
    ),
    "counting": lambda _: f"<title>排队中</title><p>您 的 号码 是 {next(_counter) % 999}，请 稍候",  # noqa: RUF001
    "under each title": lambda r: page(*MENU, text="For members only.", title=prose(r.path, 3)),
    "naming each page": lambda r: (
        f"<h1>{prose(r.path, 2)}</h1>Fatal error: could not load the article"
    ),
    "with a way home": lambda r: _challenge(r) + "<a href=/>Home</a>",
    "loop": lambda r: redirect(r.path, 301),
    "with a language switch": lambda r: page(
        "/", r.path + "?lang=de", f"/de{r.path}", text="Back soon, we promise."
    ),
    "empty": lambda _: "",
    "json": lambda _: Reply('{"error": "down"}', type="application/json"),
    "challenge": _challenge,
    "challenge 403": lambda r: Reply(_challenge(r), 403),
    "401": lambda _: Reply(status=401),
    "403": lambda _: Reply(status=403),
    "404": lambda _: Reply(status=404),
    "410": lambda _: Reply(status=410),
    "login": _login,
    "to login": _sent_to("/session/new", _login),
    "to challenge": _sent_to("/verify", _challenge, 307),
    "moved to notice": lambda r: (
        "<p>Offline" if r.path == "/offline" else redirect("/offline", 301)
    ),
    "parked": lambda _: redirect("http://127.0.0.9:9/", 302),
}
# These are asked for several times, so they take seconds.
SLOW_WALLS = {
    "500": lambda _: Reply(status=500),
    "502": lambda _: Reply(status=502),
    "522": lambda _: Reply("<title>Connection timed out</title>", 522),
    "reset": lambda _: Reply("<p>half a", reset=True),
}


class Wall:
    """A route for `*` that answers in the place of `routes`, for `length` requests from `start`."""

    def __init__(self, routes):
        self.routes, self._lock = routes, threading.Lock()
        self.lift()

    def build(self, kind, start=0, length=10**9, under="/", spares=()):
        self._answer = kind if callable(kind) else (WALLS | SLOW_WALLS)[kind]
        self._span, self._under, self._spares = range(start, start + length), under, spares
        self.requests = self.hits = 0

    def lift(self):
        self.build("404", length=0)

    def __call__(self, request):
        with self._lock:
            self.requests += 1
            is_covered = request.path.startswith(self._under) and request.path not in self._spares
            is_walled = self.requests - 1 in self._span and is_covered
            self.hits += is_walled
        answer = self._answer if is_walled else self.routes.get(request.path)
        return answer(request) if callable(answer) else answer


def sectioned_site(seed=0, size=14, version=0):
    """Three sections, with broken links, redirects, a copy, an orphan and a banned page."""
    chance = random.Random(seed)
    paths = [f"/{section}/{n}" for section in ("docs", "blog", "shop") for n in range(size)]
    routes = {"/": page(*MENU, "/private", "/old", "/copy", text=prose(seed), title="Home")}
    for path in paths:
        folder, _, number = path.rpartition("/")
        onward = [f"{folder}/{n}" for n in (2 * int(number) + 1, 2 * int(number) + 2) if n < size]
        hrefs = [*MENU, *onward, chance.choice(paths), *(["/gone"] * (chance.random() < 0.1))]
        edition = version if chance.random() < 0.2 else 0
        routes[path] = page(*hrefs, text=prose((seed, path, edition)), title=f"About {path[1:]}")
    listed = "".join(f"<url><loc>{path}</loc></url>" for path in ("/orphan", "/docs/1"))
    return routes | {
        "/old": redirect("/blog/1", 301),
        "/copy": routes["/shop/1"],
        "/orphan": page(*MENU, text=prose((seed, "orphan")), title="Orphan"),
        "/private": page(text="Not for robots"),
        "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
        "/sitemap.xml": Reply(f"<urlset>{listed}</urlset>", type="application/xml"),
    }


def break_and_mend(wall, seed, seeds, **placement):
    """Into site.db, a crawl or a refresh with a random wall in it, and one more run.

    whole.db gets the same without the wall, on one machine.
    """

    def crawl(db, **settings):
        settings |= placement if db == "site.db" else {}
        return crawlrank.crawl(db, seeds, delay=0, **settings)

    chance = random.Random(seed)
    is_refresh = chance.random() < 0.5
    wall.routes = sectioned_site(seed)
    crawl("whole.db")
    if is_refresh:
        crawl("site.db")
        wall.routes = sectioned_site(seed, version=1)
        crawl("whole.db", refresh=True)
    kind, start = chance.choice(list(WALLS)), chance.randrange(48)
    length = chance.choice([chance.randrange(4, 30), 10**9])
    print(kind, start, length, "refresh" * is_refresh)
    wall.build(kind, start, length)
    with suppress(crawlrank.CrawlrankError):
        crawl("site.db", refresh=is_refresh, per_host=chance.choice([1, 2]))
    assert wall.hits
    wall.lift()
    assert crawl("site.db", refresh=is_refresh).outcome == "done"
