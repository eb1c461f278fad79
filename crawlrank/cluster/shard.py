"""A shard's file and the actor that works on it. All of this runs on the file's node."""

import gc
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from crawlrank.cluster.partition import Part
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import VERSION
from crawlrank.storage.database import connect, get_meta, set_meta
from crawlrank.storage.locks import Busy, exclusive
from crawlrank.storage.shards.outbox import checkpoint_wal

T = TypeVar("T")

PIECE_BYTES = 16_000_000
_LOCK_SECONDS = 20  # for the actors of a killed driver to end


def create_file(file: str, crawl: str, part: Part) -> None:
    try:
        Path(file).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CrawlrankError(f"cannot make {Path(file).parent}: {error.strerror}") from None
    with connect(Path(file), create=True, sharded=True) as db:
        set_meta(db, shard=_label(crawl, part))


def existing(files: Sequence[str], driver_version: str) -> set[str]:
    if driver_version != VERSION:
        raise CrawlrankError(f"it has crawlrank {VERSION}, and the driver has {driver_version}")
    return {file for file in files if Path(file).is_file()}


def _label(crawl: str, part: Part) -> dict[str, Any]:
    return {"crawl": crawl, "number": part.number, "count": part.of}


class Shard:
    """A job adds its methods in a subclass. Calls come on several threads, and may come twice."""

    def __init__(self, file: str, crawl: str, part: Part, jobs: Sequence[str]) -> None:
        """It will hold the file's lock for each of the `jobs`."""
        gc.set_threshold(100_000)  # collecting more often only walks the imported modules
        self._path, self._crawl, self._part, self._jobs = Path(file), crawl, part, jobs
        self._log: SimpleQueue[logging.LogRecord] = SimpleQueue()
        self._mutex = threading.RLock()
        self._held: ExitStack | None = None

    def ask(self, question: Callable[..., T], *arguments: Any) -> T:
        self._claim()
        with connect(self._path, sharded=True) as db:
            return question(db, *arguments)

    def take_log(self) -> list[tuple[int, str]]:
        """What it has logged since the last call, with the levels."""
        records = [self._log.get() for _ in range(self._log.qsize())]
        return [(record.levelno, record.getMessage()) for record in records]

    def read(self, offset: int) -> bytes:
        """A piece of the file, which must not be in use."""
        if offset == 0 and not self.ask(checkpoint_wal):
            raise CrawlrankError(f"another program is using {self._path}")
        with self._path.open("rb") as file:
            file.seek(offset)
            return file.read(PIECE_BYTES)

    def close(self) -> None:
        if self._held:
            self._held.close()

    def _claim(self) -> None:
        with self._mutex, ExitStack() as held:
            if self._held:
                return
            if not self._path.is_file():
                raise CrawlrankError(f"its file {self._path} is missing")
            with connect(self._path, sharded=True) as db:
                if get_meta(db, "shard") != _label(self._crawl, self._part):
                    raise CrawlrankError(f"{self._path} is not its file")
            for job in self._jobs:
                self._lock(held, job)
            logger, handler = logging.getLogger("crawlrank"), QueueHandler(self._log)
            logger.setLevel(logging.INFO)
            logger.addHandler(handler)
            held.callback(logger.removeHandler, handler)
            self._held = held.pop_all()

    def _lock(self, held: ExitStack, job: str) -> None:
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                return held.enter_context(exclusive(self._path, job))
            except Busy:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
