"""`related`: personalised PageRank from pages marked as relevant or irrelevant."""

import math
from collections.abc import Sequence

import numpy as np

from crawlrank.analysis.pagerank import pagerank
from crawlrank.api.lookup import required_page
from crawlrank.api.settling import last_ranked_graph
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.reports import Listing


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
    if not 0 <= unmarked < math.inf:
        raise UsageError(f"--unmarked must be a number from 0 up, not {unmarked!r}")
    if sort not in ("lift", "score"):
        raise UsageError(f"--sort must be lift or score, not {sort!r}")
    folding, graph = last_ranked_graph(db)

    def nodes_of(names: Sequence[str]) -> dict[int, str]:
        nodes = {int(folding.node_of[required_page(db, name)]): name for name in names}
        if -1 in nodes:
            raise CrawlrankError(f"{nodes[-1]!r} is not a ranked page")
        return nodes

    liked, disliked = nodes_of(relevant), nodes_of(irrelevant)
    if both := liked.keys() & disliked.keys():
        raise UsageError(f"{liked[min(both)]!r} is marked both relevant and irrelevant")
    # Plain PageRank is solved alongside, since a crawl may have added links since the last rank.
    teleport = np.full((graph.size, 2), (unmarked, 1.0))
    teleport[list(liked), 0], teleport[list(disliked), 0] = 1, 0
    if not teleport[:, 0].any():
        raise UsageError("no page is left to teleport to: mark one --relevant")
    scores, plain = pagerank(graph, teleport, get_meta(db, "ranked_damping")).scores.T
    lifts = scores / plain
    best = np.argsort(-(lifts if sort == "lift" else scores), kind="stable")[: limit or None]
    urls = (url for _, url in read_by_id(db, "urls", "url", folding.pages[best]))
    rows = zip(urls, scores[best].tolist(), lifts[best].tolist(), strict=True)
    return Listing(("url", "score", "lift"), rows)
