"""Credit for words that stand together in a page as they do in the query.

This is the sequential dependence model of Metzler and Croft (2005), with BM25's saturation.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import or_

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Numbers
from crawlrank.analysis.search.models import saturated

WINDOW = 8
ADJACENT, NEARBY = 0.3, 0.3  # times the weight of the commoner word


def proximity(
    sequences: Sequence[NDArray[np.uint32]],
    hit_weights: Numbers,
    words: Sequence[tuple[tuple[int, ...], float]],
) -> Numbers:
    """`words` has the term ids and the weight of each word; `hit_weights` goes by page."""
    scores = np.zeros(len(sequences))
    gap = np.zeros(WINDOW, np.uint32)
    text = np.concatenate([part for sequence in sequences for part in (sequence, gap)])
    ends = np.cumsum([len(sequence) + WINDOW for sequence in sequences])
    places = {ids: np.flatnonzero(reduce(or_, (text == t for t in ids))) for ids in dict(words)}
    for (one, weight), (other, other_weight) in dict.fromkeys(pairwise(words)):
        if one == other:
            continue
        first, second, weight = places[one], places[other], min(weight, other_weight)
        for share, before, after in ((ADJACENT, 0, 1), (NEARBY, WINDOW - 1, WINDOW - 1)):
            is_met = second.searchsorted(first - before) < second.searchsorted(first + after + 1)
            counts = np.bincount(ends.searchsorted(first[is_met], "right"), minlength=len(ends))
            scores += share * weight * saturated(counts * hit_weights)
    return scores
