import csv
import io
import json
import os
import pty
import subprocess
import sys

import pytest

from tests.servers import Reply, page, random_site


def test_output_forms(serve, crawl, cli):
    crawl(serve(random_site(1, 40)))
    rows = json.loads(cli("top", "site.db", "--json", "-n", 0).out)
    assert len(rows) > 20 == len(cli("top", "site.db").out.splitlines()) - 2
    assert [row["pagerank"] for row in rows] == sorted((r["pagerank"] for r in rows), reverse=True)
    assert (
        list(map(json.loads, cli("top", "site.db", "--nl", "-n", 3).out.splitlines())) == rows[:3]
    )
    for form, separator in (("--csv", ","), ("--tsv", "\t")):
        read = csv.DictReader(io.StringIO(cli("top", "site.db", form).out), delimiter=separator)
        assert [float(row["pagerank"]) for row in read] == [row["pagerank"] for row in rows[:20]]
    assert cli("sql", "site.db", "SELECT 1 AS a, 2 AS a WHERE 0", "--csv").out == "a,a_2\n"
    for command in (["status"], ["duplicates"], ["top", "--by", "opic"], ["top", "--by", "hub"]):
        assert json.loads(cli(command[0], "site.db", *command[1:], "--json").out)


@pytest.mark.parametrize("form", [[], ["--json"], ["--nl"], ["--csv"], ["--tsv"]])
def test_page_text_stays_text(serve, crawl, cli, form):
    crawl(serve({"/": page(title="=cmd()\x1b]0;x\x07\x9b2J\u202e[red]")}))
    out = cli("top", "site.db", *form).out
    assert "[red]" in out and not set(out) & set("\x1b\x07\x9b\u202e")
    assert ("'=cmd()" in out) == (form in (["--csv"], ["--tsv"]))


def test_each_mistake_gives_one_line(serve, crawl, cli, tmp_path):
    site = serve({"/": page(), "/forbidden": Reply(status=403)})
    barred, dead = serve({"/robots.txt": "User-agent: *\nDisallow: /"}), serve({})
    dead.stop()
    crawl(site)
    for code, cause, *arguments in [
        (1, "connection refused", "crawl", "1.db", dead.url),
        (1, "HTTP 403", "crawl", "2.db", site.url + "forbidden"),
        (1, "disallowed by robots.txt", "crawl", "3.db", barred.url),
        (1, "https://127.0.0.1", "crawl", "4.db", site.url.removeprefix("http://")),
        (1, "there is no folder", "crawl", "absent/x.db", site.url),
        (1, "it is a folder", "crawl", tmp_path, site.url),
        (2, "--dealy", "crawl", "x.db", site.url, "--dealy", 1),
        (2, "needs a budget", "crawl", "x.db", site.url, "--scope", "web"),
        (2, "not valid CSS", "crawl", "x.db", site.url, "--content-selector", "a["),
        (2, "seed URL", "crawl", "x.db"),
        (2, "not a valid", "crawl", "x.db", "ftp://x/"),
        (1, "does not exist", "top", "x.db"),
        (1, "matches no page", "topic", "add", "site.db", "t", "--match", "/none/*"),
        (1, "no topic", "top", "site.db", "--topic", "t"),
        (1, "no such table", "sql", "site.db", "SELECT * FROM absent"),
    ]:
        result = cli(*arguments)
        assert (result.code, result.out, result.err.count("\n")) == (code, "", 1), result
        assert cause in result.err
    assert not (tmp_path / "x.db").exists()
    (tmp_path / "crawlrank.toml").write_text("dealy = 1")
    assert "unknown setting 'dealy' in crawlrank.toml" in cli("crawl", "site.db").err


def test_a_run_says_what_it_inherits(serve, crawl, cli):
    crawl(serve({"/": page()}), exclude="/a b*", damping=0.5)
    assert "--exclude '/a b*' --damping 0.5" in cli("crawl", "site.db").err


def test_the_demo_with_live_progress(cli):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "crawlrank.demo", "demo.db", "--delay", "0.1"]
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        while b"ranked" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert process.returncode == 0
    assert shown.count(b"queued") > 2 and b"\x1b[2K" in shown
    assert "brewing?print" in cli("duplicates", "demo.db").out


def test_every_repeats(serve, spawn):
    site = serve({"/": page()})
    process = spawn("crawl", "site.db", site.url, "--refresh", "--every", "0.3s", "--delay", 0)
    rounds = (line for line in process.stderr if line.startswith("next run"))
    assert all(next(rounds) for _ in range(3))
    process.terminate()
    assert process.wait() == 130
    assert len(site.paths) >= 3
