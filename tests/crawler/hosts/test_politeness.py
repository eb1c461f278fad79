"""These assert lower bounds on waits only, so a slow machine cannot fail them."""

import threading
import time
from email.utils import formatdate

import pytest

from crawlrank.crawler.hosts.politeness import Pace, seconds_to_wait
from tests.servers import Reply, in_turn, page

# The server stamps a request when its thread gets to run, which may be late for the earlier one.
JITTER = 0.1


def test_the_delay_covers_robots_sitemaps_and_retries(serve, crawl):
    site = serve({"/": page("/a", "/b"), "/a": in_turn(Reply(status=502), page())})
    crawl(site, delay=0.4, per_host=8)
    assert len(site.requests) == 6
    assert min(site.gaps) > 0.4 - JITTER


def test_crawl_delay_holds_across_runs(serve, crawl):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 1", "/": page("/a")})
    crawl(site, sitemaps=False, max_pages=1, rank=False)
    crawl(site, sitemaps=False)
    assert len(site.requests) == 4
    assert min(site.gaps) > 1 - JITTER


class Crowd:
    """A route that notes the most requests that it held at once."""

    def __init__(self):
        self.now = self.most = 0
        self.lock = threading.Lock()

    def __call__(self, request):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.03)
        with self.lock:
            self.now -= 1
        return page(*range(12))


def test_requests_in_flight_for_a_host_and_in_all(serve, crawl):
    one, shared = Crowd(), Crowd()
    crawl(serve({"*": one}), per_host=3)
    crawl(*(serve({"*": shared}) for _ in range(4)), db="all.db", concurrency=5)
    assert 1 < one.most <= 3 and 2 < shared.most <= 5


def test_hosts_on_one_address_share_a_ceiling(serve, crawl, monkeypatch):
    async def look_up(name, port):
        return [("127.0.0.1", 80)]

    crowd = Crowd()
    monkeypatch.setattr("crawlrank.crawler.fetch.resolver._look_up", look_up)
    db = crawl(*(serve({"*": crowd}) for _ in range(5)), per_address=3, allow_private=True)
    assert 1 < crowd.most <= 3
    assert len(db.fetched()) == 5 * 13


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_stops_one_host_only(serve, crawl, as_date):
    def refuse_once(_request):
        busy.routes["/a"] = page()
        wait = formatdate(time.time() + 3, usegmt=True) if as_date else 2
        return Reply(status=429, headers={"Retry-After": wait})

    busy = serve({"/": page("/a", "/b", "/c"), "/a": refuse_once, "*": lambda _: page()})
    other = serve({"*": lambda _: page(*range(20))})
    db = crawl(busy, other, per_host=1, delay=0.05)
    refused = next(index for index, r in enumerate(busy.requests) if r.path == "/a")
    start, end = busy.requests[refused].time, busy.requests[refused + 1].time
    assert end - start >= 2
    assert any(start < request.time < end for request in other.requests)
    assert {"/a", "/b", "/c"} <= db.fetched()


def test_a_very_long_wait_outlives_the_run(serve, crawl):
    busy = serve({"/": page("/a", "/b"), "/a": Reply(status=503, headers={"Retry-After": 7200})})
    other = serve({"/": page()})
    crawl(busy, other, per_host=1)
    asked = len(busy.requests)
    db = crawl()
    assert len(busy.requests) == asked
    assert db.column("state")["/a"] == "queued"
    assert "asks to wait until" in db.column("reason")["/a"]


def test_a_dead_host_is_left_for_a_later_run(serve, crawl):
    dead, alive = serve({}), serve({"/": page()})
    dead.stop()
    db = crawl(dead, alive)
    assert (db.column("state")["/"], db.column("reason")["/"]) == ("queued", "connection refused")
    seeds = {row["name"]: row["value"] for row in db.status() if row["section"] == "seed"}
    assert seeds == {dead.url: "connection refused", alive.url: "HTTP 200"}
    serve({"/": page()}, port=dead.server_port)
    assert crawl().fetched() == {"/", alive.url}


def test_an_outage_in_mid_crawl_loses_no_page(serve, crawl, monkeypatch):
    monkeypatch.setattr("crawlrank.crawler.hosts.retries._DOWN_AFTER_SECONDS", 3.0)
    site = serve({"/": page(*range(6)), "*": Reply(status=502), "/robots.txt": ""})
    crawl(site, sitemaps=False)
    site.routes["*"] = lambda _: page()
    assert len(crawl().fetched()) == 7


def test_the_pace_adapts_and_recovers():
    pace = Pace(delay=0.25, limit=2)
    pace.overloaded(asked_at=1, now=2)
    pace.overloaded(asked_at=1.5, now=2.1)  # was already out
    assert pace.interval == 0.5
    pace.overloaded(asked_at=3, now=4)
    assert pace.interval == 1
    for latency in [0.05] * 10:
        pace.answered(latency)
    assert pace.interval == 0.25
    for latency in [2.0] * 5:
        pace.answered(latency)
    assert pace.interval > 2
    for latency in [0.05] * 20:
        pace.answered(latency)
    assert pace.interval == 0.25


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("2", 2), ("-5", 0), ("nan", None), ("soon", None), ("Thu, 01 Jan 1970 00:01:00 GMT", 60)],
)
def test_retry_after_forms(header, seconds):
    assert seconds_to_wait(header, wall_time=0) == seconds


def test_a_shorter_crawl_delay_does_not_speed_the_crawl_up(serve, crawl):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 0.01", "/": page("/a")})
    crawl(site, delay=0.4, sitemaps=False, rank=False)
    assert site.paths == ["/", "/a"]
    assert min(site.gaps) > 0.4 - JITTER
