"""A few pages as short TF-IDF vectors, and what follows from their likeness."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.search.priors import Numbers

NEIGHBOURS = 5


class Vectors(NamedTuple):
    """The entries of a sparse matrix, sorted by term. Each row has length 1, or is empty."""

    size: int
    rows: NDArray[np.int64]
    terms: NDArray[np.int64]
    weights: Numbers

    @classmethod
    def of(cls, sequences: Sequence[NDArray[np.uint32]], idf: Numbers) -> "Vectors":
        keys = np.concatenate([np.zeros(0, np.int64), *sequences]) << 16
        keys |= np.repeat(np.arange(len(sequences)), list(map(len, sequences)))
        keys, counts = np.unique(keys[idf[keys >> 16] > 0], return_counts=True)
        rows, terms = keys & 0xFFFF, keys >> 16
        weights = (1 + np.log(counts)) * idf[terms]
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return cls(len(sequences), rows, terms, weights)

    def similarities(self) -> Numbers:
        """The cosine of each pair of different rows."""
        repeats = self.terms[1:] == self.terms[:-1]
        is_shared = np.append(repeats, False) | np.append(False, repeats) if len(repeats) else []
        columns = np.cumsum(np.diff(self.terms[is_shared], prepend=-1) != 0)
        dense = np.zeros((self.size, columns.max(initial=0) + 1), np.float32)
        dense[self.rows[is_shared], columns] = self.weights[is_shared]
        products: Numbers = dense @ dense.T
        np.fill_diagonal(products, 0)
        return products

    def centroid(self, shares: Numbers, most: int) -> dict[int, float]:
        """The heaviest terms of the weighted sum of the rows, with weights that add up to 1."""
        distinct, groups = np.unique(self.terms, return_inverse=True)
        sums = np.bincount(groups, self.weights * shares[self.rows])
        best = np.argsort(-sums, kind="stable")[:most]
        best = best[sums[best] > 0]
        return dict(zip(distinct[best].tolist(), sums[best] / sums[best].sum(), strict=True))


def nearest(similarities: Numbers) -> Numbers:
    """Each row with only its greatest entries."""
    least = np.sort(similarities, axis=1)[:, -min(NEIGHBOURS, len(similarities))]
    return np.where(similarities >= least[:, None], similarities, 0)
