"""What a page is called, and which words in another page's text could link to it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from crawlrank.analysis.duplicates.shingles import Shingles as Words
from crawlrank.analysis.duplicates.shingles import word_hashes, word_spans
from crawlrank.analysis.text.prose import is_within_code, prose_of
from crawlrank.analysis.text.similarity import buckets_of, positions_of
from crawlrank.analysis.text.terms import is_stop_word, title_parts
from crawlrank.analysis.text.tfidf import Vectors

_LONGEST_NAME, _LONGEST_SHARED = 8, 3  # words
_KEY_WORDS = 4
_SIMILARITY_FOR_A_LABEL, _SIMILARITY_FOR_A_WORD = 0.05, 0.25  # a word alone has many senses
_USES = 2
_TRIED = 40
_NUMBERING = re.compile(r"^(?:(?:Chapter|Part|Appendix)\s)?(?:\d+\.|[A-Z]\.(?=\d))+\d*\s+")
_WITHIN_KANA = re.compile("[\u3041-\u309f]{2}|[\u30a1-\u30ff]{2}")  # which is seldom between words
_ASIDE = re.compile(r" ?\([^()]*\)")  # such as a credit, or an example
_ASIDE_WITHIN = re.compile(_ASIDE.pattern + r"(?= \w)")
_NUMBER_ENDINGS = (
    ("ies", "y"),
    ("(?<![aeiou])y", "ies"),
    ("(?<![isu])s", ""),
    ("(?:(?<=[osx])|(?<=[cs]h))", "es"),
    ("", "s"),
)
_JOINED = re.compile(r"[ \xa0-]?")


class Fit(Enum):
    """How closely an anchor must fit the page that it is to link to."""

    NAME = auto()
    KEY_WORDS = auto()
    ANY = auto()


@dataclass(frozen=True)
class Profile:
    """The words and names of a page to link to."""

    text: str
    vector: Vectors
    names: list[tuple[str, Words]]  # the best first
    labels: Words  # the words of its headings, and of the anchors that lead to it

    @classmethod
    def of(cls, headings: list[str], anchors: list[str], text: str, vector: Vectors) -> "Profile":
        """An anchor is a name too if it is a phrase about the page, which "next page" is not."""
        least = _key_weight(vector)
        names: dict[bytes, tuple[str, Words]] = {}
        for name in [*headings, *anchors]:
            trimmed = _trimmed(name)
            hashes = word_hashes(trimmed.encode())
            is_apt = name in headings or (
                len(hashes) > 1 and vector.weights_of(buckets_of(hashes)).max() >= least
            )
            if is_apt and len(hashes) <= _LONGEST_NAME and _says_something(trimmed):
                names.setdefault(hashes.tobytes(), (trimmed, hashes))
        for name, _ in list(names.values()):
            if other := _other_number(name):
                hashes = word_hashes(other.encode())
                names.setdefault(hashes.tobytes(), (other, hashes))
        labels = word_hashes(" ".join([*headings, *anchors]).encode())
        return cls(text, vector, list(names.values()), labels)

    def anchor_in(
        self, text: str, linked: Iterable[str], fit: Fit, similarity: float
    ) -> str | None:
        """From the text's prose: one of its names, or else the most telling phrase of both pages.

        Words that already carry one of the `linked` anchors cannot carry another.
        """
        text, taken = prose_of(text), "\n".join(linked)
        words = word_hashes(text.encode())
        starts, ends = word_spans(text)

        def spans() -> Iterator[tuple[int, int]]:
            for name, hashes in self.names:
                places = positions_of(hashes, words, np.flatnonzero(words == hashes[0]))
                for first in places[:_TRIED]:
                    start, end = starts[first], ends[first + len(hashes) - 1]
                    if set(re.findall(r"[\n.,;:!?()]", text[start:end])) <= set(name):
                        yield start, end
            for first, last in () if fit is Fit.NAME else self._shared(words, fit, similarity):
                gaps = zip(ends[first:last], starts[first + 1 : last + 1], strict=True)
                edges = (text[starts[at] : ends[at]] for at in (first, last))
                is_whole = all(_JOINED.fullmatch(text[start:end]) for start, end in gaps)
                is_whole &= not any(
                    _WITHIN_KANA.match(text, max(at - 1, 0)) for at in (starts[first], ends[last])
                )
                # A proper name that is not the page's own is that of something else.
                is_foreign = text[starts[first] : ends[last]].istitle()
                is_foreign = is_foreign and not (words[first : last + 1, None] == self.labels).any()
                if is_whole and not is_foreign and all(map(_says_something, edges)):
                    yield starts[first], ends[last]

        phrases = (
            text[start:end] for start, end in spans() if not is_within_code(text, start, end)
        )
        return next((p for p in phrases if text.count(p) > taken.count(p)), None)

    @cached_property
    def _phrases(self) -> list[Words]:
        """Those of its own prose, sorted, for each length."""
        words = word_hashes(_ASIDE.sub("", prose_of(self.text)).encode())
        return [np.sort(phrases) for phrases in _phrases_in(np.append(self.labels, words))]

    def _shared(self, words: Words, fit: Fit, similarity: float) -> Iterator[tuple[int, int]]:
        """The first and last word of the phrases that the page has too, the heaviest first."""
        weights = self.vector.weights_of(buckets_of(words))
        telling = np.flatnonzero(weights)
        least = _key_weight(self.vector)
        found: list[tuple[float, int, int]] = []
        for extra, (ours, theirs) in enumerate(zip(_phrases_in(words), self._phrases, strict=True)):
            firsts = telling[telling < len(ours)]
            firsts = firsts[weights[firsts + extra] > 0]  # telling at both ends
            if fit is not Fit.ANY or not extra:
                firsts = firsts[
                    weights[firsts[:, None] + np.arange(extra + 1)].max(axis=1) >= least
                ]
            firsts = firsts[np.unique(ours[firsts], return_index=True)[1]]
            parts = weights[firsts[:, None] + np.arange(extra + 1)]
            uses = np.searchsorted(theirs, ours[firsts], "right")
            uses -= np.searchsorted(theirs, ours[firsts])
            # A term comes up again, and a chance run of words does not.
            is_apt = uses >= (1 if fit is Fit.ANY else _USES)
            if extra:
                is_apt &= words[firsts] != words[firsts + extra]  # as in `Icon icon`
            else:
                is_label = (ours[firsts, None] == self.labels).any(axis=1) & (
                    similarity >= _SIMILARITY_FOR_A_LABEL
                )
                is_apt &= is_label | (fit is Fit.ANY and similarity >= _SIMILARITY_FOR_A_WORD)
            best = sorted(zip(-parts[is_apt].sum(axis=1), firsts[is_apt].tolist(), strict=True))
            found += [(weight, first, first + extra) for weight, first in best[:_TRIED]]
        return ((first, last) for _, first, last in sorted(found))


def _phrases_in(words: Words) -> Iterator[Words]:
    """A hash for each run of one word, then for each of two, and so on."""
    phrases = words
    for length in range(1, _LONGEST_SHARED + 1):
        yield phrases
        phrases = phrases[:-1] * np.uint64(31) + words[length:]


def names_in(heading: str) -> list[str]:
    """A title or an h1, and its first part, without a section number."""
    return list(
        dict.fromkeys(filter(None, map(_trimmed, title_parts(_ASIDE_WITHIN.sub("", heading)))))
    )


def _other_number(name: str) -> str | None:
    """The regular English plural of a name, or its singular. Few other guesses are words at all."""
    for ending, other in _NUMBER_ENDINGS:
        changed, count = re.subn(rf"(?<=[a-z]{{3}}){ending}$", other, name)
        if count:
            # "Windows" and "News" are no plurals.
            return changed if " " in name or not name.endswith("s") else None
    return None


def _trimmed(name: str) -> str:
    return _NUMBERING.sub("", name).strip("¶ ")


def _key_weight(vector: Vectors) -> float:
    """What the least of the page's heaviest words weighs."""
    return float(np.sort(vector.weights)[-_KEY_WORDS:].min(initial=np.inf))


def _says_something(phrase: str) -> bool:
    words = re.findall(r"\w+", phrase.lower())
    is_letter = len(phrase) == 1 and phrase.isascii()
    return not is_letter and not all(
        is_stop_word(word) or (word.isdigit() and len(word) < 4) for word in words
    )
