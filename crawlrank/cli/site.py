"""The commands that answer a site owner's questions."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import crawlrank
from crawlrank.cli import options
from crawlrank.cli.display import say
from crawlrank.cli.output import listing
from crawlrank.config.errors import CrawlrankError, Incomplete
from crawlrank.jobs.arguments import TARGETS
from crawlrank.jobs.audit.kinds import KINDS, MOST_CLICKS, kinds_named
from crawlrank.jobs.audit.listing import GROUPINGS
from crawlrank.storage.queries.listing import Listing

_MANY_ROWS = 100


@click.command(epilog=f"The kinds: {', '.join(KINDS)}.")
@options.database
@click.option("--kind", multiple=True, metavar="KIND", help="List only this kind.")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="KIND",
    help="Exit with 1 on this kind, or any; with 3 if the crawl is incomplete.",
)
@click.option(
    "--by",
    type=click.Choice(GROUPINGS, case_sensitive=False),
    default="finding",
    help="Add the findings up by URL or by kind.",
)
@click.option(
    "--deep",
    default=MOST_CLICKS,
    metavar="N",
    show_default=True,
    help="A page is deep beyond this many clicks.",
)
@listing(default_rows=0)
def audit(db: Path, fail_on: tuple[str, ...], **choices: Any) -> Listing:
    """What to fix, by the PageRank at stake."""
    fatal = kinds_named(fail_on)
    rows = crawlrank.open(db).audit(**choices)

    def tally(kinds: list[str]) -> str:
        return ", ".join(f"{rows.counts[kind]:,} {kind}" for kind in kinds if kind in rows.counts)

    @click.get_current_context().call_on_close
    def conclude() -> None:
        with suppress(BrokenPipeError):
            sys.stdout.flush()
        found = tally(kinds_named(choices["kind"] or ["all"])) or "nothing to fix"
        say(f"found {found}" + " in what was fetched" * bool(rows.incomplete))
        if len(rows) > _MANY_ROWS and choices["by"] == "finding":
            say("`--by url` and `--by kind` add them up")
        if failures := tally(fatal):
            raise CrawlrankError(f"the audit fails on {failures}")
        if fatal and rows.incomplete:
            raise Incomplete(f"the audit cannot pass, since {rows.incomplete}")

    return rows


@click.command()
@options.database
@click.argument("url")
@listing(default_rows=20)
def explain(db: Path, url: str, n: int) -> Listing:
    """What became of a URL, and where its rank comes from. -n counts its inlinks."""
    return crawlrank.open(db).explain(url, n)


@click.command()
@options.database
@click.argument("changes", type=options.FILE, required=False)
@click.option("--add", nargs=2, multiple=True, metavar="FROM TO", help="Add this link.")
@click.option("--remove", nargs=2, multiple=True, metavar="FROM TO", help="Remove this link.")
@click.option("--drop", multiple=True, metavar="URL", help="Delete this page.")
@click.option("--file", type=options.FILE, metavar="FILE", help="The same as CHANGES.")
@listing(default_rows=20)
def whatif(db: Path, changes: Path | None, file: Path | None, **choices: Any) -> Listing:
    """How PageRank would move if the site were changed. DB is left as it is.

    CHANGES is a file with one change a row: add FROM TO, remove FROM TO or drop URL.
    """
    if changes and file:
        raise click.UsageError("give one file of changes")
    return crawlrank.open(db).whatif(file=changes or file, **choices)


@click.command()
@options.database
@click.argument("url", required=False)
@click.option(
    "--pages",
    default=TARGETS,
    metavar="N",
    show_default=True,
    help="Without URL: how many pages to find links for.",
)
@click.option(
    "--min-similarity",
    type=float,
    metavar="S",
    help="Take any page that is this alike, from 0 to 1.",
)
@listing(default_rows=20)
def suggest(db: Path, **choices: Any) -> Listing:
    """Related pages that could link to URL, or to good pages that are linked too little."""
    return crawlrank.open(db).suggest(**choices)


@click.command()
@options.database
@click.argument("older", type=options.FILE, required=False)
@click.option(
    "--min-change",
    default=1.0,
    metavar="PERCENT",
    show_default=True,
    help="List a page whose PageRank has moved by this much.",
)
@listing(default_rows=0)
def diff(db: Path, **choices: Any) -> Listing:
    """What has changed since the crawl before the last, or since the file OLDER."""
    return crawlrank.open(db).diff(**choices)


@click.command()
@options.database
@click.argument("folder", required=False)
@click.option("--levels", default=0, metavar="N", help="Go only this many folders down.")
@listing(default_rows=0)
def tree(db: Path, **choices: Any) -> Listing:
    """The site by folder, with pages and share of rank."""
    return crawlrank.open(db).tree(**choices)


COMMANDS: list[click.Command] = [audit, explain, whatif, suggest, diff, tree]
