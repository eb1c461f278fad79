"""Messages and progress on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from crawlrank.storage.cells import printable

if TYPE_CHECKING:
    from crawlrank.crawler.progress import Progress

_SECONDS_BETWEEN_LINES = 5


def say(message: str) -> None:
    print(printable(message).replace("\n", " "), file=sys.stderr, flush=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_messages() -> None:
    logger = logging.getLogger("crawlrank")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)


@contextmanager
def progress_display() -> Iterator[Callable[["Progress"], None]]:
    """A live line on a terminal, and a plain line now and then elsewhere."""
    if not sys.stderr.isatty():
        yield _plain_lines()
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots", "starting")
    console = Console(stderr=True, soft_wrap=True)
    with Live(spinner, console=console, refresh_per_second=6, transient=True):

        def show(progress: "Progress") -> None:
            spinner.update(text=Text(str(progress)))

        yield show


def _plain_lines() -> Callable[["Progress"], None]:
    last = time.monotonic()

    def show(progress: "Progress") -> None:
        nonlocal last
        if progress.pages and time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            say(str(progress))

    return show
