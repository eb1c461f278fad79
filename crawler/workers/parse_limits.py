"""Limits on the time and memory that one page may take. Both act on the whole process."""

import os
import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.crawler.messages import Visit

KILLED = Visit(cause=Cause.PARSE_LIMIT, reason="parsing it took too long or crashed the worker")
_USAGE = Path("/proc/self/statm")


def allowed_seconds(size: int) -> float:
    return limits.PARSE_SECONDS + limits.PARSE_SECONDS_PER_MB * size / 1e6


@contextmanager
def time_limit(size: int) -> Iterator[None]:
    """Lexbor cannot be interrupted, so a timer on processor time ends the process."""
    signal.setitimer(signal.ITIMER_PROF, allowed_seconds(size))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextmanager
def memory_limit(size: int) -> Iterator[None]:
    """Allocations fail beyond it. Only Linux applies such a limit to all of them."""
    if not _USAGE.exists():
        yield
        return
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    in_use = int(_USAGE.read_bytes().split()[5]) * os.sysconf("SC_PAGE_SIZE")
    cap = in_use + limits.PARSE_BYTES + limits.PARSE_BYTES_PER_BYTE * size
    cap = cap if soft == resource.RLIM_INFINITY else min(cap, soft)
    resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
