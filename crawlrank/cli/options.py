"""Arguments and options that several commands share."""

import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from crawlrank.cli.display import say_failure
from crawlrank.config import values
from crawlrank.config.errors import CrawlrankError, Incomplete, UsageError
from crawlrank.config.settings import DECLARATIONS, DEFAULTS, flag

log = logging.getLogger(__name__)

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(path_type=Path, readable=False, allow_dash=True)
database = click.argument("db", type=click.Path(path_type=Path, readable=False))
every = click.option("--every", metavar="T", help="Run again at this interval: 30m, 1h, 1d.")


def setting_options(names: Iterable[str]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for name in reversed(list(names)):
            declaration = DECLARATIONS[name]
            default, text = getattr(DEFAULTS, name), declaration.help
            if isinstance(default, bool):
                both = f"{flag(name)}/{flag('no_' + name)}"
                click.option(both, default=default, help=text)(function)
            else:
                text += f"  [default: {default}]" if default else ""
                multiple = isinstance(default, tuple)
                metavar = declaration.metavar
                click.option(flag(name), multiple=multiple, metavar=metavar, help=text)(function)
        return function

    return decorate


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that were typed, so that the others can come from further down."""
    source = click.get_current_context().get_parameter_source
    return {k: v for k, v in settings.items() if source(k) is ParameterSource.COMMANDLINE}


def repeat(job: Callable[[], object], interval: str | None) -> None:
    """Run the job once, or for ever. Only a failure of the first round ends them all."""
    if interval is None:
        job()
        return
    try:
        seconds = values.positive_seconds(interval)
    except ValueError as error:
        raise UsageError(f"--every {error}") from None
    started = time.monotonic()
    try:
        job()
    except Incomplete as error:  # the next round fetches what is left
        say_failure(error)
    while True:
        wait = seconds - (time.monotonic() - started) % seconds
        log.info("next run at %s", time.strftime("%F %T", time.localtime(time.time() + wait)))
        time.sleep(wait)
        try:
            job()
        except CrawlrankError as error:
            say_failure(error)
