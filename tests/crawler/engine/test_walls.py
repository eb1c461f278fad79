"""Maintenance, bot checks, logins and outages: nothing is lost, and the run says so."""

import itertools
import os
import time
from contextlib import suppress

import pytest

from crawlrank import CrawlrankError
from tests.cluster.web import assert_same_crawl, rows
from tests.servers import Reply, page, prose, redirect
from tests.walls import MENU, SLOW_WALLS, WALLS, Wall, break_and_mend, sectioned_site

FILES = ("/robots.txt", "/sitemap.xml")
STORED = (
    "SELECT url, state, status, reason, title, text, redirect_to, in_sitemap FROM pages",
    "SELECT * FROM links",
    "SELECT * FROM scores",
    "SELECT * FROM changes",
)


def stored():
    return [set(rows("site.db", query)) for query in STORED]


@pytest.fixture
def wall(serve):
    wall = Wall(sectioned_site())
    wall.site = serve({"*": wall})
    wall.url = wall.site.url
    return wall


@pytest.fixture
def run(cli):
    return lambda *arguments, db="site.db": cli("crawl", db, "--delay", 0, *arguments)


@pytest.mark.parametrize("kind", WALLS)
def test_a_refresh_that_meets_a_wall_changes_nothing(wall, run, kind):
    run(wall.url)
    before = stored()
    wall.build(kind, spares=FILES * (kind == "parked"))
    wall.site.requests.clear()
    result = run("--refresh", "--per-host", 1)
    assert result.code == 1 and "the stored pages stand" in result.err and "a wall" in result.err
    assert stored() == before
    assert len(wall.site.paths) < 20 and "/private" not in wall.site.paths


@pytest.mark.parametrize("kind", [*WALLS, "502"])
def test_pages_behind_a_wall_stay_queued_for_the_next_run(wall, run, kind):
    run(wall.url, db="whole.db")
    wall.build(kind, start=12)
    result = run(wall.url, "--per-host", 8 if kind in SLOW_WALLS else 1)
    assert result.code == 3 and "incomplete" in result.err and "Run again" in result.err
    assert rows("site.db", "SELECT outcome FROM runs WHERE kind = 'crawl'") == [("incomplete",)]
    unlike = "SELECT url, status, text FROM pages WHERE state = 'fetched'"
    assert set(rows("site.db", unlike)) < set(rows("whole.db", unlike))
    left = rows("site.db", "SELECT cause FROM pages WHERE state = 'queued'")
    assert set(left) == {("wall",)} and f"{len(left)} queued" in result.err
    assert rows("site.db", "SELECT count(*) > 5 FROM scores") == [(1,)]
    wall.lift()
    assert run().code == 0
    assert_same_crawl("site.db", "whole.db")


@pytest.mark.parametrize("spares", [(), FILES])
@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("challenge", "Just a moment"),
        ("challenge 403", 'HTTP 403 "Just a moment'),
        ("to challenge", "Just a moment"),
        ("moved to notice", "Offline"),
        ("in the template", "Pause"),
        ("to login", "login page"),
        ("login", "Anmelden"),
        ("403", "HTTP 403"),
    ],
)
def test_a_wall_in_the_place_of_the_seed_fails_the_run(wall, run, kind, answer, spares):
    run(wall.url, db="whole.db")
    wall.build(kind, spares=spares)
    result = run(wall.url)
    assert result.code == 1 and answer in result.err and "--header" in result.err
    wall.lift()
    assert run().code == 0
    assert_same_crawl("site.db", "whole.db")


@pytest.mark.parametrize("kind", ["maintenance", "in the template", "404", "403", "to login"])
def test_a_wall_before_a_section_leaves_the_rest_to_be_refreshed(wall, run, kind):
    run(wall.url)
    texts = dict(rows("site.db", "SELECT url, text FROM pages"))
    wall.routes["/blog/3"] = page(*MENU, text="News " * 100)
    wall.build(kind, under="/docs/")
    result = run("--refresh")
    assert result.code == 3 and f"{wall.url}docs/" in result.err
    texts[wall.url + "blog/3"] = ("News " * 100).strip()
    assert dict(rows("site.db", "SELECT url, text FROM pages")) == texts
    wall.lift()
    assert run().code == 0
    assert rows("site.db", "SELECT DISTINCT url FROM changes") == [(wall.url + "blog/3",)]


@pytest.mark.parametrize("kind", ["challenge", "challenge 403", "maintenance", "403", "404"])
def test_a_section_that_was_walled_from_the_start_is_fetched_later(wall, run, kind):
    wall.routes["/"] = page(*MENU, *(f"/docs/{n}" for n in range(14)))
    run(wall.url, db="whole.db")
    wall.build(kind, under="/docs/")
    is_told_by_shape = not kind.isdigit()  # a bare status may be what those pages really give
    assert run(wall.url).code == 3 * is_told_by_shape
    wall.lift()
    assert run().code == 0
    assert_same_crawl("site.db", "whole.db")


