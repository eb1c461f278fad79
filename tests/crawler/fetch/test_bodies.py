"""Responses that are large, slow, broken or oddly encoded."""

import asyncio
import gzip
import itertools
import ssl
import time
import zlib
from contextlib import aclosing

import brotli
import pytest
import trustme
from warcio import ArchiveIterator

from crawlrank import CrawlrankError
from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.fetcher import Fetcher
from crawlrank.crawler.messages import Purpose, Request
from tests.servers import Reply, in_turn, page


def test_other_types_are_not_downloaded(serve, crawl):
    chunks = itertools.count()
    video = (b"\0" * 65536 for _ in itertools.takewhile(lambda n: n < 30_000, chunks))
    site = serve(
        {
            "/": page("/api", "/video", "/untyped", "/blob"),
            "/api": Reply('<a href="/hidden">', type="application/JSON; charset=utf-8"),
            "/video": Reply(video, type="video/mp4"),
            "/untyped": Reply(page(title="Sniffed"), type=None),
            "/blob": Reply(b"\x89PNG<a href=/hidden>", type=None),
        }
    )
    db = crawl(site)
    assert db.column("content_type")["/api"] == "application/json"
    assert db.column("title")["/untyped"] == "Sniffed"
    assert db.fetched() == {"/", "/api", "/video", "/untyped", "/blob"} == set(site.paths)
    assert next(chunks) < 1000


@pytest.mark.parametrize(
    ("body", "charset"),
    [
        ("\ufeff<title>Größe</title>".encode(), "; charset=iso-8859-2"),
        ("<meta charset=utf-8><title>Größe</title>".encode("latin-1"), "; charset=latin1"),
        ("<meta charset=windows-1252><title>Größe</title>".encode("latin-1"), ""),
        ("<title>Größe</title>".encode(), "; charset=nonsense"),
        ("<title>Größe</title>".encode("utf-16"), ""),
    ],
)
def test_bom_then_header_then_meta(serve, crawl, body, charset):
    db = crawl(serve({"/": Reply(body, type="text/html" + charset)}))
    assert db.rows("SELECT title, text FROM pages") == [("Größe", "")]


def test_content_encodings(serve, crawl):
    packers = {"gzip": gzip.compress, "x-gzip": gzip.compress, "br": brotli.compress}
    routes = {
        f"/{name}": Reply(pack(page(title=name).encode()), headers={"Content-Encoding": name})
        for name, pack in packers.items()
    }
    routes["/bad"] = Reply(b"not gzip at all", headers={"Content-Encoding": "gzip"})
    db = crawl(serve({"/": page(*routes), **routes}))
    assert all(db.column("title")[f"/{name}"] == name for name in packers)
    assert db.column("reason")["/bad"] == "the body could not be decompressed"


@pytest.mark.parametrize("encoding", ["gzip", "x-gzip"])
def test_a_bomb_stops_at_max_bytes(serve, crawl, encoding):
    packer = zlib.compressobj(1, wbits=31)
    spaces = (packer.compress(b" " * 10**6) for _ in range(500))
    bomb = Reply(spaces, headers={"Content-Encoding": encoding})
    db = crawl(serve({"/": page("/bomb"), "/bomb": bomb}))
    assert db.column("state")["/bomb"] == "failed"
    assert "--max-bytes" in db.column("reason")["/bomb"]


def test_a_drip_fails_at_the_timeout(serve, crawl):
    drip = Reply(time.sleep(0.2) or b" " for _ in range(300))
    db = crawl(serve({"/": page("/drip"), "/drip": drip}), timeout=1.5)
    assert db.column("reason")["/drip"] == "timeout after 1.5 s"


def test_large_many_and_undecodable_headers(serve, crawl):
    routes = {
        "/large": Reply(page(), headers={"X": "x" * 30_000}),
        "/many": Reply(page(), headers={f"X-{n}": n for n in range(150)}),
        "/bytes": Reply(page(), headers={"ETag": "\xff\xfe"}, type="text/html; x=\xe8"),
    }
    assert crawl(serve({"/": page(*routes), **routes})).fetched() == {"/", *routes}


