"""What the outputs say of a crawl that did not get to its end."""

import shutil

import pytest

import crawlrank
from crawlrank.config.causes import Cause
from crawlrank.jobs.site.broken_links import is_broken
from crawlrank.storage.database import connect
from tests.jobs.planted import sitemap
from tests.servers import Reply, page, prose, redirect

NOW = {"Retry-After": "0"}
MAINTENANCE = page(text="We are back soon.", title="Maintenance")
PATHS = [f"/p{number}" for number in range(12)]


def steady(name, *hrefs):
    return page(*hrefs, text=prose(name), title=name)


def sound_site():
    return {"/": steady("/", *PATHS), **{path: steady(path, "/") for path in PATHS}}


def rules(text):
    return Reply(f"User-agent: *\n{text}", type="text/plain")


def execute(db, script):
    with connect(db.path) as file:
        file.executescript(script)


@pytest.mark.parametrize(
    ("outcome", "words", "code"),
    [
        ("'done'", None, 0),
        ("'page budget'", "stopped at its page budget", 0),
        ("'time budget'", "stopped at its time budget", 0),
        ("'incomplete', reason = '9 URLs are left.'", "was incomplete: 9 URLs are left", 3),
        ("'failed: a wall'", "failed: a wall", 3),
        ("'interrupted'", "was interrupted", 3),
        ("NULL, counts = NULL", "is still running, or was killed", 3),
    ],
)
def test_every_output_says_how_the_last_crawl_ended(planted, cli, outcome, words, code):
    db = crawlrank.open(shutil.copy(planted.path, "copy.db"))
    execute(db, f"UPDATE runs SET outcome = {outcome} WHERE kind = 'crawl'")
    gate = cli("audit", db.path, "--fail-on", "deep", "--deep", 99)
    assert gate.code == code and bool(db.audit().incomplete) == bool(code)
    assert ("cannot pass" in gate.err) == bool(code)
    assert cli("audit", db.path, "--fail-on", "broken").code == 1
    for verb, *rest in (["audit"], ["top"], ["tree"], ["sql", "SELECT 1"], ["export", "c.jsonl"]):
        result = cli(verb, db.path, *rest)
        assert result.code == 0 and result.err.count(words or "the last crawl") == bool(words)
    top_of_report = db.report_html().partition("<h1>")[0]
    for text in (db.status()[0]["value"], top_of_report):
        assert words in text if words else "last crawl" not in str(text).lower()


def test_a_run_with_nothing_to_do_mends_no_failed_refresh(serve, crawl):
    db = crawl(serve(sound_site()))
    crawl(refresh=True)
    execute(db, "UPDATE runs SET outcome = 'failed: a wall' WHERE kind = 'refresh'")
    assert "a wall" in crawl().audit().incomplete
    assert not crawl(refresh=True).audit().incomplete


def test_a_stopped_refresh_says_what_it_compared_and_when_the_pages_are_from(serve, crawl, cli):
    db = crawl(serve(sound_site()))
    execute(db, "UPDATE fetches SET fetched_at = '2001-02-03T04:05:06Z'")
    assert "Crawled on 3 February 2001" in db.report_html()
    crawl(refresh=True, max_pages=5)
    result, html = cli("diff", db.path), db.report_html()
    assert "compared 5 of 13 URLs" in result.err and "changes: none" not in result.err
    assert "fetched from 2001-02-03 04:05 UTC to 2" in result.err
    assert "Compared 5 of 13 URLs" in html and "Nothing has changed" not in html
    assert "Crawled from 3 February 2001 to" in html
    crawl()
    assert "changes: none" in cli("diff", db.path).err and not db.diff().partial
    html = db.report_html()
    assert "Nothing has changed" in html and "February 2001" not in html


@pytest.mark.parametrize(
    "wall",
    [None, Reply(status=403), Reply(status=404), MAINTENANCE],
    ids=["outage", "403", "404", "200"],
)
def test_a_refresh_that_failed_is_no_news(serve, crawl, cli, wall):
    site = serve(sound_site())
    db = crawl(site)
    execute(db, "UPDATE fetches SET fetched_at = '2001-02-03T04:05:06Z'")
    if wall:
        site.routes = {"*": wall}
    else:
        site.stop()
    assert cli("crawl", db.path, "--refresh", "--delay", 0).code == 1
    html = db.report_html()
    assert "The last refresh" in html and "Crawled on 3 February 2001" in html
    assert "Nothing has changed" not in html and "Broken links" not in html
    assert "changes: none" not in cli("diff", db.path).err
    assert cli("audit", db.path, "--fail-on", "broken").code == 3
    if wall:
        site.routes = sound_site() | {"/p3": steady("new", "/")}
        for _ in ("with the record of its runs", "as in a gathered file"):
            rows = crawl().diff()
            assert [row["change"] for row in rows] == ["content"] and not rows.partial
            execute(db, "DELETE FROM crawl_starts")


