"""The commands that only read."""

import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import click

import crawlrank
from crawlrank.cli import options
from crawlrank.cli.output import listing
from crawlrank.jobs.arguments import row_limit
from crawlrank.storage.queries.listing import Listing
from crawlrank.storage.queries.rankings import RANKINGS
from crawlrank.storage.queries.user_queries import Rows, user_query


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
def sql(db: Path, query: str, n: int) -> AbstractContextManager[Rows]:
    """Run a read-only query."""
    return user_query(crawlrank.open(db).path, query, (), row_limit(n))


class _ListsFollowOptions(click.Command):
    """Reads `--relevant A B` as `--relevant A --relevant B`, once DB has been given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        expanded: list[str] = []
        db_is_first = not next((arg for arg in args if arg != "--quiet"), "").startswith("-")
        for word in (
            part for arg in args for part in re.split(r"(?<=^--relevant)=|(?<=^--irrelevant)=", arg)
        ):
            follows_value = expanded[-2:-1] in (["--relevant"], ["--irrelevant"])
            if follows_value and not word.startswith("-") and db_is_first:
                expanded.append(expanded[-2])
            expanded.append(word)
        return super().parse_args(ctx, expanded)


@click.command(cls=_ListsFollowOptions)
@options.database
@click.option("--relevant", multiple=True, metavar="URL...", help="Teleport here with weight 1.")
@click.option("--irrelevant", multiple=True, metavar="URL...", help="Never teleport here.")
@click.option("--unmarked", default=0.5, metavar="W", show_default=True, help="The others' weight.")
@click.option("--sort", type=click.Choice(["lift", "score"]), default="lift", show_default=True)
@listing(default_rows=20)
def related(db: Path, **feedback: Any) -> Listing:
    """Pages like the relevant ones, by personalised PageRank."""
    return crawlrank.open(db).related(**feedback)


COMMANDS: list[click.Command] = [top, status, duplicates, sql, related]