def test_passing_faults_are_retried_and_a_cut_body_is_never_stored(serve, crawl):
    cut = Reply(page(title="Cut"), reset=True)
    site = serve(
        {
            "/": page("/busy", "/once", "/always", "/broken"),
            "/busy": in_turn(Reply(status=503), Reply(status=503), page()),
            "/once": in_turn(cut, page(title="Whole")),
            "/always": cut,
            "/broken": Reply(status=500),
        }
    )
    db = crawl(site)
    assert db.fetched() == {"/", "/busy", "/once"}
    assert (db.column("title")["/once"], db.column("title")["/always"]) == ("Whole", None)
    assert "connection closed" in db.column("reason")["/always"]
    assert db.column("status")["/broken"] == 500
    first, second, third = (r.time for r in site.requests if r.path == "/busy")
    assert second - first >= 0.4 and third - second >= 0.8


def test_a_page_that_stalls_the_parser_fails_alone_and_for_good(serve, crawl):
    nested = "<div>" * 200_000
    site = serve({"/": page("/nested", *range(30)), "/nested": nested, "*": lambda _: page()})
    db = crawl(site, per_host=8)
    assert len(db.fetched() - {"/nested"}) == 31
    assert "took too long" in db.column("reason")["/nested"]
    crawl(site)
    assert site.paths.count("/nested") == 2


def test_a_page_with_very_many_links(serve, crawl):
    db = crawl(serve({"/": page(*(f"/{n}" for n in range(50_000)))}), max_pages=1, rank=False)
    assert db.rows("SELECT count(*) FROM links") == [(50_000,)]


def test_tls(serve, crawl, spawn, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site = serve({"/": page()}, tls=context)
    with pytest.raises(CrawlrankError, match="TLS certificate rejected"):
        crawl(site)
    authority.cert_pem.write_to_path("authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", "authority.pem")
    assert spawn("crawl", "site.db", site.url.removeprefix("https://"), "--no-rank").wait() == 0
    assert site.paths == ["/"]


def test_warc_keeps_responses_without_secrets(serve, crawl, tmp_path):
    home = page("/gone")
    headers = {"Set-Cookie": "id=sesame", "Content-Encoding": "gzip"}
    site = serve({"/": Reply(gzip.compress(home.encode()), headers=headers)})
    crawl(site, save_warc="raw.warc.gz", auth="me:sesame")
    with (tmp_path / "raw.warc.gz").open("rb") as file:
        bodies = {
            r.rec_headers["WARC-Target-URI"]: r.content_stream().read()
            for r in ArchiveIterator(file)
        }
    assert bodies == {site.url: home.encode(), site.url + "gone": b""}
    assert b"sesame" not in gzip.decompress((tmp_path / "raw.warc.gz").read_bytes())


def test_the_html_of_an_error_is_read_if_that_is_easy(serve):
    wall = page(title="Wall").encode()
    routes = {
        "/plain": Reply(wall, 403),
        "/packed": Reply(gzip.compress(wall), 503, {"Content-Encoding": "x-gzip"}),
        "/gone": Reply(wall, 410),
        "/json": Reply(wall, 403, type="application/json"),
        "/large": Reply(wall * 1000, 403),
        "/cut": Reply(wall, 403, reset=True),
        "/slow": Reply((time.sleep(0.1) or wall for _ in range(30)), 403),
    }
    site, blank = serve(routes), Request._make([None] * len(Request._fields))
    request = blank._replace(purpose=Purpose.PAGE, headers={}, trusted=())

    async def fetch_all():
        urls, settings = (
            [site.origin + path for path in routes],
            Settings(allow_private=True, timeout=1),
        )
        async with aclosing(Fetcher(settings, time.monotonic)) as fetcher:
            return [await fetcher.fetch(request._replace(url=url), lambda: None) for url in urls]

    downloads = asyncio.run(fetch_all())
    assert [d.response.status for d in downloads] == [reply.status for reply in routes.values()]
    assert [d.error_body for d in downloads] == [wall, wall] + [None] * 5
