"""The commands that do the work: crawl, rank and gather."""

import shlex
import signal
from pathlib import Path
from typing import Any

import click

import crawlrank
from crawlrank.cli import options
from crawlrank.cli.display import progress_display, say
from crawlrank.config.errors import Incomplete
from crawlrank.config.settings import DECLARATIONS, PLACEMENT
from crawlrank.config.sources import as_flags


@click.command()
@options.database
@click.argument("seed", nargs=-1)
@click.option("--seeds", type=options.FILE, metavar="FILE", help="Read seed URLs from a file.")
@options.setting_options(DECLARATIONS)
@options.every
def crawl(
    db: Path, seed: tuple[str, ...], seeds: Path | None, every: str | None, **settings: Any
) -> None:
    """Crawl from the seeds into DB, then rank. Run again, it resumes."""
    from crawlrank.crawler.urls import parse_typed
    from crawlrank.storage.formats.seed_lists import read_seeds

    urls = [*seed, *(read_seeds(seeds, parse_typed) if seeds else ())]
    settings = options.given(settings)
    resume = "to resume, run the same command again"
    # The database knows the seeds. It must not be left to forget a proxy or a guard.
    if not any("@" in url for url in urls) and not any(DECLARATIONS[n].secret for n in settings):
        resume += f", or: crawlrank crawl {shlex.quote(str(db))} {as_flags(settings)}".rstrip()

    def run() -> None:
        with progress_display() as show:
            summary = crawlrank.crawl(db, urls, progress=show, **settings)
        if summary.reason:
            raise Incomplete(summary.reason)
        if summary.queued and summary.outcome != "done":
            say(resume)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options.repeat(run, every)
    except KeyboardInterrupt:
        say(f"interrupted; {resume}")
        raise


@click.command()
@options.database
@options.setting_options(name for name, declared in DECLARATIONS.items() if declared.ranking)
@options.setting_options(PLACEMENT)
@click.option("--reverse", is_flag=True, help="Compute CheiRank, into reverse_scores.")
@click.option("--by-host", is_flag=True, help="Rank the hosts, into host_scores.")
@click.option("--force", is_flag=True, help="Rank even if nothing has changed.")
@options.every
def rank(db: Path, every: str | None, **settings: Any) -> None:
    """Group near-duplicates, and compute depth, PageRank, every topic and HITS."""
    settings = options.given(settings)
    options.repeat(lambda: crawlrank.open(db).rank(**settings), every)


@click.command()
@options.database
@click.argument("out", type=click.Path(path_type=Path, readable=False))
@options.setting_options(PLACEMENT)
@click.option("--partial", is_flag=True, help="Do without shards that are missing.")
def gather(db: Path, out: Path, **choices: Any) -> None:
    """Merge the shards of a crawl on a cluster into the new database OUT."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it clears up
    crawlrank.open(db).gather(out, **choices)


COMMANDS: list[click.Command] = [crawl, rank, gather]
