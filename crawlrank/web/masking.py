"""Hiding the logins, keys and tokens that URLs carry, since a report is handed on.

A parameter is known by its name. A token without a name is known by looking random, and need look
less so after a word such as `reset`.
"""

import re
from functools import lru_cache

from crawlrank.crawler.urls import SESSION_NAMES

_MASK = "***"
_ESCAPE = "%(?:25)*"  # a URL within a URL is encoded once more
_SESSION = SESSION_NAMES.replace(" ", "|").replace("*", "[a-z]*") + "|sess(?:ion)?[_-]?id"
# These names are also the ends of harmless words, such as "monkey".
_AT_WORD_START = r"(?:[\w.-]{0,60}?(?:[_.-]|(?-i:(?=[A-Z][a-z]))))?"
_SECRET_NAME = (
    rf"[\w.-]{{0,60}}?(?:token|secret|password|passwd|pwd|signature|credentials?|{_SESSION}"
    r"|(?:api|app|access|secret|private|auth|session|licen[cs]e)[_.-]?key)"
    rf"|{_AT_WORD_START}(?:authorization|jwt|pass|otp|pin)"
)
_DOUBTFUL_NAME = rf"{_AT_WORD_START}(?:key|auth|sig|sid|session)"
_SMALL_LETTER = rf"(?:[a-z]|{_ESCAPE}[89A-F][\dA-F])"
_WORD = rf"(?:[A-Z]?{_SMALL_LETTER}{{1,14}}+(?:[A-Z][a-z]{{1,9}}+)?|[A-Z]{{1,3}}+|\d{{1,4}}+)"
# Up to three words or small numbers, to the end of the value.
_PLAIN_VALUE = (
    rf"(?![a-z]{{0,14}}[b-df-hj-np-tv-xz]{{5}})(?-i:{_WORD}(?:(?:[-_.+]|%20){_WORD}){{0,2}})"
    rf"(?:[&;#\s]|{_ESCAPE}(?:26|3B|23)|[.,:)\"'”…]*(?!\S))"
)
_EQUALS = rf"(?:=|{_ESCAPE}3D)"
_NAMED = re.compile(
    r"(?<=//)[^/?#\s]+(?=@)"
    rf"|(?P<name>(?:[?&;#]|{_ESCAPE}(?:3F|26|3B|23))"
    rf"(?:(?:{_SECRET_NAME}){_EQUALS}|{_DOUBTFUL_NAME}{_EQUALS}(?!{_PLAIN_VALUE}))"
    rf"|\b(?:{_SESSION})=)[^&\s]+",
    re.IGNORECASE,
)

_JWT = re.compile(r"eyJ(?<![a-z]eyJ)[\w-]{8,}(?:\.[\w-]*){0,4}", re.ASCII)
# A URL or a path, or a long word: a title or an anchor may repeat a token on its own.
_SUSPECT = re.compile(r"(?<!\S)[^\s/%]*[/%]\S*|(?P<word>[\w-]{20,})", re.ASCII)
# Escapes are matched so that their digits start no token.
_RUN = re.compile(rf"(?ai){_ESCAPE}[\dA-F]{{2}}|(?P<run>[a-z\d](?:[\w+~-]|{_ESCAPE}2B){{5,}})")
_LEADING_WORDS = re.compile(r"(?:(?![a-f]+[-_])[a-z]{3,12}[-_]){2,}")
_ESCAPED_SLASH = re.compile(f"{_ESCAPE}2F", re.IGNORECASE)
_HINT = re.compile(
    r"reset|recover|forgot|passw|token|secret|verif|confirm|activat|invit|unsubscri|magic|hook"
    r"|session|signed|private|(?<![a-z])(?:o?auth|log-?in|sign-?in|(?:api)?keys?|shared?|join"
    r"|otp|sso|ticket|download|feeds?|ical|calendar|preview|s)(?![a-z])",
    re.IGNORECASE,
)
_VERSION_CONTROL = re.compile(
    r"(?<![a-z])(?:commits?|commitdiff|blob|tree|blame|raw|compare|diff|archive|rev|revisions?"
    r"|changesets?|src|git|github(?:usercontent)?|gitlab|sha\d*)(?![a-z])|/\+/",
    re.IGNORECASE,
)
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_HEX = re.compile(r"(?<![a-z\d])[\da-f]{7,}(?![a-z\d])", re.IGNORECASE)
# Letters with digits, all in one case, or a long row of capitals or of digits.
_CODE = re.compile(
    r"(?<![^\W_])(?:(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{10,}|(?=\d*[A-Z])[A-Z\d]{12,}|\d{15,})"
    r"(?![^\W_])"
)
_LONGEST_HEX_ID = 24
_COMMIT_LENGTHS = (*range(7, 13), 40, 64)
_SHORTEST_RANDOM = 16
# At 11, no Wikipedia title of 4,598 is masked, and 96% of 20 random small letters and digits are.
_RANDOM, _RANDOM_AFTER_A_HINT = 11, 7


