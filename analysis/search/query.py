"""Reading a query. Any text is one, within two limits of size."""

import re
from dataclasses import dataclass

from crawlrank.analysis.text import terms
from crawlrank.config.errors import UsageError

# A minus excludes only before a word of some length: `-m` and `-1` are what people look for.
_PART = re.compile(
    r'((?<!\S)-)?(?<![0-9])["“„«]([^"“”„«»]*)["”“»]'
    r'|((?<!\S)-(?=[^\W\d]\S|[^\x00-\u2e7f]))?([^\s"“”„«»]+)'
)
_PROSE = 10  # among this many other words, quotation marks and minus signs are only punctuation
_LONGEST = 1_000_000  # characters
_MOST_CONDITIONS = 1000  # each is a search of its own


@dataclass(frozen=True)
class Query:
    words: list[str]  # those that score, in order
    required: list[list[str]]  # phrases
    excluded: list[list[str]]
    whole: str  # without what is excluded


def parse(text: str) -> Query:
    if len(text) > _LONGEST:
        raise UsageError(f"a query may have {_LONGEST:,} characters, and this has {len(text):,}")
    parts = _PART.findall(text)
    is_prose = sum(bool(word and not minus) for _, _, minus, word in parts) >= _PROSE
    wanted, required, excluded = [], [], []
    for minus_phrase, phrase, minus_word, word in parts:
        if not (found := terms.words(phrase or word)):
            continue
        if (minus_phrase or minus_word) and not is_prose:
            excluded.append(found)
            continue
        wanted.append(phrase or word)
        if phrase and not is_prose:
            required.append(found)
    required, excluded = _distinct(required), _distinct(excluded)
    if len(required) + len(excluded) > _MOST_CONDITIONS:
        raise UsageError(f"a query may have {_MOST_CONDITIONS:,} phrases and excluded words in all")
    every = [word for part in wanted for word in _without_lone_characters(terms.words(part))]
    content_words = [word for word in every if not terms.is_stop_word(word)]
    return Query(content_words or every, required, excluded, " ".join(wanted))


def _distinct(phrases: list[list[str]]) -> list[list[str]]:
    return list({tuple(phrase): phrase for phrase in phrases}.values())


def _without_lone_characters(words: list[str]) -> list[str]:
    """Where a script has no spaces, pairs of characters stand in for words."""
    paired = {c for word in words if len(word) == 2 and terms.is_unspaced(word) for c in word}
    return [word for word in words if word not in paired]
