"""Everything but Ray itself: real shards, files and servers, with threads for actors."""

import shutil
from pathlib import Path

import pytest

import crawlrank
from crawlrank.storage.locks import exclusive
from tests.cluster.shard_files import (
    QUICK,
    SHARDS,
    assert_cash_is_conserved_and_outboxes_empty,
    gathered,
    shard_files,
    total,
)
from tests.cluster.web import assert_same_crawl, rows
from tests.servers import page

pytestmark = pytest.mark.usefixtures("threads_for_actors")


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


def test_gather_fills_every_table_that_one_machine_does(web):
    def filled(file):
        tables = rows(file, "SELECT name FROM sqlite_master WHERE type = 'table'")
        return {name for (name,) in tables if rows(file, f"SELECT 1 FROM {name} LIMIT 1")}

    # The next crawl rebuilds the first two, and the order of fetching decides on the third.
    assert filled("one.db") - filled(gathered()) <= {"bands", "crawl_starts", "traps"}


def test_cash_is_conserved_and_the_outboxes_are_empty(web):
    assert_cash_is_conserved_and_outboxes_empty()


def test_status_and_top_cover_all_shards(web):
    many, whole = crawlrank.open("many.db"), crawlrank.open(gathered())
    # Only `gather` sees a redirect loop across shards, so problems differ.
    varying = ("shard", "last run", "fetched", "problem")

    def facts(db):
        return {tuple(r.values()) for r in db.status() if r["section"] not in varying}

    assert facts(many) == facts(crawlrank.open("one.db"))
    for by in ("pagerank", "authority", "hub"):
        assert many.top(0, by=by) == whole.top(0, by=by)
    opic = [{row["url"]: row["opic"] for row in db.top(0, by="opic")} for db in (many, whole)]
    assert opic[0] == pytest.approx(opic[1])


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


def test_a_gathered_crawl_does_not_go_on_without_its_login(serve):
    site = serve({"/": page("/a"), "/a": page()})
    crawlrank.crawl("many.db", site.url, **QUICK, **SHARDS, auth="a:b", max_pages=1, rank=False)
    with pytest.raises(crawlrank.CrawlrankError, match="never stored"):
        crawlrank.crawl(gathered(), **QUICK)
    assert site.paths == ["/"]
