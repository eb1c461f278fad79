import asyncio
import re
import shutil
import signal
import socket
import webbrowser
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import psutil
import pytest

import crawlrank
from tests.web.hostile import TEXTS, Parsed


def ask(url, path="/", /, method="GET", headers=(), **query):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=120)
    query = "&".join(filter(None, [urlencode(query), urlsplit(url).query]))
    connection.request(method, f"{path}{'&' if '?' in path else '?'}{query}", headers=dict(headers))
    response = connection.getresponse()
    response.page = Parsed(response.read().decode())
    connection.close()
    return response


@pytest.fixture(scope="module")
def url(shop):
    with shop.serve(0, background=True) as server:
        yield server.url


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9000", 200),
        ("127.0.0.1", 200),
        ("evil.example", 403),
        ("localhost.evil.example", 403),
        ("127.0.0.1.evil.example:80", 403),
        ("evil.example#@localhost", 403),
        ("", 403),
    ],
)
def test_the_host_header_is_checked(url, host, status):
    for path in ("/", "/pages"):
        response = ask(url, path, headers={"Host": host})
        assert response.status == status and ("/cars/0" in response.page.words) == (status == 200)


def test_every_request_needs_this_server_s_token(shop, url):
    bare, token = url.split("?token=")
    with shop.serve(0, background=True) as other:
        wrong = (
            "",
            "?token=",
            f"?token={token[:-1]}",
            "?token=%C3%A9",
            f"?{urlsplit(other.url).query}",
        )
    for path in ("/", "/pages", "/page", "/search", "/audit", "/suggest", "/nothing"):
        for query in wrong:
            response = ask(bare + query, path)
            assert response.status == 403 and "Set-Cookie" not in response.headers
            assert "shop" not in response.page.words and token not in response.page.words
    assert ask(bare, method="POST").status == 403


def test_only_a_script_is_given_a_cookie(url):
    assert "Set-Cookie" not in ask(url, headers={"User-Agent": "Mozilla/5.0"}).headers
    session = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    for address in (url, url.partition("?")[0] + "pages"):
        with session.open(address) as response:
            assert response.status == 200


def test_the_browser_s_arguments_hold_no_token(shop, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with shop.serve(0, background=True, browser=True) as server:
        start = Path(urlsplit(opened[0]).path)
        assert "token" not in opened[0] and server.url in start.read_text()
        assert not (start.stat().st_mode | start.parent.stat().st_mode) & 0o077
    assert not start.exists()


def test_a_long_query_is_answered(url):
    response = ask(url, "/search", q=f'"{"jaguar " * 14_000}"')
    assert response.status == 200 and "No page matches" in response.page.words


def test_other_sites_may_link_but_not_load(url):
    for kind, status in (("document", 200), ("iframe", 403), ("script", 403)):
        response = ask(url, headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": kind})
        assert response.status == status
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/nothing", 404),
        ("/../../etc/passwd", 404),
        ("/page", 404),
        ("/page?url=/absent", 404),
        ("/page?url=%00%ff%ed%a0%80", 404),
        ("/pages?sort=url;DROP", 400),
        ("/pages?offset=-1", 400),
        ("/pages?offset=99999999999999999999", 400),
        ("/pages?offset=999999&q=%25'", 200),
        ("/audit?kind=nonsense", 400),
        ("/audit?kind=trap", 200),
        ("/audit?kind=broken_link&offset=999999", 200),
        ("/suggest?url=/gone", 200),
        ("/search?q=jaguar&clusters=x", 400),
        ("/search?q=%22(*%00", 200),
        ("/search?q=jaguar&relevant=/absent", 200),
    ],
)
def test_odd_requests(url, path, status):
    response = ask(url, path)
    assert response.status == status and "Made with crawlrank" in response.page.words


def test_a_page_explains_its_url(shop, url):
    words = ask(url, "/page", url="/cars/3").page.words
    assert "Click path / → /cars/0 → /cars/1 → /cars/3" in words
    assert "Broken links" in words and "/lost3" in words and "Random jumps" in words
    assert "HTTP 404" in ask(url, "/page", url="/gone").page.words


@pytest.mark.parametrize("name", ["hostile", "labelled"])
def test_every_view_keeps_text_as_text_and_only_reads(name, request):
    shutil.copy(request.getfixturevalue(name).path, "copy.db")
    before = Path("copy.db").read_bytes()
    with crawlrank.open("copy.db").serve(0, background=True) as server:
        assert {ask(server.url, method=verb).status for verb in ("POST", "DELETE")} == {405}
        seen, waiting = set(), {"/?" + urlsplit(server.url).query}
        while waiting:
            seen.add(path := waiting.pop())
            response = ask(server.url.partition("?")[0], path)
            response.page.check_inert()
            assert response.status == 200
            links = response.page.links
            assert all(re.match(r"/(?!/)|#|http://127\.0\.0\.1:", link) for link in links)
            waiting |= {link for link in links if link[0] == "/" and "sort=" not in link} - seen
        assert len(seen) > 12 and Path("copy.db").read_bytes() == before
        for text in TEXTS:
            for path in ("/search", "/pages", "/page", "/audit", "/suggest"):
                ask(server.url, path, q=f"walrus {text}", url=text, kind=text).page.check_inert()
            ask(server.url, "/search", q="walrus", relevant=text).page.check_inert()


def test_it_follows_the_database_as_it_changes():
    crawlrank.load("a.db", links=[("a", f"n{n}") for n in range(150)])
    db = crawlrank.open("a.db")
    with db.serve(0, background=True) as server:
        assert "not ranked yet" in ask(server.url).page.words
        db.rank()
        assert "not ranked yet" not in ask(server.url).page.words
        for path, count in (("/pages?q=N", 150), ("/audit?kind=dead_end", 150), ("/pages?", 151)):
            first = ask(server.url, path).page.links
            links = first + ask(server.url, first[-1]).page.links
            pages = [link for link in links if link.startswith("/page?")]
            assert len(pages) == len({*pages}) == count
        Path("a.db").unlink()
        assert "The database does not exist" in ask(server.url).page.words


def test_it_starts_and_stops_inside_an_event_loop(shop):
    async def notebook():
        with shop.serve(0, background=True) as server:
            assert ask(server.url, "/pages").status == 200
        server.close()
        return server.url

    with pytest.raises(ConnectionRefusedError):
        ask(asyncio.run(notebook()))


def test_the_command_listens_on_loopback_until_interrupted(shop, spawn):
    process = spawn("serve", shop.path, "--port", 0, "--quiet")
    url = re.search(r"http://\S+", process.stderr.readline())[0]
    assert ask(url, "/pages").status == 200
    sockets = psutil.Process(process.pid).net_connections()
    assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"]
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130 and not process.stderr.read().strip()


def test_ports_that_cannot_be_used(shop, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", shop.path, "--port", taken.getsockname()[1])
    assert result.code == 1 and "it is in use" in result.err
    assert cli("serve", shop.path, "--port", 70000).code == 2
