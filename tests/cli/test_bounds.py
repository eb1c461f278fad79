"""Large results, locks, kills and an old SQLite."""

import shutil
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

import crawlrank
from crawlrank.storage.locks import exclusive
from tests.bounded import run_bounded
from tests.crawler.engine.test_crashes import wait_for
from tests.servers import page

COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def small():
    Path("pages.jsonl").write_text('{"url": "a", "text": "tea"}')
    crawlrank.load("a.db", links=[("a", "b")], pages="pages.jsonl")


@pytest.fixture
def other_writer(small):
    with closing(sqlite3.connect("a.db", isolation_level=None, check_same_thread=False)) as db:
        yield db


def test_sql_holds_no_more_than_a_few_rows(small):
    code = f"""
        from crawlrank.cli.main import run

        query = "{COUNTING} SELECT i, printf('%.*c', 10000, 'x') FROM n LIMIT 6000"
        for form in (["--csv"], ["--nl"], ["--json"], []):
            assert run(["sql", "a.db", query, *form]) == 0
    """
    run_bounded(code, megabytes=64, stdout=subprocess.DEVNULL)


def test_late_rows_are_whole_and_a_late_error_fails(small, cli):
    lines = cli("sql", "a.db", f"{COUNTING} SELECT i / 10001 * 123456 i FROM n", "-n", 10_001).out
    assert lines.split()[-2:] == ["0", "123456"]
    result = cli("sql", "a.db", f"{COUNTING} SELECT json(iif(i < 50, i, '{{')) FROM n", "--json")
    assert result.code == 1 and "the query failed" in result.err and "]" not in result.out


def test_a_writer_waits_its_turn(other_writer):
    other_writer.execute("BEGIN IMMEDIATE")
    threading.Timer(0.5, other_writer.commit).start()
    assert crawlrank.open("a.db").topic_add("t", ["a"]) == 1


def test_ctrl_c_ends_the_wait_for_a_lock(other_writer, spawn, serve):
    other_writer.execute("BEGIN IMMEDIATE")
    site = serve({"/": page()})
    commands = (["topic", "add", "a.db", "t", "a"], ["crawl", "a.db", site.url])
    for process in [spawn(*command) for command in commands]:
        assert "waiting for another program" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_ctrl_c_ends_the_wait_for_the_index(small):
    main = threading.main_thread().ident
    with exclusive(Path("a.db"), "index"), pytest.raises(KeyboardInterrupt):
        threading.Timer(0.5, signal.pthread_kill, (main, signal.SIGINT)).start()
        crawlrank.open("a.db").search("tea")


def test_ctrl_c_ends_a_crawl_that_cannot_write(serve, spawn):
    site = serve({"*": lambda request: page(f"{len(site.requests)}")})
    process = spawn("crawl", "a.db", site.url, "--delay", 0.02)
    wait_for(lambda: len(site.paths) > 3, process)
    with closing(sqlite3.connect("a.db", timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert "Traceback" not in process.stderr.read()


def test_the_file_alone_keeps_up_with_a_crawl(serve, spawn):
    site = serve({"*": lambda request: page(f"{len(site.requests)}")})
    process = spawn("crawl", "a.db", site.url, "--delay", 0.05)

    def pages_in_a_copy():
        time.sleep(0.2)
        shutil.copy("a.db", "copy.db")
        try:
            return len(crawlrank.open("copy.db").sql("SELECT 1 FROM pages WHERE status = 200"))
        except crawlrank.CrawlrankError:  # copied while it was being written
            return 0

    for asked in (1, 30):
        wait_for(lambda asked=asked: len(site.paths) >= asked, process)
        wait_for(lambda asked=asked: pages_in_a_copy() >= asked, process)
    assert len(site.paths) < 400


@pytest.mark.parametrize("version", [(3, 26, 0), (3, 34, 1)])
def test_an_old_sqlite_is_named_before_anything_is_written(small, cli, serve, monkeypatch, version):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    for command in (["status", "a.db"], ["crawl", "new.db", serve({}).url]):
        result = cli(*command)
        assert result.code == 1 and "needs SQLite 3.35" in result.err
        assert f"has 3.{version[1]}." in result.err and not list(Path().glob("new.db*"))
