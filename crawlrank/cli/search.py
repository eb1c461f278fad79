"""The commands that search."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import crawlrank
from crawlrank.cli import options
from crawlrank.cli.output import listing
from crawlrank.jobs.search.options import LINK_WEIGHT, LINKAGES, MODELS, MOST_RESULTS
from crawlrank.storage.queries.listing import Listing

_OPTION = re.compile(r"-n\d*|-h|--|--[a-z][a-z-]*(=.*)?")


class _QueryMayStartWithMinus(click.Command):
    """Takes `-word` for a part of the query, as it is no option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spaced = (
            f" {arg}" if arg[:1] == "-" and not _OPTION.fullmatch(arg) else arg for arg in args
        )
        return super().parse_args(ctx, list(spaced))


def _choice(flag: str, choices: tuple[str, ...], text: str) -> Callable[[options.F], options.F]:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(flag, type=kind, default=choices[0], show_default=True, help=text)


def _ranking_options(function: Callable[..., None]) -> Callable[..., None]:
    weight_help = f"From 0, text alone, to 1, PageRank alone.  [default: {LINK_WEIGHT}]"
    for option in (
        click.option(
            "--match", multiple=True, metavar="GLOB", help="Only pages whose URL matches."
        ),
        click.option("--irrelevant", multiple=True, metavar="URL", help="Fewer pages like this."),
        click.option("--relevant", multiple=True, metavar="URL", help="More pages like this."),
        click.option("--topic", metavar="NAME", help="Use this topic's PageRank, or `auto`."),
        click.option("--link-weight", type=float, metavar="W", help=weight_help),
        _choice("--model", MODELS, "How text is scored."),
    ):
        function = option(function)
    return function


_query = click.argument("query", nargs=-1, required=True)


@click.command(cls=_QueryMayStartWithMinus)
@options.database
@_query
@_ranking_options
@click.option("--clusters", type=click.IntRange(1), metavar="K", help="Group the listed results.")
@_choice("--linkage", LINKAGES, "How the distance between groups is taken.")
@click.option("--offset", default=0, metavar="N", help="Skip this many results.")
@listing(default_rows="10, or 10 for each cluster")
def search(db: Path, query: tuple[str, ...], **choices: Any) -> Listing:
    """Search the pages. A "quoted phrase" must be there, and a -word must not."""
    return crawlrank.open(db).search(" ".join(query), **choices)


@click.command(cls=_QueryMayStartWithMinus)
@options.database
@_query
@_choice("--by", ("authority", "hub"), "The order of the rows.")
@click.option("--root", default=50, metavar="N", show_default=True, help="Results to start from.")
@click.option("--inlinks", default=50, metavar="N", show_default=True, help="To add for each.")
@listing(default_rows=20)
def hits(db: Path, query: tuple[str, ...], **choices: Any) -> Listing:
    """The hubs and authorities of a query."""
    return crawlrank.open(db).hits(" ".join(query), **choices)


@click.command("eval")
@options.database
@click.argument("queries", type=options.FILE)
@click.argument("qrels", type=options.FILE)
@_ranking_options
@click.option("-k", "--k", default=10, metavar="K", show_default=True, help="For P, R and F.")
@click.option("--beta", default=1.0, metavar="B", show_default=True, help="Recall's weight in F.")
@click.option("--depth", default=MOST_RESULTS, metavar="N", help="Results for each query.")
@click.option("--run", type=options.FILE, metavar="FILE", help="Write them as a TREC run.")
@listing(default_rows=0)
def eval_(db: Path, queries: Path, qrels: Path, **choices: Any) -> Listing:
    """Measure search on `id<TAB>text` queries and TREC judgements."""
    return crawlrank.open(db).eval(queries, qrels, **choices)


COMMANDS: list[click.Command] = [search, hits, eval_]
