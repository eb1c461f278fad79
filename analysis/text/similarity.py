"""Comparing a few pages with all the others in one pass over their texts, without an index.

Words are the hashes that near-duplicates are made of. For TF-IDF they fall into buckets.
"""

import uuid
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Indices, Ints, Numbers
from crawlrank.analysis.compiled.jit import kernel
from crawlrank.analysis.duplicates.shingles import Shingles as Words
from crawlrank.analysis.duplicates.shingles import word_hashes
from crawlrank.analysis.text.tfidf import Integers, Vectors, cosines, inverse_frequencies

_KEPT_WORDS = 50
_PAGE_END = f" {uuid.uuid4().hex} ".encode()
_IF_UNIQUE = 0.25
_BUCKETS = 1 << 18  # a table of them stays in the processor's cache


def buckets_of(words: Words) -> NDArray[np.int32]:
    return words.astype(np.int32) & np.int32(_BUCKETS - 1)


def positions_of(phrase: Words, words: Words, among: Indices) -> Indices:
    """Those of the positions at which the phrase starts."""
    among = among[(among >= 0) & (among <= len(words) - len(phrase))]
    for offset, word in enumerate(phrase):
        among = among[words[among + offset] == word] if len(among) else among
    return among


class Texts:
    """The words of some pages, end to end."""

    def __init__(self, pages: Sequence[bytes]) -> None:
        # One call for all pages, so that other threads can work. A word in no text parts them.
        self.words = word_hashes(_PAGE_END.join([*pages, b""]))
        self.ends = np.flatnonzero(self.words == word_hashes(_PAGE_END)[0])

    def counts(self) -> tuple[Ints, Ints, Ints]:
        """Page, bucket and count, for each bucket that a page has."""
        offsets = np.zeros(len(self.ends) + 1, np.int32)
        buckets, counts = np.empty((2, len(self.words) + 1), np.int32)
        _count(self.words, self.ends, np.zeros(_BUCKETS, np.int32), offsets, buckets, counts)
        pages = np.repeat(np.arange(len(self.ends), dtype=np.int32), np.diff(offsets))
        return pages, buckets[: offsets[-1]], counts[: offsets[-1]]


class Weighting:
    """TF-IDF, with the rarity of words judged from a sample of the pages."""

    def __init__(self, sample: Texts, *, is_whole: bool) -> None:
        having = np.bincount(sample.counts()[1], minlength=_BUCKETS).astype(np.float32)
        self.idf = inverse_frequencies(len(sample.ends) + 1, having)
        if is_whole:  # a word that no other page has would only crowd out those that can match
            self.idf[having == 1] *= _IF_UNIQUE

    def vector(self, text: bytes) -> Vectors:
        """Only a page's heaviest words. The others make any two long pages alike."""
        return Vectors.of([buckets_of(word_hashes(text))], self.idf, np.sqrt).heaviest(_KEPT_WORDS)


class Comparer:
    """Holds the vectors and the phrases that every page is to be compared with."""

    def __init__(
        self, weighting: Weighting, vectors: Sequence[Vectors], phrases: Sequence[Words]
    ) -> None:
        self._idf, self._vectors = weighting.idf, Vectors.stacked(vectors)
        self._starts = np.append(0, np.bincount(self._vectors.terms, None, _BUCKETS).cumsum())
        # A phrase is sought by its rarest word.
        self._phrases = [(words, int(self._idf[buckets_of(words)].argmax())) for words in phrases]
        rarest = np.array([words[rare] for words, rare in self._phrases], np.uint64)
        self._is_sought = np.zeros(_BUCKETS, np.bool_)
        self._is_sought[buckets_of(rarest)] = True

    def similarities(self, texts: Texts) -> Numbers:
        """The cosines, with a row for each vector and a column for each page."""
        rows, buckets, counts = texts.counts()
        tf = np.sqrt(counts, dtype=np.float32)
        pages = Vectors.weighted(len(texts.ends), rows, buckets, tf, self._idf)
        products = np.zeros((self._vectors.size, pages.size))
        _multiply(self._vectors.rows, self._vectors.weights, self._starts, *pages[1:], products)
        return cosines(products, pages.norms())

    def mentions(self, texts: Texts) -> list[Indices]:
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
    words: Words, ends: Indices, tally: Ints, offsets: Ints, buckets: Ints, counts: Ints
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
def _multiply(
    rows: Integers,
    weights: Numbers,
    starts: Integers,
    pages: Integers,
    buckets: Integers,
    page_weights: Numbers,
    out: Numbers,
) -> None:
    """A sparse product, since SciPy's is slow to import. `starts` has one more than _BUCKETS."""
    for entry, bucket in enumerate(buckets):
        for place in range(starts[bucket], starts[bucket + 1]):
            out[rows[place], pages[entry]] += weights[place] * page_weights[entry]
