"""Stored pages that are now forbidden, or to which nothing leads any more."""

import json
from pathlib import Path

import pytest

import crawlrank
from crawlrank.cluster.partition import Part
from tests.cluster.threads import stand_in_for_ray
from tests.jobs.planted import alternates, canonical, sitemap
from tests.jobs.site.test_not_done import PATHS, rules, steady
from tests.servers import Reply, page, prose, redirect

NOT_CURRENT = {
    "/secret": "forbidden",
    "/members": "login",
    "/banned": "robots",
    "/old": "no_path",
    "/under": "no_path",
}


def site_with(*hrefs, **routes):
    pages = {path: steady(path, "/") for path in (*PATHS, *hrefs)}
    return pages | {"/": steady("/", *PATHS, *hrefs)} | {f"/{k}": v for k, v in routes.items()}


def causes(db):
    return dict(db.rows("SELECT url, cause FROM pages WHERE state = 'fetched' AND cause NOTNULL"))


def corpus(db):
    db.export("corpus.jsonl")
    rows = map(json.loads, Path("corpus.jsonl").read_text().splitlines())
    return {row["url"].removeprefix(db.origin): row for row in rows}


def test_no_output_presents_them_as_live(serve, crawl, cli, short):
    linked = ("/secret", "/members", "/banned", "/flaky")
    first = site_with(*linked, "/old", old=steady("/old", "/under", "/missing"), under=page())
    site = serve(first)
    db = crawl(site)
    texts = db.column("text")
    site.routes = first | {
        "/": steady("/", *PATHS, *linked),
        "/secret": Reply(status=403),
        "/members": redirect("/login"),
        "/robots.txt": rules("Disallow: /banned"),
        "/flaky": Reply(status=500),
    }
    crawl(refresh=True)
    assert causes(db) == NOT_CURRENT | {"/flaky": "http_error"}
    assert db.column("text").items() >= texts.items()

    live = {"/", "/flaky", *PATHS}
    assert corpus(db).keys() == live and corpus(db)["/flaky"]["cause"] == "http_error"
    for rows in (db.top(0), db.top(0, by="hub"), db.related("/", n=0)):
        assert {url for (url,) in short(db, rows, "url")} == live
    words = " ".join(texts[path].split()[0] for path in (*NOT_CURRENT, "/flaky"))
    assert short(db, db.search(words), "url") == [("/flaky",)]
    assert {url for (url,) in short(db, db.hits(texts["/"], n=0), "url")} <= live
    assert db.export("pages.csv") == db.tree()[0]["pages"] == len(live)
    assert db.to_networkx().nodes[site.origin + "/secret"]["cause"] == "forbidden"
    assert "5 stored pages" in cli("export", db.path, "pages.csv").err

    status = {(row["section"], row["name"]): row["value"] for row in db.status()}
    assert status["pages", "not current"] == 5 and status["pages", "kept after a fault"] == 1
    assert status["status", "200"] == len(live - {"/flaky"})
    html = db.report_html()
    strongest = html.partition('<section id="pages">')[2].partition("</section>")[0]
    assert "Not current any more: 5 stored pages" in html and "/p0" in strongest
    for path in NOT_CURRENT:
        assert path not in strongest and db.explain(path)[0]["detail"].startswith("not current")
    assert sorted(short(db, db.audit(), "kind", "url")) == [
        ("blocked_link", "/banned"),
        ("broken_link", "/flaky"),
        ("broken_link", "/secret"),
        ("orphan", "/old"),
        ("orphan", "/under"),
    ]
    assert ("/under", "reached again") in short(db, db.whatif([("/", "/old")], n=0), "url", "note")

    site.routes = first
    crawl(refresh=True)
    assert len(db.search(words)) == len(NOT_CURRENT) + 1
    assert not causes(db) and corpus(db).keys() == live | NOT_CURRENT.keys()


def test_a_refresh_ranks_as_a_new_crawl_would(serve, crawl):
    heads = {"/variant": canonical("/main"), "/en": alternates(de="/de")}
    routes = {path: page(head=head) for path, head in heads.items()}
    routes |= {path: steady(path) for path in ("/main", "/de", "/target", "/below")}
    routes |= {"/hop": redirect("/target", 301), "/listed": steady("/listed", "/below")}
    routes |= {"/ring": steady("/ring", "/ring2", "/en"), "/ring2": steady("/ring2", "/ring")}
    routes["/sitemap.xml"] = sitemap("/listed")
    site = serve(routes | {"/": page(*(path for path in routes if "." not in path))})
    db = crawl(site)
    site.routes["/"] = page("/variant", "/en", "/hop")
    crawl(refresh=True)
    assert causes(db) == {"/ring": "no_path", "/ring2": "no_path"}
    fresh = crawl(site, db="fresh.db").column("pagerank", "scores")
    assert db.column("pagerank", "scores") == pytest.approx(fresh, abs=1e-8)


