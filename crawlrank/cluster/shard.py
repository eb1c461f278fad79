"""A shard's file and the actor that works on it. All of this runs on the file's node."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from crawlrank.cluster.actors import Actor
from crawlrank.cluster.partition import Part
from crawlrank.cluster.rank.mailbox import Mailbox
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import VERSION
from crawlrank.storage.database import connect, get_meta, set_meta
from crawlrank.storage.locks import Busy, exclusive
from crawlrank.storage.shards.outbox import Numbered, fold_log_into_file

if TYPE_CHECKING:
    from crawlrank.cluster.crawl.orders import Assignment, Closing, Orders, Report, Secrets
    from crawlrank.cluster.crawl.session import Session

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
    """Its methods are called from several threads, and any call may come twice."""

    def __init__(self, file: str, crawl: str, part: Part, jobs: Sequence[str]) -> None:
        """It will hold the file's lock for each of the `jobs`."""
        self._path, self._crawl, self._part, self._jobs = Path(file), crawl, part, jobs
        self._session: Session | None = None
        self._mailbox = Mailbox()
        self._messages: SimpleQueue[logging.LogRecord] = SimpleQueue()
        self._turn = threading.RLock()
        self._held: ExitStack | None = None

    def ask(self, question: Callable[..., T], *arguments: Any) -> T:
        self._claim()
        with connect(self._path, sharded=True) as db:
            return question(db, *arguments)

    def ask_together(self, shards: Sequence[Actor], job: Callable[..., T], *arguments: Any) -> T:
        """`job(db, exchange, *arguments)`, while every other shard does the same."""
        from crawlrank.cluster.rank.exchange import Exchange

        return self.ask(job, Exchange(self._part, shards, self._mailbox), *arguments)

    def post(self, step: int, sender: int, value: Any) -> None:
        self._mailbox.put(step, sender, value)

    def start(self, job: "Assignment", secrets: "Secrets", shards: Sequence[Actor]) -> None:
        from crawlrank.cluster.crawl.session import Session

        with self._turn:
            self._claim()
            self._session = self._session or Session(self._path, self._part, job, secrets, shards)

    def poll(self, orders: "Orders") -> "tuple[Report | None, list[tuple[int, str]]]":
        """No report means that it has not been started, or has been restarted since."""
        return self._session.poll(orders) if self._session else None, self.messages()

    def deliver(self, sender: int, parcels: Sequence[Numbered]) -> int:
        return self._session.deliver(sender, parcels) if self._session else 0

    def finish(self, closing: "Closing") -> "Report | None":
        return self._session.finish(closing) if self._session else None

    def messages(self) -> list[tuple[int, str]]:
        """What it has logged since the last call, with the levels."""
        records = [self._messages.get() for _ in range(self._messages.qsize())]
        return [(record.levelno, record.getMessage()) for record in records]

    def read(self, offset: int) -> bytes:
        """A piece of the file, which must not be in use."""
        if offset == 0 and not self.ask(fold_log_into_file):
            raise CrawlrankError(f"another program is using {self._path}")
        with self._path.open("rb") as file:
            file.seek(offset)
            return file.read(PIECE_BYTES)

    def close(self) -> None:
        self._mailbox.close()
        if self._session:
            with suppress(Exception):  # the driver has been told
                self._session.finish()
        if self._held:
            self._held.close()

    def _claim(self) -> None:
        with self._turn, ExitStack() as held:
            if self._held:
                return
            if not self._path.is_file():
                raise CrawlrankError(f"its file {self._path} is missing")
            with connect(self._path, sharded=True) as db:
                if get_meta(db, "shard") != _label(self._crawl, self._part):
                    raise CrawlrankError(f"{self._path} is not its file")
            for job in self._jobs:
                self._lock(held, job)
            logger, handler = logging.getLogger("crawlrank"), QueueHandler(self._messages)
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
