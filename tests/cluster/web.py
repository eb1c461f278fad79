"""Interlinked test hosts, and the comparison of two crawls of them."""

import random
import socket
import sqlite3
import struct
from contextlib import closing
from itertools import pairwise

import pytest

from tests.servers import Reply, Site, page, prose, redirect

_SO_TIMESTAMPNS = 35
_EXACT = {
    "pages": "url, host, state, status, reason, content_type, title, text, depth, redirect_to,"
    " canonical, noindex, in_sitemap, duplicate_of, similarity",
    "links": "*",
    "alternates": "*",
    "bad_links": "*",
    "ranked_links": "*",
    "scores": "url, inlinks, outlinks",
    "sitemaps": "*",
}
_SCORES = (
    "SELECT url, pagerank FROM scores",
    "SELECT url, hub FROM scores",
    "SELECT url, authority FROM scores",
    "SELECT url, link_score / 1e6 FROM scores",
    "SELECT topic || url, score FROM topic_scores",
)


class TimedSite(Site):
    """Takes each request's time from the kernel, which a busy machine cannot blur."""

    def __init__(self, address):
        super().__init__({}, address)
        self.arrivals = []
        self.socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)

        class Handler(self.RequestHandlerClass):
            def handle_one_request(self):
                data, stamps, *_ = self.connection.recvmsg(1, 64, socket.MSG_PEEK)
                if data and stamps:
                    seconds, nanoseconds = struct.unpack("ll", stamps[0][2])
                    self.server.arrivals.append(seconds + nanoseconds / 1e9)
                super().handle_one_request()

        self.RequestHandlerClass = Handler

    @property
    def gaps(self):
        return [later - earlier for earlier, later in pairwise(sorted(self.arrivals))]

    def forget_requests(self):
        self.requests.clear()
        self.arrivals.clear()


def interlink(sites, pages, seed=0):
    """Fill the sites with every kind of reference, within a host and between hosts."""
    chance = random.Random(seed)

    def anywhere(site):
        host = site if chance.random() < 0.5 else chance.choice(sites)
        return f"{host.origin}/p{chance.randrange(pages + 1)}"  # the last is a 404

    for index, site in enumerate(sites):
        following, other = sites[(index + 1) % len(sites)], chance.choice(sites)
        site.routes["/"] = page("/p0", "/p1", following.url, "http://[bad", text=prose(index))
        for number in range(pages):
            site.routes[f"/p{number}"] = _any_page(chance, lambda site=site: anywhere(site))
        site.routes["/orphan"] = page(anywhere(site), text=prose(("orphan", index)))
        site.routes["/private"] = page(text=prose(("private", index)))
        site.routes["/map.xml"] = _sitemap(f"{other.origin}/orphan", anywhere(site))
        rules = f"User-agent: *\nDisallow: /private\nSitemap: {following.origin}/map.xml"
        site.routes["/rules.txt"] = Reply(rules, type="text/plain")
        site.routes["/robots.txt"] = (
            redirect(f"{other.origin}/rules.txt") if index % 4 == 1 else site.routes["/rules.txt"]
        )
        site.routes["/p0"] = page(f"{other.origin}/private", anywhere(site), "/p2", "/p3")
    first, second = sites[:2]
    first.routes["/p1"] = redirect(f"{second.origin}/p1")
    second.routes["/p1"] = redirect(f"{first.origin}/p1")


def _any_page(chance, anywhere):
    luck, text, head = chance.random(), prose(chance.random()), ""
    if luck < 0.1:
        return redirect(anywhere(), 301)
    if luck < 0.3:  # a few families of texts, whose members differ in their last words
        text = (
            f"{prose(chance.randrange(4), 100)} {prose(chance.randrange(9), chance.randrange(9))}"
        )
    if (kind := chance.random()) < 0.12:
        head = f'<link rel=canonical href="{anywhere()}">'
    elif kind < 0.2:
        head = f'<link rel=alternate hreflang=de href="{anywhere()}">'
    elif kind < 0.26:
        head = f'<meta http-equiv=refresh content="0; url={anywhere()}">'
    elif kind < 0.3:
        head = "<meta name=robots content=noindex>"
    body = page(*(anywhere() for _ in range(chance.randrange(8))), text=text, head=head)
    return body.replace("<a ", "<a rel=nofollow ", chance.randrange(2))


def _sitemap(*urls):
    alternate = f'<xhtml:link rel="alternate" hreflang="fr" href="{urls[0]}-fr"/>'
    entries = "".join(f"<url><loc>{url}</loc>{alternate}</url>" for url in urls)
    return Reply(f"<urlset>{entries}</urlset>", type="application/xml")


def rows(db, query):
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute(query).fetchall()


def assert_same_crawl(db, reference):
    """Returns the largest L1 distance between two columns of scores."""
    for table, columns in _EXACT.items():
        query = f"SELECT {columns} FROM {table}"
        differing = set(rows(db, query)) ^ set(rows(reference, query))
        assert not differing, (table, sorted(differing, key=str)[:6])
    distances = []
    for query in _SCORES:
        found, expected = dict(rows(db, query)), dict(rows(reference, query))
        assert found.keys() == expected.keys()
        distances.append(sum(abs(found[key] - expected[key]) for key in found))
    assert max(distances) < 1e-8
    orders = [order for (order,) in rows(db, "SELECT fetch_order FROM pages") if order]
    assert sorted(orders) == list(range(1, len(orders) + 1))
    assert rows(db, "SELECT sum(opic) FROM pages") == [(pytest.approx(1),)]
    return max(distances)
