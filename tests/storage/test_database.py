import gzip
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import crawlrank
from crawlrank import CrawlrankError
from crawlrank.storage import database
from crawlrank.storage.database import connect
from tests.servers import page

PUBLIC = {
    "pages": "url host state status reason content_type title description h1 lang text depth "
    "fetch_order fetched_at redirect_to canonical noindex in_sitemap duplicate_of similarity opic "
    "cause",
    "links": "source target anchor nofollow in_content weight",
    "bad_links": "source href reason cause",
    "alternates": "url lang alternate",
    "ranked_links": "source target weight",
    "scores": "url pagerank link_score hub authority inlinks outlinks",
    "topic_scores": "topic url score",
}


def test_the_public_names_and_their_indexes(serve, crawl):
    db = crawl(serve({"/": page()}))
    for name, columns in PUBLIC.items():
        assert db.sql(f"SELECT * FROM {name}").columns == columns.split()
    assert db.rows("PRAGMA journal_mode") == [("wal",)]
    for table in ("links", "ranked_links"):
        for end in ("source", "target"):
            plan = db.sql(f"EXPLAIN QUERY PLAN SELECT * FROM {table} WHERE {end} = 'x'")
            steps = "\n".join(row["detail"] for row in plan)
            assert not re.search(r"SCAN (edges|[abst])\b|MATERIALIZE|generation=\?\)", steps), steps


def run_script(script):
    with closing(sqlite3.connect("file.db")) as db:
        db.executescript(script)


@pytest.mark.parametrize("kind", ["text", "byte", "sqlite", "newer"])
def test_other_files_are_refused_untouched(cli, tmp_path, kind):
    path = tmp_path / "file.db"
    if kind == "newer":
        with connect(path, create=True) as db:
            db.execute("PRAGMA user_version = 999")
    elif kind == "sqlite":
        run_script("CREATE TABLE pages (url)")
    else:
        path.write_text("x" if kind == "byte" else "my notes\n" * 100)
    before = path.read_bytes()
    for command in (["crawl", path, "http://127.0.0.1:1/"], ["rank", path], ["status", path]):
        result = cli(*command)
        assert result.code == 1
        assert ("newer crawlrank" if kind == "newer" else "not a crawlrank database") in result.err
    assert path.read_bytes() == before


def test_a_migration_is_applied_whole_or_not_at_all(serve, crawl, monkeypatch, tmp_path):
    db, script = crawl(serve({"/": page()})), tmp_path / "next.sql"
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, script])
    script.write_text("CREATE TABLE notes (a);\nCREATE TABLE broken (;\n")
    with pytest.raises(CrawlrankError), connect(Path("site.db")):
        pass
    script.write_text("CREATE TABLE notes (a);\nINSERT INTO notes SELECT url FROM pages;\n")
    assert db.rows("SELECT * FROM notes") == [("/",)]
    assert db.rows("PRAGMA user_version") == [(len(database.MIGRATIONS),)]


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_file_of_format_1_opens_whole(monkeypatch, is_writable):
    """The demo site, with a topic, as release 0.1.0 wrote it."""
    stored = gzip.decompress(Path(__file__).with_name("format1.db.gz").read_bytes())
    Path("old.db").write_bytes(stored)
    with closing(sqlite3.connect("old.db")) as old:
        before = {name: old.execute(f"SELECT * FROM {name}").fetchall() for name in PUBLIC}
    if not is_writable:
        monkeypatch.setattr(os, "access", lambda *_: False)  # root may write to any file
    db = crawlrank.open("old.db")
    for name, rows in before.items():
        width = len(rows[0]) if rows else 0  # later formats add columns at the end
        assert [tuple(row.values())[:width] for row in db.sql(f"SELECT * FROM {name}")] == rows
    assert db.top(topic="guides") and db.status() and db.audit("broken-link")
    if is_writable:
        assert db.search("malty", topic="guides")[0]["title"].startswith("Assam")
    else:
        with pytest.raises(CrawlrankError, match="read-only"):
            db.search("malty")
        assert Path("old.db").read_bytes() == stored


@pytest.mark.parametrize(
    "query", ["DELETE FROM urls", "PRAGMA user_version = 9", "ATTACH 'x' AS x", "VACUUM INTO 'x'"]
)
def test_sql_only_reads(serve, crawl, tmp_path, query):
    db = crawl(serve({"/": page()}))
    with pytest.raises(CrawlrankError, match="only reads"):
        db.sql(query)
    assert [file.name for file in tmp_path.iterdir()] == ["site.db"]
