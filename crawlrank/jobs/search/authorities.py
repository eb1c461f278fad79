"""`hits`: the hubs and authorities around a query's results."""

import logging

import numpy as np

from crawlrank.analysis.ranking.hits import hits
from crawlrank.analysis.search.neighbourhood import neighbourhood
from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.rank.build_graph import last_ranked_graph
from crawlrank.jobs.search.index import Index
from crawlrank.jobs.search.results import Ranking
from crawlrank.storage.queries.listing import Listing
from crawlrank.storage.queries.search_sources import read_titles
from crawlrank.storage.results.paths import read_not_current

log = logging.getLogger(__name__)

_COLUMNS = ("url", "title", "authority", "hub")


def hubs_and_authorities(
    index: Index, ranking: Ranking, root: int, inlinks: int, by: str, limit: int
) -> Listing:
    folding, graph = last_ranked_graph(index.db)
    nodes = folding.node_of[ranking.pages]
    relevance = np.zeros(graph.size)
    np.maximum.at(relevance, nodes[nodes >= 0], ranking.scores[ranking.pages[nodes >= 0]])
    if not relevance.any():
        return Listing(_COLUMNS, ())
    nodes, near = neighbourhood(graph, nodes[nodes >= 0][:root], relevance, inlinks)
    if not len(near.targets):
        log.warning("no links lead to or from the results, so there are no hubs or authorities")
    if (found := hits(near)) is None:
        raise CrawlrankError("HITS did not converge for this query; try another --root")
    order = found.authorities if by == "authority" else found.hubs
    listed = np.lexsort((-relevance[nodes], -order.round(12)))
    is_current = ~read_not_current(index.db, len(folding.node_of))[folding.pages[nodes]]
    listed = listed[is_current[listed]][: limit or None]
    names = read_titles(index.db, folding.pages[nodes[listed]].tolist())
    scores = zip(found.authorities[listed].tolist(), found.hubs[listed].tolist(), strict=True)
    return Listing(_COLUMNS, ((*name, *pair) for name, pair in zip(names, scores, strict=True)))
