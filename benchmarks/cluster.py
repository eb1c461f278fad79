"""On Ray: processor time for a page beside the one-machine crawler, and memory for ranking.

`cluster crawl` and `cluster rank` run one half. All of it happens in namespaces of its own.
"""

import shutil
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import crawlrank
from benchmarks.generated_sites import serve_generated
from benchmarks.processes import CRAWLRANK
from benchmarks.sites import WORK, fresh_file
from tests.cluster import network

_HOSTS, _HOST_PAGES, _LINKS, _OFF_HOST = 200, 2000, 50, 0.1
_SHORT, _LONG, _ROUNDS = 2000, 22_000, 3
_RANKED_PAGES = 160_000
_MB = 1e6


def main(part=None):
    if not network.is_isolated():
        if missing := network.what_is_missing():
            print(f"skipped: {missing}")
        elif network.run_isolated([sys.executable, "-m", "benchmarks.cluster", *filter(None, [part])]):
            sys.exit("the cluster benchmark failed")
        return
    with network.head_node():
        if part != "rank":
            _crawling()
        if part != "crawl":
            _ranking()


def _crawl(name, seeds, pages, shards):
    """Returns the database, and the processor time that everything but the server took."""
    shutil.rmtree(WORK / f"{name}-shards", ignore_errors=True)
    db = fresh_file(name)
    command = [*CRAWLRANK, "crawl", db, *seeds, "--delay", 0, "--max-pages", pages, "--no-rank"]
    command += ["--ray", network.ADDRESS, "--shards", shards] if shards else []
    return db, _processor_time(command)


def _processor_time(command):
    """Of all processes here, since Ray's are no children of the command."""
    first, last, ended = {}, {}, threading.Event()

    def sample(into):
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process not in ours:
                    into[process] = sum(process.cpu_times()[:2])

    def keep_sampling():
        while not ended.wait(0.05):
            sample(last)

    ours = {psutil.Process()} | {
        p for p in psutil.Process().children() if "benchmarks.generated_sites" in p.cmdline()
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
        _crawl("cluster.db", seeds, 100, 2)  # compiles
        for _ in range(_ROUNDS):
            for shards, rounds in costs.items():
                rounds.append([_crawl("cluster.db", seeds, n, shards)[1] for n in (_SHORT, _LONG)])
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


def _ranking():
    print(f"{'shards':>6}{'pages':>9}{'links':>11}{'known URLs':>12}{'disk MB':>9}", end="")
    print(f"{'CPU s':>7}{'actor MB':>10}{'above idle':>12}{'x shards':>10}", flush=True)
    pages = _RANKED_PAGES // _HOSTS
    with serve_generated(_HOSTS, pages, _LINKS, off_host=_OFF_HOST) as (seeds, _):
        small, _ = _crawl("idle.db", seeds, 500, 2)
        _rank(small)  # compiles
        idle = max(_rank(small)[1])
        print(f"an actor that ranks next to nothing peaks at {idle / _MB:.0f} MB", flush=True)
        for shards in (1, 2, 4, 8):
            db, _ = _crawl("cluster.db", seeds, _RANKED_PAGES, shards)
            seconds, peaks = _rank(db)
            files = [Path(row["file"]) for row in crawlrank.open(db).sql("SELECT file FROM shards")]
            counts = {row["name"]: row["value"] for row in crawlrank.open(db).status(9)}
            above = np.mean(peaks) - idle
            print(
                f"{shards:6}{counts['ranked']:9,}{counts['found']:11,}{counts['known']:12,}"
                f"{sum(file.stat().st_size for file in files) / _MB:9.0f}{seconds:7.1f}"
                f"{np.mean(peaks) / _MB:10.0f}{above / _MB:12.0f}{above * shards / _MB:10.0f}",
                flush=True,
            )


def _rank(db):
    """The processor time, and each actor's peak resident memory."""
    peaks, ended = {}, threading.Event()

    def watch():
        while not ended.wait(0.1):
            for actor in network.actors():
                with suppress(OSError, IndexError):
                    status = Path(f"/proc/{actor.pid}/status").read_text()
                    peaks[actor] = int(status.split("VmHWM:")[1].split()[0]) * 1024

    while network.actors():
        time.sleep(0.1)
    watcher = threading.Thread(target=watch)
    watcher.start()
    seconds = _processor_time([*CRAWLRANK, "rank", db, "--force"])
    ended.set()
    watcher.join()
    return seconds, list(peaks.values())


if __name__ == "__main__":
    main(*sys.argv[1:])
