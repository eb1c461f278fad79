"""Every command and its Python method, on generated sites of two sizes, one ten times the other.

`small` or `large` runs one size, and `ordinary`, `copies` or `many_links` one site. A method is
timed inside its command's process, so its figure includes the modules that its first call loads.
"""

import json
import shutil
import sys
import time
from collections import defaultdict
from subprocess import PIPE
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import crawlrank
from benchmarks.inputs import static_sites
from benchmarks.inputs.sites import WORK, free_port, fresh_file, running, serve_folder
from benchmarks.processes import CRAWLRANK, measure
from benchmarks.timed_command import peak_megabytes

_SCALES = {"small": 1, "large": 10}
_CRAWL = ["--delay", 0, "--per-host", 64]
_EXPORTS = ("csv", "tsv", "parquet", "jsonl", "graphml", "gexf")


class Timing(NamedTuple):
    seconds: float
    method_seconds: float  # 0 without a method
    megabytes: float


class Trial:
    """The commands on one site of one size."""

    def __init__(self, shape, size):
        self.size, self.folder = size, static_sites.made(shape, size)
        self.facts = json.loads((self.folder / "facts.json").read_text())
        self.db = fresh_file(f"everything-{shape.__name__}-{size}.db")
        self.timings = {}

    def run(self, verb, *arguments, label=None, method=None, db=None):
        notes, label = fresh_file("everything-notes"), label or verb
        method = verb.replace(" ", "_") if method is None else method
        command = [sys.executable, "-m", "benchmarks.timed_command", notes, method, *verb.split()]
        cost = measure([*command, db or self.db, *arguments], 0.5 if verb == "crawl" else None)
        method_seconds, cpu_seconds, megabytes = map(float, notes.read_text().split())
        timing = Timing(cost.seconds, method_seconds, max(cost.megabytes, megabytes))
        self.note(label, timing, f", {cpu_seconds:.2f} s of CPU in its main process")

    def note(self, label, timing, more=""):
        self.timings[label] = timing
        figures = f"{timing.seconds:.2f} s, {timing.megabytes:.0f} MB{more}"
        print(f"{self.folder.name} {label}: {figures}", file=sys.stderr, flush=True)

    def crawl(self, base):
        self.run("crawl", base, "--no-rank", *_CRAWL)
        (row,) = crawlrank.open(self.db).sql("SELECT count(*) AS n FROM pages WHERE status = 200")
        if row["n"] < self.size:
            sys.exit(f"the crawl of {self.folder} fetched only {row['n']} pages")

    def common_commands(self):
        self.run("duplicates")
        self.run("audit")
        self.run("search", self.facts["query"], label="search, with the first indexing")
        self.run("search", self.facts["query"])
        self.run("report", "-o", fresh_file("everything-out.html"))


def awkward(trial):
    with serve_folder(trial.folder / "site") as base:
        trial.crawl(base)
    trial.run("rank")
    trial.common_commands()


def ordinary(trial):
    trial.run("--help", method="")
    with serve_folder(trial.folder / "site") as base:
        _publish(trial.folder, "edition-1")
        trial.crawl(base)
        trial.run("rank")
        _publish(trial.folder, "edition-2")
        trial.run("crawl", "--refresh", *_CRAWL, label="crawl --refresh, 1% changed, and rank")
    trial.common_commands()
    _questions(trial, base.rstrip("/"))
    _serve(trial, base.rstrip("/"))
    _exchange(trial)
    # Last, since a new topic makes the scores and the index stale.
    trial.run("topic add", "section", "--match", trial.facts["paths"][0].rsplit("/", 2)[0] + "/*")
    trial.run("topic list")
    trial.run("topic remove", "section")


def _publish(folder, edition):
    shutil.copytree(
        folder / edition, folder / "site", copy_function=shutil.copy, dirs_exist_ok=True
    )


