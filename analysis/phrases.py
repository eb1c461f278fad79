"""What a page is called, and which words in another page's text could link to it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy import sparse

from crawlrank.analysis.search.terms import is_stop_word, title_parts
from crawlrank.analysis.shingles import Shingles as Words
from crawlrank.analysis.shingles import word_hashes, word_spans
from crawlrank.analysis.subjects import positions_of, weights_in

_LONGEST_NAME, _LONGEST_SHARED = 8, 3  # words
_KEY_WORDS, _LONE_KEY_WORDS = 4, 1
_TRIED = 40
_SEARCHED_WORDS = 20_000  # of a text, for a shared phrase
_NUMBERING = re.compile(r"^(?:(?:Chapter|Part|Appendix)\s)?(?:\d+\.|[A-Z]\.(?=\d))+\d*\s+")
_WITHIN_KANA = re.compile("[\u3041-\u309f]{2}|[\u30a1-\u30ff]{2}")  # which is seldom between words
_JOINED = re.compile(r"[ \xa0-]?")


class Fit(Enum):
    """How closely an anchor must fit the page that it is to link to."""

    NAME = auto()
    KEY_WORDS = auto()
    ANY = auto()


@dataclass(frozen=True)
class Subject:
    """A page to link to."""

    words: Words
    vector: sparse.csr_array
    names: list[tuple[str, Words]]  # the best first

    @classmethod
    def of(
        cls, headings: list[str], anchors: list[str], words: Words, vector: sparse.csr_array
    ) -> "Subject":
        """An anchor is a name too if it is about the page, which "next" and "here" are not."""
        least = _key_weight(vector, _KEY_WORDS)
        names: dict[bytes, tuple[str, Words]] = {}
        for name in [*headings, *anchors]:
            trimmed = _trimmed(name)
            hashes = word_hashes(trimmed.encode())
            is_apt = name in headings or weights_in(vector, hashes).max(initial=0) >= least
            if is_apt and len(hashes) <= _LONGEST_NAME and _says_something(trimmed):
                names.setdefault(hashes.tobytes(), (trimmed, hashes))
        return cls(words, vector, list(names.values()))

    def anchor_in(self, text: str, linked: Iterable[str], fit: Fit) -> str | None:
        """One of its names, or else the most telling phrase that the two pages share.

        Words that already carry one of the `linked` anchors cannot carry another.
        """
        words, taken = word_hashes(text.encode()), "\n".join(linked)
        starts, ends = word_spans(text)
        everywhere = np.arange(len(words))

        def as_written() -> Iterator[str]:
            for name, hashes in self.names:
                for first in positions_of(hashes, words, everywhere)[:_TRIED]:
                    phrase = text[starts[first] : ends[first + len(hashes) - 1]]
                    if set(re.findall(r"[\n.,;:!?()]", phrase)) <= set(name):
                        yield phrase
            for first, last in (
                ()
                if fit is Fit.NAME
                else self._shared(words[:_SEARCHED_WORDS], loosely=fit is Fit.ANY)
            ):
                gaps = zip(ends[first:last], starts[first + 1 : last + 1], strict=True)
                edges = (text[starts[at] : ends[at]] for at in (first, last))
                is_whole = all(_JOINED.fullmatch(text[start:end]) for start, end in gaps)
                is_whole &= not any(
                    _WITHIN_KANA.match(text, max(at - 1, 0)) for at in (starts[first], ends[last])
                )
                if is_whole and all(map(_says_something, edges)):
                    yield text[starts[first] : ends[last]]

        return next((p for p in as_written() if text.count(p) > taken.count(p)), None)

    def _shared(self, words: Words, *, loosely: bool) -> Iterator[tuple[int, int]]:
        """The first and last word of the phrases that the page has too, the weightiest first."""
        weights = weights_in(self.vector, words)
        ours, theirs, sums, peaks = words, self.words, weights, weights
        found: list[tuple[float, int, int]] = []
        for extra in range(_LONGEST_SHARED):
            if extra:
                ours = ours[:-1] * np.uint64(31) + words[extra:]
                theirs = theirs[:-1] * np.uint64(31) + self.words[extra:]
                sums = sums[:-1] + weights[extra:]
                peaks = np.maximum(peaks[:-1], weights[extra:])
            # A word alone must say more than one in a phrase.
            keys = len(self.vector.data) if loosely else _KEY_WORDS if extra else _LONE_KEY_WORDS
            is_telling = (weights[: len(peaks)] > 0) & (weights[extra:] > 0)  # at both ends
            firsts = np.flatnonzero(is_telling & (peaks >= _key_weight(self.vector, keys)))
            firsts = firsts[np.unique(ours[firsts], return_index=True)[1]]
            firsts = firsts[np.isin(ours[firsts], theirs)]
            for first in firsts[np.argsort(-sums[firsts], kind="stable")[:_TRIED]].tolist():
                found.append((-sums[first], first, first + extra))
        return ((first, last) for _, first, last in sorted(found))


def names_in(heading: str) -> list[str]:
    """A title or an h1, and its first part, without a section number."""
    return list(dict.fromkeys(filter(None, map(_trimmed, title_parts(heading)))))


def _trimmed(name: str) -> str:
    return _NUMBERING.sub("", name).strip("¶ ")


def _key_weight(vector: sparse.csr_array, keys: int) -> float:
    """What the least of the page's weightiest words weighs."""
    return float(np.sort(vector.data)[-keys:].min(initial=np.inf))


def _says_something(phrase: str) -> bool:
    words = re.findall(r"\w+", phrase.lower())
    is_letter = len(phrase) == 1 and phrase.isascii()
    return not is_letter and not all(
        is_stop_word(word) or (word.isdigit() and len(word) < 4) for word in words
    )
