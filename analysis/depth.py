"""Click depth: the fewest clicks from a seed, where a redirect costs none."""

import numpy as np

from crawlrank.analysis.graph import Graph, Ints, Offsets
from crawlrank.analysis.jit import kernel
from crawlrank.storage.codes import NO_DEPTH


def click_depths(graph: Graph, redirects: Ints, seeds: Ints) -> Ints:
    """`redirects` holds 0 for a page that is no redirect. Unreached pages get NO_DEPTH."""
    depths = np.full(graph.size, NO_DEPTH, np.int32)
    if len(seeds):
        _search(graph.offsets, graph.targets, redirects, seeds, depths, np.empty_like(depths))
    return depths


@kernel()
def _search(
    offsets: Offsets, targets: Ints, redirects: Ints, seeds: Ints, depths: Ints, queue: Ints
) -> None:
    head = tail = depth = 0
    reached = seeds
    while True:
        for page in reached:
            while page and depths[page] > depth:
                depths[page], queue[tail] = depth, page
                tail += 1
                page = redirects[page]
        if head == tail:
            return
        page = queue[head]
        head += 1
        reached, depth = targets[offsets[page] : offsets[page + 1]], depths[page] + 1
