"""Click depth: the fewest clicks from a seed, where a redirect costs none."""

import numpy as np

from crawlrank.analysis.arrays import Ints, Offsets
from crawlrank.analysis.compiled.jit import kernel
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.storage.codes import NO_DEPTH


def click_depths(graph: Graph, redirects: Ints, seeds: Ints) -> Ints:
    """`redirects` holds 0 for a page that is no redirect. Unreached pages get NO_DEPTH."""
    depths = np.full(graph.size, NO_DEPTH, np.int32)
    shorten_depths(graph, redirects, depths, seeds, np.zeros_like(seeds))
    return depths


def shorten_depths(graph: Graph, redirects: Ints, depths: Ints, pages: Ints, found: Ints) -> None:
    """Lower `depths`, given that the pages have been reached at the depths `found`."""
    if len(pages):
        order = np.argsort(found, kind="stable")
        starts = pages[order], found[order]
        _search(graph.offsets, graph.targets, redirects, starts, depths, np.empty_like(depths))


@kernel()
def _search(
    offsets: Offsets,
    targets: Ints,
    redirects: Ints,
    starts: tuple[Ints, Ints],
    depths: Ints,
    queue: Ints,
) -> None:
    pages, found = starts
    head = tail = start = 0
    while start < len(pages) or head < tail:
        if start < len(pages) and (head == tail or found[start] <= depths[queue[head]]):
            reached, depth = pages[start : start + 1], found[start]
            start += 1
        else:
            page = queue[head]
            head += 1
            reached, depth = targets[offsets[page] : offsets[page + 1]], depths[page] + 1
        for page in reached:
            while page and depths[page] > depth:
                depths[page], queue[tail] = depth, page
                tail += 1
                page = redirects[page]
