"""Framing and content codings, with Chromium as the oracle."""

import asyncio
import gzip
import random
import shutil
import tracemalloc
import zlib
from contextlib import aclosing

import brotli
import pytest
import uvloop

import crawlrank
from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.connections import Sockets
from crawlrank.crawler.fetch.content_codings import (
    BadCoding,
    CutShort,
    TooLarge,
    decoder_for,
    gzip_file_decoder,
)
from crawlrank.crawler.fetch.framing import Framer, Malformed
from crawlrank.crawler.fetch.http_client import Client
from tests import raw_responses as raw
from tests.conftest import Crawl
from tests.raw_responses import CASES, CLOSE, CUT_SHORT, PAUSE, RawSite, plain, zstd
from tests.servers import Reply, page, prose

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
FETCH = """path => fetch(path).then(response => response.text()).then(
    html => new DOMParser().parseFromString(html, "text/html").body.textContent, () => null)"""
PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress}
PACKERS["zstd"] = zstd.compress

REFUSED = {
    *("NUL in value", "NUL in name", "300 KB header", "five bytes first", "no head"),
    *("two locations", "two dispositions", "two lengths", "two lengths listed"),
    *("length and a comma", "length and an empty one", "two spellings of length"),
    *("chunked but not", "tab after chunk size", "space before chunk size", "chunk size with 0x"),
    *("chunk too long", "blank line between chunks", "bytes before gzip", "gzip named twice"),
    *("gzip but plain", "gzip but zlib", "deflate but gzip", "brotli but plain", "zstd but plain"),
    "zlib with a bad checksum",
}
HALVED = {"length too small", "length with zeros", "two gzip members"}
MORE_THAN_CHROMIUM = {"gzip and a comma", "more bytes after raw deflate"}


def expected_text(name):
    if name in REFUSED or name == "gzip but empty":
        return ""
    return raw.BODY[: raw.HALF].decode().partition("<p>")[2] if name in HALVED else raw.TEXT


@pytest.fixture(scope="module")
def site():
    with RawSite({f"/{n}": steps for n, steps in enumerate((CASES | CUT_SHORT).values())}) as site:
        yield site


@pytest.fixture(scope="module")
def stored(site, tmp_path_factory):
    """Each case's row after one crawl."""
    path = tmp_path_factory.mktemp("raw") / "site.db"
    seeds = {site.url + str(n): name for n, name in enumerate(CASES | CUT_SHORT)}
    crawlrank.crawl(path, seeds, delay=0, per_host=4, rank=False, accept_changes=True)
    return {seeds[row["url"]]: row for row in Crawl(path).sql("SELECT * FROM pages")}


def test_what_is_read_and_what_is_refused(stored):
    assert {name: stored[name]["text"] or "" for name in CASES} == {
        name: expected_text(name) for name in CASES
    }
    assert {name for name in CASES if stored[name]["cause"]} == REFUSED
    assert {stored[name]["cause"] for name in REFUSED} == {"malformed", "bad_encoding"}


def test_what_is_cut_short_is_never_stored(stored):
    outcomes = {name: (stored[name]["cause"], stored[name]["title"]) for name in CUT_SHORT}
    # So many in a row are also an outage.
    assert set(outcomes.values()) <= {("cut_off", None), ("wall", None)}


def test_chromium_shows_the_same(site):
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    shown = {}
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=QUIET)
        home, tab = browser.new_page(), browser.new_page()
        home.goto(site.url + "0")
        for number, name in enumerate(CASES):
            shown[name] = home.evaluate(FETCH, f"/{number}") or ""
            if not shown[name] and name not in REFUSED:  # a tab shows what came before an error
                tab.goto(f"{site.url}{number}", wait_until="commit")
                if expected_text(name) and name not in MORE_THAN_CHROMIUM:
                    shown[name] = tab.locator("p").text_content()
    assert {name for name in CASES if shown[name] != expected_text(name)} <= MORE_THAN_CHROMIUM


