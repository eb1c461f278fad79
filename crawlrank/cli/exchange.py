"""The commands that bring other tools' data in and out."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import crawlrank
from crawlrank.cli import options
from crawlrank.cli.display import say
from crawlrank.config.wording import counted


def _once(_: click.Context, __: click.Parameter, files: tuple[Path, ...]) -> Path | None:
    if len(files) > 1:
        raise click.BadParameter("give one file, and run `import` again for the next")
    return files[0] if files else None


_one_file = partial(click.option, type=options.FILE, metavar="FILE", callback=_once, multiple=True)


@click.command("import")
@options.database
@_one_file("--links", help="An edge list.")
@click.option("--undirected", is_flag=True, help="Each row of the edge list links both ways.")
@click.option("--columns", metavar="SOURCE,TARGET[,WEIGHT]", help="Its columns: names or numbers.")
@_one_file("--pages", help="JSON Lines: url, title, text.")
@click.option("--warc", type=options.FILE, metavar="FILE", multiple=True, help="A web archive.")
@click.option("--content-selector", metavar="CSS", help="Where an archived page's content is.")
def import_(db: Path, content_selector: str | None, **inputs: Any) -> None:
    """Import an edge list, pages or web archives into DB."""
    settings = options.given({"content_selector": content_selector})
    crawlrank.load(db, **inputs, **settings)
    say(f"now run `crawlrank rank {db}`")


@click.command()
@options.database
@click.argument("file", type=options.FILE)
@click.option(
    "--table", metavar="NAME", help="Write this public table instead of the ranked pages."
)
def export(db: Path, file: Path, table: str | None) -> None:
    """Write FILE: .graphml, .gexf, .csv, .tsv, .parquet, or .jsonl for a corpus."""
    rows = crawlrank.open(db).export(file, table=table)
    say(f"wrote {counted(rows, 'row' if table else 'page')} to {file}")
    if not rows and not table and ".jsonl" in file.name.lower():
        say("a corpus holds only pages with text; `--table scores` writes the scores")


COMMANDS: list[click.Command] = [import_, export]
