"""What the attributes of a link, and of the icon in it, say about whether it acts."""

from crawlrank.analysis.compiled.jit import loop, wide
from crawlrank.crawler.extract.html import vocabulary as v
from crawlrank.crawler.extract.html.tokens import (
    EQUALS,
    SEED,
    SLASH,
    Bytes,
    Table,
    at,
    hash_byte,
    is_letter,
    look_up,
    read_value,
)

_SHORTEST_NAME = len(" confirm")
CACHED_CLASSES = 128
_LONGEST_ICON_NAME = 18  # of a file; a longer one is a picture of something


@loop
def marks_of(source: Bytes, words: Table, spans: Table, present: int, traits: int) -> int:
    marks = _of_class(source, words, spans) if present >> v.CLASS & 1 else 0
    for attribute in (v.ID, v.ICON, v.ROLE, v.ONCLICK):
        if present >> attribute & 1:
            start, end = wide(spans[attribute, 0]), wide(spans[attribute, 1])
            marks |= _marks_of_words(source, start, end, words)
    if present >> v.METHOD & 1:
        start, end = wide(spans[v.METHOD, 0]), wide(spans[v.METHOD, 1])
        marks |= 0 if end - start == 3 and at(source, start) | 32 == ord("g") else v.POSTS
    picture = v.SRC if traits & v.IMAGE else v.HREF  # as in <use href="#trash">
    if traits & (v.IMAGE | v.SVG_ELEMENT) and present >> picture & 1:
        start = end = wide(spans[picture, 1])
        while start > spans[picture, 0] and at(source, start - 1) != SLASH:
            start -= 1
        if end - start <= _LONGEST_ICON_NAME or traits & v.SVG_ELEMENT:
            marks |= _marks_of_words(source, start, end, words)
    return marks


@loop
def _of_class(source: Bytes, words: Table, spans: Table) -> int:
    """Links repeat a few classes. The last rows of `spans` hold where the latest of each length
    began, and its marks.
    """
    start, end = wide(spans[v.CLASS, 0]), wide(spans[v.CLASS, 1])
    if end - start >= CACHED_CLASSES:
        return _marks_of_words(source, start, end, words)
    row = v.TAG + end - start
    earlier, differs = wide(spans[row, 0]), 0
    for offset in range(end - start):
        differs |= at(source, earlier + offset) ^ at(source, start + offset)
    if differs or not earlier:
        spans[row, 0], spans[row, 1] = start, _marks_of_words(source, start, end, words)
    return wide(spans[row, 1])


@loop
def asks_to_confirm(source: Bytes, index: int, end: int, words: Table) -> int:
    """CONFIRMS if the name of an attribute says so, as `data-confirm` and `hx-confirm` do."""
    marks = 0
    while index < end:
        start = index
        while index < end and at(source, index) != EQUALS:
            index += 1
        if index - start >= _SHORTEST_NAME:
            marks |= _marks_of_words(source, start, index, words) & v.CONFIRMS
        if index < end:
            index = read_value(source, index)[2]
    return marks


@loop
def _marks_of_words(source: Bytes, index: int, end: int, words: Table) -> int:
    """The marks of each word, and of each two in a row, in `btn btnDelete fa-sign-out`."""
    marks, previous = 0, wide(0)
    empty = word = pair = v.CONTROL * SEED
    while index <= end:
        byte = at(source, index) if index < end else 0
        if word != empty and not (is_letter(byte) and byte & 32 >= previous & 32):
            marks |= look_up(words, word) | look_up(words, pair)
            word, pair = empty, word
        if is_letter(byte):
            word, pair = hash_byte(word, byte | 32), hash_byte(pair, byte | 32)
        index, previous = index + 1, byte
    return marks
