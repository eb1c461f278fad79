"""The part of a text that best shows why it matches a query."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice

from crawlrank.analysis.search.query import parse
from crawlrank.analysis.text import terms

LENGTH = 200
_LEAD_IN = 50
_HITS_PER_WORD = 12
_MOST_WORDS = 30
_SEARCHED = (4000, 40_000, 2_000_000)  # characters; further only while a word is missing
_WORD_AT = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])+(?:\+\+|#)?")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_SENTENCE_START = re.compile(r"[.!?]\s+|[。\n]\s*")


@cache
def _folded(character: str) -> str:
    """To exactly one character, so that positions stay as they are."""
    folded = terms.fold(character)
    return folded if len(folded) == 1 else character.lower()[0]


def matches(text: str, query: str, lang: str | None = None) -> list[tuple[int, int]]:
    """Where the query's words stand in a text, as spans that do not overlap."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in _hits(text, parse(query).words, terms.language_of(lang), None):
        if spans and start < spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def snippet(text: str, words: Sequence[str], lang: str | None) -> str:
    """The first stretch that has the most of the words, on one line."""
    words, language = list(dict.fromkeys(words))[:_MOST_WORDS], terms.language_of(lang)
    for size in _SEARCHED:
        hits = _hits(text[:size], words, language, _HITS_PER_WORD if len(words) > 1 else 1)
        if len(text) <= size or len({word for *_, word in hits}) == len(words):
            break
    start = first = most = 0
    inside: Counter[str] = Counter()
    for _, end, word in hits:
        inside[word] += 1
        while end - hits[first][0] > LENGTH - _LEAD_IN and inside.total() > 1:
            inside[hits[first][2]] -= 1
            if not inside[hits[first][2]]:
                del inside[hits[first][2]]
            first += 1
        if len(inside) > most:
            start, most = hits[first][0], len(inside)
    earliest = max(0, start - _LEAD_IN)
    sentences = [found.end() for found in _SENTENCE_START.finditer(text, earliest, start)]
    is_cut = bool(earliest and not sentences)
    start = text.find(" ", earliest, start) + 1 or earliest if is_cut else max(sentences, default=0)
    shown = " ".join(text[start : start + 2 * LENGTH].split())
    if len(shown) > LENGTH:
        space = shown.rfind(" ", LENGTH - 30, LENGTH)
        shown = shown[: space if space > 0 else LENGTH] + "…"
    return "…" * is_cut + shown


def _hits(
    text: str, words: Sequence[str], language: str, most: int | None
) -> list[tuple[int, int, str]]:
    plain = text if text.isascii() else _BEYOND_ASCII.sub(lambda found: _folded(found[0]), text)
    plain = plain.lower()
    return sorted(
        (*span, word) for word in set(words) for span in islice(_spans(plain, word, language), most)
    )


def _spans(plain: str, word: str, language: str) -> Iterator[tuple[int, int]]:
    """Looks for the start that the word's forms share, which is far quicker than stemming all."""
    stem, is_unspaced = terms.stem_of(word, language), terms.is_unspaced(word)
    prefix = stem[:-1] if len(stem) > 3 else stem
    while not word.startswith(prefix):
        prefix = prefix[:-1]
    prefix = re.split(r"(?<=.)(?:ss|ae|oe)", prefix or word)[0]  # these may stand for one letter
    start = -1
    while (start := plain.find(prefix, start + 1)) >= 0:
        before = plain[start - 1 : start]
        if is_unspaced:
            yield start, start + len(word)
        elif (not before.isalnum() or terms.is_unspaced(before)) and (
            found := _WORD_AT.match(plain, start, start + 100)
        ):
            found_stem, length = _leading_word(found[0], language)
            if found_stem == stem:
                yield start, start + length


@lru_cache(maxsize=4096)
def _leading_word(letters: str, language: str) -> tuple[str, int]:
    """Its stem and its length. A script without spaces may follow it."""
    word, *rest = terms.words(letters) or [""]
    return terms.stem_of(word, language), len(word if rest else letters)
