"""Waiting for SQLite's locks in Python, since its own wait cannot be interrupted."""

import logging
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

_STEP_SECONDS = 0.1  # the longest wait inside SQLite
_SILENT_SECONDS = 3
_LONGEST_SECONDS = 600
_SECONDS_WHEN_INTERRUPTED = 1.5  # long enough for another job to end its turn
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)

_interrupted: list[Path] = []


@contextmanager
def cutting_waits_short(path: Path) -> Iterator[None]:
    """For a thread that was interrupted, while it waits for those that write to the file."""
    _interrupted.append(path := path.resolve())
    try:
        yield
    finally:
        _interrupted.remove(path)


class WaitingConnection(sqlite3.Connection):
    """In autocommit mode. A statement that meets a lock has done nothing, and is tried again."""

    def __init__(self, path: Path, options: str) -> None:
        super().__init__(
            f"{path.as_uri()}?{options}",
            uri=True,
            timeout=_STEP_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        self._path = path

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        since, is_announced = None, False
        while True:
            try:
                return super().execute(sql, parameters)
            except sqlite3.OperationalError as error:
                if getattr(error, "sqlite_errorcode", None) not in _BUSY:
                    raise
                since = since or time.monotonic()
                waited = time.monotonic() - since
                is_cut_short = self._path in _interrupted
                if waited > (_SECONDS_WHEN_INTERRUPTED if is_cut_short else _LONGEST_SECONDS):
                    raise
            if waited > _SECONDS_WHEN_INTERRUPTED and isinstance(
                sys.exception(), KeyboardInterrupt
            ):
                raise KeyboardInterrupt  # this was only the tidying up after one
            if waited > _SILENT_SECONDS and not is_announced:
                log.info("waiting for another program that has locked %s", self._path)
                is_announced = True
            time.sleep(0.001)  # SQLite does not wait for every kind of lock

    def executemany(self, sql: str, rows: Iterable[Any], /) -> sqlite3.Cursor:
        if self.in_transaction:
            return super().executemany(sql, rows)
        cursor = self.cursor()
        for row in rows:  # each takes the lock anew
            cursor = self.execute(sql, row)
        return cursor

    def commit(self) -> None:
        if self.in_transaction:
            self.execute("COMMIT")
