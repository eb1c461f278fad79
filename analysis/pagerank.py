"""PageRank."""

from dataclasses import dataclass

import numpy as np

from crawlrank.analysis.graph import Floats, Graph
from crawlrank.config.errors import CrawlrankError

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Solution:
    scores: Floats
    iterations: int
    residual: float


def pagerank(
    graph: Graph,
    teleport: Floats | None = None,
    damping: float = 0.85,
    start: Floats | None = None,
) -> Solution:
    """The share of time that a random surfer spends on each node, for each teleport column."""
    n = graph.size
    teleport = np.ones(n) if teleport is None else teleport
    scores = np.zeros(teleport.shape)
    if not scores.size:
        return Solution(scores, 0, 0.0)
    sources = np.repeat(np.arange(n), np.diff(graph.offsets))
    weights = np.ones(len(sources)) if graph.weights is None else graph.weights
    totals = np.bincount(sources, weights, n)
    shares = damping * weights / np.where(totals > 0, totals, 1)[sources]
    iterations, worst = 0, 0.0
    for column, jump in enumerate(teleport.reshape(n, -1).T):
        jump = jump / jump.sum()
        x = jump if start is None else start.reshape(n, -1)[:, column]
        x = x / x.sum() if x.any() else jump
        for step in range(1, 100_000):
            moved = np.bincount(graph.targets, shares * x[sources], n)
            previous, x = x, moved + (1 - moved.sum()) * jump
            bound = float(np.abs(x - previous).sum()) / (1 - damping)
            if bound <= TOLERANCE:
                iterations, worst = max(iterations, step), max(worst, bound)
                break
        else:
            raise CrawlrankError("PageRank did not converge; lower the damping.")
        scores.reshape(n, -1)[:, column] = x
    return Solution(scores, iterations, worst)
