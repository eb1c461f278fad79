"""The whole `rank` process beside a script on igraph, and its memory on the largest graph."""

import os
import shutil
import statistics
import subprocess
import sys
import time

import numpy as np

import crawlrank
from benchmarks.inputs import graphs
from benchmarks.inputs.sites import WORK, fresh_file
from benchmarks.processes import CRAWLRANK, measure

_ROUNDS = 5


def imported(name):
    """An unranked database of the graph, made once."""
    db = WORK / f"graph-{name}.db"
    if not db.exists():
        links, file = graphs.LOADERS[name]().tocoo(), fresh_file("edges.tsv")
        with file.open("w") as lines:
            for part in np.array_split(np.column_stack(links.coords), 100):
                lines.write("%d\t%d\n" * len(part) % tuple(part.ravel().tolist()))
        cost = measure([*CRAWLRANK, "import", db, "--links", file], 1)
        print(f"{name}: imported in {cost.seconds:.1f} s and {cost.megabytes:.0f} MB", flush=True)
        file.unlink()
    return db


def copy_of(name):
    """Each run starts from an unranked file, so none gains from a warm start."""
    copy = shutil.copy(imported(name), fresh_file("ranked.db"))
    os.sync()
    return copy


def race(name):
    ours, theirs = [], []
    for _ in range(_ROUNDS):
        db = copy_of(name)
        ours.append(measure([*CRAWLRANK, "rank", db], None).seconds)
        theirs.append(
            measure([sys.executable, "-m", "benchmarks.peers.igraph_job", db], None).seconds
        )
    query = (
        "SELECT sum(abs(r.pagerank - i.pagerank)) AS d"
        " FROM ranks AS r JOIN igraph_scores AS i ON id = page"
    )
    ours, theirs = statistics.median(ours), statistics.median(theirs)
    print(
        f"{name}: rank {ours:.2f} s, igraph script {theirs:.2f} s, {theirs / ours:.1f}x;"
        f" L1 distance {crawlrank.open(db).sql(query)[0]['d']:.1e}",
        flush=True,
    )


def memory(name):
    db, started = copy_of(name), time.perf_counter()
    # A small parent, since a child inherits the peak of the process that it is forked from.
    report = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        " print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = 1024 * int(
        subprocess.check_output([sys.executable, "-c", report, *CRAWLRANK, "rank", db])
    )
    seconds = time.perf_counter() - started
    links = crawlrank.open(db).sql("SELECT sum(outlinks) AS links FROM ranks")[0]["links"]
    print(
        f"{name}: rank {seconds:.1f} s, peak {peak / 1e6:.0f} MB, {peak / links:.1f} bytes a link"
    )


def main(*names):
    for name in names or ("cnr-2000", "generated"):
        try:
            (memory if name == "generated" else race)(name)
        except FileNotFoundError as error:
            print(f"{name}: skipped, as {error}")
