import random
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import time

import psutil
import pytest

import crawlrank
from tests.servers import page, random_site

COMPARED = (
    "SELECT url, state, status, reason, title, text, depth, redirect_to, canonical, duplicate_of"
    " FROM pages ORDER BY url",
    "SELECT * FROM links ORDER BY source, target",
    "SELECT * FROM ranked_links ORDER BY source, target",
)


def wait_for(condition, process=None):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def fetched_so_far():
    rows = crawlrank.open("site.db").status()
    return next(r["value"] for r in rows if (r["section"], r["name"]) == ("pages", "fetched"))


def assert_same(db, unbroken):
    assert db.rows("PRAGMA integrity_check") == [("ok",)]
    for query in COMPARED:
        assert db.rows(query) == unbroken.rows(query)
    assert db.column("pagerank", "scores") == pytest.approx(
        unbroken.column("pagerank", "scores"), abs=2e-9
    )


def test_killed_twenty_times_it_ends_like_an_unbroken_crawl(serve, crawl, spawn):
    site, chance = serve(random_site(7, 3000)), random.Random(7)
    unbroken = crawl(site, db="unbroken.db", per_host=8)
    stored = []
    for round_ in range(20):
        asked = len(site.requests)
        process = spawn("crawl", "site.db", site.url, "--delay", "0.003")
        if round_ % 5:  # the others die while starting
            wait_for(lambda asked=asked: len(site.requests) > asked, process)
        time.sleep(chance.uniform(0, 0.9))
        family = psutil.Process(process.pid).children(recursive=True)
        assert process.poll() is None
        process.kill()
        process.wait()
        wait_for(lambda family=family: not any(map(is_alive, family)))
        if round_ % 5:
            stored.append(fetched_so_far())
    assert stored == sorted(stored) and stored[-1] > stored[0]
    assert_same(crawl(site, per_host=8), unbroken)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_hung_worker_loses_nothing(serve, crawl, spawn, blow):
    site = serve(random_site(3, 300))
    unbroken, asked = crawl(site, db="unbroken.db"), len(site.requests)
    limits = ["--timeout", 1, "--max-bytes", "100KB"]
    process = spawn("crawl", "site.db", site.url, "--delay", "0.004", "--workers", 1, *limits)
    wait_for(lambda: len(site.requests) > asked + 40, process)
    psutil.Process(process.pid).children(recursive=True)[-1].send_signal(blow)
    assert process.wait() == 0
    assert_same(crawl(), unbroken)


def test_a_full_disk_is_an_error_and_the_crawl_resumes(serve, crawl, spawn):
    site = serve(random_site(4, 1500))
    unbroken = crawl(site, db="unbroken.db", per_host=8)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    process = spawn("crawl", "site.db", site.url, "--delay", 0, preexec_fn=little_room)
    assert process.wait() == 1
    assert process.stderr.read().splitlines()[-1].startswith("error: site.db: ")
    assert_same(crawl(site, per_host=8), unbroken)


def test_ctrl_c_saves_and_others_work_beside_a_crawl(serve, crawl, spawn, cli):
    site = serve(random_site(2, 2000))
    process = spawn("crawl", "site.db", site.url, "--delay", "0.02")
    wait_for(lambda: len(site.requests) > 60, process)
    second = cli("crawl", "site.db")
    assert (second.code, second.err) == (1, "error: another crawl is already running on site.db\n")
    assert cli("rank", "site.db").code == 0
    assert site.origin in cli("top", "site.db").out
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert "crawlrank crawl site.db" in process.stderr.read()
    assert fetched_so_far() == len(site.paths)


def test_an_unguarded_script_beside_a_config_module(serve, tmp_path):
    site = serve({"/": page()})
    (tmp_path / "config.py").write_text("raise SystemExit('the wrong config')")
    (tmp_path / "job.py").write_text(
        f"import crawlrank\nprint(crawlrank.crawl('site.db', {site.url!r}, delay=0).pages)"
    )
    assert subprocess.check_output([sys.executable, "job.py"], text=True) == "1\n"


def test_two_crawls_at_once_in_one_process(serve, crawl):
    site = serve(random_site(6, 100))
    other = threading.Thread(target=crawl, args=(site,), kwargs={"db": "other.db"})
    other.start()
    db = crawl(site)
    other.join()
    assert_same(db, crawl(db="other.db"))


def test_a_commit_that_fails_half_way_leaves_no_page_without_its_links(serve, crawl, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    site = serve(random_site(5, 30))
    crawl(site, max_pages=3)
    with monkeypatch.context() as patch, pytest.raises(crawlrank.CrawlrankError, match="is full"):
        patch.setattr("crawlrank.storage.crawl.batch.pack_links", fail)
        crawl()
    assert_same(crawl(), crawl(site, db="unbroken.db"))
