import time
from pathlib import Path

import pytest

import crawlrank
from crawlrank.cluster.crawl import driver
from crawlrank.cluster.crawl.actor import ShardCrawler
from tests.cluster.shard_files import (
    QUICK,
    SHARDS,
    assert_cash_is_conserved_and_outboxes_empty,
    gathered,
    shard_files,
    total,
)
from tests.cluster.web import assert_same_crawl, rows
from tests.servers import Reply, page, redirect
from tests.walls import Wall, break_and_mend, sectioned_site

pytestmark = pytest.mark.usefixtures("threads_for_actors")


def test_starting_up_is_no_part_of_the_time_budget(crawled, monkeypatch):
    start = ShardCrawler.start
    monkeypatch.setattr(
        ShardCrawler, "start", lambda *arguments: time.sleep(1.2) or start(*arguments)
    )
    summary = crawlrank.crawl("many.db", crawled.seeds, **QUICK, **SHARDS, max_time=1, rank=False)
    assert summary.pages > 0


def test_messages_that_come_twice_or_late_count_once(crawled, monkeypatch):
    deliver = ShardCrawler.deliver
    with monkeypatch.context() as patch:  # they arrive, but the sender never hears of it
        patch.setattr(ShardCrawler, "deliver", lambda *arguments: deliver(*arguments) * 0)
        patch.setattr(driver, "_DRAIN_SECONDS", 0.5)
        summary = crawlrank.crawl("many.db", crawled.seeds, **QUICK, **SHARDS, max_pages=31)
        assert (summary.outcome, summary.pages) == ("page budget", 31)
        patch.setattr(ShardCrawler, "deliver", lambda *_: 0)
        crawlrank.crawl("many.db", **QUICK, max_pages=30, rank=False)
    assert total(shard_files(), "SELECT count(*) FROM outbox")
    crawlrank.crawl(gathered(), **QUICK)
    assert_same_crawl("all.db", crawled.folder / "one.db")
    crawlrank.crawl("many.db", **QUICK)
    assert_same_crawl(gathered(), crawled.folder / "one.db")
    assert_cash_is_conserved_and_outboxes_empty()


def test_depth_and_external_checks_cross_shards(crawled):
    limits = {"max_depth": 3, "check_external": True, "allow_private": True, **QUICK}
    crawlrank.crawl("one.db", crawled.seeds[:3], **limits)
    crawlrank.crawl("many.db", crawled.seeds[:3], **limits, **SHARDS)
    assert_same_crawl(gathered(), "one.db")
    assert rows("all.db", "SELECT 1 FROM pages WHERE reason = 'beyond --max-depth'")


def test_the_scope_follows_a_seed_to_another_shard_and_credentials_do_not(apart, cli):
    old, new = apart
    old.routes |= {"/": redirect(new.url), "/back": page(f"{new.origin}/b")}
    new.routes |= {"/": page("/a", f"{old.origin}/back"), "*": page()}
    options = {"allow_private": True, "auth": "me:open-sesame", "rank": False}
    crawlrank.crawl("many.db", old.url, **QUICK, **SHARDS, **options)
    assert sorted(new.paths) == ["/", "/a", "/b"]
    assert all("Authorization" in request.headers for request in old.requests)
    assert not any("Authorization" in request.headers for request in new.requests)
    assert not any(
        b"sesame" in file.read_bytes() for file in Path().rglob("*.db*") if file.is_file()
    )
    assert f"redirects to {new.url}: HTTP 200" in cli("status", "many.db").out
    assert "never stored" in cli("crawl", "many.db").err
    assert rows(gathered(), f"SELECT depth FROM pages WHERE url = '{new.origin}/b'") == [(2,)]


def test_a_refresh_covers_all_shards(apart):
    first, second = apart
    listing = f"<urlset><url><loc>{second.origin}/listed</loc></url></urlset>"
    first.routes |= {"/": page("/a"), "/a": page(), "/sitemap.xml": Reply(listing, type="text/xml")}
    second.routes |= {"/": page(), "/listed": page(), "/new": page()}
    crawlrank.crawl("many.db", [first.url, second.url], **QUICK, **SHARDS, rank=False)
    first.routes["/a"] = page(f"{second.origin}/new")
    summary = crawlrank.crawl("many.db", **QUICK, refresh=True, rank=False)
    assert summary.changes == {"new": 1, "changed": 1, "unchanged": 3}
    assert rows(gathered(), "SELECT url FROM pages WHERE in_sitemap") == [
        (f"{second.origin}/listed",)
    ]
    assert rows("all.db", "SELECT run, change FROM changes ORDER BY 2") == [
        (2, "changed"),
        (2, "new"),
    ]
    for site in apart:
        site.routes = {"*": Reply(status=403)}
    with pytest.raises(crawlrank.CrawlrankError, match="the stored pages stand"):
        crawlrank.crawl("many.db", **QUICK, refresh=True)


def test_no_seed_could_be_fetched(apart):
    with pytest.raises(crawlrank.CrawlrankError, match="none of 2 seeds"):
        crawlrank.crawl("many.db", [site.url for site in apart], **QUICK, **SHARDS)
    assert crawlrank.open("many.db").rank().pages == 0


def test_a_refresh_drops_an_alternate_that_another_shard_had_read(apart):
    first, second = apart
    first.routes["/"] = second.routes["/"] = first.routes["/de"] = page()
    for alternates in ([(second.url, "de", first.url + "de")], []):
        links = "".join(f'<link hreflang="{lang}" href="{url}"/>' for _, lang, url in alternates)
        first.routes["/sitemap.xml"] = f"<urlset><url><loc>{second.url}</loc>{links}</url></urlset>"
        seeds, refresh = [first.url, second.url], not alternates
        crawlrank.crawl("many.db", seeds, **QUICK, **SHARDS, refresh=refresh, rank=False)
        assert rows(gathered(), "SELECT * FROM alternates") == alternates and "/de" in first.paths


def test_a_link_that_acts_is_known_as_one_in_another_shard(apart):
    public, private = apart
    links = f"<a href={private.url}q/7>Löschen</a><a href={private.url}r/7 data-confirm=?>Go</a>"
    public.routes["/"] = page(f"{private.url}a") + links
    private.routes["*"] = lambda _: page()
    seeds = [public.url, private.url.replace("//", "//ann:secret@")]
    crawlrank.crawl("many.db", seeds, rank=False, **QUICK, **SHARDS)
    assert sorted(private.paths) == ["/", "/a"]
    assert rows(gathered(), "SELECT count(*) FROM pages WHERE cause = 'action'") == [(2,)]


@pytest.mark.parametrize("seed", [100, 101])
def test_after_a_wall_one_more_run_gives_the_unbroken_crawl(apart, seed):
    walled, other = apart
    wall = walled.routes["*"] = Wall({})
    other.routes["/"] = page(walled.url + "docs/5", walled.url + "nowhere")
    break_and_mend(wall, seed, [walled.url, other.url], **SHARDS)
    assert_same_crawl(crawlrank.open("site.db").gather("all.db").path, "whole.db")


def test_a_wall_on_one_shard_leaves_the_crawl_incomplete(apart, cli):
    walled, other = apart
    wall = walled.routes["*"] = Wall(sectioned_site())
    other.routes["/"] = page()
    wall.build("challenge", start=12)
    summary = crawlrank.crawl("many.db", [walled.url, other.url], **QUICK, **SHARDS)
    assert summary.outcome == "incomplete" and f"{summary.queued} URLs left" in summary.reason
    assert cli("audit", gathered(), "--fail-on", "loop").code == 3