def test_the_client_reads_the_same_on_the_standard_event_loop(site):
    async def read_all():
        texts = {}
        async with aclosing(Client(Settings(allow_private=True), Sockets(8))) as client:
            for number, name in enumerate(CASES):
                if name not in REFUSED and b"Content-Encoding" not in CASES[name][0]:
                    reply = await client.get(f"{site.url}{number}", {}, lambda: None)
                    body = b"".join([chunk async for chunk in reply.chunks()])
                    texts[name] = body.decode().partition("<p>")[2]
        return texts

    texts = asyncio.run(read_all())
    assert len(texts) > 70 and texts == {name: expected_text(name) for name in texts}


def test_surplus_bytes_never_become_the_next_page(crawl):
    def answer(target, _earlier):
        surplus = [[plain()], [PAUSE, b"<!-- -->"], [b"\r\n"], [PAUSE, b"\r\n"]][
            int(target[1:]) % 4
        ]
        own = plain(body=page(title=target).encode())
        return [own, *surplus] if surplus[0] is PAUSE else [own + surplus[0]]

    home = [plain(body=page(*range(24)).encode())]
    with RawSite({"/": home} | {f"/{n}": answer for n in range(24)}) as site:
        titles = crawl(site, per_host=1, workers=1, rank=False).column("title")
    assert all(titles[f"/{n}"] == f"/{n}" for n in range(24))


def test_odd_answers_without_a_page(crawl):
    def empty(status, lines=b""):
        return [b"HTTP/1.1 %d X\r\n%bContent-Type: text/html\r\n\r\n" % (status, lines)]

    routes = {
        "/204": [plain(status=b"HTTP/1.1 204 X\r\n")],
        "/205": empty(205),
        "/304": empty(304, b"Content-Length: 500\r\n"),
        "/coded": empty(204, b"Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n"),
        "/hung-up": [b"HTTP/1.0 302 Found\r\nLocation : /moved\r\n", CLOSE],
        "/moved": [plain()],
        "/999": empty(999, b"Content-Length: 0\r\n"),
    }
    robots = [raw.framed(b"Content-Encoding: gzip\r\n" + raw.CHUNKED, b"0\r\n\r\n")]
    home = [plain(body=page(*routes).encode())]
    with RawSite({"/": home, "/robots.txt": robots, **routes}) as site:
        db = crawl(site, per_host=1, rank=False)
    assert list(map(db.column("status").get, routes)) == [204, 205, 304, 204, 302, 200, 999]
    assert not any(db.column("cause").values()) and db.column("title")["/204"] is None


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_large_bodies_are_whole_however_they_end(serve, crawl, tls, scheme):
    """With this --max-bytes they take turns, so all but one wait with full buffers."""

    def large(request):
        number = int(request.path[1:])
        body = b"<!--%b--><title>%d</title>%b" % (b" " * 400_000 * (number + 1), number, raw.BODY)
        if number % 3 == 0:
            return Reply(iter([body]))
        if number % 3 == 1:
            return Reply(iter([body + b"more"]), headers={"Content-Length": len(body)})
        return Reply(iter([raw.chunks(body=body)]), headers={"Transfer-Encoding": "chunked"})

    routes = {"/": page(*range(12))} | {f"/{n}": large for n in range(12)}
    site = serve(routes, tls=tls("127.0.0.1") if scheme == "https" else None)
    titles = crawl(site, per_host=12, workers=1, max_bytes="100MB", rank=False).column("title")
    assert [titles[f"/{n}"] for n in range(12)] == [str(n) for n in range(12)]
    assert len(site.paths) == 13


def test_a_large_body_that_is_cut_off_while_it_waits_is_no_timeout():
    async def read_late(url):
        async with aclosing(Client(Settings(allow_private=True), Sockets(8))) as client:
            reply = await client.get(url, {}, lambda: None)
            async with asyncio.timeout(10):
                async for _ in reply.chunks():
                    await asyncio.sleep(0.05)

    steps = [plain(body=bytes(3_000_000))[:-1], CLOSE]
    with RawSite({"/": steps}) as site, pytest.raises(ConnectionError):
        uvloop.run(read_late(site.url))


