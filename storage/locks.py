"""One job of a kind at a time for a database. The system frees a dead process's lock."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.database import Connection, require_writable, transaction

_SECONDS_BETWEEN_PAUSES, _PAUSE = 0.8, 0.11  # a waiting writer tries the lock every 0.1 s


class Busy(CrawlrankError):
    """Another process is doing the same job on the same file."""


def lock_file(path: Path, job: str) -> Path:
    return Path(f"{path.resolve()}-{job}.lock")


@contextmanager
def exclusive(path: Path, job: str, *, wait: bool = False) -> Iterator[None]:
    require_writable(path)
    # A file of its own: closing a handle on the database would drop SQLite's locks.
    lock = lock_file(path, job)
    while True:
        try:
            handle = lock.open("a")
        except OSError as error:
            raise CrawlrankError(f"cannot write {path}: {error.strerror}") from None
        with handle:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                raise Busy(f"another {job} is already running on {path}") from None
            if os.fstat(handle.fileno()).st_nlink == 0:
                continue  # its last holder removed the file just after we opened it
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)
            return


class Turns:
    """A long job's short transactions, with pauses in which a crawl gets to write."""

    def __init__(self, db: Connection) -> None:
        self._db, self._paused = db, time.monotonic()
        path = Path(db.execute("PRAGMA database_list").fetchone()[2])
        self._crawl_lock = lock_file(path, "crawl")

    @contextmanager
    def take(self) -> Iterator[None]:
        with transaction(self._db):
            yield
        if time.monotonic() - self._paused > _SECONDS_BETWEEN_PAUSES and self._crawl_lock.exists():
            time.sleep(_PAUSE)
            self._paused = time.monotonic()
