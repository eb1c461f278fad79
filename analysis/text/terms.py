"""From text to terms: words are folded, and stemmed in the language of their page.

A term carries its language (`de:haus`), except in English, where a stop word carries a mark
(`_the`). A script without spaces gives each character, and between them each pair.
"""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

from Stemmer import Stemmer

from crawlrank.analysis.writing_systems import WRITTEN_WITHOUT_SPACES

ENGLISH = "en"
STOP_MARK, NAME_MARK = "_", "="
NAME, LABEL = "n", "l"  # of a whole page, and of something in it

_STOP_WORDS = frozenset(
    """a about above after again against all also although am among an and another any are as at
    be because been before being below between both but by can cannot could did do does doing
    during each either else etc for from further had has have having he her here hers him his how
    however i if in into is it its itself may me might more most much must my neither no nor not
    of on once only onto or other others our ours out over rather shall she should since so some
    such than that the their theirs them themselves then there therefore these they this those
    though through thus to too under until upon very via was we were what whatever when where
    whether which while who whom whose why will with within without would yet you your yours
    """.split()  # noqa: SIM905
)
_LONGEST_WORD = 64
_LONGEST_NAME = 8
_PIECE = 1000
# Folding takes accents from endings that these stemmers know only with them.
_ACCENTED_ENDINGS = {
    "es": "ación ución ía ían ías ió",
    "fr": "ée ées ité ités èrent ière ières",
    "hu": "ból tól ról nál nél ért ság ség",
    "it": "ità",
    "pt": "ção ções ência ências ância ável ível",
}
_HANGUL = (0xAC00, 0xD7AF)  # it has spaces, but particles cling to its words
_UNSPACED = "".join(f"{chr(low)}-{chr(high)}" for low, high in (*WRITTEN_WITHOUT_SPACES, _HANGUL))
_ACCENTS = re.compile("(?<![\u0400-\u052f])[\u0300-\u036f]+|[\u05b0-\u05bc\u064b-\u0652]")
_PLAIN_LETTERS = dict(zip("øłđðħ\u0131æœ\u2019", [*"olddhi", "ae", "oe", "'"], strict=True))
_CLITIC = re.compile(r"(?<=\w)'(?:s|d|m|ll|re|ve)\b")
_WORD = re.compile(r"[^ +#']+(?:(?:\+\+|#)(?![^ ']))?")  # `c++` and `c#` are not `c`
_TITLE_PARTS = re.compile(r"\s[-\u2013\u2014·»/]\s|[|()]|:\s")
_LABELS = re.compile(r"\n\n((?:[^\n]{1,400}+(?<![.:。])\n){1,30}+)(?=\n[^\n]{12,}?[.:。](?:\s|\Z))")
_LEAD = re.compile(r"(?m)^(?:[\d.]+ )?((?:[\w.+#-]++ ){0,3}[\w.+#-]++)(?: ?[(\[=:\u2013\u2014]|$)")
_LOCALE_FOLDER = re.compile(r"/([a-z]{2})[-_][A-Z]{2}/")
_BREAKS = bytes(b if chr(b).isalnum() or b > 127 or chr(b) in "+#'" else 32 for b in range(256))


class _Letters(dict[int, str]):
    """For `str.translate`: what is no part of a word becomes a space."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        is_kept = category[0] in "LNM" or character in "+#'"
        other = "" if category == "Cf" and character != "\u200b" else " "  # as a soft hyphen
        self[code] = _PLAIN_LETTERS.get(character, character if is_kept else other)
        return self[code]


_letters = _Letters()


def fold(text: str) -> str:
    """Without case, accents or punctuation."""
    if len(text) > _PIECE and not text.isascii():  # normalising is quadratic in a run of accents
        return "".join(fold(text[at : at + _PIECE]) for at in range(0, len(text), _PIECE))
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text.replace("™", " ")).casefold()
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))
    return text.lower().translate(_letters)


def words(text: str) -> list[str]:
    found = _WORD.findall(_CLITIC.sub("", fold(text)))
    if not text.isascii():
        found = [piece for word in found for piece in _pieces(word)]
    return [word[:_LONGEST_WORD] for word in found]


def chunks(text: str) -> list[bytes]:
    """A quick, rough split. The words of the chunks are the words of the text."""
    return text.encode().translate(_BREAKS).split()


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_unspaced_run().match(word))


def is_stop_word(word: str) -> bool:
    return word in _STOP_WORDS


def stated_language(tag: str | None, url: str) -> str:
    """By the page's `lang`, or else a folder such as `/de-DE/`. Empty if neither says."""
    folder = None if tag else _LOCALE_FOLDER.search(url)
    return folder[1] if folder else re.split("[-_]", (tag or "").strip().lower())[0]


def language_of(tag: str | None, url: str = "") -> str:
    """The language whose stemmer a page gets. Without one, English does little harm."""
    code = stated_language(tag, url)
    code = "no" if code in ("nb", "nn") else code
    return code if re.fullmatch("[a-z]{2}", code) and _stemmer(code) else ENGLISH


def term_of(word: str, language: str = ENGLISH) -> str:
    if language == ENGLISH and word in _STOP_WORDS:
        return STOP_MARK + word
    stem = stem_of(word, language)
    return stem if language == ENGLISH else f"{language}:{stem}"


def stem_of(word: str, language: str) -> str:
    stemmer = _stemmer(language)
    assert stemmer
    for plain, accented in _endings(language):
        if word.endswith(plain):
            word = word.removesuffix(plain) + accented
            break
    with _one_stemming:
        stem = stemmer(word) or word
    return stem if stem.isascii() or language not in _ACCENTED_ENDINGS else fold(stem)


def name_terms(text: str, kind: str) -> list[str]:
    """Two terms for a whole name or label: as written, and folded. Neither is stemmed."""
    found = words(text)
    forms = (f"{kind}={text.strip()}", f"{kind} {' '.join(found)}")
    return [NAME_MARK + form for form in forms] if 0 < len(found) <= _LONGEST_NAME else []


def title_parts(title: str) -> list[str]:
    """A title is often a page's name, then its section or its site."""
    return list(dict.fromkeys([title, _TITLE_PARTS.split(title, maxsplit=1)[0]]))


def labels(text: str) -> list[str]:
    """What the text defines: the start of each heading, term or signature that prose follows."""
    return [lead for lines in _LABELS.findall("\n\n" + text) for lead in _LEAD.findall(lines)]


def label_endings(label: str) -> list[str]:
    """`class datetime.timedelta` also defines `datetime.timedelta` and `timedelta`."""
    last = label.rpartition(" ")[2]
    return list(dict.fromkeys([label, last, last.rpartition(".")[2]]))


def _pieces(word: str) -> Iterator[str]:
    for index, run in enumerate(_unspaced_run().split(word)):
        if index % 2:
            yield run[0]
            for first, second in pairwise(run):
                yield from (first + second, second)
        elif run.strip("+#"):
            yield run


@cache
def _unspaced_run() -> re.Pattern[str]:
    return re.compile(f"([{_UNSPACED}]+)")  # slow to compile, and most queries do without


@cache
def _endings(language: str) -> list[tuple[str, str]]:
    return [(fold(ending), ending) for ending in _ACCENTED_ENDINGS.get(language, "").split()]


_one_stemming = threading.Lock()  # a stemmer has state


@cache
def _stemmer(code: str) -> Callable[[str], str] | None:
    try:
        stem: Callable[[str], str] = Stemmer(code, 0).stemWord
    except KeyError:
        return None
    return stem
