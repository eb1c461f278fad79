"""`make bench`, or `make bench ARGS='speed openjdk'` for one benchmark and its arguments."""

import compileall
import sys
from importlib import import_module
from pathlib import Path

NAMES = (
    "speed",
    "correctness",
    "order",
    "scale",
    "breadth",
    "kernels",
    "rank_process",
    "topics",
    "search",
    "site_questions",
    "report",
    "cluster",
    "everything",
)

name, *arguments = sys.argv[1:] or [None]
if name and name not in NAMES:
    sys.exit(f"the benchmarks are: {', '.join(NAMES)}")
# An install has bytecode, as the peers do. A checkout may have been told to write none.
for folder in ("analysis", "config", "crawler", "crawlrank", "storage"):
    compileall.compile_dir(Path(__file__).parent.parent / folder, quiet=1)
for chosen in [name] if name else NAMES:
    benchmark = import_module(f"benchmarks.{chosen}")
    print(f"\n{chosen}: {benchmark.__doc__.splitlines()[0]}", flush=True)
    benchmark.main(*arguments)
