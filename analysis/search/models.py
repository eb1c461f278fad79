"""Scoring pages by the terms that they have: BM25F, and the cosine of TF-IDF vectors."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Numbers
from crawlrank.analysis.text import tfidf

Pages = NDArray[np.int64]

NEIGHBOURS = 5
K1 = 1.5
# For the title, the anchors and the text: a word's weight, and how far length is normalised.
WEIGHTS = (2.0, 1.0, 1.0)
B = (0.75, 0.3, 0.5)


class Postings(NamedTuple):
    pages: Pages
    counts: NDArray[Any]  # in the fields title, anchors and text

    @property
    def own_counts(self) -> Numbers:
        return np.asarray(self.counts["title"] + self.counts["text"].astype(np.float64))


class Statistics:
    """The arrays go by term id or by page id."""

    def __init__(
        self, pages: int, idf: Numbers, lengths: Numbers, norms: Numbers, prior: Numbers
    ) -> None:
        self.pages, self.size = pages, len(norms)
        self.idf, self.norms, self.prior = idf, norms, prior
        self.lengths = lengths[0] + lengths[2]
        self.field_weights = [
            weight / (1 - b + b * field * (np.count_nonzero(field) / max(field.sum(), 1)))
            for weight, b, field in zip(WEIGHTS, B, lengths, strict=True)
        ]

    def bm25_idf(self, having: int) -> float:
        return math.log(1 + (self.pages - having + 0.5) / (having + 0.5))


def saturated(frequencies: Numbers) -> Numbers:
    return frequencies / (frequencies + K1)


def bm25(statistics: Statistics, query: Iterable[tuple[Postings, float]]) -> Numbers:
    """BM25F (Robertson, Zaragoza and Taylor, 2004) for weighted terms, by page id."""
    scores = np.zeros(statistics.size)
    titles, anchors, texts = statistics.field_weights
    for (pages, counts), weight in query:
        frequencies = counts["text"] * texts[pages] + counts["title"] * titles[pages]
        frequencies += counts["anchors"] * anchors[pages]
        scores[pages] += weight * statistics.bm25_idf(len(pages)) * saturated(frequencies)
    return scores


def cosine(statistics: Statistics, query: Iterable[tuple[Postings, float]]) -> Numbers:
    """Of tf * log2(N/df) vectors, between the query and each page's title and text."""
    scores, weights = np.zeros(statistics.size), []
    for postings, count in query:
        counts = postings.own_counts
        if having := np.count_nonzero(counts):
            idf = tfidf.inverse_frequencies(statistics.pages, np.asarray(having))
            scores[postings.pages] += count * idf * idf * counts
            weights.append(count * idf)
    found = np.flatnonzero(scores)
    scores[found] = tfidf.cosines(scores[found], statistics.norms[found] * math.hypot(*weights))
    return scores


def nearest(vectors: tfidf.Vectors) -> Numbers:
    """The cosine of each vector with its nearest neighbours, and 0 with the others."""
    cosines = vectors.pairwise_cosines()
    least = np.sort(cosines, axis=1)[:, -min(NEIGHBOURS, len(cosines))]
    return np.where(cosines >= least[:, None], cosines, 0)
