"""Copying text out of the source: entities decoded, and white space collapsed where it should be.

Text goes to a row of `out`. The same row of `pens` holds its size, the break that is still to be
written, and whether an entity was met that only Lexbor can decode.
"""

from functools import cache
from html.entities import html5

import numpy as np

from crawlrank.analysis.compiled.jit import loop, wide
from crawlrank.crawler.extract.html import vocabulary as v
from crawlrank.crawler.extract.html.tokens import (
    AMP,
    APART,
    BLANK,
    HASH,
    NEWLINE,
    PRIME,
    Bytes,
    Table,
    at,
    is_letter,
    make_table,
    slot_of,
)

TEXT, HEADING, NOTES, ANCHORS, HREFS, BEST_ANCHORS, IMAGES, HINTS = range(8)
ROWS = 8
SIZE, GAP, UNSURE = range(3)

_SEMICOLON, _EQUALS, _RETURN, _TAB = b";=\r\t"
_NO_BREAK_SPACE = 0xA0


@cache
def entity_table() -> Table:
    named = ((name, text) for name, text in html5.items() if name[-1] == ";" and len(text) == 1)
    return make_table(((1, name[:-1].encode(), ord(text)) for name, text in named), 8192)


@loop
def _decode(source: Bytes, index: int, entities: Table, literal_before: int) -> tuple[int, int]:
    """The code point for what follows an `&`, or 0 if unsure; and where to read on.

    In an attribute, a name that is followed by `=` is no entity.
    """
    is_number = at(source, index) == HASH
    base = 16 if is_number and at(source, index + 1) | 32 == ord("x") else 10
    end = index + is_number + (base == 16)
    key, code, byte = APART, 0, at(source, end)
    while is_letter(byte) or ord("0") <= byte <= ord("9"):
        digit = (byte | 32) - ord("a") + 10 if is_letter(byte) else byte - ord("0")
        key, end = (key ^ byte) * PRIME, end + 1
        code = min(code * base + digit, 1 << 21) if digit < base else 1 << 21
        byte = at(source, end)
    if end == index or (byte == literal_before and not is_number):
        return AMP, index
    code = code if is_number else entities[slot_of(entities, key), 1]
    is_plain = BLANK <= code < 0x7F or 0xA0 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF
    return (code, end + 1) if is_plain and byte == _SEMICOLON else (0, index)


@loop
def _put_code_point(out: Bytes, row: int, size: int, code: int) -> int:
    following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[row, size] = code >> 6 * following | (0xFF80 >> following & 0xF0 if following else 0)
    for offset in range(1, following + 1):
        out[row, size + offset] = 0x80 | code >> 6 * (following - offset) & 0x3F
    return size + following + 1


@loop
def write_text(
    source: Bytes,
    index: int,
    end: int,
    entities: Table,
    out: Bytes,
    pens: Table,
    row: int,
    state: int,
) -> None:
    size, gap, line = wide(pens[row, SIZE]), wide(pens[row, GAP]), out[row]
    verbatim = state & v.PREFORMATTED
    while index < end:
        byte, code = at(source, index), 0
        index += 1
        if byte == AMP:
            code, index = _decode(source, index, entities, wide(0))
            pens[row, UNSURE] |= code == 0
            byte = BLANK if code == _NO_BREAK_SPACE or code == BLANK else AMP
        elif byte == 0xC2 and at(source, index) == _NO_BREAK_SPACE:
            byte, index = BLANK, index + 1
        if byte <= BLANK:
            code = 0
            if verbatim and (byte == NEWLINE or byte == _RETURN):
                gap = min(max(gap + 1, v.LINE), v.PARAGRAPH)
                index += byte == _RETURN and at(source, index) == NEWLINE
                continue
            if not (verbatim and size and (byte == BLANK or byte == _TAB)):
                gap = max(gap, v.SPACE)
                continue
        if gap and size:
            line[np.uint64(size)] = BLANK if gap == v.SPACE else NEWLINE
            line[np.uint64(size + 1)] = NEWLINE
            size += 1 + (gap == v.PARAGRAPH)
        line[np.uint64(size)] = byte
        size, gap = _put_code_point(out, row, size, code) if code else size + 1, 0
    pens[row, SIZE], pens[row, GAP] = size, gap


@loop
def write_value(
    source: Bytes, index: int, end: int, entities: Table, out: Bytes, pens: Table, row: int
) -> None:
    """Append an attribute's value as it is, and a zero byte."""
    size, line = wide(pens[row, SIZE]), out[row]
    while index < end:
        byte = at(source, index)
        index += 1
        if byte == AMP:
            code, index = _decode(source, index, entities, wide(_EQUALS))
            pens[row, UNSURE] |= code == 0
            size = _put_code_point(out, row, size, code or AMP)
        else:
            pens[row, UNSURE] |= byte == _RETURN
            line[np.uint64(size)] = byte
            size += 1
    line[size] = 0
    pens[row, SIZE] = size + 1
