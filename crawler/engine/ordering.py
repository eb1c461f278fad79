"""`--order pagerank`: PageRank of the graph as far as it is known."""

import numpy as np

from crawlrank.analysis.arrays import Floats
from crawlrank.analysis.ranking.folding import fold_links, follow
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.storage.codes import LinkFlag, State


def partial_pagerank(crawl: CrawlState) -> Floats:
    """Scores by page id, for the fetched and the queued pages."""
    from crawlrank.analysis.ranking.pagerank import (
        pagerank,  # other orders need not load its kernels
    )

    links, redirects = crawl.stored_links()
    state = crawl.frontier.rows["state"]
    in_scope = (state >= State.QUEUED) & (state <= State.IMPORTED)
    pages = follow(redirects)
    nodes = np.where(in_scope[pages], pages, -1).astype(np.int32)
    graph = fold_links(links, nodes, nodes, len(nodes), LinkFlag.FOLLOWED)
    return pagerank(graph, in_scope.astype(np.float64), crawl.settings.damping).scores
