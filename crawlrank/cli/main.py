"""The `crawlrank` command, and its exit codes."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from crawlrank.cli import exchange, jobs, listings, search, site, topics, web
from crawlrank.cli.display import say, show_messages
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import VERSION

_MODULES = (jobs, listings, search, site, web, topics, exchange)


@click.group(
    commands=[command for module in _MODULES for command in module.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="crawlrank")
def commands() -> None:
    """Crawl sites into one SQLite file, and rank their pages."""


def run(arguments: Sequence[str] | None = None) -> int:
    show_messages()
    try:
        commands.main(arguments, "crawlrank", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        say(f"error: {error.format_message()}")
        return 2
    except CrawlrankError as error:
        say(f"error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except (click.Abort, KeyboardInterrupt):
        return 130
    except UnicodeEncodeError as error:
        say(f"error: {error.object!a:.80} is not valid text")
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 0
    except OSError as error:
        say(f"error: {error}")
        return 1
    return 0


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads only slow the start
    gc.set_threshold(100_000)  # collecting more often only walks the imported modules
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Everything is closed by now, and unloading Numba in an orderly way would only add time.
    os._exit(run())
