"""The command in a script: exit codes, `--quiet` and closed pipes."""

import os
from pathlib import Path

import pytest

import crawlrank
from crawlrank.cli.main import commands
from crawlrank.config.errors import Incomplete
from tests.servers import Reply, page
from tests.test_docs import walk


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def test_an_incomplete_crawl_exits_with_3_and_is_repeated(cli, monkeypatch):
    endings = [KeyboardInterrupt(), Incomplete("second"), Incomplete("first"), Incomplete("once")]

    def crawl(*_, **__):
        raise endings.pop()

    monkeypatch.setattr(crawlrank, "crawl", crawl)
    assert cli("crawl", "x.db", "--quiet") == (3, "", "incomplete: once\n")
    code, _, err = cli("crawl", "x.db", "--every", "0.01s", "--quiet")
    assert code == 130 and err.startswith("incomplete: first\nincomplete: second\ninterrupted")


def test_quiet_leaves_data_warnings_and_errors(serve, cli):
    assert all("--quiet" in options[-1].opts for _, options in walk(commands))
    site = serve({"/": page("/a", text="walrus"), "/a": page(), "/no": Reply(status=404)})
    assert cli("--quiet", "crawl", "a.db", site.url, "--delay", 0) == (0, "", "")
    for command in (
        ["rank", "a.db"],
        ["audit", "a.db"],
        ["search", "a.db", "walrus", "-seal"],
        ["export", "a.db", "a.csv"],
        ["report", "a.db"],
        ["topic", "add", "a.db", "t", site.url],
    ):
        loud = cli(*command)
        assert loud.err
        for place in (0, 1, len(command)):
            assert cli(*command[:place], "--quiet", *command[place:]) == (0, loud.out, "")
    assert "has changed since" in cli("top", "a.db", "--quiet").err
    assert cli("top", "absent.db", "--quiet").err.startswith("error: ")
    assert cli("top", "--quiet").err.startswith("error: ")


def test_a_reader_that_has_seen_enough_is_no_failure(serve, crawl, spawn, closed_pipe):
    crawl(serve({"/": page("/gone")}))
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    Path("out.csv").symlink_to("/dev/stdout")
    for code, *command in (
        (0, "--help"),
        (0, "status", "site.db"),
        (0, "sql", "site.db", endless, "--csv", "-n", 100_000),
        (0, "export", "site.db", "out.csv", "--table", "pages"),
        (1, "audit", "site.db", "--fail-on", "broken_link"),
    ):
        process = spawn("--quiet", *command, stdout=closed_pipe)
        err = process.communicate(timeout=120)[1]
        assert process.returncode == code and err.count("\n") == code, (command, err)


def test_a_job_goes_on_when_nobody_reads_its_messages(spawn):
    Path("links.csv").write_text("a,b\nb,c\n")
    process = spawn("import", "a.db", "--links", "links.csv")
    process.stderr.close()
    process.stderr = None
    assert process.wait(120) == 0 and len(crawlrank.open("a.db").sql("SELECT * FROM links")) == 2
