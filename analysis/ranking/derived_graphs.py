"""Other graphs made from the ranked one: reversed, between hosts, and with one vote a site."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats, Ints
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.analysis.ranking.peers import ALONE, Peers
from crawlrank.config.limits import SOLVER_ERROR

_LINKS_PER_STEP = 4_000_000


def sources_of(graph: Graph) -> Ints:
    return np.repeat(np.arange(graph.size, dtype=np.int32), np.diff(graph.offsets))


def inlink_counts(graph: Graph) -> Ints:
    counts = np.zeros(graph.reach, np.int32)
    for start in range(0, len(graph.targets), _LINKS_PER_STEP):  # bincount copies to 64 bits
        counts += np.bincount(graph.targets[start : start + _LINKS_PER_STEP], minlength=graph.reach)
    return graph.peers.hand_over(counts)


def from_edges(size: int, sources: Ints, targets: Ints, weights: Floats | None) -> Graph:
    order = np.argsort(sources, kind="stable")
    offsets = np.zeros(size + 1, np.int64)
    np.cumsum(np.bincount(sources, minlength=size), out=offsets[1:])
    return Graph(offsets, targets[order], None if weights is None else weights[order])


def reversed_graph(graph: Graph) -> Graph:
    return from_edges(graph.size, graph.targets, sources_of(graph), graph.weights)


def between_groups(graph: Graph, groups: Ints, size: int) -> Graph:
    """One link for each pair of different groups that some link joins."""
    sources, targets = groups[sources_of(graph)], groups[graph.targets]
    crossing = sources != targets
    pairs = np.unique(_pair(sources[crossing], targets[crossing]))
    return from_edges(size, (pairs >> 32).astype(np.int32), pairs.astype(np.int32), None)


def one_vote_a_site(graph: Graph, sites: Ints) -> Graph:
    """The links between sites, weighted so that HITS counts a site once (Bharat and Henzinger).

    If k pages of a site link to a page, or a page links to k pages of a site, each of those links
    is divided by sqrt(k). HITS crosses every link twice a round, so together they weigh one.
    """
    sources = sources_of(graph)
    crossing = sites[sources] != sites[graph.targets]
    sources, targets = sources[crossing], graph.targets[crossing]
    weights = np.ones(len(sources)) if graph.weights is None else graph.weights[crossing]
    for pairs in (_pair(sites[sources], targets), _pair(sources, sites[targets])):
        _, groups, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        weights /= np.sqrt(counts)[groups]
    return replace(from_edges(graph.size, sources, targets, weights), peers=graph.peers)


def link_scores(pageranks: Floats, peers: Peers = ALONE) -> Floats:
    """PageRank on a logarithmic scale from 0 to 100."""
    least = min(peers.everyone(pageranks.min(initial=1)))
    most = max(peers.largest(pageranks.max(initial=0)), least)
    logarithms = np.log(pageranks / least)
    span = peers.largest(logarithms.max(initial=0))
    # Scores that differ only by the solver's error are equal.
    is_flat = most - least <= SOLVER_ERROR and span < 1e-4
    return np.full(len(pageranks), 100.0) if is_flat else logarithms / span * 100


def _pair(first: Ints, second: Ints) -> NDArray[np.int64]:
    return first.astype(np.int64) << 32 | second
