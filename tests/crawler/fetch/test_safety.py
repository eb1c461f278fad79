import base64

import pytest

from crawlrank import CrawlrankError
from tests.servers import page, redirect

WEB = {"scope": "web", "max_pages": 100}


def test_credentials_go_only_to_the_seeds_origin(serve, crawl, cli, tmp_path):
    other = serve({"*": lambda _: page()})
    site = serve({"/": page(other.url, "/out"), "/out": redirect(other.url + "landing")})
    seed = site.url.replace("//", "//me:sesame@")
    options = ["--header", "X-Api-Key: sesame", "--scope", "web", "--max-pages", 9, "--delay", 0]
    result = cli("crawl", "site.db", seed, "--allow-private", *options)
    basic = base64.b64encode(b"me:sesame").decode()
    assert {(r.headers["X-Api-Key"], r.headers["Authorization"]) for r in site.requests} == {
        ("sesame", f"Basic {basic}")
    }
    assert sorted(other.paths) == ["/", "/landing"]
    assert {(r.headers["X-Api-Key"], r.headers["Authorization"]) for r in other.requests} == {
        (None, None)
    }
    written = result.err.encode() + b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"sesame" not in written and basic.encode() not in written
    with pytest.raises(CrawlrankError, match="credentials"):
        crawl(max_pages=1)


def test_a_redirected_seed_and_an_earlier_seed_get_no_credentials(serve, crawl):
    earlier, moved = serve({"/": page("/a")}), serve({"/": page()})
    crawl(earlier, max_pages=1)
    crawl(serve({"/": redirect(moved.url)}), auth="a:b", allow_private=True)
    assert (earlier.paths, moved.paths) == (["/", "/a"], ["/"])
    assert not any(r.headers["Authorization"] for r in earlier.requests + moved.requests)


def test_nothing_extends_trust_to_another_private_address(serve, crawl):
    inner, neighbour = serve({}, address="127.0.0.2"), serve({})
    by_name = neighbour.url.replace("127.0.0.1", "localhost")
    site = serve(
        {
            "/": page(inner.url, neighbour.url, by_name, "/out"),
            "/out": redirect(inner.url + "x"),
            "/robots.txt": f"Sitemap: {inner.url}map.xml",
        }
    )
    reasons = crawl(site, **WEB).column("reason")
    assert all("private address" in reasons[url] for url in (inner.url, neighbour.url, by_name))
    for number, path in enumerate(["/", "/robots.txt"]):
        with pytest.raises(CrawlrankError, match="private address"):
            crawl(serve({path: redirect(inner.url)}), db=f"{number}.db")
    assert inner.connections == neighbour.connections == 0


def test_the_address_is_checked_again_when_connecting(serve, crawl, monkeypatch):
    """As when a name resolves to one address for the check and to another for the request."""
    inner, site = serve({}, address="127.0.0.2"), serve({})
    site.routes["/"] = page(inner.url)

    async def look_up(name, port):
        return [("127.0.0.1", site.server_port)]

    monkeypatch.setattr("crawlrank.crawler.fetch.resolver._look_up", look_up)
    assert "private address" in crawl(site, **WEB).column("reason")[inner.url]
    assert inner.connections == 0


def test_through_a_proxy(serve, crawl, tmp_path):
    site, inner = serve({}), serve({}, address="127.0.0.2")
    proxy = serve({site.url: page(inner.url)})
    db = crawl(site, proxy=proxy.origin.replace("//", "//me:sesame@"), **WEB)
    assert db.fetched() == {"/"}
    assert all(
        r.path.startswith(site.url) and r.headers["Proxy-Authorization"] for r in proxy.requests
    )
    assert site.connections == inner.connections == 0
    assert b"sesame" not in (tmp_path / "site.db").read_bytes()


def test_one_private_address_among_several_bars_a_host(serve, crawl, monkeypatch):
    """A proxy may choose any of them, and no check follows."""
    proxy = serve({"http://site.test/": page("http://mixed.test/")})

    async def look_up(name, port):
        return [("127.0.0.1", port)] + [("127.0.0.2", port)] * (name == "mixed.test")

    monkeypatch.setattr("crawlrank.crawler.fetch.resolver._look_up", look_up)
    db = crawl("http://site.test/", proxy=proxy.origin, **WEB)
    assert db.column("cause")["http://mixed.test/"] == "private_address"
    assert {request.headers["Host"] for request in proxy.requests} == {"site.test"}


def test_a_seed_with_its_own_login_is_not_sent_the_common_one(serve, crawl):
    own, common = serve({"/": page()}), serve({"/": page()})
    crawl(own.url.replace("//", "//me:mine@"), common, auth="we:ours")
    for site, login in ((own, b"me:mine"), (common, b"we:ours")):
        sent = {request.headers["Authorization"] for request in site.requests}
        assert sent == {f"Basic {base64.b64encode(login).decode()}"}
