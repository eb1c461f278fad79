"""The log of crawls and jobs."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.database import Connection


def timestamp() -> str:
    return _as_text(int(time.time()))


@lru_cache(maxsize=1)
def _as_text(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def start_run(db: Connection, kind: str, settings: Mapping[str, Any]) -> int:
    cursor = db.execute(
        "INSERT INTO runs (kind, started_at, settings) VALUES (?, ?, ?)",
        (kind, timestamp(), json.dumps(settings)),
    )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


@contextmanager
def recorded_run(db: Connection, kind: str, settings: Mapping[str, Any]) -> Iterator[int]:
    """Notes a failure or an interruption. The caller finishes a run that succeeds."""
    run = start_run(db, kind, settings)
    try:
        yield run
    except (CrawlrankError, KeyboardInterrupt) as error:
        finish_run(db, run, f"failed: {error}" if str(error) else "interrupted", {})
        raise


def finish_run(
    db: Connection,
    run: int,
    outcome: str,
    counts: Mapping[str, Any],
    iterations: int | None = None,
    residual: float | None = None,
    reason: str | None = None,
) -> None:
    db.execute(
        "UPDATE runs SET finished_at = ?, outcome = ?, counts = ?, iterations = ?, residual = ?,"
        " reason = ? WHERE id = ?",
        (timestamp(), outcome, json.dumps(counts), iterations, residual, reason, run),
    )
