"""Reading archived responses in a worker process, so that the limits of a crawl hold for them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import Settings
from crawlrank.crawler.extract.extractor import Capture
from crawlrank.crawler.messages import Visit
from crawlrank.crawler.workers.channel import frame, read_frame
from crawlrank.crawler.workers.forkserver import FORKSERVER
from crawlrank.crawler.workers.worker_status import start_worker

T = TypeVar("T")
_ATTEMPTS = 3  # for a worker that dies of something other than the page


def read_captures(
    captures: Iterable[tuple[T, Capture]], settings: Settings
) -> Iterator[tuple[T, Visit]]:
    """In order. The worker reads each one while the caller deals with the one before."""
    with FORKSERVER.in_use():
        reader = _Reader(settings)
        try:
            waiting: list[tuple[T, Capture]] = []
            for label, capture in captures:
                done = [(earlier, reader.receive(sent)) for earlier, sent in waiting]
                reader.send(capture)
                waiting = [(label, capture)]
                yield from done
            yield from ((last, reader.receive(sent)) for last, sent in waiting)
        finally:
            reader.close()


class _Reader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._start()

    def send(self, message: Capture | Settings) -> None:
        with suppress(ConnectionError):  # `receive` finds out
            self._socket.sendall(frame([message]))

    def receive(self, sent: Capture) -> Visit:
        for _ in range(_ATTEMPTS):
            if messages := read_frame(self._file):
                visit: Visit = messages[0]
                return visit
            last = self._worker_status.last_visit()
            self.close()
            self._start()
            if last:
                return last
            self.send(sent)
        raise CrawlrankError("the worker processes keep dying")

    def close(self) -> None:
        self._file.close()
        self._socket.close()

    def _start(self) -> None:
        self._socket, self._worker_status = start_worker()
        self._file = self._socket.makefile("rb")
        self.send(self._settings)
