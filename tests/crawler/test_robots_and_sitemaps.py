import gzip

import pytest

from crawlrank import CrawlrankError
from crawlrank.crawler.robots import parse_robots
from crawlrank.crawler.sitemaps import SitemapReader
from tests.servers import Reply, page, redirect


@pytest.mark.parametrize(
    ("rules", "allowed"),
    [
        (b"\xef\xbb\xbfUser-agent: * # caf\xe8\nDisallow: /", False),
        (b"User-agent: crawlrank\nCrawl-delay: 1\nUser-agent: other\nDisallow: /", False),
        (b"User-agent: crawl\nDisallow: /", True),
        (b"User-agent: *\nDisallow: /\n\nUser-agent: CrawlRank/2\nDisallow:", True),
        (b"User-agent: *\nDisallow: /\nAllow: /index.html", False),
        (b"Disallow: /", True),
        (b"<html><body>Not found</body></html>", True),
    ],
)
def test_groups(rules, allowed):
    assert parse_robots(rules, "http://h/", "crawlrank/1").allows("http://h/") == allowed


def test_rules_hold_after_redirects(serve, crawl):
    rules = "User-agent: other\nDisallow: /\n\nUser-agent: *\nDisallow: /acct\nAllow: /acct/help$"
    hops = {f"/r{n}": redirect(f"/r{n + 1}") for n in range(1, 4)}
    site = serve({"/robots.txt": redirect("/r1"), **hops, "/r4": rules, "/acct/help": page()})
    site.routes["/"] = page("/acct/help", "/acct?next=x")
    db = crawl(site)
    assert db.fetched() == {"/", "/acct/help"}
    assert db.column("reason")["/acct?next=x"] == "disallowed by robots.txt"
    assert "/acct?next=x" not in site.paths
    crawl(ignore_robots=True)
    assert site.paths[-1] == "/acct?next=x"


def test_without_readable_rules_nothing_is_fetched(serve, crawl, cli):
    site = serve({"/robots.txt": Reply(status=503), "/": page()})
    with pytest.raises(CrawlrankError, match=r"robots\.txt.*503"):
        crawl(site)
    assert site.paths == []
    assert "robots.txt could not be read: HTTP 503" in cli("status", "site.db").out
    site.routes["/robots.txt"] = Reply(status=404)
    assert crawl().rows("SELECT status, reason FROM pages") == [(200, None)]


def test_rules_expire(serve, crawl, monkeypatch):
    monkeypatch.setattr("crawlrank.config.limits.ROBOTS_SECONDS", 0.5)
    site = serve({"/": page(*range(12)), "*": lambda _: page()})
    crawl(site, delay=0.1)
    assert sum(request.path == "/robots.txt" for request in site.requests) > 1


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'\n <?xml version="1.0"?><urlset xmlns="urn:x">{entries}</urlset>'.encode()


def test_every_kind_of_sitemap_finds_its_orphan(serve, crawl):
    site = serve({"/": page(), "*": lambda _: page()})
    at = site.url
    sitemaps = {
        "/plain.xml.gz": Reply(urlset(at + "0?a=1&b=2"), type="application/gzip"),
        "/twice.gz": Reply(
            gzip.compress(gzip.compress(urlset(at + "1"))), headers={"Content-Encoding": "gzip"}
        ),
        "/as-html": urlset(f"<![CDATA[ {at}2?a&b ]]>"),
        "/text": f"\ufeff{at}3\r\nnot a URL\r\n",
        "/rss": f"<rss><channel><link>{at}no</link><item><link>{at}4</link></item></channel></rss>",
        "/atom": '<feed><entry><link rel="edit" href="/no"/><link href="/5"/></entry></feed>',
        "/moved": redirect("/cut"),
        "/index": "",
    }
    entries = "".join(f"<sitemap><loc>{path}</loc></sitemap>" for path in sitemaps)
    site.routes |= sitemaps | {
        "/index": f"<sitemapindex>{entries}</sitemapindex>",
        "/cut": urlset(at + "6", at + "no")[:-20],
        "/robots.txt": f"Sitemap: {at}index",
    }
    db = crawl(site)
    orphans = {"/0?a=1&b=2", "/1", "/2?a&b", "/3", "/4", "/5", "/6"}
    assert db.fetched() == {"/", *orphans}
    assert set(db.rows("SELECT url FROM pages WHERE in_sitemap AND depth IS NULL")) == {
        (orphan,) for orphan in orphans
    }
    assert len(site.paths) == len(set(site.paths))


def test_the_usual_place_and_a_sitemap_as_seed(serve, crawl):
    site = serve({"/sitemap.xml": urlset("/a"), "*": lambda _: page()})
    site.routes["/map.gz"] = Reply(gzip.compress(urlset("/b")), type="application/x-gzip")
    assert crawl(site, db="off.db", sitemaps=False).fetched() == {"/"}
    assert crawl(site).fetched() == {"/", "/a"}
    assert crawl(site.url + "map.gz", db="seed.db", sitemaps=False).fetched() == {"/map.gz", "/b"}


def test_entities_are_not_expanded():
    reader = SitemapReader("http://h/")
    reader.feed(b'<!DOCTYPE u [<!ENTITY a "boom">]><urlset><url><loc>/&a;</loc></url></urlset>')
    assert reader.finish().pages == ["http://h/&a;"]
