"""The links of the ranked graph, for export."""

from collections.abc import Iterator

from crawlrank.storage.database import Connection
from crawlrank.storage.formats.graph_files import Outlinks
from crawlrank.storage.queries.urls import urls_of


def ranked_outlinks(db: Connection) -> Iterator[Outlinks]:
    """What `ranked_links` shows, without its joins. Nothing is loaded until this is iterated."""
    from crawlrank.jobs.rank.build_graph import last_ranked_graph

    folding, graph = last_ranked_graph(db)
    urls = urls_of(db, folding.pages)
    for node, url in enumerate(urls):
        own = slice(graph.offsets[node], graph.offsets[node + 1])
        targets = [urls[target] for target in graph.targets[own].tolist()]
        weights = [1.0] * len(targets) if graph.weights is None else graph.weights[own].tolist()
        yield url, targets, weights
