"""Proxies and certificate authorities, from options and from variables."""

import os
import pickle
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

import crawlrank
from crawlrank import CrawlrankError, UsageError
from crawlrank.cluster.crawl.orders import Secrets
from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.proxies import Proxies
from tests.cluster.threads import stand_in_for_ray
from tests.servers import Reply, in_turn, page, redirect
from tests.tunnels import Gateway

SHOP = "http://shop.test/"
P, Q = "http://p:1", "http://q:2"


@pytest.fixture(autouse=True)
def _only_local_names(monkeypatch):
    real = socket.getaddrinfo

    def getaddrinfo(name, *arguments, **options):
        name = "127.0.0.2" if name == "inner.test" else name
        if name.endswith(".test"):
            raise socket.gaierror(socket.EAI_NONAME, "")
        return real(name, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr("crawlrank.crawler.hosts.retries._FIRST_BACKOFF", 0.02)


def chosen(origin, proxy=None, **variables):
    return Proxies(Settings(proxy=proxy, variables=tuple(variables.items()))).for_origin(origin)


@pytest.mark.parametrize(
    ("variables", "for_http", "for_https"),
    [
        ({"http_proxy": P}, P, None),
        ({"HTTP_PROXY": P, "HTTPS_PROXY": Q}, None, Q),
        ({"https_proxy": P, "HTTPS_PROXY": Q}, None, P),
        ({"ALL_PROXY": P, "https_proxy": Q}, P, Q),
        ({"all_proxy": "p", "ALL_PROXY": Q}, "http://p:1080", "http://p:1080"),
        ({"all_proxy": "socks5://p:1", "http_proxy": P, "https_proxy": Q}, P, Q),
        ({"all_proxy": "socks5://p:1", "NO_PROXY": "*"}, None, None),
        ({"all_proxy": P, "no_proxy": "other", "NO_PROXY": "shop.test"}, P, P),
    ],
)
def test_which_variable_counts(variables, for_http, for_https):
    assert chosen("http://shop.test", **variables) == for_http
    assert chosen("https://shop.test", **variables) == for_https


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("", "localhost:81 a.localhost 127.9.0.1 [::1]:81 [::ffff:7f00:1]", "localhost.test"),
        ("Shop.test", "shop.test www.shop.test:81 shop.test.", "myshop.test shop.test.other"),
        ("a, .shop.test. b", "shop.test www.shop.test a b", "test"),
        ("10.1.0.0/16,10.2.0.1", "10.1.2.3 10.2.0.1:81", "10.2.0.2 110.2.0.1"),
        ("fd00::/8,[fe00::1]", "[fd12::1] [fe00::1]:81", "[fe00::2] 10.0.0.1"),
        ("a,*,*.shop.test,b:81,0.1,,.", "a", "www.shop.test b:81 10.0.0.1"),
    ],
)
def test_no_proxy(no_proxy, direct, proxied):
    for hosts, proxy in ((direct, None), (proxied, P)):
        for host in hosts.split():
            assert chosen(f"http://{host}", http_proxy=P, no_proxy=no_proxy) == proxy, host


def test_the_option_comes_before_the_variables():
    assert chosen("http://localhost", Q, all_proxy="socks5://p", no_proxy="*") == Q
    assert chosen("http://shop.test", "none", all_proxy="socks5://p") is None


def test_one_crawl_goes_both_ways_and_is_guarded_on_both(serve, crawl, monkeypatch, caplog):
    inner, local = serve({}, address="127.0.0.2"), serve({"/": page()})
    proxy = serve(
        {
            SHOP: redirect("http://www.shop.test/"),
            "http://www.shop.test/": page(inner.url, "http://inner.test/", "http://unknown.test/"),
        }
    )
    monkeypatch.setenv("http_proxy", proxy.origin.replace("//", "//me:sesame@"))
    caplog.set_level("INFO", "crawlrank")
    db = crawl(local, SHOP, scope="web", max_pages=20, rank=False)
    assert db.fetched() == {"/", "http://www.shop.test/"}
    assert {r.headers["Host"] for r in proxy.requests} == {"shop.test", "www.shop.test"}
    assert all(r.headers["Proxy-Authorization"] for r in proxy.requests)
    assert not any(r.headers["Proxy-Authorization"] for r in local.requests)
    causes = db.column("cause")
    assert causes[inner.url] == causes["http://inner.test/"] == "private_address"
    assert inner.connections == 0
    assert "http_proxy names" in caplog.text and "sesame" not in caplog.text
    assert b"sesame" not in Path("site.db").read_bytes()


def test_a_direct_connection_is_checked_again_beside_a_proxy(serve, crawl, monkeypatch):
    inner, site = serve({}, address="127.0.0.2"), serve({})
    site.routes["/"] = page(inner.url)

    async def look_up(name, port):
        return [("127.0.0.1", site.server_port)]

    monkeypatch.setattr("crawlrank.crawler.fetch.resolver._look_up", look_up)
    monkeypatch.setenv("all_proxy", serve({}).origin)
    db = crawl(site, scope="web", max_pages=9, rank=False)
    assert "private address" in db.column("reason")[inner.url] and inner.connections == 0


