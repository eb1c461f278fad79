"""What aiohttp's session may not do by itself, and what happens if a later version differs."""

import ast
import asyncio
import select
import socket
import time
from contextlib import aclosing
from pathlib import Path

import aiohttp
import pytest

from crawlrank import CrawlrankError
from crawlrank.config.causes import Cause
from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.connections import Sockets
from crawlrank.crawler.fetch.connector import Connector
from crawlrank.crawler.fetch.fetcher import Fetcher
from crawlrank.crawler.fetch.http_client import Client
from crawlrank.crawler.messages import Purpose, Request
from tests.raw_responses import CLOSE, PAUSE, RESET, RawSite, plain
from tests.servers import Reply, page
from tests.tunnels import Gateway

CHECKOUT = Path(__file__).parents[3]
BLANK = Request._make([None] * len(Request._fields))._replace(purpose=Purpose.PAGE, trusted=())


def fetch(*urls, headers=(), on_sent=lambda: None, **options):
    async def in_turn():
        settings = Settings(**{"allow_private": True, **options})
        requests = [BLANK._replace(url=url, headers=dict(headers)) for url in urls]
        async with aclosing(Fetcher(settings, time.monotonic)) as fetcher:
            return [await fetcher.fetch(request, on_sent) for request in requests]

    return asyncio.run(in_turn())


def dotted_names(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [ast.unparse(node)] if isinstance(node, ast.Attribute) else []


def test_only_documented_parts_of_aiohttp_are_named():
    folders = ("analysis", "config", "crawler", "crawlrank", "storage")
    sources = (file.read_text() for name in folders for file in (CHECKOUT / name).rglob("*.py"))
    nodes = (node for text in sources if "aiohttp" in text for node in ast.walk(ast.parse(text)))
    used = {name for node in nodes for name in dotted_names(node) if name.startswith("aiohttp.")}
    documented = {*aiohttp.__all__, "abc", "web"}
    assert "aiohttp.ClientSession" in used
    assert {name for name in used if "._" in name or name.split(".")[1] not in documented} <= {
        "aiohttp.__version__"
    }


@pytest.mark.parametrize("ending", [CLOSE, RESET])
def test_a_request_without_an_answer_is_sent_once(ending):
    with RawSite({"/": [ending]}) as site:
        (visit,) = fetch(site.url)
    assert (visit.cause, site.targets) == (Cause.CUT_OFF, ["/"])


def test_a_tunnel_without_an_answer_is_asked_for_once(serve):
    site = serve({})
    with Gateway(site, [b""]) as proxy:
        (visit,) = fetch(site.url.replace("http:", "https:"), proxy=proxy.url)
    assert (visit.cause, len(proxy.heads)) == (Cause.CUT_OFF, 1)


def test_no_redirect_is_followed_and_no_cookie_kept(serve):
    site = serve({"/": Reply("", 302, {"Location": "/a", "Set-Cookie": "a=b"}), "/b": page()})
    url = site.url.replace("127.0.0.1", "localhost")  # aiohttp keeps no cookies for addresses
    fetch(url, url + "b")
    assert site.paths == ["/", "/b"]
    assert list(site.requests[1].headers) == ["Host", "User-Agent", "Accept", "Accept-Encoding"]


def test_a_proxy_gets_the_url_byte_for_byte(serve):
    proxy = serve({"*": lambda _: page()})
    urls = [proxy.origin + path for path in ("/a?", "//%7e/?%zz|")]
    fetch(*urls, proxy=proxy.url)
    assert proxy.paths == urls


@pytest.mark.parametrize(
    ("path", "headers"), [("", {"A": "b\r\nC: d"}), ("", {"A\nB": "c"}), (" HTTP/1.1\r\nA: b", {})]
)
def test_a_line_break_is_never_sent(path, headers):
    with RawSite({}) as site:
        (visit,) = fetch(site.url + path, headers=headers)
    assert (visit.cause, site.targets) == (Cause.INVALID_URL, [])


def test_sending_is_reported_once_the_request_is_written():
    heard = []

    def on_sent():
        with listener.accept()[0] as peer:
            heard.append(select.select([peer], [], [], 5)[0] and peer.recv(6))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        fetch(f"http://127.0.0.1:{listener.getsockname()[1]}/", on_sent=on_sent)
    assert heard == [b"GET / "]


def test_a_late_finish_spares_the_next_request_on_that_connection():
    def answer(_target, earlier):
        return [plain(body=b"%d" % earlier)[:-1], PAUSE, b"%d" % earlier]

    async def overlap():
        async with aclosing(Client(Settings(allow_private=True), Sockets(8))) as client:
            first = await client.get(site.url, {}, lambda: None)
            await anext(first.chunks())
            second = await client.get(site.url, {}, first.finish)
            return await anext(second.chunks())

    with RawSite({"/": answer}) as site:
        assert asyncio.run(overlap()) == b"1"


def test_nothing_is_sent_if_aiohttp_bypasses_the_address_check(monkeypatch):
    init = aiohttp.TCPConnector.__init__
    monkeypatch.setattr(
        aiohttp.TCPConnector, "__init__", lambda self, socket_factory, **rest: init(self, **rest)
    )
    with RawSite({}) as site, pytest.raises(CrawlrankError, match="checks on connections"):
        fetch(site.url, allow_private=False)
    assert site.targets == []


def test_nothing_is_read_if_aiohttp_bypasses_the_connector(monkeypatch):
    monkeypatch.setattr(Connector, "connect", aiohttp.TCPConnector.connect)
    with RawSite({}) as site, pytest.raises(CrawlrankError, match="checks on connections"):
        fetch(site.url)
