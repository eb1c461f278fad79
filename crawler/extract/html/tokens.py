"""The pieces of HTML syntax: names, attributes, comments and raw text.

Every source ends in one extra `>`, the sentinel. Each loop stops there at the latest, and looks
ahead only from a byte that is not `>`, so no read passes the end. A position of -1 means that the
syntax is not plain enough to be read here.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.compiled.bytewise import STRIDE, distance_to
from crawlrank.analysis.compiled.jit import loop, wide
from crawlrank.crawler.extract.html import vocabulary as v

Bytes = NDArray[np.uint8]
Table = NDArray[np.int64]

LT, GT, AMP, SLASH, BANG, QUESTION, HASH, EQUALS, BLANK, NEWLINE = b"<>&/!?#= \n"
_QUOTE, _APOSTROPHE, _DASH = b"\"'-"
_FNV_PRIME = 0x100000001B3
# A word's key starts from the number of its table times this, so that no first byte can turn it
# into the key of a word in another table.
SEED = 0x9E3779B97F4A7C00 >> 8


@loop
def at(data: Bytes, index: int) -> int:
    return wide(data[np.uint64(index)])  # an unsigned index skips the test for a negative one


@loop
def is_space(byte: int) -> bool:
    return byte <= BLANK and (byte == BLANK or (9 <= byte <= 13 and byte != 11))


@loop
def is_letter(byte: int) -> bool:
    return ord("a") <= byte | 32 <= ord("z")


@loop
def _ends_name(byte: int) -> bool:
    return byte == GT or byte == SLASH or is_space(byte)


@loop
def find(source: Bytes, index: int, byte: int) -> int:
    """The next position of the byte, or else that of the sentinel."""
    last = len(source) - 1
    while index + STRIDE <= last:  # Numba's bounds check does not see this read
        distance: int = distance_to(source, index, byte)
        index += distance
        if distance < STRIDE:
            return index
    while index < last and at(source, index) != byte:
        index += 1
    return index


@loop
def skip_spaces(source: Bytes, index: int) -> int:
    while is_space(at(source, index)):
        index += 1
    return index


@loop
def hash_byte(key: int, byte: int) -> int:
    """A step of FNV-1a. A word is known by its key alone, and long words can share one."""
    return (key ^ byte) * _FNV_PRIME


@loop
def first_slot(key: int, slots: int) -> int:
    return (key ^ (key >> 29)) & (slots - 1)


@loop
def slot_of(table: Table, key: int) -> int:
    slot = first_slot(key, len(table))
    while table[slot, 0] != key and table[slot, 0] != 0:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@loop
def look_up(table: Table, key: int) -> int:
    return wide(table[slot_of(table, key), 1])


@loop
def read_name(source: Bytes, index: int, table: int, stop: int) -> tuple[int, int]:
    """The key of a tag's or an attribute's name, whatever its case, and where the name ends."""
    key, byte = table * SEED, at(source, index)
    while True:
        key = hash_byte(key, byte | 32)
        index += 1
        byte = at(source, index)
        if byte <= GT and (byte == stop or _ends_name(byte)):
            return key, index


@loop
def read_attributes(
    source: Bytes, index: int, words: Table, spans: Table, heuristics: bool
) -> tuple[int, int, int]:
    """The traits that a tag's attributes give, the position after it, and a bit for each
    attribute whose value is now in `spans`. Bit 0 is for any other.
    """
    traits = present = 0
    last = len(source) - 1
    while True:
        byte = at(source, index)
        if byte == GT:
            return traits, index + 1 if index < last else -1, present
        if byte == SLASH or is_space(byte):
            index += 1
            traits |= v.SELF_CLOSED if byte == SLASH and at(source, index) == GT else 0
            continue
        name, index = read_name(source, index, wide(v.ATTRIBUTE), wide(EQUALS))
        start = end = index = skip_spaces(source, index)
        if at(source, index) == EQUALS:
            start, end, index = read_value(source, index)
        attribute = look_up(words, name)
        if attribute >= v.TAG:  # the key of a word in another table, and no row of `spans`
            attribute = 0
        present |= attribute == 0
        if attribute and not present >> attribute & 1:  # the first of a name counts
            present |= 1 << attribute
            spans[attribute, 0], spans[attribute, 1] = start, end
            found = _traits_of(source, start, end, words, attribute)
            if found < 0:
                return 0, -1, 0
            traits |= found if heuristics or not found & v.HEURISTIC else 0


@loop
def read_value(source: Bytes, equals: int) -> tuple[int, int, int]:
    """The start and the end of an attribute's value, and where to read on."""
    start = end = skip_spaces(source, equals + 1)
    quote = at(source, start)
    if quote == _QUOTE or quote == _APOSTROPHE:
        end = find(source, start + 1, quote)
        return start + 1, end, min(end + 1, len(source) - 1)
    while at(source, end) != GT and not is_space(at(source, end)):
        end += 1
    return start, end, end


@loop
def _traits_of(source: Bytes, index: int, end: int, words: Table, attribute: int) -> int:
    if attribute == v.HIDDEN or attribute == v.MARK:
        return v.BOILERPLATE | v.HEURISTIC if attribute == v.HIDDEN else v.SELECTED
    traits = 0
    key = table = (v.CLASS if attribute == v.ID else attribute) * SEED
    while attribute >= v.ROLE and index <= end:
        byte = at(source, index) if index < end else BLANK
        index += 1
        if byte == AMP and at(source, index) == HASH:
            return -1
        if not is_space(byte):
            key = hash_byte(key, byte | 32)
        elif key != table:
            traits |= look_up(words, key)
            key = table
    return traits


@loop
def skip_comment(source: Bytes, start: int) -> int:
    """The position after the comment, doctype or instruction that opens at `start`."""
    index = find(source, start, wide(GT))
    if index > start + 3 and source[start + 1] == BANG and _are_dashes(source, start + 2):
        while index < len(source) - 1 and not _are_dashes(source, index - 2):
            if index >= start + 7 and source[index - 1] == BANG and _are_dashes(source, index - 3):
                break
            index = find(source, index + 1, wide(GT))
    return index + 1


@loop
def _are_dashes(source: Bytes, index: int) -> bool:
    return at(source, index) == _DASH and at(source, index + 1) == _DASH


@loop
def skip_raw_text(source: Bytes, index: int, name: int, is_script: bool) -> int:
    """The position of the end tag, or the end. After `<!--`, a script may hold another script."""
    commented = nested = False
    while index < len(source) - 3:
        byte = at(source, index)
        if byte == LT:
            closing = source[index + 1] == SLASH
            key, end = v.TAG * SEED, index + 1 + closing
            while is_letter(at(source, end)):
                key, end = hash_byte(key, at(source, end) | 32), end + 1
            byte = at(source, end)
            if key == name and _ends_name(byte):
                if closing and not nested:
                    return index
                nested = commented and not closing
            elif source[index + 1] == BANG and _are_dashes(source, index + 2):
                commented = is_script
        elif byte == GT and _are_dashes(source, index - 2):
            commented = nested = False
        index = index + 1 if commented else find(source, index + 1, wide(LT))
    return len(source) - 1


def make_table(entries: Sequence[tuple[int, bytes, int]]) -> Table:
    """A hash table of meanings, from the table, the bytes and the meaning of each word."""
    # A free slot ends a probe. Most words are not in the table, so it is kept sparse.
    table = np.zeros((8 << len(entries).bit_length(), 2), np.int64)
    for number, word, meaning in entries:
        key = reduce(hash_byte, word, number * SEED)
        slot = slot_of(table, key)
        table[slot] = key, table[slot, 1] | meaning
    return table
