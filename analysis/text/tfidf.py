"""TF-IDF: a term weighs tf * log2(N/df), where tf is its count or a function of that.

Terms are numbers, and `idf` is an array by term. Only NumPy is used, so that a search starts fast.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats, Numbers, highest, highest_positive

Integers = NDArray[np.integer]

_ROW_BITS = 16


def inverse_frequencies(documents: int, having: NDArray[Any]) -> Numbers:
    """The idf of each term, from the number of documents that have it."""
    return np.asarray(np.log2(max(documents, 1) / np.maximum(having, 1)))


def logarithmic(counts: Integers) -> Numbers:
    return np.asarray(1 + np.log(counts))


def cosines(products: Numbers, norms: Numbers) -> Numbers:
    """From dot products and the products of the norms. Rounding cannot take one above 1."""
    return np.minimum(products / np.where(norms > 0, norms, 1), 1)


class Vectors(NamedTuple):
    """The entries of a sparse matrix with a row for each document."""

    size: int
    rows: Integers
    terms: Integers
    weights: Numbers

    @classmethod
    def weighted(
        cls, size: int, rows: Integers, terms: Integers, tf: NDArray[Any], idf: Numbers
    ) -> "Vectors":
        return cls(size, rows, terms, tf * idf.take(terms))

    @classmethod
    def of(
        cls,
        documents: Sequence[Integers],
        idf: Numbers,
        tf: Callable[[Integers], NDArray[Any]] = np.asarray,
    ) -> "Vectors":
        """From each document's terms. The entries are sorted by term, and the rows normalised."""
        keys = np.concatenate([np.zeros(0, np.int64), *documents]) << _ROW_BITS
        keys |= np.repeat(np.arange(len(documents)), list(map(len, documents)))
        keys, counts = np.unique(keys[idf[keys >> _ROW_BITS] > 0], return_counts=True)
        rows, terms = keys & (1 << _ROW_BITS) - 1, keys >> _ROW_BITS
        return cls.weighted(len(documents), rows, terms, tf(counts), idf).normalised()

    @classmethod
    def stacked(cls, vectors: Sequence["Vectors"]) -> "Vectors":
        """Single rows as one matrix, sorted by term."""
        rows = np.repeat(np.arange(len(vectors)), [len(vector.terms) for vector in vectors])
        terms = np.concatenate([vector.terms for vector in vectors])
        weights = np.concatenate([vector.weights for vector in vectors])
        return cls(len(vectors), rows, terms, weights)._entries(np.argsort(terms))

    def norms(self) -> Numbers:
        return np.sqrt(np.bincount(self.rows, self.weights**2, self.size))

    def normalised(self) -> "Vectors":
        return self._replace(weights=self.weights / self.norms()[self.rows])

    def heaviest(self, most: int) -> "Vectors":
        """A single row with only its heaviest terms, normalised again."""
        return self._entries(np.sort(highest(self.weights, most))).normalised()

    def weights_of(self, terms: Integers) -> Floats:
        """What each of the terms weighs in a single sorted row, or 0."""
        weights, is_there = np.zeros(len(terms)), np.isin(terms, self.terms, kind="table")
        weights[is_there] = self.weights[self.terms.searchsorted(terms[is_there])]
        return weights

    def centroid(self, shares: Numbers, most: int) -> dict[int, float]:
        """The heaviest terms of the weighted sum of the rows, with weights that add up to 1."""
        distinct, groups = np.unique(self.terms, return_inverse=True)
        sums = np.bincount(groups, self.weights * shares[self.rows])
        best = highest_positive(sums, most)
        return dict(zip(distinct[best].tolist(), sums[best] / sums[best].sum(), strict=True))

    def pairwise_cosines(self) -> Numbers:
        """Of a few sorted, normalised rows, with 0 on the diagonal."""
        repeats = self.terms[1:] == self.terms[:-1]
        is_shared = np.append(repeats, False) | np.append(False, repeats)
        shared = self._entries(np.flatnonzero(is_shared))
        columns = np.cumsum(np.diff(shared.terms, prepend=-1) != 0)
        dense = np.zeros((self.size, columns.max(initial=0) + 1), np.float32)
        dense[shared.rows, columns] = shared.weights
        products: Numbers = dense @ dense.T
        np.fill_diagonal(products, 0)
        return products

    def _entries(self, places: Integers) -> "Vectors":
        return Vectors(self.size, self.rows[places], self.terms[places], self.weights[places])
