"""The graph on which a query's hubs and authorities are computed (Kleinberg, 1999)."""

import numpy as np

from crawlrank.analysis.arrays import Floats, Ints
from crawlrank.analysis.ranking import derived_graphs
from crawlrank.analysis.ranking.graph import Graph

_UNRELATED = 0.05  # the relevance of a page without the query's words, where the best has 1
_RARE = 2.0  # a page that one in seven links to is not yet part of the menu


def neighbourhood(graph: Graph, root: Ints, relevance: Floats, inlinks: int) -> tuple[Ints, Graph]:
    """The root set, with its outlinks and some inlinks of each page; and the links among those.

    Unweighted, HITS would find a site's menu and its index pages for every query. So a link
    weighs less the more pages link to its target, the more its source links to, and the less
    relevant its ends are (Bharat and Henzinger, 1998).
    """
    sources, targets = derived_graphs.sources_of(graph), graph.targets
    is_root = np.zeros(graph.size, np.bool_)
    is_root[root] = True
    is_near = is_root.copy()
    is_near[targets[is_root[sources]]] = True
    linking, linked = sources[is_root[targets]], targets[is_root[targets]]
    order = np.lexsort((-relevance[linking], linked))
    places = np.arange(len(order)) - linked[order].searchsorted(linked[order])
    is_near[linking[order[places < inlinks]]] = True

    inside = is_near[sources] & is_near[targets] & (sources != targets)
    sources, targets = sources[inside], targets[inside]
    node_weights = relevance / relevance.max() + _UNRELATED
    # An authority need not use the words itself, if most of the root set links to it.
    root_share = np.bincount(targets, is_root[sources], graph.size) / len(root)
    idf = np.log((graph.size + 0.5) / (derived_graphs.inlink_counts(graph)[targets] + 1))
    weights = np.minimum(idf, _RARE) ** 2 * node_weights[sources]
    weights *= (node_weights + root_share)[targets]
    weights /= np.sqrt(np.diff(graph.offsets)[sources])
    numbers = (np.cumsum(is_near) - 1).astype(np.int32)
    nodes = np.flatnonzero(is_near).astype(np.int32)
    return nodes, derived_graphs.from_edges(len(nodes), numbers[sources], numbers[targets], weights)
