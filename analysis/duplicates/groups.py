"""Near-duplicate groups that do not depend on the order in which pages were fetched.

LSH splits the pages into clusters that may hold duplicates. Within a cluster the search is exact.
Each page is reduced to its edits: the shingles that it adds to the cluster's template, or lacks.
Two pages differ by as many shingles as their edits do, and match if that is within the sum of their
allowances. So either both are close to the template, or they share edits. With edits ordered from
rare to common, the first shared one must come early in both (the prefix and positional filters).
That keeps many pages on one template cheap, although LSH cannot tell them apart.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats, Offsets
from crawlrank.analysis.compiled.jit import kernel, loop, wide
from crawlrank.analysis.duplicates.shingles import Shingles, shingle_set

Indices = NDArray[np.int64]
# Sizes, allowances, excesses (the number of edits beyond the allowance), offsets and edits.
Pages = tuple[Indices, Floats, Floats, Offsets, Indices]

_TEMPLATE_SAMPLE = 64
_ROUNDING = 1e-6


def candidate_clusters(keys: NDArray[np.int64]) -> Iterator[Indices]:
    """Sets of two or more rows that shared band keys connect."""
    labels = components(len(keys), map(equal_pairs, keys.T))
    members = np.flatnonzero(np.bincount(labels, minlength=len(labels))[labels] > 1)
    members = members[np.argsort(labels[members], kind="stable")]
    if len(members):
        yield from np.split(members, np.flatnonzero(np.diff(labels[members])) + 1)


def equal_pairs(keys: NDArray[np.int64]) -> tuple[Indices, Indices]:
    """Pairs of positions that join all equal keys to one of them."""
    order = np.argsort(keys)
    is_first = np.append(True, keys[order[1:]] != keys[order[:-1]])[: len(keys)]
    firsts = order[is_first][np.cumsum(is_first) - 1]
    return firsts[~is_first], order[~is_first]


def components(size: int, pairs: Iterable[tuple[Indices, Indices]]) -> Indices:
    """For each position, the lowest that the pairs connect it with. All must be below `size`."""
    labels = np.arange(size)
    for firsts, seconds in pairs:
        if len(firsts):
            _unite(labels, firsts, seconds)
    while not np.array_equal(roots := labels[labels], labels):
        labels = roots
    return labels


def match_in_order(texts: Iterable[bytes], threshold: float) -> Iterator[tuple[int, int, float]]:
    """Each text joins the first kept text that it matches, or is kept.

    Yields the position of each duplicate, that of its kept text, and their Jaccard similarity.
    """
    sizes, offsets, shingles = _edits_of(list(texts))
    _, edits, counts = np.unique(shingles, return_inverse=True, return_counts=True)
    rare_first = np.argsort(counts, kind="stable")
    rarity = np.empty(len(counts), np.int64)
    rarity[rare_first] = np.arange(len(counts))
    edits = rarity[edits]
    for start, end in pairwise(offsets.tolist()):
        edits[start:end].sort()
    originals, similarities = np.full(len(sizes), -1), np.zeros(len(sizes))
    allowances = sizes * (1 - threshold) / (1 + threshold) + _ROUNDING
    # Each edit has room in `_match` for all the pages that have it, and a page has it only once.
    starts = np.cumsum(counts[rare_first]) - counts[rare_first]
    bounds = np.full((len(counts), 2), (np.inf, -np.inf))
    pages = (sizes, allowances, np.diff(offsets) - allowances, offsets, edits)
    _match(pages, starts, starts.copy(), bounds, float(threshold), originals, similarities)
    for index in np.flatnonzero(originals >= 0).tolist():
        yield index, int(originals[index]), float(similarities[index])


def _edits_of(texts: list[bytes]) -> tuple[Indices, Offsets, Shingles]:
    """Each text's number of shingles, and its edits. The template affects only the speed."""
    sample = {
        at: shingle_set(texts[at])
        for at in range(0, len(texts), len(texts) // _TEMPLATE_SAMPLE + 1)
    }
    shingles, counts = np.unique(np.concatenate(list(sample.values())), return_counts=True)
    template = shingles[2 * counts > len(sample)]
    sizes, edits = [], []
    for at, text in enumerate(texts):
        own = sample.pop(at) if at in sample else shingle_set(text)
        sizes.append(len(own))
        edits.append(np.setxor1d(own, template, assume_unique=True))
    return np.array(sizes), np.cumsum([0, *map(len, edits)]), np.concatenate(edits)


@kernel()
def _unite(parents: Indices, firsts: Indices, seconds: Indices) -> None:
    for index in range(len(firsts)):
        first, second = firsts[index], seconds[index]
        while parents[first] != parents[second]:  # Rem's algorithm, with splicing
            if parents[first] < parents[second]:
                first, second = second, first
            above, parents[first] = parents[first], parents[second]
            first = above


@loop
def _similarity(pages: Pages, page: int, other: int) -> float:
    """Exact for pages that reach the threshold; 0 as soon as they cannot."""
    sizes, allowances, _, offsets, edits = pages
    left, right = offsets[page], offsets[other]
    allowed, differing = allowances[page] + allowances[other], 0
    while left < offsets[page + 1] and right < offsets[other + 1]:
        if differing > allowed:
            return 0.0
        a, b = edits[left], edits[right]
        differing += a != b
        left += a <= b
        right += a >= b
    differing += offsets[page + 1] - left + offsets[other + 1] - right
    shared = (sizes[page] + sizes[other] - differing) // 2
    return float(shared / (shared + differing)) if shared else 0.0


@kernel()
def _match(
    pages: Pages,
    starts: Indices,
    ends: Indices,
    bounds: Floats,
    threshold: float,
    originals: Indices,
    similarities: Floats,
) -> None:
    # If two pages share no edit before a position, the other's excess must be within this one's
    # reach there. The kept pages with an edit in their prefix are owners[starts[edit]:ends[edit]],
    # each with its reach. `bounds` has the least excess and the greatest reach among them.
    sizes, allowances, excesses, offsets, edits = pages
    owners, reaches = np.empty(len(edits), np.int32), np.empty(len(edits), np.float64)
    last_compared = np.empty(len(sizes), np.int64)
    closest = np.empty(len(sizes), np.int64)  # the kept pages of less excess than any before them
    closest_count = 0
    for page in range(len(sizes)):
        last_compared[page], excess, best = -1, excesses[page], page
        for kept in closest[:closest_count]:
            value = _similarity(pages, page, kept) if excess + excesses[kept] <= 0 else 0.0
            if value >= threshold:
                best, similarities[page] = kept, value
                break
        own = edits[offsets[page] : offsets[page + 1]]
        prefix = own[: int(sizes[page] * (1 - threshold) / threshold + _ROUNDING) + 1]
        for position, edit in enumerate(prefix):
            reach = len(own) + allowances[page] - 2 * position
            if bounds[edit, 0] > reach or excess > bounds[edit, 1]:
                continue
            for entry in range(starts[edit], ends[edit]):
                kept = wide(owners[entry])
                if kept >= best:
                    break
                if excess > reaches[entry] or excesses[kept] > reach or last_compared[kept] == page:
                    continue
                last_compared[kept] = page
                value = _similarity(pages, page, kept)
                if value >= threshold:
                    best, similarities[page] = kept, value
        if best != page:
            originals[page] = best
            continue
        if not closest_count or excess < excesses[closest[closest_count - 1]]:
            closest[closest_count] = page
            closest_count += 1
        for position, edit in enumerate(prefix):
            reach = len(own) + allowances[page] - 2 * position
            bounds[edit, 0] = min(bounds[edit, 0], excess)
            bounds[edit, 1] = max(bounds[edit, 1], reach)
            owners[ends[edit]], reaches[ends[edit]] = page, reach
            ends[edit] += 1
