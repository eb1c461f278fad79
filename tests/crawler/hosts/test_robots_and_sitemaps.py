import gzip
import re

import pytest

from crawlrank import CrawlrankError
from crawlrank.crawler.hosts.robots import parse_robots
from crawlrank.crawler.hosts.sitemaps import SitemapReader, is_sitemap
from tests.servers import Reply, in_turn, page, prose, redirect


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
    rules = in_turn("User-agent: *\nAllow: /", "User-agent: *\nDisallow: /11")
    site = serve({"/": page(*range(12)), "/robots.txt": rules, "*": lambda _: page()})
    assert crawl(site, delay=0.1, order="bfs").column("cause")["/11"] == "robots"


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


WARNINGS = [
    b"\nDeprecated: f(): Passing null to <array> & more in /srv/a.php on line 3\n",
    b"<br />\n<b>Warning</b>:  x() [<a href='function.x'>x</a>]: caf\xe9<br />\n" * 40,
    b"\xef\xbb\xbf\xef\xbb\xbf<br>Notice: see\nhttps://php.test/manual\n<br>\xef\xbb\xbf",
    b"<div style='x'><h4>An error</h4><p>Parsing <urlset> failed</div><!-- <rss> -->",
    b"<!DOCTYPE html><html><title>Error</title><body>Out of date</body></html>\n",
]
LATIN = b'<?xml version="1.0" encoding="ISO-8859-1"?>'
BODIES = [
    b"<s:urlset xmlns:s='x'><s:url><s:loc>/\xe9</s:loc></s:url></s:urlset>",
    b"<rss version='2.0'><channel><item><link>/\xe9</link></item></channel></rss>",
    b"<feed><entry><link href='/\xe9'/></entry></feed>",
]


def read(data, piece=1 << 20):
    reader = SitemapReader("http://h/")
    for start in range(0, len(data), piece):
        reader.feed(data[start : start + piece])
    return reader.finish()


@pytest.mark.parametrize("warning", WARNINGS, ids=range(len(WARNINGS)))
@pytest.mark.parametrize("piece", [7, 1 << 20])
def test_a_warning_around_a_sitemap_is_passed_over(warning, piece):
    expected = (["http://h/%C3%A9"], [], None, [])
    for body in BODIES:
        assert is_sitemap(warning + LATIN + body)
        assert read(warning + LATIN + body, piece) == expected
        assert read(LATIN + warning + body, piece) == expected
        assert read(LATIN + body + re.sub(b"<urlset>|<rss>", b"", warning), piece) == expected
    assert "http://h/a" in read(warning + b"\nhttp://h/a\nhttp://h/b\n", piece).pages


def test_a_second_sitemap_after_the_first_is_reported():
    assert read(urlset("/a") + urlset("/b")).problem


@pytest.mark.parametrize(
    "html",
    [
        page("/a"),
        "<!doctype html><p>Write <urlset><url><loc>/a</loc></url></urlset>",
        "<?xml version='1.0'?><html><body><p>\nhttp://h/a\n</p></body></html>",
        "<p>Write</p><textarea><?xml version='1.0'?><urlset><url><loc>/a</loc></url></textarea>",
        "<p>News<feed-list></feed-list><script>x = '<rss><item><link>/a</link></item>'</script>",
        "Warning: late\n<HTML><body><feed><entry><link href='/a'/></entry></feed></body></HTML>",
        "We will be back soon.",
    ],
)
def test_a_page_is_no_sitemap(html):
    assert not is_sitemap(html.encode())
    listing = read(html.encode())
    assert listing.problem and not listing.pages


def test_a_seed_with_a_warning_is_read_as_a_sitemap(serve, crawl):
    site = serve({"/map": WARNINGS[1] + urlset("/a") + WARNINGS[0], "/a": page(), "/b": page()})
    site.routes["/sitemap.xml"] = WARNINGS[0] + urlset("/b")
    assert crawl(site.url + "map").fetched() == {"/map", "/a", "/b"}


def translated(**pages):
    """A sitemap, from the languages of each page's alternates."""
    entries = (
        "".join(f'<xhtml:link rel="alternate" hreflang="{x}" href="/{x}"/>' for x in langs.split())
        + f'<xhtml:link rel="alternate" media="print" href="/no"/><loc>/{name}</loc>'
        + "<image:image><image:loc>/no.png</image:loc></image:image>"
        for name, langs in pages.items()
    )
    return f"<urlset>{''.join(f'<url>{entry}</url>' for entry in entries)}</urlset>"


def test_alternates_in_a_sitemap_last_as_long_as_it_names_them(serve, crawl):
    site = serve({path: page(text=prose(path)) for path in ("/", "/de", "/fr", "/it")})
    site.routes["/en"] = page(head="<link rel=alternate hreflang=de href=/de>")
    site.routes["/sitemap.xml"] = translated(en="de fr", de="en")

    def alternates(db):
        return sorted(
            f"{url} {lang} {other}" for url, lang, other in db.rows("SELECT * FROM alternates")
        )

    db, first = crawl(site), ["/de en /en", "/en de /de", "/en fr /fr"]
    assert alternates(db) == first and db.fetched() == {"/", "/en", "/de", "/fr"}
    assert db.column("in_sitemap")["/fr"] == 0
    site.routes["/en"] = page()
    assert alternates(crawl(refresh=True)) == first
    site.routes["/sitemap.xml"] = "<html>Back soon</html>"
    assert alternates(crawl(refresh=True)) == first
    site.routes["/sitemap.xml"] = translated(en="de it", de="")
    assert alternates(crawl(refresh=True)) == ["/en de /de", "/en it /it"]
    assert "/it" in db.fetched()


def test_the_group_is_that_of_the_user_agent_given(serve, crawl):
    rules = "User-agent: crawlrank\nDisallow: /a\n\nUser-agent: ourbot\nDisallow: /b"
    site = serve({"/robots.txt": rules, "/": page("/a", "/b"), "/a": page(), "/b": page()})
    crawl(site, user_agent="OurBot/1.0 (ops)", rank=False)
    assert site.paths == ["/", "/a"]
