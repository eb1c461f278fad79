"""Hubs and authorities (Kleinberg, 1999).

With A the adjacency matrix, authorities are the top eigenvector of A'A, and hubs are A times that.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats
from crawlrank.analysis.compiled.jit import kernel
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.analysis.ranking.lanczos import top_eigenvector
from crawlrank.analysis.ranking.threads import Stripes, Team

TOLERANCE = 1e-9
MARGIN = 10  # the gap to the second eigenvalue is an estimate, so aim this much lower
ONE, TWO, THREE, FOUR = np.arange(1, 5, dtype=np.uint64)


@dataclass(frozen=True)
class Hits:
    hubs: Floats
    authorities: Floats
    iterations: int
    residual: float  # an estimate, from above, of the L1 error of either vector


def hits(graph: Graph) -> Hits | None:
    """The limit reached from all hubs equal, each vector scaled to sum 1 (all 0 without links).

    None if the top two eigenvalues are too close to tell apart, and yet not tied.
    """
    offsets, targets, weights = graph.kernel_arrays()
    peers = graph.peers
    heaviest = peers.largest(weights.max() if len(weights) else float(len(targets) > 0))
    if heaviest == 0:
        return Hits(np.zeros(graph.size), np.zeros(graph.size), 0, 0.0)
    if not 1e-50 < heaviest < 1e50:  # the solver takes weights to the fourth power
        weights = weights / heaviest
    hubs, nothing = np.ones(graph.size), np.empty(0)
    # Scaling to sum 1 can make an error in the 2-norm this much larger in L1, for either vector.
    stretch = 2 * peers.total(graph.size) ** 0.5

    with Team(graph) as team:
        spares = np.empty((team.parts - 1, graph.reach))

        def tally(authorities: Floats, out: Floats) -> None:
            votes = [np.empty(graph.reach) if peers.ghosts else out, *spares]

            def work(part: int, stripes: Stripes) -> None:
                votes[part].fill(0)
                _vote(stripes, offsets, targets, weights, authorities, hubs, votes[part])

            team.run(work)
            for spare in spares:
                votes[0] += spare
            out[:] = peers.hand_over(votes[0])

        def multiply(authorities: Floats, out: Floats) -> None:
            tally(peers.with_ghosts(authorities), out)

        start = np.empty(graph.size)
        tally(nothing, start)
        top = top_eigenvector(multiply, start, TOLERANCE / MARGIN / stretch, peers)
        if top is None or (error := stretch * top.error + top.rounding) > TOLERANCE:
            return None
        authorities = peers.with_ghosts(np.maximum(top.vector, 0))
        team.run(lambda _, s: _vote(s, offsets, targets, weights, authorities, hubs, nothing))
    hubs, authorities = (v / peers.total(v.sum()) for v in (hubs, authorities[: graph.size]))
    return Hits(hubs, authorities, top.products, error)


@kernel()
def _vote(
    stripes: Stripes,
    offsets: NDArray[np.uint64],
    targets: NDArray[np.uint32],
    weights: Floats,
    authorities: Floats,
    hubs: Floats,
    votes: Floats,
) -> None:
    """hubs = A authorities, then votes += A' hubs. An empty vector leaves out its half.

    Both halves use a node's links while they are in the cache, and neither needs a transpose.
    """
    for stripe in range(len(stripes)):
        for node in range(stripes[stripe, 0], stripes[stripe, 1]):
            first, end = offsets[node], offsets[node + ONE]
            # Links go four at a time up to `rest`, which is twice as fast as a plain loop.
            rest = first if len(weights) else end - (end - first) % FOUR
            if len(authorities):
                hub = 0.0
                at = first
                while at < rest:
                    hub += (authorities[targets[at]] + authorities[targets[at + ONE]]) + (
                        authorities[targets[at + TWO]] + authorities[targets[at + THREE]]
                    )
                    at += FOUR
                while at < end:
                    hub += authorities[targets[at]] * (weights[at] if len(weights) else 1.0)
                    at += ONE
                hubs[node] = hub
            if len(votes):
                hub = hubs[node]
                at = first
                while at < rest:
                    a, b = targets[at], targets[at + ONE]
                    c, d = targets[at + TWO], targets[at + THREE]
                    votes[a] += hub
                    votes[b] += hub
                    votes[c] += hub
                    votes[d] += hub
                    at += FOUR
                while at < end:
                    votes[targets[at]] += hub * (weights[at] if len(weights) else 1.0)
                    at += ONE
