"""Copying text out of the source: entities decoded, and white space collapsed where it should be.

Text goes to a row of `out`. The same row of `cursors` holds its size, the break that is still to be
written, and whether an entity was met that only Lexbor can decode.
"""

from functools import cache
from html.entities import html5

import numpy as np

from crawlrank.analysis.compiled.jit import loop, wide
from crawlrank.crawler.extract.html import vocabulary as v
from crawlrank.crawler.extract.html.tokens import (
    AMP,
    BLANK,
    EQUALS,
    HASH,
    NEWLINE,
    SEED,
    Bytes,
    Table,
    at,
    hash_byte,
    is_letter,
    look_up,
    make_table,
)

TEXT, HEADING, METADATA, ANCHORS, HREFS, BEST_ANCHORS, IMAGES, HINTS = range(8)
ROWS = 8
SIZE, PENDING_BREAK, NEEDS_LEXBOR = range(3)

_SEMICOLON, _RETURN, _TAB = b";\r\t"
_NO_BREAK_SPACE = 0xA0


@cache
def entity_table() -> Table:
    """Only those of one code point: the few of two can be longer in UTF-8 than as written."""
    named = ((name, text) for name, text in html5.items() if name[-1] == ";" and len(text) == 1)
    return make_table([(1, name[:-1].encode(), ord(text)) for name, text in named])


@loop
def _decode(source: Bytes, index: int, entities: Table, literal_before: int) -> tuple[int, int]:
    """The code point for what follows an `&`, or 0 if only Lexbor knows; and where to read on.

    In an attribute, a name that is followed by `=` is no entity.
    """
    is_number = at(source, index) == HASH
    base = 16 if is_number and at(source, index + 1) | 32 == ord("x") else 10
    end = index + is_number + (base == 16)
    key, code, byte = SEED, 0, at(source, end)
    while is_letter(byte) or ord("0") <= byte <= ord("9"):
        digit = (byte | 32) - ord("a") + 10 if is_letter(byte) else byte - ord("0")
        key, end = hash_byte(key, byte), end + 1
        code = min(code * base + digit, 1 << 21) if digit < base else 1 << 21
        byte = at(source, end)
    if end == index or (byte == literal_before and not is_number):
        return AMP, index
    code = code if is_number else look_up(entities, key)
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
    cursors: Table,
    row: int,
    state: int,
) -> None:
    size, pending, line = wide(cursors[row, SIZE]), wide(cursors[row, PENDING_BREAK]), out[row]
    verbatim = state & v.PREFORMATTED
    while index < end:
        byte, code = at(source, index), 0
        index += 1
        if byte == AMP:
            code, index = _decode(source, index, entities, wide(0))
            cursors[row, NEEDS_LEXBOR] |= code == 0
            byte = BLANK if code == _NO_BREAK_SPACE or code == BLANK else AMP
        elif byte == 0xC2 and at(source, index) == _NO_BREAK_SPACE:
            byte, index = BLANK, index + 1
        if byte <= BLANK:
            code = 0
            if verbatim and (byte == NEWLINE or byte == _RETURN):
                pending = min(max(pending + 1, v.LINE), v.PARAGRAPH)
                index += byte == _RETURN and at(source, index) == NEWLINE
                continue
            if not (verbatim and size and (byte == BLANK or byte == _TAB)):
                pending = max(pending, v.SPACE)
                continue
        if pending and size:
            line[np.uint64(size)] = BLANK if pending == v.SPACE else NEWLINE
            line[np.uint64(size + 1)] = NEWLINE
            size += 1 + (pending == v.PARAGRAPH)
        line[np.uint64(size)] = byte
        size, pending = _put_code_point(out, row, size, code) if code else size + 1, 0
    cursors[row, SIZE], cursors[row, PENDING_BREAK] = size, pending


@loop
def write_value(
    source: Bytes, index: int, end: int, entities: Table, out: Bytes, cursors: Table, row: int
) -> None:
    """Append an attribute's value as it is, and a zero byte."""
    size, line = wide(cursors[row, SIZE]), out[row]
    while index < end:
        byte = at(source, index)
        index += 1
        if byte == AMP:
            code, index = _decode(source, index, entities, wide(EQUALS))
            cursors[row, NEEDS_LEXBOR] |= code == 0
            size = _put_code_point(out, row, size, code or AMP)
        else:
            cursors[row, NEEDS_LEXBOR] |= byte == _RETURN
            line[np.uint64(size)] = byte
            size += 1
    line[size] = 0
    cursors[row, SIZE] = size + 1
