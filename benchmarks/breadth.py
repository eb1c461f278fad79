"""500 hosts with 100 ms of latency at `--delay 1`: how near the crawl gets to what is allowed."""

from collections import defaultdict

import numpy as np

from benchmarks.inputs.generated_sites import serve_generated
from benchmarks.inputs.sites import fresh_file
from benchmarks.processes import CRAWLRANK, measure

_HOSTS, _DELAY, _SECONDS = 500, 1.0, 30


def main():
    with serve_generated(_HOSTS, pages=1000, links=10, latency=0.1) as (seeds, arrivals):
        options = ["--delay", _DELAY, "--max-time", _SECONDS, "--no-rank"]
        measure([*CRAWLRANK, "crawl", fresh_file("breadth.db"), *seeds, *options], None)
        requests = sorted(arrivals())
    by_host = defaultdict(list)
    for when, host in requests:
        by_host[host].append(when)
    gaps = np.concatenate([np.diff(times) for times in by_host.values()])
    rate = len(requests) / (requests[-1][0] - requests[0][0])
    print(
        f"{len(by_host)} hosts, {len(requests)} requests, {rate:.0f} a second:"
        f" {rate * _DELAY / _HOSTS:.0%} of what is allowed; the shortest gap is {gaps.min():.3f} s"
    )