def _redesigned(routes):
    for path, body in routes.items():
        if isinstance(body, str):
            text = prose(("new", path)) if "docs" in path else f"Page {path.rpartition('/')[2]}"
            hrefs = [other for other in routes if other.startswith(path[:3]) and "." not in other]
            routes[path] = page(*MENU, *hrefs, text=text, title="Our new look")


def _section_removed(routes):
    for path, body in list(routes.items()):
        if path.startswith("/shop/") or path == "/copy":
            del routes[path]
        elif isinstance(body, str):
            routes[path] = body.replace('href="/shop/', 'href="/blog/').replace("/copy", "/")


def _migrated(routes):
    for path in [path for path in routes if path.count("/") == 2]:
        routes[f"/v2{path}"], routes[path] = routes[path], redirect(f"/v2{path}", 301)


def _some(answer, count):
    return lambda routes: routes.update({f"/blog/{n}": answer for n in range(7, 7 + count)})


ARTICLE = page(*MENU, text=f"Checking your browser. {prose(1, 90)}", title="Just a moment...")
REAL_CHANGES = {
    "redesign": (_redesigned, {"changed": 45}),
    "three removed": (_some(None, 3), {"gone": 3}),
    "section removed": (_section_removed, {"gone": 15}),
    "a few 403s": (_some(Reply(status=403), 4), {"kept": 4}),
    "a few stubs": (_some("<title>Coming soon</title><p>Coming soon", 5), {"changed": 5}),
    "moved": (_some(redirect("/blog/0", 301), 4), {"changed": 4}),
    "declared gone": (
        lambda r: r.update({f"/shop/{n}": Reply(status=410) for n in range(4, 14)}),
        {"gone": 10},
    ),
    "merged": (
        lambda r: r.update({f"/shop/{n}": redirect("/shop/0", 301) for n in range(4, 14)}),
        {"changed": 10},
    ),
    "migrated": (_migrated, {"changed": 42, "new": 42}),
    "article": (_some(ARTICLE, 1), {"changed": 1}),
}


@pytest.mark.parametrize("name", REAL_CHANGES)
def test_real_changes_go_through(wall, crawl, name):
    change, expected = REAL_CHANGES[name]
    crawl(wall)
    change(wall.routes)
    summary = crawl(refresh=True).summary
    assert summary.outcome == "done" and summary.changes.items() >= expected.items()
    fresh = crawl(wall, db="fresh.db")
    assert (fresh.summary.outcome, fresh.summary.queued) == ("done", 0)
    query = "SELECT url, status, text FROM pages WHERE state = 'fetched' AND status != 403"
    assert set(rows("fresh.db", query)) <= set(rows("site.db", query))


@pytest.mark.parametrize("ends_in", ["a loop", "nothing"])
def test_redirects_that_lead_to_no_page_erase_none(wall, run, ends_in):
    def misconfigured(request):
        if not request.path.endswith("/x"):
            return redirect(request.path.rstrip("/") + "/x", 301)
        return redirect(request.path[:-2] or "/", 301) if ends_in == "a loop" else None

    run(wall.url)
    before = stored()[:3]
    wall.build(misconfigured, start=12, spares=FILES)
    assert run("--refresh").code == 1
    assert [old ^ new for old, new in zip(before, stored(), strict=False)] == [set()] * 3


def test_a_page_that_leads_somewhere_else_each_time_is_no_wall(wall, crawl):
    turns = itertools.count()
    wall.routes["/old"] = lambda _: redirect(f"/docs/{next(turns) % 14}")
    crawl(wall)
    assert crawl(refresh=True).summary.outcome == crawl().summary.outcome == "done"


@pytest.mark.parametrize("kind", ["with a way home", "403"])
def test_a_wall_is_seen_though_a_cache_still_has_the_first_pages(serve, run, kind):
    wall = Wall({"/": page(*range(40))} | {f"/{n}": page("/") for n in range(40)})
    site = serve({"*": wall})
    run(site.url, db="whole.db")
    wall.build(kind, spares=(*FILES, "/", *(f"/{n}" for n in range(9))))
    assert run(site.url).code == 3
    wall.lift()
    assert run().code == 0
    assert_same_crawl("site.db", "whole.db")


@pytest.mark.parametrize(
    "answer",
    [
        WALLS["to login"],
        Reply("<title>Members</title><input type=password>Please sign in first", 401),
        "<title>Photo</title><script></script><img src=p.jpg>Click to close it",
    ],
)
def test_an_area_for_members_or_pictures_leaves_a_crawl_done(wall, crawl, answer):
    paths = [f"/area/{n}" for n in range(12)]
    wall.routes |= dict.fromkeys(
        [*paths, *(f"/session/new?next=%2Farea%2F{n}" for n in range(12))], answer
    )
    wall.routes["/orphan"] = page(*paths)
    assert [crawl(wall).summary.outcome for _ in range(2)] == ["done", "done"]
    assert crawl().summary.pages == 0


