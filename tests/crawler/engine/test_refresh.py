import sqlite3
import zlib
from contextlib import closing

import pytest

from crawlrank import CrawlrankError
from tests.servers import Reply, page, random_site, redirect

LOGIN = "<title>Sign in</title><form><input type=password></form>"
STORED = "SELECT url, status, title, text FROM pages WHERE status = 200 ORDER BY url"


def changes(db):
    return dict(
        db.rows("SELECT url, change FROM changes WHERE run = (SELECT max(run) FROM changes)")
    )


@pytest.mark.parametrize(
    ("validator", "question"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")]
)
def test_an_unchanged_site_sends_no_body(serve, crawl, validator, question):
    pages, bodies = random_site(1, 60), []

    def route(request):
        if not isinstance(body := pages.get(request.path), str):
            return body
        version = f'"{zlib.crc32(body.encode())}"'
        if request.headers[question] == version:
            return Reply(status=304)
        bodies.append(request.path)
        return Reply(body, headers={validator: version})

    db = crawl(serve({"*": route}))
    before, scores = db.rows(STORED), db.column("pagerank", "scores")
    bodies.clear()
    db = crawl(refresh=True)
    assert (bodies, db.rows(STORED), changes(db)) == ([], before, {})
    assert db.summary.changes == {"unchanged": len(before)}
    assert db.column("pagerank", "scores") == pytest.approx(scores, abs=1e-9)
    crawl(refresh=True, content_selector="main")
    assert len(bodies) == len(before)


def test_changes_are_applied_and_recorded(serve, crawl):
    same = page("/", text="words that stay the same throughout")
    site = serve({"/": page("/a", "/b", "/c", "/d"), "/a": page("/b"), "/b": page("/a")})
    site.routes |= {"/c": same, "/d": same}
    assert crawl(site).column("duplicate_of")["/d"] == "/c"
    site.routes |= {"/a": page("/new", text="rewritten"), "/b": None, "/new": page(), "/c": page()}
    site.routes["/d"] = same + "<script>a new token</script>"
    db = crawl(refresh=True)
    assert changes(db) == {"/a": "changed", "/b": "gone", "/c": "changed", "/new": "new"}
    fresh = crawl(site, db="fresh.db")
    for query in (
        STORED,
        "SELECT * FROM links ORDER BY 1, 2",
        "SELECT url, duplicate_of FROM pages ORDER BY 1",
    ):
        assert db.rows(query) == fresh.rows(query)


@pytest.mark.parametrize(
    "wall",
    [Reply(status=401), Reply(status=403), Reply(status=500), LOGIN, redirect("/login?to=a")],
)
def test_an_error_or_a_login_wall_erases_nothing(serve, crawl, wall):
    site = serve({"/": page("/a", "/b"), "/a": page("/b"), "/b": page()})
    before = crawl(site).rows(STORED)
    site.routes["/a"] = wall
    db = crawl(refresh=True)
    assert (db.rows(STORED), changes(db)) == (before, {"/a": "kept"})
    assert ("/a", "/b") in db.rows("SELECT source, target FROM ranked_links")


@pytest.mark.parametrize("blocked", [["/"], ["/a", "/b", "/c"]])
def test_a_blocked_seed_or_most_pages_stop_the_run(serve, crawl, blocked):
    site = serve({"/": page("/a", "/b", "/c"), "/a": page("/b"), "/b": page(), "/c": page()})
    db = crawl(site)
    before = db.rows(STORED), db.rows("SELECT * FROM scores")
    site.routes |= dict.fromkeys(blocked, Reply(status=403))
    with pytest.raises(CrawlrankError, match=r"refresh stopped.*403"):
        crawl(refresh=True)
    assert (db.rows(STORED), db.rows("SELECT * FROM scores")) == before


def test_a_refresh_of_a_dead_site_fails(serve, crawl):
    site = serve({"/": page()})
    crawl(site)
    site.stop()
    with pytest.raises(CrawlrankError, match="connection refused"):
        crawl(refresh=True)


def test_the_most_important_go_first_and_a_refresh_resumes(serve, crawl):
    site = serve(random_site(2, 80))
    scores = crawl(site).column("pagerank", "scores")
    everything = sorted(set(site.paths))
    site.requests.clear()
    crawl(refresh=True, max_pages=10, per_host=1)
    ranked = [scores[path] for path in site.paths[1:] if path in scores]
    assert len(ranked) > 5
    assert site.paths[0] == "/"
    assert (
        ranked
        == sorted((s for url, s in scores.items() if url != "/"), reverse=True)[: len(ranked)]
    )
    crawl(refresh=True)
    assert sorted(site.paths) == everything


def test_opic_history_stays_bounded(serve, crawl):
    db, totals = crawl(serve(random_site(3, 20)), rank=False, per_host=1), []
    for _ in range(12):
        crawl(refresh=True, rank=False, per_host=1)
        totals += db.rows("SELECT total(history) FROM frontier")[0]
    assert totals[-1] == pytest.approx(totals[-4], rel=0.1)


@pytest.mark.parametrize("wall", [redirect("/session/new"), Reply(status=403)])
def test_a_wall_before_the_whole_site_erases_neither_pages_nor_redirects(serve, crawl, wall):
    routes = {"/": redirect("/en/", 301), "/en/": page("/old", *range(9)), "/old": redirect("/1")}
    site = serve(routes | {f"/en/{n}": page() for n in range(9)} | {"/1": page()})
    db = crawl(site)
    before = db.rows("SELECT * FROM ranked_links")
    site.routes = {"*": wall, "/session/new": LOGIN, "/robots.txt": ""}
    with pytest.raises(CrawlrankError, match="refresh stopped"):
        crawl(refresh=True)
    db.rank(force=True)
    assert db.rows("SELECT * FROM ranked_links") == before
    assert db.column("depth")["/1"] == 1


def test_a_page_that_has_moved_is_followed(serve, crawl):
    site = serve({"/": page("/a", "/b"), "*": lambda _: page()})
    crawl(site)
    site.routes |= {"/a": redirect("/guides/oauth2/", 301), "/b": redirect("/away")}
    expected = {"/a": "changed", "/b": "kept", "/guides/oauth2/": "new", "/away": "new"}
    assert changes(crawl(refresh=True)) == expected


def test_a_host_with_a_quota_is_refreshed_over_several_runs(serve, crawl):
    pages, quota = {f"/{n}": page() for n in range(12)}, [99]

    def route(request):
        quota[0] -= 1
        return (
            pages[request.path]
            if quota[0] >= 0
            else Reply(status=429, headers={"Retry-After": 999})
        )

    site = serve({"/": page(*pages), **dict.fromkeys(pages, route)})
    crawl(site)
    refreshed = []
    for _ in range(3):
        with closing(sqlite3.connect("site.db")) as file, file:
            file.execute("UPDATE hosts SET not_before = NULL")  # the wait is over
        quota[0] = 4
        site.requests.clear()
        crawl(refresh=True, per_host=1)
        refreshed += [path for path in site.paths if path != "/"][:4]
    assert sorted(refreshed) == sorted(pages)


def test_sitemaps_and_robots_are_read_again(serve, crawl):
    site = serve({"/": page(), "/a": page(), "/sitemap.xml": "<urlset><url><loc>/a</loc></url>"})
    assert crawl(site).column("in_sitemap")["/a"] == 1
    site.routes["/sitemap.xml"] = "<urlset/>"
    assert crawl(refresh=True).column("in_sitemap")["/a"] == 0
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
    with pytest.raises(CrawlrankError, match=r"robots\.txt"):
        crawl(refresh=True)


def test_a_stored_page_that_is_now_excluded_is_not_asked_for(serve, crawl):
    site = serve({"/": page("/a", "/b"), "/a": page(), "/b": page()})
    crawl(site, rank=False)
    site.requests.clear()
    crawl(refresh=True, exclude="/b", rank=False)
    assert site.paths == ["/", "/a"]


def test_a_copy_of_a_page_that_has_changed_is_none_even_before_rank(serve, crawl):
    same = page()
    site = serve({"/": page("/a", "/b"), "/a": same, "/b": same})
    assert crawl(site).column("duplicate_of")["/b"] == "/a"
    site.routes["/a"] = page()
    assert crawl(refresh=True, rank=False).column("duplicate_of")["/b"] is None


def test_a_page_that_has_lost_all_its_links_passes_no_rank(serve, crawl):
    site = serve({"/": page("/a", "/b"), "/a": page("/b", text="the same words"), "/b": page()})
    crawl(site)
    site.routes["/a"] = page(text="the same words")
    scores = crawl(refresh=True).column("pagerank", "scores")
    assert scores["/a"] == pytest.approx(scores["/b"])


def test_a_seed_that_answers_404_is_an_outage_and_stays_stored(serve, crawl):
    site = serve({"/": page("/a"), "/a": page()})
    db = crawl(site)
    before = db.rows(STORED)
    site.routes["/"] = None
    with pytest.raises(CrawlrankError, match=r"refresh stopped.*404"):
        crawl(refresh=True)
    assert db.rows(STORED) == before
