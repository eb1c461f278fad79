"""Pages as term ids, and those turned into postings."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.text import terms
from crawlrank.storage.results.search_index import BLOCK, POSTING, TERM, Fields

K = TypeVar("K", str, bytes)
Packed = str  # term ids, a character a byte: strings are joined twice as fast as bytes

_MOST_ANCHORS = 200
_REMEMBERED, _LONGEST_REMEMBERED = 300_000, 60
_PAGES_PER_SORT = 256
_GAP = terms.STOP_MARK  # between anchors, so that no phrase runs from one into the next


class _Memo(dict[K, Packed]):
    def __init__(self, compute: Callable[[K], Packed]) -> None:
        self._compute: Callable[[K], Packed] = compute

    def __missing__(self, key: K) -> Packed:
        value = self._compute(key)
        if len(self) >= _REMEMBERED:
            self.clear()
        if len(key) <= _LONGEST_REMEMBERED:
            self[key] = value
        return value


class Encoder:
    """Adds the terms that it meets to the vocabulary."""

    def __init__(self, vocabulary: list[str]) -> None:
        self.vocabulary = vocabulary
        self._ids = {term: number for number, term in enumerate(vocabulary) if term}
        self._free = [n for n in range(len(vocabulary) - 1, 0, -1) if not vocabulary[n]]
        self._added: list[int] = []
        self._chunks: dict[str, _Memo[bytes]] = {}  # by language
        self._names = _Memo[str](lambda name: self._encode_names([name], terms.NAME))
        self._labels = _Memo[str](
            lambda label: self._encode_names(terms.label_endings(label), terms.LABEL)
        )

    def fields(self, language: str, title: str, text: str, anchors: list[str]) -> Fields:
        encoded = {anchor: self._encode(anchor, language) for anchor in dict.fromkeys(anchors)}
        names = [
            *map(self._names.__getitem__, [*terms.title_parts(title), *anchors]),
            *map(self._labels.__getitem__, dict.fromkeys(terms.labels(text))),
        ]
        packed = (
            self._encode(title, language),
            self._id(_GAP).join(map(encoded.__getitem__, anchors)),
            "".join(names),
            self._encode(text, language),
        )
        return Fields(*(field.encode("latin-1") for field in packed))

    def take_added(self) -> list[int]:
        """The ids given out since the last call."""
        added, self._added = self._added, []
        return added

    def spell(self, ids: bytes) -> str:
        return " ".join(map(self.vocabulary.__getitem__, np.frombuffer(ids, TERM).tolist()))

    def _encode(self, text: str, language: str) -> Packed:
        if language not in self._chunks:
            words = _Memo[str](lambda word: self._id(terms.term_of(word, language)))
            self._chunks[language] = _Memo[bytes](
                lambda chunk: "".join(map(words.__getitem__, terms.words(chunk.decode())))
            )
        return "".join(map(self._chunks[language].__getitem__, terms.chunks(text)))

    def _encode_names(self, names: list[str], kind: str) -> Packed:
        return "".join(self._id(term) for name in names for term in terms.name_terms(name, kind))

    def _id(self, term: str) -> Packed:
        if (number := self._ids.get(term)) is None:
            number = self._ids[term] = self._free.pop() if self._free else len(self.vocabulary)
            self.vocabulary[number : number + 1] = [term]
            self._added.append(number)
        return number.to_bytes(TERM.itemsize, "little").decode("latin-1")


def anchor_text(counts: Counter[str]) -> list[str]:
    """The commonest anchors, each once more for every doubling, so that a footer cannot shout."""
    commonest = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_MOST_ANCHORS]
    return [anchor for anchor, count in commonest for _ in range(1 + int(math.log2(count)))]


def invert(pages: Iterable[tuple[int, Fields]]) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """The postings of a block of pages, and the term of each, sorted by term."""
    remaining = iter(pages)
    parts = [(np.zeros(0, TERM), np.zeros(0, POSTING))]
    while some := list(islice(remaining, _PAGES_PER_SORT)):
        parts.append(_count(some))
    ids, postings = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(ids, kind="stable")
    return ids[order].astype(np.int64), postings[order]


def _count(pages: list[tuple[int, Fields]]) -> tuple[NDArray[Any], NDArray[Any]]:
    columns = ("title", "anchors", "anchors", "text")  # a name counts as an anchor
    blobs = [blob for _, fields in pages for blob in fields]
    places = [page % BLOCK << 2 | field for page, _ in pages for field in range(len(columns))]
    keys = np.frombuffer(b"".join(blobs), TERM).astype(np.int64) << 16
    keys |= np.repeat(places, [len(blob) // TERM.itemsize for blob in blobs])
    keys, counts = np.unique(keys, return_counts=True)
    is_first = np.diff(keys >> 2, prepend=-1) != 0
    rows = np.cumsum(is_first) - 1
    postings = np.zeros(np.count_nonzero(is_first), POSTING)
    postings["page"] = (keys[is_first] & 0xFFFF) >> 2
    for field, column in enumerate(columns):
        chosen = keys & 3 == field
        postings[column][rows[chosen]] = np.minimum(counts[chosen], np.iinfo(POSTING[column]).max)
    return (keys[is_first] >> 16).astype(TERM), postings
