"""Messages and progress on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from crawlrank.config.errors import CrawlrankError, Incomplete
from crawlrank.storage.formats.cells import printable

if TYPE_CHECKING:
    from crawlrank.crawler.engine.progress import Progress

_SECONDS_BETWEEN_LINES = 5
_LOGGER = logging.getLogger("crawlrank")


def say(message: str) -> None:
    """A note, which `--quiet` drops. One from an `except` block tells of a failure, and stays."""
    is_failure = not isinstance(sys.exception(), BrokenPipeError | None)
    if is_failure or not _is_quiet():
        _print(message)


def say_failure(error: CrawlrankError) -> None:
    _print(f"{'incomplete' if isinstance(error, Incomplete) else 'error'}: {error}")


def _print(message: str) -> None:
    with suppress(BrokenPipeError):  # a job goes on though nobody reads its messages
        print(printable(message).replace("\n", " "), file=sys.stderr, flush=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _print(record.getMessage())


def show_messages() -> None:
    _LOGGER.handlers, _LOGGER.propagate = [_Messages()], False
    _LOGGER.setLevel(logging.INFO)


def be_quiet() -> None:
    _LOGGER.setLevel(logging.WARNING)


def _is_quiet() -> bool:
    return _LOGGER.level > logging.INFO


@contextmanager
def progress_display() -> Iterator[Callable[["Progress"], None]]:
    """A live line on a terminal, and a plain line now and then elsewhere."""
    if _is_quiet():
        yield lambda _: None
        return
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
