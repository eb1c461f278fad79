"""The commands that show a crawl in a browser."""

import sys
from pathlib import Path
from typing import Any

import click

import crawlrank
from crawlrank.cli import options
from crawlrank.cli.display import say


@click.command()
@options.database
@click.option(
    "-o",
    "--output",
    type=options.FILE,
    metavar="FILE",
    default="report.html",
    show_default=True,
    help="The file to write, or - for standard output.",
)
@click.option("--title", metavar="TEXT", help="The heading.  [default: the site's name]")
@click.option("--suggest", is_flag=True, help="Include links worth adding. This takes longer.")
def report(db: Path, output: Path, **contents: Any) -> None:
    """Write one HTML file to hand on: what to fix, and where the rank goes."""
    database = crawlrank.open(db)
    if str(output) == "-":
        sys.stdout.buffer.write(database.report_html(**contents).encode())
    else:
        say(f"wrote {database.report(output, **contents)}")


@click.command()
@options.database
@click.option("--port", type=int, metavar="N", help="0 for any.  [default: 8718, if it is free]")
@click.option("--open", "browser", is_flag=True, help="Open it in the browser.")
def serve(db: Path, port: int | None, browser: bool) -> None:
    """Browse and search the crawl at 127.0.0.1."""
    crawlrank.open(db).serve(port, browser=browser)


COMMANDS: list[click.Command] = [report, serve]
