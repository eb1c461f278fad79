import gzip
import os
import re
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

import crawlrank
from crawlrank import CrawlrankError
from crawlrank.config.causes import Cause
from crawlrank.storage import schema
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
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, script])
    script.write_text("CREATE TABLE notes (a);\nCREATE TABLE broken (;\n")
    with pytest.raises(CrawlrankError), connect(Path("site.db")):
        pass
    script.write_text("CREATE TABLE notes (a);\nINSERT INTO notes SELECT url FROM pages;\n")
    assert db.rows("SELECT * FROM notes") == [("/",)]
    assert db.rows("PRAGMA user_version") == [(len(schema.MIGRATIONS),)]


def open_whole(fixture, monkeypatch, is_writable):
    stored = gzip.decompress(Path(__file__).with_name(fixture).read_bytes())
    Path("old.db").write_bytes(stored)
    with closing(sqlite3.connect("old.db")) as old:
        names = (*PUBLIC, "changes", "runs")
        before = {name: old.execute(f"SELECT * FROM {name}").fetchall() for name in names}
    if not is_writable:
        monkeypatch.setattr(os, "access", lambda *_: False)  # root may write to any file
    db = crawlrank.open("old.db")
    for name, rows in before.items():
        width = len(rows[0]) if rows else 0  # later formats add columns at the end
        assert [tuple(row.values())[:width] for row in db.sql(f"SELECT * FROM {name}")] == rows
    assert not db.sql("SELECT url FROM pages WHERE (reason ISNULL) != (cause ISNULL)")
    return db, stored


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_file_of_format_4_opens_whole_and_gains_causes(monkeypatch, is_writable):
    """A crawl and a refresh by release 0.2.0, of a site that fails in each way that it names."""
    db, _ = open_whole("format4.db.gz", monkeypatch, is_writable)

    def by_name(rows, column):
        return {row["url"].rpartition("/")[2]: row[column] for row in rows}

    causes = """forbidden=forbidden legal=forbidden unavailable=http_error limited=rate_limited
        login-now=login away=temporary_redirect banned=robots hangs=timeout slow=timeout
        drip=timeout large=too_large reset=cut_off garbled=bad_encoding nowhere=bad_redirect
        loop=redirect_loop loop2=redirect_loop malformed=malformed delay=long_wait wait=long_wait
        norules=robots_unreadable dead=connection private=robots skip=excluded"""
    stored = by_name(db.sql("SELECT url, cause FROM pages WHERE cause NOTNULL"), "cause")
    assert stored == dict(pair.split("=") for pair in causes.split())
    external = {"busy", "delay", "wait", "norules", "dead", "missing"}
    assert external.intersection(by_name(db.audit("broken_link"), "kind")) == {"dead", "missing"}
    if is_writable:
        assert db.rank().ranked
        assert by_name(db.sql("SELECT * FROM pages"), "cause")["unlinked"] == "no_path"


def test_the_sentences_of_older_formats_get_their_causes(monkeypatch):
    sentences = {
        "host name not found": "dns",
        "no route to host": "connection",
        "TLS certificate rejected: self-signed certificate": "certificate",
        "TLS failed: wrong_version_number": "tls",
        "proxy: host name not found": "proxy",
        "the proxy answered 503": "proxy_refused",
        "the proxy wants a login (407)": "proxy_refused",
        "private address (see --allow-private)": "private_address",
        "robots.txt could not be read: host name not found": "robots_unreadable",
        "the host asks for 9000 s between requests": "long_wait",
        "could not be parsed: timeout after HTTP 403": "unparsable",
        "parsing it took too long or crashed the worker": "parse_limit",
        "the capture is cut off or too large": "too_large",
        "the URL cannot be requested": "invalid_url",
        "unreadable response (KeyError)": "malformed",
        "connection closed without an answer": "cut_off",
        "redirect without a usable Location: a temporary redirect": "bad_redirect",
        "kept from an earlier crawl; now a login page": "login",
        "kept from an earlier crawl; now HTTP 401": "forbidden",
    }
    walled = "kept from an earlier crawl; now HTTP 403"
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:4])
        patch.setattr(schema, "LATER_PUBLIC", [])
        with connect(Path("old.db"), create=True) as db:
            db.executemany("INSERT INTO fetches (reason) VALUES (?)", zip([*sentences, walled]))
            db.executescript("""
                INSERT INTO runs (kind, started_at, outcome, settings)
                VALUES ('refresh', '', 'failed: the refresh stopped', '');
                INSERT INTO page_changes SELECT 1, max(id), 'kept', 200, 403 FROM fetches""")
            db.executemany("INSERT INTO hosts (origin, note) VALUES ('', ?)", zip(sentences))
    with connect(Path("old.db")) as db:
        assert dict(db.execute("SELECT reason, cause FROM fetches")) == sentences | {walled: "wall"}
        assert dict(db.execute("SELECT note, cause FROM hosts")) == sentences
        assert not db.execute(
            "SELECT * FROM states WHERE (reason ISNULL) != (cause ISNULL)"
        ).fetchall()
        assert {cause for (cause,) in db.execute("SELECT cause FROM states")} <= {None, *Cause}


def test_the_docs_list_every_cause():
    text = Path(__file__).parents[2].joinpath("docs", "sql.md").read_text(encoding="utf-8")
    table = text.partition("## Causes")[2].partition("\n## ")[0].partition("|---|")[2]
    cells = (line.split("|")[1] for line in table.splitlines() if line.startswith("| `"))
    listed = [cause for cell in cells for cause in re.findall(r"`(\w+)`", cell)]
    assert sorted(listed) == sorted(set(Cause) - {Cause.WORKER_LOST})


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_file_of_format_1_opens_whole(monkeypatch, is_writable):
    """The demo site, with a topic, as release 0.1.0 wrote it."""
    db, stored = open_whole("format1.db.gz", monkeypatch, is_writable)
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


def test_an_upgrade_that_fails_leaves_none_of_its_earlier_steps(monkeypatch, tmp_path):
    crawlrank.load("file.db", links=[("a", "b")])
    scripts = [tmp_path / "sound.sql", tmp_path / "broken.sql"]
    scripts[0].write_text("DELETE FROM edges;\n")
    scripts[1].write_text("CREATE TABLE broken (;\n")
    with monkeypatch.context() as patch, pytest.raises(CrawlrankError, match="syntax"):
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, *scripts])
        crawlrank.open("file.db").status()
    assert crawlrank.open("file.db").sql("SELECT target FROM links") == [{"target": "b"}]


def test_creating_a_file_waits_for_another_writer():
    other = sqlite3.connect("new.db", isolation_level=None, check_same_thread=False)
    other.executescript("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE")
    release = threading.Timer(0.5, other.close)
    release.start()
    with connect(Path("new.db"), create=True) as db:
        assert db.execute("SELECT count(*) FROM pages").fetchone() == (0,)
    release.join()