def test_a_crawl_that_met_a_wall_passes_no_gate_and_loses_no_page(serve, crawl, cli):
    paths = [f"/p{number}" for number in range(40)]
    routes = {path: steady(path, f"{path}/more") for path in paths}
    routes |= {f"{path}/more": steady(f"{path}/more", "/") for path in paths}
    routes["/"] = steady("/", *paths)
    site = serve(routes)
    older = crawl(site, db="older.db")
    site.requests.clear()
    site.routes = {"*": lambda ask: routes.get(ask.path) if len(site.paths) < 10 else MAINTENANCE}
    db = crawl(site)
    gate = cli("audit", db.path, "--fail-on", "broken")
    assert db.summary.outcome == "incomplete" and gate.code == 3 and "incomplete" in gate.err
    assert not db.sql("SELECT url FROM pages WHERE (reason ISNULL) != (cause ISNULL)")
    rows = db.diff(older)
    assert not rows and "of 81 URLs" in rows.partial
    assert {row["change"] for row in older.diff(db)} == {"added"}
    site.routes = routes
    assert not crawl().diff(older) and cli("audit", db.path, "--fail-on", "any").code == 0


def test_only_what_a_visitor_would_meet_breaks_an_external_link(serve, crawl, cli):
    hosts = {
        "/busy": {"/busy": Reply(status=429, headers=NOW)},
        "/later": {"/later": Reply(status=503, headers={"Retry-After": "90000"})},
        "/paced": {"/robots.txt": rules("Crawl-delay: 9000")},
        "/ruleless": {"/robots.txt": Reply(status=429, headers=NOW), "*": page()},
        "/missing": {},
        "/dead": {},
    }
    others = {path: serve(routes) for path, routes in hosts.items()}
    others["/dead"].stop()
    home = page("/large", *(site.origin + path for path, site in others.items()))
    site = serve({"/": home, "/large": page(text="x " * 9000)})
    db = crawl(site, check_external=True, allow_private=True, max_bytes=9000)
    assert not db.sql("SELECT url FROM pages WHERE (reason ISNULL) != (cause ISNULL)")
    execute(db, "UPDATE fetches SET reason = 'in other words' WHERE reason NOTNULL")
    assert {row["url"].rpartition("/")[2] for row in db.audit("broken")} == {"missing", "dead"}
    assert "4 URLs on other sites that gave no clear answer" in cli("audit", db.path).err
    for cause in (Cause.PROXY, Cause.PROXY_REFUSED, Cause.PRIVATE_ADDRESS, Cause.SLOW_BODY):
        assert not is_broken(None, cause, external=True)


def deep_site():
    routes = {"/": steady("/", "/hub", "/other"), "/other": steady("/other", "/")}
    routes |= {"/hub": steady("/hub", "/a"), "/a": steady("/a", "/b"), "/b": steady("/b")}
    return routes | {"/listed": steady("/listed"), "/sitemap.xml": sitemap("/listed")}


@pytest.mark.parametrize(
    ("edits", "settings", "expected"),
    [
        ({"/hub": Reply(status=403)}, {}, {"/hub": "status"}),
        ({"/hub": Reply(status=500)}, {}, {"/hub": "status"}),
        ({"/hub": steady("x" * 9000)}, {"max_bytes": 5000}, {"/hub": "status"}),
        ({"/hub": redirect("/other")}, {}, {"/hub": "status"}),
        ({"/robots.txt": rules("Disallow: /hub")}, {}, {"/hub": "skipped"}),
        (
            {"/hub": steady("/hub", "/a").replace("<a ", "<a rel=nofollow ")},
            {},
            {"/hub": "content", "/a": "skipped"},
        ),
        ({}, {"exclude": ["/hub"]}, {}),
        ({}, {"sitemaps": False}, {}),
        ({"/sitemap.xml": Reply(status=403)}, {}, {}),
        ({"/hub": None}, {}, {"/hub": "gone", "/a": "cut off", "/b": "cut off"}),
        ({"/sitemap.xml": None}, {}, {"/listed": "cut off"}),
    ],
)
def test_only_a_page_that_was_requested_is_gone(serve, crawl, short, edits, settings, expected):
    site = serve(deep_site())
    older = crawl(site, db="older.db", workers=1)
    site.routes |= edits
    db = crawl(site, workers=1, **settings)
    rows = db.diff(older, min_change=1e9)
    assert dict(short(db, rows, "url", "change")) == expected
    assert bool(rows.partial) == ("cut off" not in expected.values())


def test_a_withdrawn_url_is_unknown_to_every_reader(serve, crawl, cli):
    site = serve({"/": steady("/", "/wall-help")})
    older = crawl(site, db="older.db")
    db = crawl(site)
    execute(db, "UPDATE frontier SET state = 0 WHERE id = 2; DELETE FROM fetches WHERE id = 2")
    assert "has no page" in cli("explain", db.path, "/wall-help").err
    assert "wall-help" not in db.report_html() + str(db.diff(older))
    assert "matches no page" in cli("topic", "add", db.path, "t", "--match", "/wall*").err