def test_a_busy_proxy_is_asked_again(serve, crawl):
    proxy = serve({SHOP: in_turn(Reply(status=503), page())})
    proxy.routes[SHOP + "robots.txt"] = in_turn(Reply(status=503), "")
    assert crawl(SHOP, proxy=proxy.url, rank=False).fetched() == {"/"}


def test_a_tunnel(serve, crawl, tls, monkeypatch):
    def refusal(status):
        return b"HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n" % status

    site, url = serve({"/": page()}, tls=tls("shop.test")), "https://shop.test/"
    with Gateway(site, [refusal(503), b""]) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:sesame@"))
        assert crawl(url, rank=False).fetched() == {"/"}
        assert all(head.startswith(b"CONNECT shop.test:443 ") for head in proxy.heads)
        assert all(b"Proxy-Authorization" in head for head in proxy.heads)
        assert not any(r.headers["Proxy-Authorization"] for r in site.requests)
        for status, attempts in ((502, 3), (403, 1)):
            proxy.refusals += [refusal(status)] * attempts
            with pytest.raises(CrawlrankError, match=f"the proxy answered {status}"):
                crawl(url, db=f"{status}.db", rank=False)
            assert crawl(db=f"{status}.db", rank=False).fetched() == {"/"}


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("https_proxy", "socks5://me:sesame@proxy.test:1"),
        ("ALL_PROXY", "http://me:sesame#1@proxy.test:1"),
        ("http_proxy", "me:sesame@proxy.test:99999"),
        ("SSL_CERT_FILE", "missing.pem"),
        ("CURL_CA_BUNDLE", __file__),
        ("SSL_CERT_DIR", "missing"),
    ],
)
def test_an_unusable_variable(serve, crawl, monkeypatch, variable, value):
    site = serve({})
    monkeypatch.setenv(variable, value)
    with pytest.raises(UsageError, match=variable) as error:
        crawl(site, "http://shop.test/", "https://shop.test/")
    assert "sesame" not in str(error.value)
    assert site.connections == 0 and not Path("site.db").exists()


def test_an_unusable_proxy_stops_only_the_hosts_that_need_it(serve, crawl, monkeypatch):
    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:9")
    db = crawl(serve({"/": page(SHOP)}), scope="web", max_pages=9)
    assert db.fetched() == {"/"} and db.column("cause")[SHOP] == "proxy_refused"


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "SSL_CERT_DIR"])
def test_authorities(serve, crawl, tls, monkeypatch, variable):
    site, value = serve({"/": page()}, tls=tls("127.0.0.1")), "authority.pem"
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(CrawlrankError, match="TLS certificate rejected"):
        crawl(site, rank=False)
    if variable == "SSL_CERT_DIR":
        if not shutil.which("openssl"):
            pytest.skip("there is no openssl on PATH")
        subprocess.run(["openssl", "rehash", "."], check=True)
        value = "missing:."
    monkeypatch.setenv(variable, value)
    assert crawl(site, rank=False).fetched() == {"/"}


def test_a_resume_never_drops_the_proxy(serve, crawl, cli, monkeypatch):
    site = serve({"*": lambda _: page(*range(9))})
    proxy = serve({"*": lambda _: page(*range(9))})
    one = {"max_pages": 1, "rank": False}
    crawl(site, proxy=proxy.url, **one)
    monkeypatch.setenv("all_proxy", proxy.url)  # which would leave loopback direct
    for not_given in ({}, {"proxy": None}, {"proxy": ""}):
        with pytest.raises(CrawlrankError, match="--proxy none"):
            crawl(**one, **not_given)
    assert site.connections == 0
    assert cli("crawl", "site.db", "--proxy", "none", "--max-pages", 1, "--no-rank").code == 0
    crawl(**one)
    assert len(site.paths) == 2


def test_variables_that_cover_the_seeds_do_for_a_resume(serve, crawl, monkeypatch):
    proxy = serve({"*": lambda _: page(*range(9))})
    one = {"max_pages": 1, "rank": False}
    crawl(SHOP, proxy=proxy.url, **one)
    monkeypatch.setenv("all_proxy", proxy.url)
    assert len(crawl(**one).fetched()) == 2
    monkeypatch.setenv("no_proxy", "shop.test")
    with pytest.raises(CrawlrankError, match="--proxy none"):
        crawl(**one)


def test_shards_go_by_the_drivers_variables(serve, tls, monkeypatch):
    stand_in_for_ray(monkeypatch)
    put_into = Secrets.put_into

    def on_a_node_without_them(secrets, plan):
        assert "sesame" not in str(pickle.dumps(plan))
        for name in ("https_proxy", "SSL_CERT_FILE"):
            os.environ.pop(name, None)
        return put_into(secrets, plan)

    monkeypatch.setattr(Secrets, "put_into", on_a_node_without_them)
    site = serve({"/": page("/a"), "/a": page()}, tls=tls("shop.test"))
    with Gateway(site) as proxy:
        monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//me:sesame@"))
        options = {"ray": "threads", "shards": 2, "workers": 1, "delay": 0, "rank": False}
        crawlrank.crawl("site.db", "https://shop.test/", **options)
    assert site.paths == ["/", "/a"]
