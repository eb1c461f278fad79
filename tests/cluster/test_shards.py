"""Everything but Ray itself: real shards, files and servers, with threads for actors."""

import os
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import crawlrank
from crawlrank.cluster.actors import Unreachable
from crawlrank.cluster.crawl import driver
from crawlrank.cluster.crawl.actor import ShardCrawler
from crawlrank.cluster.partition import Part
from crawlrank.cluster.rank.actor import ShardRanker
from crawlrank.storage.codes import TOTAL_CASH
from crawlrank.storage.locks import exclusive
from tests.cluster.threads import stand_in_for_ray
from tests.cluster.web import assert_same_crawl, interlink, rows
from tests.servers import Reply, Site, page, redirect
from tests.walls import Wall, break_and_mend, sectioned_site

QUICK = {"delay": 0, "workers": 1}
SHARDS = {"ray": "threads", "shards": 3}


@pytest.fixture(autouse=True)
def _without_ray(monkeypatch, request):
    if "not_installed" not in request.node.name:
        stand_in_for_ray(monkeypatch)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawled")
    sites = [Site({}, address=f"127.0.0.{number}") for number in range(1, 9)]
    interlink(sites, pages=16)
    seeds = [site.url for site in sites]
    with pytest.MonkeyPatch.context() as patch:
        stand_in_for_ray(patch)
        crawlrank.crawl(folder / "one.db", seeds, **QUICK)
        crawlrank.crawl(folder / "many.db", seeds, **QUICK, **SHARDS)
    yield SimpleNamespace(folder=folder, sites=sites, seeds=seeds)
    for site in sites:
        site.stop()


@pytest.fixture
def web(crawled):
    """With copies of one.db and of many.db and its shards in the current folder."""
    shutil.copytree(crawled.folder, ".", dirs_exist_ok=True)
    return crawled


@pytest.fixture
def apart(serve):
    """Two empty sites that fall to different shards."""
    sites = [serve({}, address=f"127.0.0.{number}") for number in range(1, 5)]
    return list({Part(0, 3).owner(site.origin): site for site in sites}.values())[:2]


def gathered(**options):
    Path("all.db").unlink(missing_ok=True)
    crawlrank.open("many.db").gather("all.db", **options)
    return "all.db"


def shard_files():
    return sorted(Path("many.db-shards").glob("*.db"))


def total(files, query):
    return sum(rows(file, query)[0][0] or 0 for file in files)


def test_the_gathered_crawl_equals_one_on_one_machine(web, cli):
    assert cli("gather", "many.db", "all.db").code == 0
    assert_same_crawl("all.db", "one.db")
    traits = "SELECT url, traits FROM fetches JOIN urls USING (id) WHERE digest NOTNULL ORDER BY 1"
    assert rows("all.db", traits) == rows("one.db", traits) != []
    across = (
        "SELECT count(*) FROM copies WHERE original < 0",
        "SELECT count(*) FROM folds WHERE node < 0",
    )
    assert all(total(shard_files(), query) for query in across)
    assert rows("all.db", "SELECT kind FROM runs") == [("crawl",), ("rank",), ("gather",)]
    assert not crawlrank.open("all.db").rank().ranked
    assert crawlrank.crawl("all.db", **QUICK).pages == 0
    assert "exists already" in cli("gather", "many.db", "all.db").err


def test_cash_is_conserved_and_the_outboxes_are_empty(web):
    virtual = "SELECT value FROM meta WHERE key = 'opic_virtual_cash'"
    held = "SELECT sum(cash) FROM frontier"
    assert total(shard_files(), virtual) + total(shard_files(), held) == TOTAL_CASH
    assert total(shard_files(), "SELECT count(*) FROM outbox") == 0


def test_status_and_top_cover_all_shards(web):
    many, whole = crawlrank.open("many.db"), crawlrank.open(gathered())

    varying = (
        "shard",
        "last run",
        "fetched",
        "problem",
    )  # only `gather` sees a redirect loop across shards

    def facts(db):
        return {tuple(r.values()) for r in db.status() if r["section"] not in varying}

    assert facts(many) == facts(crawlrank.open("one.db"))
    for by in ("pagerank", "authority", "hub"):
        assert many.top(0, by=by) == whole.top(0, by=by)
    opic = [{row["url"]: row["opic"] for row in db.top(0, by="opic")} for db in (many, whole)]
    assert opic[0] == pytest.approx(opic[1])


@pytest.mark.parametrize(
    "settings",
    [
        {"similarity": 0.7, "site_votes": "off", "damping": 0.95},
        {"include_unfetched": True, "keep_duplicates": True},
    ],
)
def test_topics_and_settings_rank_as_on_one_machine(web, settings):
    Path("topics.csv").write_text(f"topic,url\nfile,{web.seeds[2]}\nfile,*/p9\nfile,http://no/\n")
    counts = []
    for db in map(crawlrank.open, ("one.db", "many.db")):
        db.topic_add("twos", web.seeds[1].removeprefix("http://"), match="/p2")
        db.topic_add("one host", match=f"{web.seeds[3]}*")
        db.topic_import("topics.csv")
        counts.append((db.topic_list(), db.rank(**settings).links))
    assert counts[0] == counts[1]
    assert_same_crawl(gathered(), "one.db")
    assert db.top(5, topic="twos") == crawlrank.open("all.db").top(5, topic="twos")
    assert not db.rank(**settings).ranked


