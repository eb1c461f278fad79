"""`related`: personalised PageRank from pages marked as relevant or irrelevant."""

import sys
from collections.abc import Callable, Sequence

import numpy as np

from crawlrank.analysis.arrays import Floats, highest
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.analysis.ranking.pagerank import pagerank
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.jobs.arguments import require_choice, require_number
from crawlrank.jobs.lookup import required_page
from crawlrank.jobs.rank.build_graph import last_ranked_graph
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries.listing import Listing
from crawlrank.storage.queries.urls import urls_of
from crawlrank.storage.results.paths import read_not_current

UNMARKED = 0.5


def related(
    db: Connection,
    relevant: Sequence[str],
    irrelevant: Sequence[str],
    unmarked: float,
    sort: str,
    limit: int,
) -> Listing:
    """Call this inside a transaction."""
    if not relevant and not irrelevant:
        raise UsageError("give some pages with --relevant or --irrelevant")
    require_number("--unmarked", unmarked, "a number from 0 up", sys.float_info.max)
    require_choice("--sort", sort, ("lift", "score"))
    folding, graph = last_ranked_graph(db)

    def node_for(page: int, name: str) -> int:
        if (node := int(folding.node_of[page])) < 0:
            raise CrawlrankError(f"{name!r} is not a ranked page")
        return node

    liked, disliked = marked(db, relevant, irrelevant, node_for)
    scores, lifts = personalised(graph, liked, disliked, unmarked, get_meta(db, "ranked_damping"))
    best = highest(lifts if sort == "lift" else scores)
    best = best[~read_not_current(db, len(folding.node_of))[folding.pages[best]]][: limit or None]
    urls = urls_of(db, folding.pages[best])
    rows = zip(urls, scores[best].tolist(), lifts[best].tolist(), strict=True)
    return Listing(("url", "score", "lift"), rows)


def marked(
    db: Connection,
    relevant: Sequence[str],
    irrelevant: Sequence[str],
    stand_in: Callable[[int, str], int],
) -> tuple[list[int], list[int]]:
    """What stands for the relevant pages and for the irrelevant, given each one's id and name."""
    liked, disliked = (
        {stand_in(required_page(db, name), name): name for name in names}
        for names in (relevant, irrelevant)
    )
    if both := liked.keys() & disliked.keys():
        raise UsageError(f"{liked[min(both)]!r} is marked both relevant and irrelevant")
    return list(liked), list(disliked)


def personalised(
    graph: Graph, liked: list[int], disliked: list[int], unmarked: float, damping: float
) -> tuple[Floats, Floats]:
    """The scores, and their lift over plain PageRank."""
    # That is solved alongside, since a crawl may have added links since the last rank.
    teleport = np.full((graph.size, 2), (unmarked, 1.0))
    teleport[liked, 0], teleport[disliked, 0] = 1, 0
    if not teleport[:, 0].any():
        raise UsageError("no page is left to teleport to: mark one --relevant")
    scores, plain = pagerank(graph, teleport, damping).scores.T
    return scores, scores / plain
