"""Links, redirects, scope and budgets, against real servers."""

import pytest

from crawlrank import CrawlrankError
from tests.servers import Reply, page, random_site, redirect


def test_base_and_bad_hrefs(serve, crawl):
    site = serve(
        {
            "/shop/tea/list": page("green", head='<base href="../v2/">'),
            "/shop/v2/green": page("/one", "https://[oops/x", "http://a:port/", "/two"),
            "*": lambda _: page(),
        }
    )
    db = crawl(site.url + "shop/tea/list")
    assert db.fetched() == {"/shop/tea/list", "/shop/v2/green", "/one", "/two"}
    assert db.rows("SELECT source, href FROM bad_links ORDER BY href") == [
        ("/shop/v2/green", "http://a:port/"),
        ("/shop/v2/green", "https://[oops/x"),
    ]


def test_urls_are_requested_byte_for_byte(serve, crawl):
    paths = ["/view?raw", "/r?/wiki/Home", "/%7Ea%2fb?x=%zz", "/A", "/a", "//twice", "/q?a=[1]|b"]
    site = serve({"*": lambda _: page()})
    site.routes["/"] = page(*(site.origin + path for path in paths))
    crawl(site)
    assert sorted(site.paths) == sorted(["/", *paths])


def test_an_empty_query_is_requested(serve, crawl):
    site = serve({"/": page("/a"), "/a": redirect("/a?"), "/a?": page()})
    assert crawl(site).fetched() == {"/", "/a?"}


def test_redirects_are_recorded_hops(serve, crawl):
    site = serve(
        {
            "/": page("/R&amp;D", "/raw", "/latin", "/nowhere"),
            "/R&D": redirect("/R%26D", 301),
            "/raw": redirect("/m\xc3\xbcsli"),
            "/latin": redirect("/m\xfcsli#top"),
            "/nowhere": Reply(status=302),
            "*": lambda _: page(),
        }
    )
    db = crawl(site)
    assert db.rows("SELECT url, redirect_to FROM pages WHERE redirect_to NOTNULL ORDER BY 1") == [
        ("/R&D", "/R%26D"),
        ("/latin", "/m%FCsli"),
        ("/raw", "/m%C3%BCsli"),
    ]
    assert db.fetched() == {"/", "/R%26D", "/m%FCsli", "/m%C3%BCsli"}
    assert db.column("depth")["/R%26D"] == 1
    assert "Location" in db.column("reason")["/nowhere"]


def test_cookie_gates_open_and_true_loops_end(serve, crawl):
    def gate(cookie, detour):
        opened = page()
        return lambda r: opened if cookie in r.headers.get("Cookie", "") else detour

    site = serve(
        {
            "/": page("/gate", "/door", "/loop1", "/endless/0"),
            "/gate": gate("a=1", redirect("/gate", **{"Set-Cookie": "a=1"})),
            "/door": gate("b=2", redirect("/key")),
            "/key": redirect("/door", **{"Set-Cookie": "b=2; Path=/"}),
            "/loop1": redirect("/loop2"),
            "/loop2": redirect("/loop1"),
            "*": lambda r: redirect(r.path + "0") if "endless" in r.path else None,
        }
    )
    db = crawl(site)
    reasons = db.column("reason")
    assert db.fetched() == {"/", "/gate", "/door"}
    assert reasons["/loop1"] == reasons["/loop2"] == "redirect loop"
    assert reasons["/endless/" + "0" * 22] == "too many redirects"


def test_a_redirect_out_of_scope_is_not_followed(serve, crawl):
    other = serve({"/": page(*range(50))})
    db = crawl(serve({"/": page("/out"), "/out": redirect(other.url)}), allow_private=True)
    assert db.column("redirect_to")["/out"] == other.url
    assert (db.column("reason")[other.url], other.connections) == ("out of scope", 0)


def test_the_scope_follows_a_seed_that_redirects(serve, cli, crawl):
    new = serve({"/": page("/a"), "/a": page("/b"), "/b": page()})
    old = serve({"/": redirect(new.url, 301)})
    result = cli("crawl", "site.db", old.url, "--allow-private", "--max-pages", 3, "--delay", 0)
    assert "the scope follows" in result.err
    assert crawl(allow_private=True).column("depth")[new.url + "b"] == 2
    assert new.paths == ["/", "/a", "/b"]


def test_nofollow_waits_for_a_followed_link(serve, crawl):
    home = "<a rel=nofollow href=/later>x</a><a rel=nofollow href=/never>x</a><a href=/a>x</a>"
    db = crawl(serve({"/": home, "/a": page("/later"), "/later": page()}))
    assert db.fetched() == {"/", "/a", "/later"}
    assert "nofollow" in db.column("reason")["/never"]