def without_secrets(text: str) -> str:
    if any(map(text.__contains__, "=%@")):
        text = _NAMED.sub(lambda found: f"{found['name'] or ''}{_MASK}", text)
    if "eyJ" in text:
        text = _JWT.sub(_MASK, text)

    def masked(found: re.Match[str]) -> str:
        before = text[max(0, found.start() - 20) : found.start()] if found["word"] else ""
        return _without_tokens(found[0], before)

    return _SUSPECT.sub(masked, text)


@lru_cache(maxsize=4096)
def _without_tokens(url: str, lead: str) -> str:
    def masked(found: re.Match[str]) -> str:
        before = _ESCAPED_SLASH.sub("/", lead + url[max(0, found.start() - 200) : found.start()])
        if not (found["run"] and _is_token(found["run"], before)):
            return found[0]
        slug = _LEADING_WORDS.match(found[0])
        return (slug[0] if slug else "") + _MASK

    return _RUN.sub(masked, url)


def _is_token(run: str, before: str) -> bool:
    """`before` is what leads up to it."""
    # Hexadecimal always looks random, so its length and its place decide.
    without_uuids = _UUID.sub("-", run)
    hashes = [len(found) for found in _HEX.findall(without_uuids) if not found.isdigit()]
    rest = _HEX.sub("-", without_uuids)
    if len(rest) >= _SHORTEST_RANDOM and _oddness(rest) >= _RANDOM:
        return True
    near = "/".join(before.split("/")[-4:])
    is_commit = hashes and hashes[0] in _COMMIT_LENGTHS and _VERSION_CONTROL.search(before)
    if is_commit and not _HINT.search(near.rstrip("/").rpartition("/")[2]):
        return False
    if max(hashes, default=0) > _LONGEST_HEX_ID:
        return True
    if not (_HINT.search(near) or "//hooks." in before):
        return False
    return bool(_UUID.search(run) or _CODE.search(run) or _oddness(run) >= _RANDOM_AFTER_A_HINT)


def _oddness(run: str) -> float:
    """The score of the stretch that is least like words and numbers."""
    score = highest = 0.0
    earlier = last = "-"
    for character in run:
        kind = _kind(character)
        score = max(0, score + _surprise(earlier, last, kind) + 1.0 * (character in "jqxzJQXZ"))
        highest = max(highest, score)
        earlier, last = last, kind
    return highest


def _kind(character: str) -> str:
    """`a` for a vowel and `b` for a consonant, in the letter's case; `0` for a digit; else `-`."""
    if not character.isalpha():
        return "0" if character.isdigit() else "-"
    kind = "a" if character in "aeiouyAEIOUY" else "b"
    return kind.upper() if character.isupper() else kind


def _surprise(earlier: str, last: str, kind: str) -> float:
    """Changes of kind and rows of consonants count up; separators and syllables count down."""
    if kind == "-":
        return -4
    if last == "-" or kind == last == "0":
        return 0
    if "0" in (last, kind):
        return 2
    is_new_word = last.islower() and kind.isupper()
    is_late_capital = earlier.isupper() and last.isupper() and kind.islower()
    if is_new_word or is_late_capital:
        return 1 if earlier.islower() else 2.5
    sounds = (earlier + last + kind).lower()
    return 1 if sounds == "bbb" else -1.5 if sounds in ("bab", "aba") else 0