def test_a_path_is_not_lost_while_it_may_lead_through_an_unread_page(serve, crawl):
    site = serve(site_with("/a", "/away"))
    db = crawl(site)
    site.routes |= {"/": steady("/", *PATHS, "/hub", "/away"), "/hub": Reply(status=500)}
    site.routes |= {"/away": redirect("/place?from=away"), "/place?from=away": page()}
    crawl(refresh=True, max_pages=1)
    assert not causes(db)
    crawl()
    assert causes(db) == {"/away": "temporary_redirect"}
    crawl(refresh=True)  # the hub's fault has not passed
    assert causes(db) == {"/away": "temporary_redirect", "/a": "no_path"}
    crawl(refresh=True, max_pages=1)
    assert causes(db)["/a"] == "no_path"


def test_a_path_is_not_lost_while_a_wall_hides_the_pages_that_may_hold_it(serve, crawl):
    site = serve(site_with("/a"))
    db = crawl(site)
    site.routes["/"] = steady("/", *PATHS)
    crawl(refresh=True, max_pages=1)
    site.routes = {"*": Reply(status=403)}
    with pytest.raises(crawlrank.CrawlrankError):
        crawl(refresh=True)
    db.rank(force=True)
    assert not causes(db) and "cut off" not in {row["change"] for row in db.diff()}


def test_a_live_page_does_not_vanish_into_a_forbidden_one(serve, crawl):
    twins = dict.fromkeys(("a", "a-copy"), page("/", text=prose("twin")))
    site = serve(site_with("/a", "/a-copy", "/b", "/c", c=page(head=canonical("/b")), **twins))
    db = crawl(site)
    site.routes |= dict.fromkeys(("/a", "/b"), Reply(status=403))
    crawl(refresh=True)
    assert corpus(db).keys() == {"/", "/a-copy", "/c", *PATHS}
    assert len(db.top(0)) == len(corpus(db))


def test_archived_pages_need_no_path(serve, crawl):
    archived = serve({"/": page("/x"), "/x": page()})
    crawl(archived, db="other.db", save_warc="saved.warc.gz")
    crawlrank.load("site.db", warc="saved.warc.gz")
    crawl(serve({"/": page()}))
    db = crawl(refresh=True)
    assert not causes(db) and len(db.top(0)) == 3


def test_shards_follow_paths_across_their_borders(serve, crawl, cli, monkeypatch):
    stand_in_for_ray(monkeypatch)
    sites = [serve({}, address=f"127.0.0.{number}") for number in range(1, 9)]
    first, second, *_ = {Part(0, 3).owner(site.origin): site for site in sites}.values()
    first.routes |= {"/": page(f"{second.origin}/lost"), "/back": page(), "/beyond": page()}
    first.routes |= {"/sitemap.xml": sitemap("/listed"), "/listed": page(f"{second.origin}/far")}
    second.routes |= {"/": page(), "/lost": page(f"{first.origin}/beyond")}
    second.routes["/far"] = page(f"{first.origin}/back")
    files = {"one.db": {}, "many.db": {"ray": "threads", "shards": 3}}
    for file, placement in files.items():
        crawlrank.crawl(file, [first.url, second.url], delay=0, workers=1, **placement)
    first.routes["/"] = page()
    for file in files:
        crawlrank.crawl(file, refresh=True, delay=0, workers=1)
    one, many = map(crawlrank.open, files)
    whole = many.gather("whole.db")
    lost = {f"{second.origin}/lost", f"{first.origin}/beyond"}
    for db in (one, whole):
        assert {row["url"] for row in db.sql("SELECT url FROM pages WHERE cause NOTNULL")} == lost
    for db in (one, many, whole):
        status = {(row["section"], row["name"]): row["value"] for row in db.status()}
        assert status["pages", "not current"] == 2 and len(db.top(0)) == 5
        assert status["fetched", "first"] <= status["fetched", "last"]
    crawlrank.crawl("many.db", refresh=True, delay=0, workers=1, max_pages=1)
    assert "page budget. The stored pages were fetched" in cli("top", "many.db").err
