"""Runs a command as `crawlrank` does, and notes the time spent in the Python method behind it.

`python -m benchmarks.timed_command NOTES METHOD ARGUMENT...`. So one run of a slow job gives both
times. NOTES gets the method's seconds, and this process's CPU seconds and peak megabytes.
"""

import os
import re
import sys
import time
from importlib import import_module
from pathlib import Path

from crawlrank.cli import main as cli

_MODULES = {"crawl": "crawlrank.api.crawling", "load": "crawlrank.api.loading"}


def peak_megabytes(process="self"):
    """Not from rusage, whose figure starts at the size of the parent process."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 976.6


def _time_calls(name, times):
    module = import_module(_MODULES.get(name, "crawlrank.api.database"))
    owner = module if name in _MODULES else module.Database
    method = getattr(owner, name)

    def timed(*arguments, **options):
        started = time.perf_counter()
        result = method(*arguments, **options)
        times.append(time.perf_counter() - started)
        return result

    setattr(owner, name, timed)


def main():
    notes, name, times, run = Path(sys.argv.pop(1)), sys.argv.pop(1), [], cli.run

    def run_and_note():  # `cli.main` ends the process without returning
        if name:
            _time_calls(name, times)
        if (code := run()) == 0:
            seconds = max(times) if name else 0
            notes.write_text(f"{seconds} {time.process_time()} {peak_megabytes()}")
        return code

    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    cli.run = run_and_note
    cli.main()


if __name__ == "__main__":
    main()
