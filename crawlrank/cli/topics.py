"""The `topic` commands."""

from pathlib import Path
from typing import Any

import click

import crawlrank
from crawlrank.cli import options
from crawlrank.cli.display import say
from crawlrank.cli.output import listing
from crawlrank.config.wording import counted
from crawlrank.storage.queries.listing import Listing


@click.group()
def topic() -> None:
    """Topics, for topic-sensitive PageRank."""


@topic.command()
@options.database
@click.argument("name")
@click.argument("url", nargs=-1)
@click.option("--match", multiple=True, metavar="GLOB", help="Pages whose URL matches.")
@click.option("--query", metavar="TEXT", help="The best results of this search.")
@click.option("-n", default=50, metavar="N", show_default=True, help="How many of those.")
def add(db: Path, name: str, url: tuple[str, ...], **more: Any) -> None:
    """Make a topic, or add to one."""
    pages = crawlrank.open(db).topic_add(name, url, **more)
    say(f"matched {counted(pages, 'page')}; now run `crawlrank rank {db}`")


@topic.command("import")
@options.database
@click.argument("file", type=options.FILE)
def import_(db: Path, file: Path) -> None:
    """Add the topics of a table with the columns topic and url."""
    pages = crawlrank.open(db).topic_import(file)
    say(f"read {counted(len(pages), 'topic')}; now run `crawlrank rank {db}`")


@topic.command("list")
@options.database
@listing(default_rows=0)
def list_(db: Path, n: int) -> Listing:
    """The topics, and how many known URLs each matches."""
    return crawlrank.open(db).topic_list(n)


@topic.command()
@options.database
@click.argument("name")
def remove(db: Path, name: str) -> None:
    """Remove a topic and its scores."""
    crawlrank.open(db).topic_remove(name)


COMMANDS: list[click.Command] = [topic]
