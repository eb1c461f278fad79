"""Whatever may pass is tried again, for pages, sitemaps and robots.txt alike."""

import socket
import time
from collections import Counter

import pytest

from crawlrank import CrawlrankError
from crawlrank.config.causes import Cause
from crawlrank.config.settings import DEFAULTS
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.retries import judge_attempt
from crawlrank.crawler.hosts.schedule import Hosts
from crawlrank.crawler.messages import Purpose, Visit
from tests.raw_responses import CLOSE, GZIP, OK, RESET, RawSite, coded, plain
from tests.servers import page
from tests.tunnels import Gateway

ALERT = b"\x15\x03\x03\x00\x02\x02\x50"  # fatal: internal error


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr("crawlrank.crawler.hosts.retries._FIRST_BACKOFF", 0.02)
    monkeypatch.setattr("crawlrank.crawler.fetch.resolver._BACKOFFS", (0.02, 0.02))


def status(code):
    return [plain(body=b"", status=b"HTTP/1.1 %d X\r\n" % code)]


def small_site(fault):
    """`fault(target, earlier)` gives the steps that replace an answer, if any."""

    def answer(target, earlier):
        bodies = {
            "/robots.txt": "User-agent: *\nDisallow: /secret",
            "/sitemap.xml": f"<urlset><url><loc>{site.url}listed</loc></url></urlset>",
            "/": page("/a", "/secret"),
        }
        return fault(target, earlier) or [plain(body=bodies.get(target, page()).encode())]

    site = RawSite({"*": answer})
    return site


FAULTS = {
    **{str(code): status(code) for code in (425, 509, 520, 522, 524, 530)},
    "reset": [RESET],
    "half a head": [OK, CLOSE],
    "garbage": [b"Fatal error: out of memory\r\n", CLOSE],
    "short gzip": [coded(b"gzip", GZIP[:-50])],
    "stalled body": [plain()[:-50]],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_every_kind_of_request_survives_one_fault(crawl, fault):
    with small_site(lambda target, _: site.targets.count(target) == 1 and FAULTS[fault]) as site:
        db = crawl(site, rank=False, timeout=0.5 if fault == "stalled body" else 30)
    assert db.fetched() == {"/", "/a", "/listed"} and "/secret" not in site.targets
    assert set(db.column("title").values()) <= {"A page", None}


def test_what_does_not_pass_is_asked_for_by_the_next_run(crawl):
    faults = {"/a": status(522), "/sitemap.xml": status(530)}
    with small_site(lambda target, _: faults.get(target)) as site:
        assert crawl(site, rank=False).fetched() == {"/"}
        assert site.targets.count("/a") == site.targets.count("/sitemap.xml") == 4
        faults.clear()
        assert crawl(site, rank=False).fetched() == {"/", "/a", "/listed"}


def test_what_is_transient():
    assert all(Visit(status=code).is_transient for code in (408, 429, 502, 508, 521, 526, 599))
    assert not any(Visit(status=code).is_transient for code in (200, 403, 404, 500, 501, 505, 999))
    assert all(Visit(cause=cause).is_transient for cause in (Cause.TLS, Cause.PROXY, Cause.DNS))
    assert not any(
        Visit(cause=cause).is_transient for cause in (Cause.CERTIFICATE, Cause.TOO_LARGE)
    )


@pytest.mark.parametrize("stale", [[CLOSE], [RESET], [*status(408), CLOSE], [b"left over\r\n"]])
def test_a_stale_connection_costs_no_attempt(crawl, monkeypatch, stale):
    monkeypatch.setattr("crawlrank.crawler.hosts.retries._FIRST_BACKOFF", 1000)

    def answer(_target, earlier):
        return stale if earlier else [plain(body=page(*range(30)).encode())]

    with RawSite({"*": answer}) as site:
        db = crawl(site, per_host=8, workers=2, rank=False, max_time=30)
    assert len(db.fetched()) == 31 and max(Counter(site.targets).values()) in (2, 3)


def test_asking_again_after_a_stale_connection_keeps_the_delay(crawl):
    times = []

    def fault(_target, earlier):
        times.append(time.monotonic())
        return earlier and [CLOSE]

    with small_site(fault) as site:
        crawl(site, delay=0.15, workers=1, max_pages=1, sitemaps=False, rank=False)
    assert site.targets == ["/robots.txt", "/", "/"] and times[2] - times[0] > 0.2


def test_a_page_that_always_drops_the_connection_is_given_up(crawl):
    with small_site(lambda target, _: target == "/a" and [CLOSE]) as site:
        db = crawl(site, workers=1, rank=False)
    assert db.column("cause")["/a"] == "cut_off" and site.targets.count("/a") <= 5


@pytest.mark.parametrize("greeting", [ALERT, b""])
def test_a_failed_handshake(serve, crawl, tls, greeting):
    site = serve({"/": page()}, tls=tls("127.0.0.1"))
    with Gateway(site, refusals=[greeting] * 2) as front:
        url = front.url.replace("http:", "https:")
        assert crawl(url, rank=False).fetched() == {"/"}
        front.refusals += [greeting] * 3
        with pytest.raises(CrawlrankError, match="TLS failed" if greeting else "connection"):
            crawl(url, db="later.db", rank=False)
        assert crawl(db="later.db", rank=False).fetched() == {"/"}


@pytest.mark.parametrize(
    ("error", "times", "problem"),
    [
        (socket.gaierror(socket.EAI_AGAIN, ""), 2, None),
        (OSError(24, "Too many open files"), 5, None),
        (socket.gaierror(socket.EAI_AGAIN, ""), 3, "the name service gave no answer"),
        (socket.gaierror(socket.EAI_NONAME, ""), 1, "host name not found"),
    ],
)
def test_a_failed_lookup(serve, crawl, monkeypatch, error, times, problem):
    site, errors, real = serve({"/": page()}), [error] * times, socket.getaddrinfo

    def getaddrinfo(*arguments, **options):
        if errors:
            raise errors.pop()
        return real(*arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    url = site.url.replace("127.0.0.1", "localhost")
    if problem:
        with pytest.raises(CrawlrankError, match=problem):
            crawl(url, rank=False)
    assert crawl(url, rank=False).fetched() == {"/"}


def test_a_host_that_answers_others_meanwhile_is_not_down():
    hosts = Hosts(DEFAULTS, best_priority=None)
    host = hosts.at("http://127.0.0.1")
    unlucky, other = (Job(Purpose.PAGE, "", host) for _ in range(2))
    verdicts = []
    for _ in range(6):
        verdicts.append(judge_attempt(hosts, unlucky, Visit(cause=Cause.TLS), 0).host_is_down)
        judge_attempt(hosts, other, Visit(status=200), 0)
    assert verdicts == [False] * 5 + [True]