def _questions(trial, site):
    first, second, third = (site + path for path in trial.facts["paths"])
    queries, judgements = fresh_file("everything-queries.tsv"), fresh_file("everything-qrels.txt")
    wanted = list(enumerate(trial.facts["wanted"], 1))
    queries.write_text("".join(f"{n}\t{title}\n" for n, (_, title) in wanted))
    judgements.write_text("".join(f"{n} 0 {site}{path} 1\n" for n, (path, _) in wanted))
    trial.run("top")
    trial.run("status")
    trial.run("sql", f"SELECT source, anchor FROM links WHERE target = '{first}'")
    trial.run("related", "--relevant", first)
    trial.run("hits", trial.facts["query"])
    trial.run("eval", queries, judgements, label=f"eval, {len(wanted)} queries")
    trial.run("explain", first)
    trial.run("whatif", "--add", first, second, "--drop", third)
    trial.run("suggest")
    trial.run("suggest", first, label="suggest URL")
    trial.run("diff")
    trial.run("tree")


def _serve(trial, site):
    """The pages in turn from one server, so a later one gains from an earlier one's work."""
    port, browser = free_port(), build_opener(ProxyHandler({}))
    pages = {
        "/": {},
        "/audit": {},
        "/pages": {},
        "/page": {"url": site + trial.facts["paths"][0]},
        "/search": {"q": trial.facts["query"]},
    }
    command = [*CRAWLRANK, "serve", trial.db, "--port", str(port)]
    with running(command, port, stderr=PIPE, text=True) as server:
        token = server.stderr.readline().partition("?")[2].split()[0]
        for path, query in pages.items():
            started = time.perf_counter()
            with browser.open(
                f"http://127.0.0.1:{port}{path}?{token}&{urlencode(query)}"
            ) as answer:
                answer.read()
            seconds = time.perf_counter() - started
            trial.note(f"serve {path}", Timing(seconds, 0, peak_megabytes(server.pid)))


def _exchange(trial):
    for extension in _EXPORTS:
        trial.run("export", fresh_file(f"everything-out.{extension}"), label=f"export .{extension}")
        fresh_file("everything-out")
    for kind, file in (("links", "links.tsv"), ("pages", "pages.jsonl"), ("warc", "pages.warc")):
        db, flag = fresh_file("everything-imported.db"), f"--{kind}"
        trial.run("import", flag, trial.folder / file, label=f"import {flag}", method="load", db=db)
    fresh_file("everything-imported.db")


# The site, its pages at the small size, what is run on it, and how its rows are labelled.
_SITES = (
    (static_sites.ordinary, 20_000, ordinary, ""),
    (static_sites.copies, 5000, awkward, "copies of one page: "),
    (static_sites.many_links, 5000, awkward, "links on one page: "),
)


def _print_table(rows, scales):
    def cells(figures, digits):
        shown = [f"{figure:,.{digits}f}" if figure else "" for figure in figures]
        growth = [f"{figures[1] / figures[0]:.1f}" if figures[0] else "" for _ in figures[1:]]
        return shown + growth

    names = [
        name
        for what in ("process s", "method s", "peak MB")
        for name in [f"{what}, {scale}" for scale in scales] + ["growth"] * (len(scales) - 1)
    ]
    print(f"| command | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    for label, timings in rows.items():
        columns = map(cells, zip(*timings, strict=True), (2, 2, 0))
        print(f"| {label} | {' | '.join(cell for column in columns for cell in column)} |")


def main(*chosen):
    known = [*_SCALES, *(shape.__name__ for shape, *_ in _SITES)]
    if not set(chosen) <= set(known):
        sys.exit(f"choose among {', '.join(known)}")
    WORK.mkdir(exist_ok=True)
    scales = [scale for scale in _SCALES if scale in chosen] or list(_SCALES)
    sites = [site for site in _SITES if site[0].__name__ in chosen] or _SITES
    _compile_kernels()
    rows = defaultdict(list)
    for shape, size, run, prefix in sites:
        for scale in scales:
            run(trial := Trial(shape, size * _SCALES[scale]))
            for label, timing in trial.timings.items():
                rows[prefix + label].append(timing)
    _print_table(rows, scales)


def _compile_kernels():
    """Once after an install, each kernel is compiled on first use. That is not to be timed."""
    print("a first round on a tiny site, not counted:", file=sys.stderr)
    ordinary(Trial(static_sites.ordinary, 1000))