def test_budgets_and_resuming_request_nothing_twice(serve, crawl):
    site = serve(random_site(1, 100))
    # In another order, three broken links may come in a row and be checked as a wall.
    assert crawl(site, max_pages=10, per_host=1).summary.outcome == "page budget"
    assert len(site.paths) == 10
    crawl(max_pages=7)
    assert len(site.paths) == 17
    db = crawl()
    assert len(site.paths) == len(set(site.paths)) > 80
    assert "queued" not in db.column("state").values()
    assert sorted(filter(None, db.column("fetch_order").values())) == [
        *range(1, len(site.paths) + 1)
    ]


def test_host_and_time_budgets(serve, crawl):
    sites = [serve(random_site(seed, 60)) for seed in (1, 2)]
    db = crawl(*sites, max_pages_per_host=5)
    assert [len(site.paths) for site in sites] == [5, 5]
    assert "beyond --max-pages-per-host" in db.column("reason").values()
    assert crawl().summary.pages == 0
    assert crawl(delay=0.2, max_time=0.5, max_pages_per_host=None).summary.outcome == "time budget"


def test_each_run_applies_its_rules_afresh(serve, crawl):
    site = serve(
        {"/": page("/a/1", "/b/1", "/c?x=1&y=2"), "/a/1": page("/a/2"), "*": lambda _: page()}
    )
    assert crawl(site, max_pages=1, exclude="/b/*").fetched() == {"/"}
    db = crawl(max_depth=1, drop_param="x")
    assert db.fetched() == {"/", "/a/1", "/c?y=2"}
    assert "excluded" in db.column("reason")["/b/1"]
    assert crawl(exclude="", max_depth=None).fetched() == {"/", "/a/1", "/a/2", "/b/1", "/c?y=2"}


def test_no_url_disappears_silently(serve, crawl):
    hrefs = ["/" + "x" * 9000, "https://example.invalid/", "/private", "/gone"]
    db = crawl(serve({"/": page(*hrefs), "/robots.txt": "User-agent: *\nDisallow: /private"}))
    assert set(db.column("state")) == {"/", *hrefs}
    assert db.rows("SELECT count(*) FROM pages WHERE state = 'skipped' AND reason NOTNULL") == [
        (3,)
    ]


def test_check_external_asks_for_status_and_follows_nothing(serve, crawl):
    other = serve({"/ok": page("/deeper"), "/moved": redirect("/new")})
    dead = serve({})
    dead.stop()
    site = serve({"/": page(dead.url, *(other.url + name for name in ("ok", "moved", "gone")))})
    db = crawl(site, check_external=True, allow_private=True)
    assert sorted(other.paths) == ["/gone", "/moved", "/ok"]
    assert [db.column("status")[other.url + p] for p in ("ok", "moved", "gone")] == [200, 302, 404]
    assert (db.column("state")[dead.url], db.column("reason")[dead.url]) == (
        "failed",
        "connection refused",
    )
    assert list(db.column("pagerank", "scores")) == ["/"]


def test_a_seed_that_failed_is_tried_again(serve, crawl):
    site = serve({"/": lambda r: page() if r.headers["Authorization"] else Reply(status=401)})
    with pytest.raises(CrawlrankError, match="HTTP 401"):
        crawl(site)
    assert crawl(site, auth="a:b").fetched() == {"/"}


def test_a_login_given_later_gets_past_the_login_page(serve, crawl):
    home = page("/inside")
    site = serve({"/": lambda r: home if r.headers["Cookie"] else redirect("/login"), "*": page()})
    with pytest.raises(CrawlrankError, match="TLS"):  # a typo must not tie the file to that origin
        crawl(site.url.removeprefix("http://"), header="Cookie: a=b")
    crawl(site)
    crawl(site, header="Cookie: a=b")
    assert "/inside" in site.paths


def test_the_next_run_asks_again_after_a_passing_failure(serve, crawl):
    busy = Reply(status=503)
    site = serve({"/": page("/a"), "/a": busy, "/sitemap.xml": busy, "*": lambda _: page()})
    assert crawl(site).column("status")["/a"] == 503
    site.routes |= {"/a": page("/b"), "/sitemap.xml": site.url + "orphan"}
    assert crawl().fetched() == {"/", "/a", "/b", "/orphan"}


def test_a_waiting_host_holds_no_place_in_the_budget(serve, crawl):
    busy = serve({"/": Reply(status=429, headers={"Retry-After": 200})})
    other = serve({"*": lambda _: page(*range(30))})
    assert crawl(other, busy, max_pages=12, max_time=60).summary.outcome == "page budget"


def test_a_page_that_closes_a_redirect_loop_keeps_its_title(serve, crawl):
    back = '<meta http-equiv=refresh content="0; url=/a">'
    db = crawl(serve({"/": page("/a"), "/a": redirect("/b"), "/b": page(head=back)}), rank=False)
    assert db.rows("SELECT reason, title FROM pages WHERE url LIKE '%/b'") == [
        ("redirect loop", "A page")
    ]


def test_an_excluded_external_link_is_not_checked(serve, crawl):
    other = serve({"/ok": page()})
    site = serve({"/": page(other.url + "ok", other.url + "costly")})
    crawl(site, check_external=True, allow_private=True, exclude="/costly", rank=False)
    assert other.paths == ["/ok"]
