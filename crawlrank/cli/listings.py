"""The commands that only read."""

from pathlib import Path

import click

import crawlrank
from crawlrank.cli import options
from crawlrank.cli.output import listing
from crawlrank.storage.reports import RANKINGS, Listing


@click.command()
@options.database
@click.option("--by", type=click.Choice(list(RANKINGS), case_sensitive=False), default="pagerank")
@click.option("--topic", metavar="NAME", help="Order by this topic's PageRank.")
@listing(default_rows=20)
def top(db: Path, by: str, topic: str | None, n: int) -> Listing:
    """The best pages."""
    return crawlrank.open(db).top(n, by=by, topic=topic)


@click.command()
@options.database
@listing(default_rows=0)
def status(db: Path, n: int) -> Listing:
    """Progress, counts, how each seed fared, and traps."""
    return crawlrank.open(db).status(n)


@click.command()
@options.database
@listing(default_rows=0)
def duplicates(db: Path, n: int) -> Listing:
    """The groups of near-duplicates."""
    return crawlrank.open(db).duplicates(n)


@click.command()
@options.database
@click.argument("query")
@listing(default_rows=0)
def sql(db: Path, query: str, n: int) -> Listing:
    """Run a read-only query."""
    return crawlrank.open(db).sql(query, n=n)
