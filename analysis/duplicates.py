"""Near-duplicate groups that do not depend on the order in which pages were fetched.

LSH splits the pages into clusters that may hold duplicates. Within a cluster the search is exact:
with shingles ordered from rare to common, two sets can only reach the threshold if their first few
shingles overlap (the prefix filter), and the later the first shared shingle comes in one, the
smaller the other must be (the positional filter). So many pages on one template cost no more than
reading them, although LSH cannot tell them apart.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.graph import Floats, Offsets
from crawlrank.analysis.jit import kernel, loop
from crawlrank.analysis.shingles import shingle_set

Indices = NDArray[np.int64]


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
    """For each position, the lowest that the pairs connect it with."""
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
    sets = [shingle_set(text) for text in texts]
    offsets = np.cumsum([0, *map(len, sets)])
    _, shingles, counts = np.unique(np.concatenate(sets), return_inverse=True, return_counts=True)
    rarity = np.empty(len(counts), np.int64)
    rarity[np.argsort(counts, kind="stable")] = np.arange(len(counts))
    shingles = rarity[shingles]
    for index in range(len(sets)):
        shingles[offsets[index] : offsets[index + 1]].sort()
    originals, similarities = np.full(len(sets), -1), np.zeros(len(sets))
    lists = np.full((len(counts), 3), (-1, 2**31 - 1, 0))
    _match(offsets, shingles, lists, threshold, originals, similarities)
    for index in np.flatnonzero(originals >= 0).tolist():
        yield index, int(originals[index]), float(similarities[index])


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
def _similarity(first: Indices, second: Indices, threshold: float) -> float:
    """Exact for sorted sets that reach the threshold; 0 as soon as they cannot."""
    spare = (len(first) + len(second)) * (1 - threshold) / (1 + threshold) + 1
    left = right = shared = 0
    while left < len(first) and right < len(second):
        if left + right - 2 * shared > spare:
            return 0.0
        a, b = first[left], second[right]
        shared += a == b
        left += a <= b
        right += a >= b
    return shared / (len(first) + len(second) - shared) if shared else 0.0


@loop
def _largest_match(size: int, position: int, threshold: float) -> int:
    """The largest set that can match one of this size, if they share nothing before `position`."""
    return int((size - position) * (1 + threshold) / threshold - size + 1e-6)


@kernel()
def _match(
    offsets: Offsets,
    shingles: Indices,
    lists: Indices,
    threshold: float,
    originals: Indices,
    similarities: Floats,
) -> None:
    # The kept sets with a shingle in their prefix form a list: latest[shingle], earlier[...], ...
    # Beside it stand the size of its smallest set, and the largest size that any could match.
    latest, smallest, largest_match = lists[:, 0], lists[:, 1], lists[:, 2]
    earlier, owner = np.empty(len(shingles), np.int64), np.empty(len(shingles), np.int32)
    last_compared = np.empty(len(originals), np.int64)
    entries = 0
    for page in range(len(originals)):
        last_compared[page] = -1
        own = shingles[offsets[page] : offsets[page + 1]]
        prefix = own[: int(len(own) * (1 - threshold) + 1e-6) + 1]
        for position, shingle in enumerate(prefix):
            largest = _largest_match(len(own), position, threshold)
            fits = smallest[shingle] <= largest and len(own) <= largest_match[shingle]
            entry = latest[shingle] if fits else -1
            while entry >= 0:
                kept, entry = owner[entry], earlier[entry]
                if last_compared[kept] == page or 0 <= originals[page] < kept:
                    continue
                last_compared[kept] = page
                if offsets[kept + 1] - offsets[kept] > largest:
                    continue
                value = _similarity(own, shingles[offsets[kept] : offsets[kept + 1]], threshold)
                if value >= threshold:
                    originals[page], similarities[page] = kept, value
        if originals[page] < 0:
            for position, shingle in enumerate(prefix):
                largest = _largest_match(len(own), position, threshold)
                largest_match[shingle] = max(largest_match[shingle], largest)
                smallest[shingle] = min(smallest[shingle], len(own))
                earlier[entries], owner[entries], latest[shingle] = latest[shingle], page, entries
                entries += 1
