"""The graph to rank: pages that stand for another are folded into it.

Arrays are indexed by page id, and id 0 means no page.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats, Ints, Mask, Offsets
from crawlrank.analysis.compiled.jit import kernel
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.storage.codes import LinkFlag
from crawlrank.storage.crawl.links import Links

_TEMPLATE_BUG_PAGES = 20
_IMPORTED = LinkFlag.IMPORTED


@dataclass(frozen=True)
class Folding:
    pages: Ints  # the page id of each node, ascending
    node_of: Ints  # by page id; -1 for a page that is not ranked
    gives_outlinks: Mask

    def graph(self, links: Links, required_flags: int) -> Graph:
        sources = np.where(self.gives_outlinks, self.node_of, np.int32(-1))
        return fold_links(links, sources, self.node_of, len(self.pages), required_flags)


def make_folding(is_node: Mask, stands_for: Ints, gives_outlinks: Mask) -> Folding:
    pages = np.flatnonzero(is_node & (stands_for == np.arange(len(is_node)))).astype(np.int32)
    index = np.full(len(is_node), -1, np.int32)
    index[pages] = np.arange(len(pages), dtype=np.int32)
    return Folding(pages, index[stands_for], gives_outlinks)


def follow(pointers: Ints) -> Ints:
    """Where each page's chain of pointers ends. A page on a loop points nowhere."""
    ends = np.arange(len(pointers), dtype=np.int32)
    moving = np.flatnonzero(pointers)

    def run_ahead(pages: NDArray[np.int64]) -> Ints:
        ahead = ends.copy()
        ahead[pages] = pointers[pages]
        for _ in range(len(pages).bit_length()):
            ahead[pages] = ahead[ahead[pages]]
        return ahead

    # After that many steps, every page has come to an end or to a loop.
    return run_ahead(np.setdiff1d(moving, run_ahead(moving)[moving])) if len(moving) else ends


def believable(canonicals: Ints, is_node: Mask, sites: Ints) -> Ints:
    """Without any canonical that most of a site's pages name, which is a template bug."""
    naming = np.flatnonzero((canonicals != 0) & is_node)
    pairs = sites[naming].astype(np.int64) << 32 | canonicals[naming]
    _, groups, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    site_sizes = np.bincount(sites[is_node])[sites[naming]]
    sound = naming[(counts[groups] < _TEMPLATE_BUG_PAGES) | (2 * counts[groups] <= site_sizes)]
    believed = np.zeros_like(canonicals)
    believed[sound] = canonicals[sound]
    return believed


def fold_pages(
    is_node: Mask, sites: Ints, redirects: Ints, canonicals: Ints, originals: Ints
) -> Folding:
    """Fold redirects, then canonicals, then duplicates. Each folds only into a node."""
    stands_for = np.arange(len(is_node), dtype=np.int32)
    gives_outlinks = np.ones(len(is_node), np.bool_)
    for pointers in (follow(redirects), canonicals, originals):
        pages = np.flatnonzero(pointers).astype(np.int32)
        targets = stands_for[pointers[pages]]
        moves = (stands_for[pages] == pages) & (targets != pages) & is_node[targets]
        step = np.zeros_like(stands_for)
        step[pages[moves]] = targets[moves]
        ends = follow(step)
        if pointers is canonicals:
            gives_outlinks = (sites[ends] == sites)[stands_for]
        stands_for = ends[stands_for]
    return make_folding(is_node, stands_for, gives_outlinks)


def fold_links(links: Links, sources: Ints, targets: Ints, size: int, required_flags: int) -> Graph:
    """The links between nodes, given each page's node as a source and as a target, or -1.

    Parallel links count once, or add up where they have weights. Self-links go, unless imported.
    """
    members = np.argsort(sources, kind="stable").astype(np.int32)
    offsets, folded = np.zeros(size + 1, np.int64), np.empty(len(links.targets), np.int32)
    given = np.empty(0) if links.weights is None else links.weights
    weights = np.zeros(len(given))
    count = _fold(
        (links.offsets, links.targets, links.flags, given),
        members,
        sources,
        targets,
        required_flags,
        np.full(size, -1, np.int64),
        (offsets, folded, weights),
    )
    np.maximum.accumulate(offsets, out=offsets)
    weights[:count][weights[:count] == 0] = 1
    return Graph(offsets, folded[:count], None if links.weights is None else weights[:count])


@kernel()
def _fold(
    links: tuple[Offsets, Ints, NDArray[np.uint8], Floats],
    members: Ints,
    sources: Ints,
    targets: Ints,
    required: int,
    position_of: Offsets,
    out: tuple[Offsets, Ints, Floats],
) -> int:
    starts, pages, flags, given = links
    offsets, folded, weights = out
    count = first = 0
    node = -1
    for page in members:
        if sources[page] < 0:
            continue
        if sources[page] != node:
            node, first = sources[page], count
        for link in range(starts[page], starts[page + 1]):
            target = targets[pages[link]]
            if target < 0 or flags[link] & required != required:
                continue
            if target == node and not (pages[link] == page and flags[link] & _IMPORTED):
                continue
            if position_of[target] < first:
                position_of[target], folded[count] = count, target
                count += 1
            if len(given):
                weights[position_of[target]] += given[link]
        offsets[node + 1] = count
    return count
