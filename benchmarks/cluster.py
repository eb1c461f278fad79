"""On Ray: processor time for a page beside the one-machine crawler, and memory for ranking.

`cluster crawl` and `cluster rank` run one half. All of it happens in namespaces of its own.
"""

import re
import shutil
import sqlite3
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

import crawlrank
from benchmarks.inputs.generated_shards import generate
from benchmarks.inputs.generated_sites import serve_generated
from benchmarks.inputs.sites import WORK, fresh_file
from benchmarks.processes import CRAWLRANK
from tests.cluster import network

_HOSTS, _HOST_PAGES, _LINKS, _OFF_HOST = 200, 2000, 50, 0.1
_SHORT, _LONG, _ROUNDS = 2000, 22_000, 3
_RANKED_PAGES = 400_000
_SKEW = 8  # half of the links to a host go to its first page


def main(part=None):
    if not network.is_isolated():
        if missing := network.what_is_missing():
            print(f"skipped: {missing}")
        elif network.run_isolated(
            [sys.executable, "-m", "benchmarks.cluster", *filter(None, [part])]
        ):
            sys.exit("the cluster benchmark failed")
        return
    with network.head_node():
        if part != "rank":
            _crawling()
            _storage(WORK / "cluster.db")
        if part != "crawl":
            _ranking()


def _fresh(name):
    shutil.rmtree(WORK / f"{name}-shards", ignore_errors=True)
    return fresh_file(name)


def _crawl(seeds, pages, shards):
    """The processor time that everything but the server took."""
    db = _fresh("cluster.db")
    command = [*CRAWLRANK, "crawl", db, *seeds, "--delay", 0, "--max-pages", pages, "--no-rank"]
    command += ["--ray", network.ADDRESS, "--shards", shards] if shards else []
    return _processor_time(command)


def _processor_time(command):
    """Of all processes here, since Ray's are no children of the command."""
    first, last, ended = {}, {}, threading.Event()

    def sample(into):
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process not in ours:
                    into[process] = sum(process.cpu_times()[:2])

    def keep_sampling():
        while not ended.wait(0.1):
            sample(last)

    ours = {psutil.Process()} | {
        p for p in psutil.Process().children() if "benchmarks.inputs.generated_sites" in p.cmdline()
    }
    sample(first)
    sampler = threading.Thread(target=keep_sampling)
    sampler.start()
    _run(command)
    ended.set()
    sampler.join()
    return sum(seconds - first.get(process, 0) for process, seconds in last.items())


def _run(command):
    done = subprocess.run(list(map(str, command)), stderr=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{command[:5]} failed:\n{done.stderr}")


def _crawling():
    print(f"{_HOSTS} hosts, {_LINKS} links a page, {_OFF_HOST:.0%} of them to other hosts")
    costs = {shards: [] for shards in (0, 1, 3)}
    with serve_generated(_HOSTS, _HOST_PAGES, _LINKS, off_host=_OFF_HOST) as (seeds, _):
        _crawl(seeds, 100, 2)  # compiles
        for _ in range(_ROUNDS):
            for shards, rounds in costs.items():
                rounds.append([_crawl(seeds, n, shards) for n in (_SHORT, _LONG)])
    print(f"{'':12}{'CPU ms a page':>15}{'ratio':>7}{'each round':>18}{'CPU s to start':>16}")
    per_page = {n: [(b - a) / (_LONG - _SHORT) for a, b in rounds] for n, rounds in costs.items()}
    local = statistics.median(per_page[0])
    for shards, rounds in costs.items():
        each = per_page[shards]
        cost = statistics.median(each)
        start = statistics.median(short for short, _ in rounds) - cost * _SHORT
        print(
            f"{f'{shards} on Ray' if shards else 'one machine':12}{cost * 1e3:15.2f}"
            f"{cost / local:7.2f}{' '.join(f'{c * 1e3:.2f}' for c in each):>18}{start:16.1f}"
        )


def _storage(db):
    """Of the last crawl."""
    sizes, counts = Counter(), Counter()
    for row in crawlrank.open(db).sql("SELECT file FROM shards"):
        with closing(sqlite3.connect(row["file"])) as shard:
            query = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name)"
            sizes.update(dict(shard.execute(f"{query} GROUP BY 1")))
            for table in ("edges", "urls", "fetches"):
                counts[table] += shard.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
    link, url = (
        sizes.pop("edges") + sizes.pop("outlinks"),
        sizes.pop("urls") + sizes.pop("frontier"),
    )
    del sizes["texts"]
    print(
        f"bytes on disk: {link / counts['edges']:.0f} a link, {url / counts['urls']:.0f} a URL,"
        f" {sizes.total() / counts['fetches']:.0f} a page without its text"
    )
    seconds = _processor_time([*CRAWLRANK, "gather", db, fresh_file("gathered.db")])
    print(f"gather: {seconds:.1f} CPU s for {counts['fetches']:,} pages, {counts['edges']:,} links")


def _ranking():
    def rank(shards, pages=_RANKED_PAGES, links=_LINKS, skew=_SKEW):
        shape = {"pages": pages, "links": links, "off_host": _OFF_HOST, "skew": skew}
        generate(db := _fresh("ranked.db"), network.ADDRESS, network.HEAD, shards=shards, **shape)
        return _rank(db)

    rank(2, pages=1000)  # compiles
    _, *idle = rank(2, pages=1000)
    print(
        f"{_RANKED_PAGES:,} pages. The largest actor's peak in MB, less that for next to no pages"
    )
    print(f"({idle[0]:.0f} private; {idle[1]:.0f} with libraries and Ray's shared object store):")
    print(f"{'shards':>6}{'links a page':>14}{'to other hosts':>16}{'CPU s':>7}", end="")
    print(f"{'private':>9}{'times shards':>14}{'with shared':>13}", flush=True)
    cases = [(shards, _LINKS, _SKEW) for shards in (1, 2, 4, 8)] + [(4, _LINKS, 1), (2, 10, _SKEW)]
    for shards, links, skew in cases:
        seconds, private, resident = rank(shards, links=links, skew=skew)
        private, resident = private - idle[0], resident - idle[1]
        print(
            f"{shards:6}{links:14}{'uniform' if skew == 1 else 'skewed':>16}{seconds:7.1f}"
            f"{private:9.0f}{private * shards:14.0f}{resident:13.0f}",
            flush=True,
        )


def _rank(db):
    """The processor time, and the most private and the most resident memory of any actor."""
    peaks, ended = Counter(), threading.Event()

    def watch():
        while not ended.is_set():
            actors = network.actors()
            for _ in range(50):
                time.sleep(0.01)
                for actor in actors:
                    with suppress(OSError):
                        status = Path(f"/proc/{actor.pid}/status").read_text()
                        for name, kilobytes in re.findall(r"(RssAnon|VmHWM):\s*(\d+)", status):
                            peaks[name] = max(peaks[name], int(kilobytes) * 1024 / 1e6)

    while network.actors():
        time.sleep(0.1)
    watcher = threading.Thread(target=watch)
    watcher.start()
    seconds = _processor_time([*CRAWLRANK, "rank", db, "--force"])
    ended.set()
    watcher.join()
    return seconds, peaks["RssAnon"], peaks["VmHWM"]


if __name__ == "__main__":
    main(*sys.argv[1:])