def test_a_ranking_starts_again_when_a_part_is_lost(web, monkeypatch):
    post, faults = ShardRanker.post, [Unreachable("it died")]

    def post_with_a_fault(shard, step, *arguments):
        if step > 100 and faults:
            raise faults.pop()
        post(shard, step, *arguments)

    monkeypatch.setattr(ShardRanker, "post", post_with_a_fault)
    assert crawlrank.open("many.db").rank(force=True).ranked and not faults
    assert_same_crawl(gathered(), "one.db")


def test_other_commands_point_to_gather(web, cli):
    for command, *arguments in (
        ["duplicates"],
        ["sql", "SELECT count(*) FROM pages"],
        ["export", "out.csv"],
        ["rank", "--reverse"],
        ["top", "--by", "host"],
        ["search", "word"],
        ["audit"],
        ["report", "-o", "out.html"],
        ["import", "--pages", "pages.jsonl"],
    ):
        result = cli(command, "many.db", *arguments)
        assert result.code == 1 and "crawlrank gather many.db" in result.err, command
    with pytest.raises(crawlrank.CrawlrankError, match="crawlrank gather many"):
        crawlrank.open("many.db").minhashes()
    assert len(crawlrank.open("many.db").sql("SELECT * FROM shards JOIN runs")) == 6
    assert "one shard of a crawl" in cli("crawl", shard_files()[0]).err


def test_mistakes_are_refused(web, cli):
    for arguments, code, cause in (
        (["crawl", "many.db", "--shards", 4], 2, "has 3"),
        (["crawl", "one.db", "--ray", "threads"], 2, "into a new file"),
        (["crawl", "new.db", web.seeds[0], "--shards", 2], 2, "with --ray"),
        (["rank", "one.db", "--ray", "threads"], 2, "not in shards"),
        (["gather", "one.db", "new.db"], 1, "nothing to gather"),
    ):
        result = cli(*arguments)
        assert result.code == code and cause in result.err
    with exclusive(Path("many.db"), "crawl"):
        assert "already running" in cli("crawl", "many.db").err
        assert "already running" in cli("gather", "many.db", "new.db").err
    assert not Path("new.db").exists()


def test_ray_not_installed(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    result = cli("crawl", "new.db", "http://127.0.0.1:9/", "--ray", "local")
    assert result.code == 1 and "needs Ray" in result.err
    assert not list(Path().iterdir())
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"


def test_starting_up_is_no_part_of_the_time_budget(crawled, monkeypatch):
    start = ShardCrawler.start
    monkeypatch.setattr(
        ShardCrawler, "start", lambda *arguments: time.sleep(1.2) or start(*arguments)
    )
    summary = crawlrank.crawl("many.db", crawled.seeds, **QUICK, **SHARDS, max_time=1, rank=False)
    assert summary.pages > 0


def test_gather_fills_every_table_that_one_machine_does(web):
    def filled(file):
        tables = rows(file, "SELECT name FROM sqlite_master WHERE type = 'table'")
        return {name for (name,) in tables if rows(file, f"SELECT 1 FROM {name} LIMIT 1")}

    # The next crawl rebuilds the first two, and the order of fetching decides on the third.
    assert filled("one.db") - filled(gathered()) <= {"bands", "crawl_starts", "traps"}


def test_a_lost_shard_is_an_error_and_the_rest_can_be_saved(crawled, cli):
    crawlrank.crawl("many.db", crawled.seeds, **QUICK, **SHARDS, max_pages=20, rank=False)
    lost = shard_files()[1]
    old = lost.read_bytes()
    crawlrank.crawl("many.db", **QUICK, rank=False)
    lost.write_bytes(old)
    for verb in ("crawl", "rank"):
        assert "shard 1 on here is older" in cli(verb, "many.db").err
    shutil.copy("many.db", "copy.db")
    assert "belongs to" in cli("crawl", "copy.db").err
    lost.unlink()
    for command in (["crawl"], ["rank"], ["gather", "all.db"]):
        result = cli(command[0], "many.db", *command[1:])
        assert result.code == 1 and "shard 1 is missing" in result.err
    assert not lost.exists()
    assert crawlrank.crawl(gathered(partial=True), **QUICK).pages > 0
    fetched = "SELECT url, title, in_sitemap FROM pages WHERE status"
    assert set(rows("all.db", fetched)) == set(rows(crawled.folder / "one.db", fetched))


def test_parcels_that_come_twice_or_late_count_once(crawled, monkeypatch):
    deliver = ShardCrawler.deliver
    with monkeypatch.context() as patch:  # they arrive, but the sender never hears of it
        patch.setattr(ShardCrawler, "deliver", lambda *arguments: deliver(*arguments) * 0)
        patch.setattr(driver, "_HAND_OVER_SECONDS", 0.5)
        summary = crawlrank.crawl("many.db", crawled.seeds, **QUICK, **SHARDS, max_pages=31)
        assert (summary.outcome, summary.pages) == ("page budget", 31)
        patch.setattr(ShardCrawler, "deliver", lambda *_: 0)
        crawlrank.crawl("many.db", **QUICK, max_pages=30, rank=False)
    assert total(shard_files(), "SELECT count(*) FROM outbox")
    crawlrank.crawl(gathered(), **QUICK)
    assert_same_crawl("all.db", crawled.folder / "one.db")
    crawlrank.crawl("many.db", **QUICK)
    assert_same_crawl(gathered(), crawled.folder / "one.db")
    test_cash_is_conserved_and_the_outboxes_are_empty(None)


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
