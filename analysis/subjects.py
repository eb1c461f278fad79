"""Comparing a few pages with all the others in one pass over their texts, without an index.

Words are the hashes that near-duplicates are made of. For TF-IDF they fall into buckets.
"""

import uuid
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crawlrank.analysis.graph import Floats
from crawlrank.analysis.shingles import Shingles as Words
from crawlrank.analysis.shingles import word_hashes

_TELLING_WORDS = 50
_PAGE_END = f" {uuid.uuid4().hex} ".encode()
_IF_UNIQUE = 0.25
_BUCKET_BITS = 20
_BUCKETS = 1 << _BUCKET_BITS
PAGES_AT_ONCE = 1 << (31 - _BUCKET_BITS)  # so that a page and a bucket sort as one 32-bit number


def buckets_of(words: Words) -> NDArray[np.int32]:
    return words.astype(np.int32) & np.int32(_BUCKETS - 1)


def positions_of(phrase: Words, words: Words, among: NDArray[np.intp]) -> NDArray[np.intp]:
    """Those of the positions at which the phrase starts."""
    among = among[(among >= 0) & (among <= len(words) - len(phrase))]
    for offset, word in enumerate(phrase):
        among = among[words[among + offset] == word]
    return among


class Texts:
    """The words of up to PAGES_AT_ONCE pages, end to end."""

    def __init__(self, pages: Sequence[bytes]) -> None:
        # One call for all pages, so that other threads can work. A word in no text parts them.
        words = word_hashes(_PAGE_END.join([*pages, b""]))
        is_end = words == word_hashes(_PAGE_END)[0]
        self._lengths = np.diff(np.flatnonzero(is_end), prepend=-1) - 1
        self._words = words[~is_end]
        self._buckets = buckets_of(self._words)

    def counts(self) -> sparse.csr_array:
        """How often each page has each word."""
        firsts = np.arange(len(self._lengths), dtype=np.int32) << _BUCKET_BITS
        keys = np.repeat(firsts, self._lengths) | self._buckets
        keys.sort()
        starts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
        counts, keys = np.diff(starts, append=len(keys)).astype(np.float32), keys[starts]
        offsets = np.append(np.searchsorted(keys, firsts), len(keys)).astype(np.int32)
        return sparse.csr_array((counts, keys & (_BUCKETS - 1), offsets), (len(firsts), _BUCKETS))

    def mentions(self, phrases: Sequence[tuple[Words, int]]) -> list[NDArray[np.intp]]:
        """The pages that have each phrase, which is given with the place of a rare word in it."""
        is_sought = np.zeros(_BUCKETS, np.bool_)
        is_sought[buckets_of(np.array([words[rare] for words, rare in phrases], np.uint64))] = True
        places, ends = np.flatnonzero(is_sought[self._buckets]), np.cumsum(self._lengths)
        met = self._words[places]
        found = (
            positions_of(words, self._words, places[met == words[rare]] - rare)
            for words, rare in phrases
        )
        return [np.searchsorted(ends, starts, "right") for starts in found]


class Weighting:
    """TF-IDF, with the rarity of words judged from a sample of the pages."""

    def __init__(self, sample: Texts, *, is_whole: bool) -> None:
        counts = sample.counts()
        having = np.bincount(counts.indices, minlength=_BUCKETS).astype(np.float32)
        self._idf = np.log((counts.shape[0] + 1) / np.maximum(having, 1))
        if is_whole:  # a word that no other page has would only crowd out those that can match
            self._idf[having == 1] *= _IF_UNIQUE

    def rarest(self, words: Words) -> int:
        return int(self._idf[buckets_of(words)].argmax())

    def vectors(self, texts: Texts) -> sparse.csr_array:
        """A row of length 1 for each page that has words."""
        vectors = texts.counts()
        vectors.data = np.sqrt(vectors.data) * self._idf[vectors.indices]
        sizes = np.diff(vectors.indptr)
        squares = np.add.reduceat(vectors.data**2, vectors.indptr[:-1][sizes > 0])
        vectors.data /= np.repeat(np.sqrt(np.maximum(squares, 1e-20)), sizes[sizes > 0])
        return vectors


def most_telling(vector: sparse.csr_array) -> sparse.csr_array:
    """A row with only its weightiest words. The others make any two long pages alike."""
    kept = vector.copy()
    kept.data[np.argsort(-kept.data, kind="stable")[_TELLING_WORDS:]] = 0
    kept.data /= np.linalg.norm(kept.data) or 1
    kept.eliminate_zeros()
    return kept


def weights_in(vector: sparse.csr_array, words: Words) -> Floats:
    """What each of the words weighs in a vector of one row, or 0."""
    buckets = buckets_of(words)
    places = np.searchsorted(vector.indices, buckets)
    is_there = np.append(vector.indices, -1)[places] == buckets
    return np.asarray(np.append(vector.data, 0)[places] * is_there, np.float64)
