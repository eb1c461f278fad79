"""Credit for words that stand together in a page as they do in the query.

This is the sequential dependence model of Metzler and Croft (2005), with BM25's saturation.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.search.models import saturated
from crawlrank.analysis.search.priors import Numbers

WINDOW = 8
ADJACENT, NEARBY = 0.3, 0.3  # times the weight of the commoner word


def proximity(
    sequences: Sequence[NDArray[np.uint32]],
    worth: Numbers,
    words: Sequence[tuple[Sequence[int], float]],
) -> Numbers:
    """`words` has the term ids and the weight of each word; `worth`, that of a hit in each page."""
    scores = np.zeros(len(sequences))
    gap = np.zeros(WINDOW, np.uint32)
    text = np.concatenate([part for sequence in sequences for part in (sequence, gap)])
    ends = np.cumsum([len(sequence) + WINDOW for sequence in sequences])
    hits = np.flatnonzero(np.isin(text, [term for ids, _ in words for term in ids]))
    found = text[hits]
    places = [hits[np.isin(found, ids)] for ids, _ in words]
    for index in range(len(words) - 1):
        first, second = places[index : index + 2]
        if words[index][0] == words[index + 1][0]:
            continue
        weight = min(words[index][1], words[index + 1][1])
        for share, before, after in ((ADJACENT, 0, 1), (NEARBY, WINDOW - 1, WINDOW - 1)):
            is_met = second.searchsorted(first - before) < second.searchsorted(first + after + 1)
            counts = np.bincount(ends.searchsorted(first[is_met], "right"), minlength=len(ends))
            scores += share * weight * saturated(counts * worth)
    return scores
