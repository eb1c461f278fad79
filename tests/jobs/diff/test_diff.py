import shutil
from pathlib import Path

import pytest

import crawlrank
from crawlrank.storage.database import connect
from tests.jobs.planted import sitemap
from tests.servers import page, prose, redirect


def steady(name, *hrefs, **parts):
    return page(*hrefs, text=prose(name), **parts)


def first_version():
    paths = ["/same", "/edited", "/gone", "/moved", "/mended"]
    return {"/": steady("/", *paths), **{path: steady(path, "/") for path in paths[:-1]}}


def second_version():
    routes = first_version() | {
        "/edited": steady("/edited", "/same", "/new", title="Edited"),
        "/moved": redirect("/same", 301),
        "/mended": steady("/mended", "/"),
        "/new": steady("/new", "/"),
    }
    return routes | {"/gone": None}


CHANGES = [
    ("gone", "/gone", 200, 404),
    ("status", "/mended", 404, 200),
    ("status", "/moved", 200, 301),
    ("added", "/new", None, 200),
    ("content", "/edited", 200, 200),
]


def changes(db, rows, short):
    listed = short(db, rows, "change", "url", "old_status", "new_status")
    return [row for row in listed if row[0] not in ("winner", "loser")]


def test_the_last_two_crawls(serve, crawl, short):
    site = serve(first_version())
    db = crawl(site)
    before = db.column("pagerank", "scores")
    with pytest.raises(crawlrank.CrawlrankError, match="no earlier crawl"):
        db.diff()
    shutil.copy(db.path, "older.db")
    site.routes = second_version()
    crawl(refresh=True, max_pages=2)  # ranked half-way, and then taken up again
    crawl(refresh=True)
    crawl()  # has nothing to do
    db.rank(force=True)
    rows, after = db.diff(), db.column("pagerank", "scores")
    assert changes(db, rows, short) == CHANGES
    for change, url, old, new in short(db, rows, "change", "url", "before", "after"):
        assert (old, new) == pytest.approx((before.get(url), after.get(url)), abs=1e-9)
        assert change not in ("winner", "loser") or (change == "winner") == (new > old)
    assert ("winner", "/same") in short(db, rows, "change", "url")
    assert len(db.diff(min_change=1000)) == len(CHANGES)
    assert short(db, db.diff("older.db"), "change", "url") == short(db, rows, "change", "url")
    crawl(refresh=True)
    assert not db.diff() and not db.diff(db)


def test_two_files_at_different_addresses(serve, crawl, short):
    older = crawl(serve(first_version() | {"/same": steady("/same", "/x"), "/x": "x"}), db="a.db")
    db = crawl(serve(second_version()), db="b.db", rank=False)
    rows = db.diff(older.path)
    unlinked = [("cut off", older.origin + "/x", 200, None), ("content", "/same", 200, 200)]
    assert set(changes(db, rows, short)) == {*CHANGES, *unlinked}
    assert ("/edited", "title, links") in short(db, rows, "url", "detail")


def test_what_a_partial_crawl_has_not_reached_is_not_gone(serve, crawl, short):
    site = serve({"/": steady("/", "/a"), "/a": steady("/a", "/b"), "/b": steady("/b")})
    whole, db = crawl(site, db="whole.db"), crawl(site, max_pages=1)
    assert not changes(db, db.diff(whole), short)
    crawl()
    assert sorted(changes(db, db.diff(), short)) == [("added", p, None, 200) for p in ("/a", "/b")]


def test_pages_that_a_refresh_finds_cut_off(serve, crawl, short):
    routes = {path: steady(path, "/", title=path) for path in ("/under", "/listed", "/orphan")}
    routes |= {"/old": steady("/old", "/under"), "/sitemap.xml": sitemap("/listed", "/orphan")}
    site = serve(routes | {"/": steady("/", "/old", "/listed")})
    db = crawl(site)
    shutil.copy(db.path, "older.db")
    site.routes = routes | {"/": steady("/")}
    crawl(refresh=True)

    def cut_off(rows):
        return sorted(
            url for change, url in short(db, rows, "change", "url") if change == "cut off"
        )

    assert cut_off(db.diff()) == cut_off(db.diff("older.db")) == ["/listed", "/old", "/under"]
    orphans = sorted(url for (url,) in short(db, db.audit("orphan"), "url"))
    assert orphans == ["/listed", "/old", "/orphan", "/under"]
    assert "Cut off" in db.report_html()
    crawl(refresh=True)
    assert not db.diff()
    with connect(db.path) as file:
        file.execute("DELETE FROM crawl_starts")  # as in a gathered file
    assert cut_off(db.diff()) == ["/old", "/under"]


def test_files_in_the_wrong_order(planted, cli):
    shutil.copy(planted.path, "old.db")
    with connect(Path("old.db")) as file:
        file.execute("UPDATE fetches SET fetched_at = '2001-01-01T00:00:00Z'")
    assert "OLDER holds the newer crawl" in cli("diff", "old.db", planted.path).err
    assert "OLDER" not in cli("diff", planted.path, "old.db").err


@pytest.mark.parametrize("edit", [("<a ", "<a rel=nofollow "), (">link<", ">other words<")])
def test_a_link_that_keeps_its_target_may_have_changed(serve, crawl, short, edit):
    site = serve({"/": steady("/", "/a"), "/a": steady("/a", "/")})
    older = crawl(site, db="older.db")
    site.routes["/a"] = site.routes["/a"].replace(*edit)
    db = crawl(site)
    assert ("content", "/a", "links") in short(db, db.diff(older), "change", "url", "detail")
