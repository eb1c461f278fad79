"""The compiled loops of PageRank. `pagerank.py` explains the method.

Scores, residuals and teleports have a row for each node and a column for each of `lanes`.
Indices are unsigned throughout, constants too: Numba makes a float of signed plus unsigned.
"""

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats
from crawlrank.analysis.compiled.jit import kernel
from crawlrank.analysis.compiled.lanes import add, if_less, load, store

Indices = NDArray[np.uint64]
Targets = NDArray[np.uint32]
Lanes = tuple[int, ...]

ZERO, ONE, TWO, THREE, FOUR = np.arange(5, dtype=np.uint64)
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
    lanes: Lanes,
    offsets: Indices,
    targets: Targets,
    weights: Floats,
    shares: Floats,
    gains: Floats,
    scores: Floats,
    residual: Floats,
    previous: Floats,
    threshold: float,
    boost: float,
    sums: Floats,
) -> None:
    """Move residual into `scores` and pass it on, wherever it exceeds `threshold` per unit of work.

    Adds to `sums` how much the scores grew, and how much of that was at nodes that have links.
    """
    grown, linked = load(sums, ZERO, lanes), load(sums, ONE, lanes)
    for stripe in range(len(stripes)):
        stop = stripes[stripe, 1]
        last = stripes[stripe, 0]
        while last < stop:
            first = last
            last = first + GROUP if first + GROUP < stop else stop
            waiting = 0.0
            for at in range(first * np.uint64(len(lanes)), last * np.uint64(len(lanes))):
                waiting += abs(residual.flat[at])
            work = float(offsets[last] - offsets[first]) + NODE_COST * float(last - first)
            if waiting <= threshold * work:
                continue
            for node in range(first, last):
                held, before = load(residual, node, lanes), load(previous, node, lanes)
                store(previous, node, held)
                # A residual that is 0.3 to 1 times the last one will keep coming back: overshoot.
                factor = if_less(abs(held - before * 0.65), abs(before * 0.35), boost, 1.0)
                step = held * gains[node] * factor
                score = load(scores, node, lanes)
                step = if_less(score + step, 0.0, score * -1.0, step)
                store(scores, node, score + step)
                store(residual, node, held - step)
                grown = grown + step
                linked = linked + step * (1.0 if shares[node] > 0 else 0.0)
                amount = step * shares[node]
                link, end = offsets[node], offsets[node + ONE]
                if len(weights):
                    for at in range(link, end):
                        add(residual, targets[at], amount * weights[at])
                    continue
                # Reading four targets ahead of the writes is twice as fast as a plain loop.
                while link + FOUR <= end:
                    a, b = targets[link], targets[link + ONE]
                    c, d = targets[link + TWO], targets[link + THREE]
                    add(residual, a, amount)
                    add(residual, b, amount)
                    add(residual, c, amount)
                    add(residual, d, amount)
                    link += FOUR
                while link < end:
                    add(residual, targets[link], amount)
                    link += ONE
    store(sums, ZERO, grown)
    store(sums, ONE, linked)


@kernel(fastmath={"reassoc", "contract", "nsz"})
def settle(
    stripes: Indices,
    lanes: Lanes,
    residual: Floats,
    inbox: Floats,
    teleport: Floats,
    jumping: Floats,
    sums: Floats,
) -> None:
    """Add to `residual` what the other part sent, if there is one, and what is `jumping`.

    Adds to `sums` the residual's sum and its L1 norm.
    """
    total, norm = load(sums, ZERO, lanes), load(sums, ONE, lanes)
    jump = load(jumping, ZERO, lanes)
    for stripe in range(len(stripes)):
        for node in range(stripes[stripe, 0], stripes[stripe, 1]):
            held = load(residual, node, lanes) + load(teleport, node, lanes) * jump
            if len(inbox):
                held = held + load(inbox, node, lanes)
                store(inbox, node, jump * 0.0)
            store(residual, node, held)
            total = total + held
            norm = norm + abs(held)
    store(sums, ZERO, total)
    store(sums, ONE, norm)


@kernel()
def follow(
    stripes: Indices,
    lanes: Lanes,
    offsets: Indices,
    targets: Targets,
    weights: Floats,
    shares: Floats,
    scores: Floats,
    arrived: NDArray[np.int64],
    sent: NDArray[np.int64],
) -> None:
    """Add up what `scores` send along the links, by target and in all, in whole `UNIT`s.

    Integers add exactly, whereas a float sum of a million inlinks is too coarse for the bound.
    """
    for stripe in range(len(stripes)):
        for node in range(stripes[stripe, 0], stripes[stripe, 1]):
            for lane in range(len(lanes)):
                amount = scores[node, lane] * shares[node] / UNIT
                link, end = offsets[node], offsets[node + ONE]
                total = np.int64(0)
                if not len(weights):
                    units = np.int64(amount + 0.5)
                    while link + FOUR <= end:
                        a, b = targets[link], targets[link + ONE]
                        c, d = targets[link + TWO], targets[link + THREE]
                        arrived[a, lane] += units
                        arrived[b, lane] += units
                        arrived[c, lane] += units
                        arrived[d, lane] += units
                        total += 4 * units
                        link += FOUR
                while link < end:
                    units = np.int64(amount * (weights[link] if len(weights) else 1.0) + 0.5)
                    arrived[targets[link], lane] += units
                    total += units
                    link += ONE
                sent[lane] += total