def test_small_budgets_get_a_refresh_with_removed_pages_to_its_end(wall, crawl):
    crawl(wall)
    for path in ("/docs/1", "/docs/2", "/blog/2"):
        del wall.routes[path]
    summary = crawl(refresh=True, max_pages=5).summary
    # In some orders of answers the removed pages stay in doubt, and take a part of every budget.
    while summary.outcome != "done":
        queued, summary = summary.queued, crawl(max_pages=5).summary
        assert summary.outcome == "done" or summary.queued < queued
    assert rows("site.db", "SELECT change, count(*) FROM changes GROUP BY 1") == [("gone", 3)]


@pytest.mark.parametrize("kind", ["404", "403", "maintenance"])
def test_accept_changes_stores_a_site_that_has_gone(wall, run, kind):
    run(wall.url)
    wall.build(kind)
    assert run("--refresh", "--accept-changes").code == 0
    assert rows("site.db", "SELECT count(*) FROM links") == [(0,)]


@pytest.mark.parametrize("body", [page(), "<title>Jo Doe</title><p>Plumber. Call 555 0100."])
def test_a_site_of_one_page_is_no_wall(serve, run, body):
    site = serve({"/": body})
    assert run(site.url).code == run("--refresh").code == 0
    site.routes["*"] = site.routes["/"] = WALLS["maintenance"]
    assert run("--refresh").code == 1


@pytest.mark.parametrize(("kind", "spares"), [("maintenance", ()), ("naming each page", FILES)])
def test_a_seed_that_is_a_mere_notice_is_asked_for_again(wall, run, kind, spares):
    """It may be all that the site has, so the run cannot fail."""
    run(wall.url, db="whole.db")
    wall.build(kind, spares=spares)
    assert "with no link into its site" in run(wall.url).err
    wall.lift()
    assert run().code == 0
    assert_same_crawl("site.db", "whole.db")


def test_a_sites_own_page_for_not_found_is_no_wall(serve, crawl):
    missing = "<title>Nichts</title><script></script>Diese Seite gibt es nicht."
    site = serve({"/": page(*range(30)), "*": missing} | {f"/{n}": page() for n in range(18)})
    assert crawl(site).summary.outcome == "done"


def test_an_outage_leaves_the_crawl_incomplete(wall, run):
    wall.build(lambda _: wall.site.stop(), start=12)
    result = run(wall.url)
    ((left,),) = rows("site.db", "SELECT count(*) FROM pages WHERE state = 'queued'")
    assert result.code == 3 and f"{left} queued" in result.err and f"{left} URLs left" in result.err
    assert "connection refused" in result.err


def test_only_the_seeds_own_sites_can_leave_a_crawl_incomplete(serve, crawl):
    dead, barred = serve({}), serve({"*": Reply(status=403)})
    dead.stop()
    site = serve({"/": page(dead.url, "/error"), "/error": Reply(status=500)})
    assert crawl(site, scope="web", max_pages=9, allow_private=True).summary.outcome == "done"
    summary = crawl(site, barred, db="two.db").summary
    assert summary.outcome == "incomplete" and f"{barred.origin}: HTTP 403" in summary.reason


def test_a_wall_after_so_many_requests_is_outlasted_by_a_few_refreshes(wall, crawl):
    crawl(wall)
    asked = set()
    for _ in range(3):
        time.sleep(1)  # the pages fetched longest ago go first, to the second
        wall.build("403", start=22)
        wall.site.requests.clear()
        with suppress(CrawlrankError):
            crawl(refresh=True, per_host=1)
        asked.update(wall.site.paths[:20])
    assert asked >= crawl_paths("site.db")


def crawl_paths(db):
    return {"/" + url.split("/", 3)[3] for (url,) in rows(db, "SELECT url FROM scores")}


def test_a_kill_does_not_leave_a_wall_in_the_file(wall, run, spawn):
    run(wall.url, db="whole.db")

    def stall(request):
        if wall.hits > 2:
            time.sleep(1.5)  # for a commit
            process.kill()
        return WALLS["maintenance"](request)

    wall.build(stall, start=12)
    process = spawn("crawl", "site.db", wall.url, "--delay", 0, "--per-host", 1)
    process.wait()
    assert rows("site.db", "SELECT count(*) FROM pages WHERE title = 'Maintenance'") == [(2,)]
    wall.lift()
    assert run().code == 0
    assert_same_crawl("site.db", "whole.db")


@pytest.mark.parametrize("seed", range(int(os.environ.get("WALL_SEEDS", 30))))
def test_after_any_wall_one_more_run_gives_the_unbroken_crawl(wall, seed):
    break_and_mend(wall, seed, [wall.url])
    assert_same_crawl("site.db", "whole.db")


def test_a_wall_that_was_already_committed_leaves_no_text_or_links(wall, run, monkeypatch):
    monkeypatch.setattr("crawlrank.crawler.engine.loop._COMMIT_SECONDS", 0)
    wall.build("in the template", start=12)
    assert run(wall.url, "--per-host", 1).code == 3
    queued = "SELECT url FROM pages WHERE state = 'queued'"
    assert not rows("site.db", f"{queued} AND text NOTNULL")
    assert not rows("site.db", f"SELECT * FROM links WHERE source IN ({queued})")
