"""Small graphs for the tests of the ranking kernels."""

import numpy as np

from crawlrank.analysis.ranking.graph import Graph


def from_links(size, sources, targets, weights=None):
    order = np.argsort(sources, kind="stable")
    return Graph(
        np.searchsorted(np.asarray(sources)[order], np.arange(size + 1)),
        np.asarray(targets, np.int32)[order],
        None if weights is None else np.asarray(weights, float)[order],
    )


def random_graph(seed):
    """Disconnected parts with dead ends, self-links and repeats; weighted if the seed is odd."""
    random = np.random.default_rng(seed)
    size, links = 0, []
    for part in random.integers(1, 90, random.integers(1, 5)):
        links.append(size + random.integers(part, size=(part * random.integers(1, 7), 2)))
        size += part
    sources, targets = random.permutation(size)[np.concatenate(links)].T
    weights = random.lognormal(size=len(sources)) * (random.random(len(sources)) < 0.9)
    return from_links(size, sources, targets, weights if seed % 2 else None)


def dense(graph):
    matrix = np.zeros((graph.size, graph.size))
    sources = np.repeat(np.arange(graph.size), np.diff(graph.offsets))
    np.add.at(matrix, (sources, graph.targets), 1 if graph.weights is None else graph.weights)
    return matrix
