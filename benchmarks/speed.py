"""The crawl beside tuned Scrapy and spider-rs, on the Debian documentation sites."""

import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import crawlrank
from benchmarks.inputs.sites import SITES, WORK, fresh_file, require, serve_site
from benchmarks.processes import CRAWLRANK, measure

_SPIDER = WORK / "spider-rs"


def ours(seed, name, *options, interval=None):
    db = fresh_file(f"{name}.db")
    flags = ["--delay", "0", "--per-host", "32", "--no-rank", *options]
    cost = measure([*CRAWLRANK, "crawl", db, seed, *flags], interval)
    query = "SELECT count(*) AS pages FROM pages WHERE text IS NOT NULL"
    return crawlrank.open(db).sql(query)[0]["pages"], cost


def scrapy(seed, _name, interval=None):
    output = fresh_file("scrapy.jsonl")
    cost = measure([sys.executable, "-m", "benchmarks.peers.scrapy_spider", seed, output], interval)
    return len(output.read_bytes().splitlines()), cost


def spider_rs(seed, _name, interval=None):
    output, script = fresh_file("spider.txt"), _SPIDER / "spider.js"
    if not script.exists():
        packages = [f"@spider-rs/spider-rs{build}@0.0.157" for build in ("", "-linux-x64-gnu")]
        npm = [require("npm", "npm"), "install", "--silent", "--prefix", _SPIDER, *packages]
        subprocess.run(npm, check=True)
    shutil.copy(Path(__file__).with_name("peers") / "spider.js", script)
    cost = measure([require("node", "nodejs"), script, seed, output], interval)
    return len(output.read_bytes().splitlines()), cost


def main(*names):
    crawlers = {"crawlrank": ours, "Scrapy": scrapy, "spider-rs": spider_rs}
    print(f"{'site':12}{'crawler':11}{'pages':>7}{'seconds':>9}{'peak MB':>9}{'ratio':>7}")
    for name in names or SITES:
        with serve_site(name) as seed:
            ours(seed, name, "--max-pages", "50")  # fills the cache of compiled code
            # Sampling memory slows a process, so that round is not timed.
            sampled = [crawl(seed, name, interval=0.1) for crawl in crawlers.values()]
            rounds = [[crawl(seed, name) for crawl in crawlers.values()] for _ in range(3)]
        base = None
        for index, crawler in enumerate(crawlers):
            times = sorted(runs[index][1].seconds for runs in rounds)
            pages, seconds = sampled[index][0], statistics.median(times)
            base = base or seconds
            print(
                f"{name:12}{crawler:11}{pages:7}{seconds:9.2f}{sampled[index][1].megabytes:9.0f}"
                f"{seconds / base:7.1f}   ({times[0]:.2f} to {times[-1]:.2f} s)",
                flush=True,
            )
