"""Hubs and authorities."""

from dataclasses import dataclass

import numpy as np

from crawlrank.analysis.graph import Floats, Graph


@dataclass(frozen=True)
class Hits:
    hubs: Floats
    authorities: Floats
    iterations: int
    residual: float


def hits(graph: Graph) -> Hits | None:
    """The limit reached from all hubs equal, or None if it is not reached."""
    n = graph.size
    sources = np.repeat(np.arange(n), np.diff(graph.offsets))
    weights = np.ones(len(sources)) if graph.weights is None else graph.weights
    if not weights.any():
        return Hits(np.zeros(n), np.zeros(n), 0, 0.0)
    hubs = np.full(n, 1 / n)
    for step in range(1, 10_000):
        authorities = np.bincount(graph.targets, weights * hubs[sources], n).astype(float)
        authorities /= authorities.sum()
        previous, hubs = hubs, np.bincount(sources, weights * authorities[graph.targets], n) * 1.0
        hubs /= hubs.sum()
        change = float(np.abs(hubs - previous).sum())
        if change < 1e-13:
            return Hits(hubs, authorities, step, change)
    return None
