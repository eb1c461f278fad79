"""What a page says beyond repeating its own URL and the date."""

import re
from itertools import filterfalse
from typing import NamedTuple
from urllib.parse import unquote_plus

from crawlrank.storage.document import Document

_WORD = re.compile(r"[^\W\d]+|\d+")
_NUMBER = re.compile(r"\d{1,18}")
_YEAR = r"(?:1[89]|2[0-2])\d\d"
_MONTH = r"[^\W\d]{3,12}\.?"  # in any language
_DATE = re.compile(
    rf"\b(?:{_YEAR}[-/.年]\d\d?(?:[-/.月]\d\d?)?|\d\d?[-/.]\d\d?[-/.]{_YEAR}"
    rf"|(?:\d\d?(?:st|nd|rd|th|\.)? (?:de |of )?)?{_MONTH} (?:\d\d?(?:st|nd|rd|th)?,? |de )?"
    rf"{_YEAR})(?!\d)"
)
_CLOCK = re.compile(r"\b\d\d?:\d\d:\d\d\b|\b\d+(?:[.,]\d+)? ?(?:ms|milliseconds|secs?|seconds)\b")
_MAY_HAVE_CLOCK, _MAY_HAVE_DATE = re.compile(r"\d ?[:ms]"), re.compile(r"[12][0-289]\d\d")
_DAYS_IN_A_ROW = 5


class Fingerprint(NamedTuple):
    value: int
    has_date: bool


def words_of(page: Document) -> list[str]:
    return _WORD.findall(_content(page))


def words_of_url(url: str) -> set[str]:
    return set(_WORD.findall(unquote_plus(url).lower()))


def fingerprint(path: str, page: Document, *, is_dated: bool) -> Fingerprint:
    content, dates = _content(page), 0
    if _MAY_HAVE_CLOCK.search(content):  # these two searches are much the quicker
        content = _CLOCK.sub(" ", content)
    if _MAY_HAVE_DATE.search(content):
        content, dates = _DATE.subn(" ", content)
    words = _WORD.findall(content)
    if dates or is_dated:
        words = _without_calendar(words)
    own = words_of_url(path)
    own |= {str(int(number) + step) for number in _NUMBER.findall(path) for step in (-1, 0, 1)}
    return Fingerprint(hash(tuple(filterfalse(own.__contains__, words))), dates > 0)


def _content(page: Document) -> str:
    return f"{page.title or ''}\n{page.text.decode()}".lower()


def _without_calendar(words: list[str]) -> list[str]:
    """Without years and runs of days. Other small numbers may be scores or temperatures."""
    kept: list[str] = []
    run, last = 0, -1
    for word in words:
        number = int(word) if word.isdecimal() and len(word) <= 4 else -1
        follows = 1 <= number <= 31 and (number == last + 1 or (number == 1 and last >= 28))
        run, last = run + 1 if follows and run else int(1 <= number <= 31), number
        if run == _DAYS_IN_A_ROW:
            del kept[1 - run :]
        if run < _DAYS_IN_A_ROW and not 1800 <= number < 2300:
            kept.append(word)
    return kept
