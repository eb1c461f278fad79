"""Reading an anchor or a part of a URL as a command."""

import re
import unicodedata
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from crawlrank.crawler.extract.actions import words

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655]")
_UNACCENTED = str.maketrans("ıłđøħ", "ildoh")
_GERMAN = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_WORD = re.compile(r"(?:[^\W\d_]|[\u0900-\u0eff\u1000-\u109f\u1780-\u17ff])+")  # with vowel signs
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_PARTICLES = re.compile("^(?:この|此|该|这个|全部|永久)|(?:を|する|します|此|该|这个|全部)$")
_ASKS_HOW = re.compile("方法|如何|怎么|怎样|には|とは|について|教程|วิธี")
_ENGLISH_VIEW = re.compile(r"(view|show)[a-z]+|[a-z]{2,}([^su]s|ion|ment|ing|ity|[ae]nce|ry|ship)")
_OBJECT_FILLERS = ("all", "do", "me")  # these count as objects, as in `deleteall`
TITLE = 6  # so many other words make no command
_LONGEST_TEXT, _LONGEST_PHRASE = 200, 4


class Kind(IntEnum):
    NONE = 0
    NOUN = 1  # such as Archive, which may as well name a page
    FORM_VERB = 2  # such as Cancel
    VERB = 3
    LOG_OUT = 4


class Phrase(NamedTuple):
    kind: Kind = Kind.NONE
    verb: str = ""
    objects: int = 0  # other words that controls often have: Delete *user*
    others: int = 0  # those that they seldom have. Words such as `a` and `how` make it TITLE


def split(text: str) -> list[str]:
    """The words, without case or accents. A text without any may be a symbol."""
    text = _CAMEL_HUMP.sub(" ", text[:_LONGEST_TEXT]).casefold()
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare).translate(_UNACCENTED)
    return _WORD.findall(text) or text.strip("[]() \ufe0f\ufe0e").split()[:1]


def as_one_word(text: str) -> str:
    return "".join(split(text))


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


@cache
def vocabulary(listed: str) -> frozenset[str]:
    """Each phrase as one word: with and without its fillers, and with `oe` for `ö`."""
    fillers = () if listed is words.FILLERS else vocabulary(words.FILLERS)
    phrases = [
        split(form) for entry in listed.split() for form in (entry, entry.translate(_GERMAN))
    ]
    short = [[word for word in phrase if word not in fillers] for phrase in phrases]
    return frozenset(map("".join, phrases + [phrase for phrase in short if len(phrase) > 1]))


@cache
def _kinds() -> dict[str, Kind]:
    lists = (words.NOUNS, words.FORM_VERBS, words.VERBS, words.LOG_OUT)
    return {verb: Kind(n) for n, listed in enumerate(lists, 1) for verb in vocabulary(listed)}


@lru_cache(maxsize=8192)
def read_phrase(text: str) -> Phrase:
    """A command has its verb at the start, at the end, or around the rest: `Log me out`."""
    kinds, fillers, whole = _kinds(), vocabulary(words.FILLERS), split(text)
    if kind := kinds.get(joined := "".join(whole)):
        return Phrase(kind, joined)
    if len(whole) > 1 and _commands_a_noun(whole):
        return Phrase(Kind.VERB, whole[0])
    said = [word for word in whole if word not in fillers]
    if not said or joined in vocabulary(words.VIEWS) or "()" in text:  # or a function's name
        return Phrase()
    readings = [(said[0] + said[-1], said[1:-1])] if len(said) > 2 else []
    for size in range(1, min(len(said), _LONGEST_PHRASE) + 1):
        readings += [("".join(said[:size]), said[size:]), ("".join(said[-size:]), said[:-size])]
    if len(said) == 1 or _UNSPACED.match(said[0]):
        readings += _cut(said[0], said[1:])
    found = [_phrase(kinds[verb], verb, rest) for verb, rest in readings if verb in kinds]
    return max(found, key=lambda it: (it.kind > Kind.NOUN, -it.others, it.kind), default=Phrase())


def _commands_a_noun(said: list[str]) -> bool:
    """As `Clear all` and `Mark as solution` do, whose first words alone may name a page."""
    is_marking = said[0] in ("mark", "flag", "set") and said[-2] == "as" and len(said) <= 4
    return is_marking or (said[1:] == ["all"] and _kinds().get(said[0]) is Kind.NOUN)


def _cut(word: str, rest: list[str]) -> list[tuple[str, list[str]]]:
    """The ways to take `deleteitem` apart, or a sentence in a script without spaces."""
    kinds, is_unspaced = _kinds(), _UNSPACED.search(word)
    word = _PARTICLES.sub("", word) if is_unspaced else word
    objects = vocabulary(words.OBJECTS)
    return [
        (verb, [*filter(None, [_PARTICLES.sub("", other)]), *rest])
        for at in range(len(word))
        for verb, other in ((word[:at], word[at:]), (word[at:], word[:at]))
        if verb in kinds and (is_unspaced or other in objects or other in _OBJECT_FILLERS)
    ]


def _phrase(kind: Kind, verb: str, rest: list[str]) -> Phrase:
    titles = vocabulary(words.TITLE_WORDS)
    others = [word for word in rest if not _is_object(word) and word not in _OBJECT_FILLERS]
    is_title = any(word in titles or _ASKS_HOW.search(word) for word in others)
    long_runs = sum(len(word) > 6 and bool(_UNSPACED.match(word)) for word in others)
    weight = TITLE if is_title else len(others) + long_runs
    return Phrase(kind, verb, len(rest) - len(others), weight)


def _is_object(word: str) -> bool:
    objects = vocabulary(words.OBJECTS)
    return word in objects or word.removesuffix("s") in objects


def is_collection(name: str) -> bool:
    """Whether a part of a path is a word such as `users`, and not the name of one of those."""
    return len(split(name)) == 1 and names_a_view(name)


def names_a_view(text: str) -> bool:
    """Whether the text has a word for something that one reads, such as Details or Comments."""
    views, said = vocabulary(words.VIEWS), split(text)
    is_known = (word in views or _is_object(word) or _ENGLISH_VIEW.fullmatch(word) for word in said)
    return "".join(said) in views or any(is_known)
