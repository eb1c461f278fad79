import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import crawlrank
from crawlrank.cli.main import run
from tests.servers import Site

COMMAND = [sys.executable, "-m", "crawlrank"]

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Crawl(crawlrank.Database):
    """A database, with its URLs shortened to paths for the site of the first seed."""

    origin = ""

    def rows(self, query):
        return [
            tuple(v.removeprefix(self.origin) if isinstance(v, str) else v for v in row.values())
            for row in self.sql(query)
        ]

    def column(self, name, table="pages"):
        return dict(self.rows(f"SELECT url, {name} FROM {table}"))

    def fetched(self):
        return {url for url, status in self.column("status").items() if status == 200}


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if re.match("(?i)CRAWLRANK_|.*_proxy$", name)]:
        monkeypatch.delenv(name)


@pytest.fixture
def serve():
    sites = []

    def start(routes, **where):
        sites.append(Site(routes, **where))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture
def crawl():
    def run_crawl(*seeds, db="site.db", **settings):
        urls = [getattr(seed, "url", seed) for seed in seeds]
        summary = crawlrank.crawl(db, urls, **{"delay": 0, **settings})
        result = Crawl(db)
        result.summary = summary
        result.origin = "/".join(result.sql("SELECT url FROM pages")[0]["url"].split("/")[:3])
        return result

    return run_crawl


@pytest.fixture
def cli(capsys):
    def invoke(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return invoke


@pytest.fixture
def spawn():
    """Starts the command as a process of its own."""
    processes = []

    def start(*arguments, **options):
        command = [*COMMAND, *map(str, arguments)]
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def public_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    return folder if folder.is_dir() else pytest.skip("the public data is absent")
