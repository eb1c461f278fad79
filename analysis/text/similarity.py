"""Comparing a few pages with all the others in one pass over their texts, without an index.

Words are the hashes that near-duplicates are made of. For TF-IDF they fall into buckets.
"""

import math
import uuid
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats, Ints
from crawlrank.analysis.compiled.jit import kernel
from crawlrank.analysis.duplicates.shingles import Shingles as Words
from crawlrank.analysis.duplicates.shingles import word_hashes

_TELLING_WORDS = 50
_PAGE_END = f" {uuid.uuid4().hex} ".encode()
_IF_UNIQUE = 0.25
_BUCKETS = 1 << 18  # a table of them stays in the processor's cache

Weights = NDArray[np.float32]


def buckets_of(words: Words) -> NDArray[np.int32]:
    return words.astype(np.int32) & np.int32(_BUCKETS - 1)


def positions_of(phrase: Words, words: Words, among: NDArray[np.intp]) -> NDArray[np.intp]:
    """Those of the positions at which the phrase starts."""
    among = among[(among >= 0) & (among <= len(words) - len(phrase))]
    for offset, word in enumerate(phrase):
        among = among[words[among + offset] == word] if len(among) else among
    return among


class Vector(NamedTuple):
    """A page's weightiest words, scaled to length 1. The others make any two long pages alike."""

    buckets: Ints  # sorted
    weights: Weights

    def at(self, words: Words) -> Floats:
        """What each of the words weighs, or 0."""
        buckets = buckets_of(words)
        weights, is_there = np.zeros(len(words)), np.isin(buckets, self.buckets, kind="table")
        weights[is_there] = self.weights[np.searchsorted(self.buckets, buckets[is_there])]
        return weights


class Texts:
    """The words of some pages, end to end."""

    def __init__(self, pages: Sequence[bytes]) -> None:
        # One call for all pages, so that other threads can work. A word in no text parts them.
        self.words = word_hashes(_PAGE_END.join([*pages, b""]))
        self.ends = np.flatnonzero(self.words == word_hashes(_PAGE_END)[0])

    def counts(self) -> tuple[Ints, Ints, Ints]:
        """Where each page's entries start, and then each bucket that it has and how often."""
        offsets = np.zeros(len(self.ends) + 1, np.int32)
        buckets, counts = np.empty((2, len(self.words) + 1), np.int32)
        _count(self.words, self.ends, np.zeros(_BUCKETS, np.int32), offsets, buckets, counts)
        return offsets, buckets[: offsets[-1]], counts[: offsets[-1]]


class Weighting:
    """TF-IDF, with the rarity of words judged from a sample of the pages."""

    def __init__(self, sample: Texts, *, is_whole: bool) -> None:
        having = np.bincount(sample.counts()[1], minlength=_BUCKETS).astype(np.float32)
        self.idf: Weights = np.log((len(sample.ends) + 1) / np.maximum(having, 1))
        if is_whole:  # a word that no other page has would only crowd out those that can match
            self.idf[having == 1] *= _IF_UNIQUE

    def vector(self, text: bytes) -> Vector:
        buckets, counts = np.unique(buckets_of(word_hashes(text)), return_counts=True)
        weights = np.sqrt(counts, dtype=np.float32) * self.idf[buckets]
        kept = np.sort(np.argsort(-weights, kind="stable")[:_TELLING_WORDS])
        return Vector(buckets[kept], weights[kept] / (np.linalg.norm(weights[kept]) or 1))


class Comparer:
    """Holds the vectors and the phrases that every page is to be compared with."""

    def __init__(
        self, weighting: Weighting, vectors: Sequence[Vector], phrases: Sequence[Words]
    ) -> None:
        self._idf, self._size = weighting.idf, len(vectors)
        buckets, weights = map(np.concatenate, zip(*vectors, strict=True))
        owners = np.repeat(np.arange(len(vectors)), [len(vector.buckets) for vector in vectors])
        order = np.argsort(buckets)
        starts = np.append(0, np.bincount(buckets, minlength=_BUCKETS).cumsum()).astype(np.int32)
        self._postings = starts, owners[order], weights[order]
        # A phrase is sought by its rarest word.
        self._phrases = [(words, int(self._idf[buckets_of(words)].argmax())) for words in phrases]
        rarest = np.array([words[rare] for words, rare in self._phrases], np.uint64)
        self._is_sought = np.zeros(_BUCKETS, np.bool_)
        self._is_sought[buckets_of(rarest)] = True

    def similarities(self, texts: Texts) -> Weights:
        """The cosines, with a row for each page and a column for each vector."""
        cosines = np.zeros((len(texts.ends), self._size), np.float32)
        _cosines(*texts.counts(), self._idf, *self._postings, cosines)
        return cosines

    def mentions(self, texts: Texts) -> list[NDArray[np.intp]]:
        """The pages that have each phrase."""
        places = np.flatnonzero(self._is_sought.take(buckets_of(texts.words)))
        met = texts.words[places]
        found = (
            positions_of(words, texts.words, places[met == words[rare]] - rare)
            for words, rare in self._phrases
        )
        return [np.searchsorted(texts.ends, starts) for starts in found]


@kernel()
def _count(
    words: Words, ends: NDArray[np.intp], tally: Ints, offsets: Ints, buckets: Ints, counts: Ints
) -> None:
    size = start = 0
    for page in range(len(ends)):
        for word in words[start : ends[page]]:
            bucket = word & np.uint64(_BUCKETS - 1)
            buckets[size] = bucket  # kept only if it is new, without a branch to mispredict
            size += tally[bucket] == 0
            tally[bucket] += 1
        for entry in range(offsets[page], size):
            counts[entry], tally[buckets[entry]] = tally[buckets[entry]], 0
        offsets[page + 1], start = size, ends[page] + 1


@kernel()
def _cosines(
    offsets: Ints,
    buckets: Ints,
    counts: Ints,
    idf: Weights,
    starts: Ints,
    owners: NDArray[np.intp],
    weights: Weights,
    out: Weights,
) -> None:
    for page in range(len(out)):
        square = 1e-20
        for entry in range(offsets[page], offsets[page + 1]):
            bucket = buckets[entry]
            square += counts[entry] * idf[bucket] ** 2
            for place in range(starts[bucket], starts[bucket + 1]):
                out[page, owners[place]] += math.sqrt(counts[entry]) * idf[bucket] * weights[place]
        for column in range(out.shape[1]):
            out[page, column] = min(out[page, column] / math.sqrt(square), 1)
