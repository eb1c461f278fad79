"""The compiled loops of PageRank. `pagerank.py` explains the method.

Indices are unsigned throughout, constants too: Numba makes a float of signed plus unsigned.
"""

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.graph import Floats
from crawlrank.analysis.jit import kernel

Indices = NDArray[np.uint64]
Targets = NDArray[np.uint32]

ONE, TWO, THREE, FOUR = np.arange(1, 5, dtype=np.uint64)
# Nodes are skipped a group at a time: deciding for each one costs more in mispredicted branches
# than it saves in links.
GROUP = np.uint64(64)
NODE_COST = 4  # visiting a node takes about as long as following this many links
UNIT = 2.0**-62  # of the fixed-point sums in `follow`


@kernel()
def weigh(
    stripes: Indices,
    offsets: Indices,
    targets: Targets,
    weights: Floats,
    totals: Floats,
    loops: Floats,
) -> None:
    """Sum the weights of each node's links into `totals`, and of its self-links into `loops`."""
    for stripe in range(len(stripes)):
        for node in range(stripes[stripe, 0], stripes[stripe, 1]):
            link, end = offsets[node], offsets[node + ONE]
            if len(weights):
                total = lost = loop = 0.0
                for at in range(link, end):
                    term = weights[at] - lost  # Kahan's sum: the error bound relies on the total
                    lost = (total + term) - total - term
                    total += term
                    if targets[at] == node:
                        loop += weights[at]
                totals[node], loops[node] = total, loop
            else:
                count = 0
                for at in range(link, end):
                    count += targets[at] == node
                totals[node], loops[node] = end - link, count


@kernel(fastmath={"reassoc", "contract", "nsz"})
def sweep(
    stripes: Indices,
    offsets: Indices,
    targets: Targets,
    weights: Floats,
    shares: Floats,
    gains: Floats,
    scores: Floats,
    residual: Floats,
    previous: NDArray[np.float32],
    threshold: float,
    boost: float,
) -> tuple[float, float]:
    """Move residual into `scores` and pass it on, wherever it exceeds `threshold` per unit of work.

    Returns how much the scores grew, and how much of that was at nodes that have links.
    """
    grown = linked = 0.0
    for stripe in range(len(stripes)):
        stop = stripes[stripe, 1]
        last = stripes[stripe, 0]
        while last < stop:
            first = last
            last = first + GROUP if first + GROUP < stop else stop
            waiting = 0.0
            for node in range(first, last):
                waiting += abs(residual[node])
            work = float(offsets[last] - offsets[first]) + NODE_COST * float(last - first)
            if waiting <= threshold * work:
                continue
            for node in range(first, last):
                held, before = residual[node], np.float64(previous[node])
                previous[node] = held
                # A residual that keeps its sign and shrinks slowly will come back: overshoot.
                slow = (held * before > 0.3 * before * before) & (held * before < before * before)
                step = held * gains[node] * (boost if slow else 1.0)
                step = step if step > -scores[node] else -scores[node]
                scores[node] += step
                residual[node] = held - step
                grown += step
                linked += step if shares[node] > 0 else 0.0
                amount = step * shares[node]
                link, end = offsets[node], offsets[node + ONE]
                if len(weights):
                    for at in range(link, end):
                        residual[targets[at]] += amount * weights[at]
                    continue
                # Reading four targets ahead of the writes is twice as fast as a plain loop.
                while link + FOUR <= end:
                    a, b = targets[link], targets[link + ONE]
                    c, d = targets[link + TWO], targets[link + THREE]
                    residual[a] += amount
                    residual[b] += amount
                    residual[c] += amount
                    residual[d] += amount
                    link += FOUR
                while link < end:
                    residual[targets[link]] += amount
                    link += ONE
    return grown, linked


@kernel(fastmath={"reassoc", "contract", "nsz"})
def settle(
    stripes: Indices, residual: Floats, inbox: Floats, teleport: Floats, jumping: float
) -> tuple[float, float]:
    """Add to `residual` what the other part sent, if there is one, and what is `jumping`.

    Returns the residual's sum and its L1 norm.
    """
    total = norm = 0.0
    for stripe in range(len(stripes)):
        for node in range(stripes[stripe, 0], stripes[stripe, 1]):
            held = residual[node] + jumping * teleport[node]
            if len(inbox):
                held += inbox[node]
                inbox[node] = 0.0
            residual[node] = held
            total += held
            norm += abs(held)
    return total, norm


@kernel()
def follow(
    stripes: Indices,
    offsets: Indices,
    targets: Targets,
    weights: Floats,
    shares: Floats,
    scores: Floats,
    arrived: NDArray[np.int64],
) -> None:
    """Add up what `scores` send along the links, in whole `UNIT`s.

    Integers add exactly, whereas a float sum of a million inlinks is too coarse for the bound.
    """
    for stripe in range(len(stripes)):
        for node in range(stripes[stripe, 0], stripes[stripe, 1]):
            amount = scores[node] * shares[node] / UNIT
            if len(weights):
                for at in range(offsets[node], offsets[node + ONE]):
                    arrived[targets[at]] += np.int64(amount * weights[at] + 0.5)
            else:
                units = np.int64(amount + 0.5)
                for at in range(offsets[node], offsets[node + ONE]):
                    arrived[targets[at]] += units