def in_pieces(data, chance):
    at = 0
    while at < len(data):
        yield data[at : (at := at + chance.choice([1, 1, 2, 3, 7, 50, len(data) // 9 + 1]))]


def test_framing_does_not_depend_on_how_the_bytes_arrive():
    def read(pieces):
        framer = Framer()
        try:
            body = b"".join(map(framer.feed, pieces))
            framer.end()
        except Malformed:
            return None
        return body, framer.status, framer.is_complete, framer.has_surplus

    chance = random.Random(1)
    for name, steps in (CASES | CUT_SHORT).items():
        data = b"".join(step for step in steps if isinstance(step, bytes))
        for _ in range(10):
            assert read(in_pieces(data, chance)) == read([data]), name


def decode(decoder, pieces):
    body = b"".join(out for piece in pieces for out in decoder.feed(piece))
    decoder.finish()
    return body


@pytest.mark.parametrize("coding", PACKERS)
def test_decoding_in_pieces_and_with_every_cut(coding):
    chance, body = random.Random(coding), prose(coding, 40).encode() * 3000
    packed = PACKERS[coding](body)
    for data in (packed, packed + b"<!-- cached -->"):
        for pieces in ([data], *(in_pieces(data, chance) for _ in range(5))):
            assert decode(decoder_for([coding], 0), pieces) == body
    packed = PACKERS[coding](body := body[:500])
    for size in range(len(packed)):
        try:
            assert decode(decoder_for([coding], 0), [packed[:size]]) == body
        except CutShort:
            assert size < len(packed) - {"gzip": 8, "deflate": 4}.get(coding, 0)


def test_a_gzip_file_is_all_of_its_members():
    data = gzip.compress(b"one ") + gzip.compress(b"") + gzip.compress(b"two")
    assert decode(gzip_file_decoder(), in_pieces(data + bytes(9), random.Random(1))) == b"one two"
    with pytest.raises(CutShort):
        decode(gzip_file_decoder(), [data[:-10]])


@pytest.mark.parametrize("coding", PACKERS)
def test_a_bomb_comes_out_in_small_pieces(coding):
    zeros = bytes(20_000_000)
    bomb = brotli.compress(zeros, quality=1) if coding == "br" else PACKERS[coding](zeros)
    tracemalloc.start()
    try:
        assert sum(map(len, decoder_for([coding], 0).feed(bomb + b"junk"))) == len(zeros)
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_a_bomb_is_stopped_also_between_two_codings():
    with pytest.raises(TooLarge):
        decoder_for(["gzip"], 1_000_000).decode(gzip.compress(bytes(1_000_001)))
    empty_blocks = b"\0\0\0\xff\xff" * 400_000
    with pytest.raises(TooLarge):
        decode(decoder_for(["deflate, gzip"], 1_000_000), [gzip.compress(empty_blocks)])


def test_endless_empty_frames_are_stopped():
    with pytest.raises(BadCoding):
        decoder_for(["zstd"], 1000).decode(zstd.compress(b"") * 10_001)
    with pytest.raises(BadCoding):
        decode(gzip_file_decoder(), [gzip.compress(b"")] * 10_001)


def test_a_sitemap_that_inflates_to_nothing_for_ever_meets_the_timeout(crawl):
    def repeated(start, block, times):
        """A gzip stream without its end."""
        packer = zlib.compressobj(wbits=31)
        head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
        return head, (packer.compress(block) + packer.flush(zlib.Z_FULL_FLUSH)) * times

    inner = repeated(raw.GZIP[:10], b"\0\0\0\xff\xff" * 200_000, 100)
    bomb = raw.coded(b"gzip, gzip", b"".join(repeated(*inner, 300)))
    with RawSite({"/": [plain()], "/sitemap.xml": [bomb]}) as site:
        db = crawl(site, timeout=0.3, rank=False)
    assert any("timeout" in str(row["value"]) for row in db.status())


def test_a_body_that_is_not_read_yet_holds_only_its_content_in_memory():
    framer = Framer()
    framer.feed(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    tracemalloc.start()
    unread = [framer.feed(b"1;%b\r\nx\r\n" % (b"e" * 15_000)) for _ in range(200)]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert b"".join(unread) == b"x" * 200 and held < 1_000_000
