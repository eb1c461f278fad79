"""The `crawlrank` command, and its exit codes."""

import gc
import io
import os
import select
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import click

from crawlrank.analysis.compiled.startup import hide_optional_packages
from crawlrank.cli import exchange, jobs, listings, search, site, topics, web
from crawlrank.cli.display import be_quiet, say, say_failure, show_messages
from crawlrank.config.errors import CrawlrankError, Incomplete, UsageError
from crawlrank.config.settings import VERSION

_MODULES = (jobs, listings, search, site, web, topics, exchange)
_STANDARD_OUTPUT = 1


@contextmanager
def _until_output_closes() -> Iterator[None]:
    """A reader, such as `head`, may have seen enough. Any other broken pipe is a failure."""
    try:
        yield
    except BrokenPipeError as error:
        output = select.poll()
        output.register(_STANDARD_OUTPUT, select.POLLERR | select.POLLHUP)
        if output.poll(0):
            raise click.exceptions.Exit from None
        raise CrawlrankError(str(error)) from None


class _Commands(click.Group):
    """Left to itself, click exits with 1 at every broken pipe."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _until_output_closes():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _until_output_closes():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    commands=[command for module in _MODULES for command in module.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="crawlrank")
def commands() -> None:
    """Crawl sites into one SQLite file, and rank their pages."""


def _add_quiet(command: click.Command) -> None:
    click.option(
        "--quiet",
        is_flag=True,
        expose_value=False,
        callback=lambda _context, _option, is_given: be_quiet() if is_given else None,
        help="Print no progress or notes, only warnings and errors.",
    )(command)
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        _add_quiet(subcommand)


_add_quiet(commands)


def run(arguments: Sequence[str] | None = None) -> int:
    show_messages()
    try:
        commands.main(arguments, "crawlrank", standalone_mode=False)
        with suppress(BrokenPipeError):
            sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        with suppress(BrokenPipeError):
            error.show()
        return 2
    except click.UsageError as error:
        say(f"error: {error.format_message()}")
        return 2
    except CrawlrankError as error:
        say_failure(error)
        return 3 if isinstance(error, Incomplete) else 2 if isinstance(error, UsageError) else 1
    except (click.Abort, KeyboardInterrupt):
        return 130
    except UnicodeEncodeError as error:
        say(f"error: {error.object!a:.80} is not valid text")
        return 2
    except OSError as error:
        say(f"error: {error}")
        return 1
    return 0


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads only slow the start
    gc.set_threshold(300_000)  # collecting more often only walks the imported modules
    hide_optional_packages()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Everything is closed by now, and unloading Numba in an orderly way would only add time.
    os._exit(run())
