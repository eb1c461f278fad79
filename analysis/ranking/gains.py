"""How much PageRank a page gains from one more link.

Let P hold each node's links as shares, with no row for a dead end, and M = (I - d Pᵀ)⁻¹. PageRank
x is M 1, scaled to sum 1. A link from s to t, beside links of total weight k, changes one row of
P, so by the Sherman-Morrison formula the new scores are proportional to

    x + w x[s] / (1 - w[s]),    where w = (d M[:, t] - M[:, s] + I[:, s]) / (k + 1).

A column of M is personalised PageRank, scaled. So an exact gain takes one solve for the source and
one for the target, and the first-order gain of every source at once takes one solve with Mᵀ.
"""

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats, Ints
from crawlrank.analysis.compiled.jit import kernel
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.analysis.ranking.pagerank import pagerank

_ESTIMATE_ERROR = 1e-3
_FEWEST_COLUMNS, _CELLS_AT_ONCE = 8, 1 << 20


class Gains:
    def __init__(self, graph: Graph, scores: Floats, damping: float) -> None:
        self._graph, self._scores, self._damping = graph, scores, damping
        self._weights = np.ones(len(graph.targets)) if graph.weights is None else graph.weights
        self._totals = self._over_links(np.ones(graph.size))

    def estimate(self, target: int) -> Floats:
        """For each node, about what the target would gain by a link from it."""
        x, totals = self._scores, self._totals
        shares = np.divide(self._damping, totals, out=np.zeros(len(x)), where=totals > 0)
        # What a visit to each node is worth to the target's share of all visits.
        own = np.full(len(x), -x[target])
        own[target] += 1
        worth, step = own.copy(), own
        while np.abs(step).max() > _ESTIMATE_ERROR:
            step = shares * self._over_links(step)
            worth += step
        return np.asarray(x * (self._damping * worth[target] - worth + own) / (totals + 1))

    def exact(self, sources: Ints, targets: Ints) -> Floats:
        """The gain of each target from a new link from its source, each link taken alone."""
        d, x = self._damping, self._scores
        # For the columns of the source and of the target: the entries at both, and the sum.
        of_source, of_target = np.empty((2, 3, len(sources)))
        nodes = np.union1d(sources, targets)
        width = _FEWEST_COLUMNS * max(_CELLS_AT_ONCE // (_FEWEST_COLUMNS * len(x)), 1)
        for first in range(0, len(nodes), width):
            batch = nodes[first : first + width]
            teleport = np.zeros((len(x), len(batch)))
            teleport[batch, np.arange(len(batch))] = 1
            for node, visits in zip(
                batch, pagerank(self._graph, teleport, d).scores.T, strict=True
            ):
                total = 1 / (1 - d + d * visits[self._totals == 0].sum())
                for entries, ends in ((of_source, sources), (of_target, targets)):
                    links = ends == node
                    entries[:2, links] = total * visits[np.stack([sources[links], targets[links]])]
                    entries[2, links] = total
        identity = np.array([[1], [0], [1]])
        at_source, at_target, in_all = (d * of_target - of_source + identity) / (
            self._totals[sources] + 1
        )
        scale = x[sources] / (1 - at_source)
        return np.asarray(scale * (at_target - x[targets] * in_all) / (1 + scale * in_all))

    def _over_links(self, values: Floats) -> Floats:
        """For each node, the weighted sum of the values of those that it links to."""
        sums = np.empty(len(values))
        _sum_over_links(self._graph.offsets, self._graph.targets, self._weights, values, sums)
        return sums


@kernel(fastmath=True)
def _sum_over_links(
    offsets: NDArray[np.int64], targets: Ints, weights: Floats, values: Floats, sums: Floats
) -> None:
    # SciPy has this product, but importing it takes longer than all the solves.
    for node in range(len(sums)):
        total = 0.0
        for link in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
            total += weights[link] * values[np.uint32(targets[link])]
        sums[node] = total
