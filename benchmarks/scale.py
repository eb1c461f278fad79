"""Memory and speed as the frontier grows to two million URLs, and the time to resume there."""

import time

import crawlrank
from benchmarks.inputs.generated_sites import serve_generated
from benchmarks.inputs.sites import fresh_file
from benchmarks.processes import CRAWLRANK, measure

_SITE_PAGES, _LINKS = 4_000_000, 50
_TIMED_PAGES = 4000


def main():
    db = fresh_file("scale.db")
    with serve_generated(1, _SITE_PAGES, _LINKS) as (seeds, arrivals):
        command = [*CRAWLRANK, "crawl", db, *seeds, "--delay", 0, "--per-host", 32, "--workers", 2]

        def run(pages, interval=None):
            before, started = len(arrivals()), time.time()
            cost = measure([*command, "--no-rank", "--max-pages", pages], interval)
            times = [when for when, _ in arrivals()[before:]]
            known = crawlrank.open(db).status()[0]["value"]
            print(
                f"{known:>11,}{len(times) / (times[-1] - times[0]):9.0f}{times[0] - started:15.1f}"
                + (f"{cost.megabytes:9.0f}" if interval else ""),
                flush=True,
            )

        print(f"{'known URLs':>11}{'pages/s':>9}{'first request':>15}{'peak MB':>9}")
        run(2000)
        run(_TIMED_PAGES)  # from 100,000 to 300,000 known URLs
        run(50_000, interval=1)
        run(3 * _TIMED_PAGES)  # long enough to include folding the log back into the file
        run(_TIMED_PAGES, interval=0.5)
