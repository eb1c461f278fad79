"""Timing a whole process, with the memory of all its descendants."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

CRAWLRANK = [sys.executable, "-m", "crawlrank"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the summed proportional set sizes


def measure(command, interval=0.1):
    """Sampling memory slows the process. With `interval=None` it is not done."""
    started = time.perf_counter()
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    samples, ended = [0], threading.Event()

    def sample():
        while not ended.wait(interval):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                samples.append(sum(member.memory_full_info().pss for member in family))

    threading.Thread(target=sample, daemon=True).start()
    _, messages = process.communicate()
    seconds = time.perf_counter() - started
    ended.set()
    if process.returncode:
        sys.exit(f"{command} failed:\n{messages}")
    return Cost(seconds, max(samples) / 1e6)
