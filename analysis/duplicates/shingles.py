"""Text to the hashes of its 5-word shingles, in one pass over its UTF-8 bytes."""

import sys
import unicodedata

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.compiled.jit import kernel
from crawlrank.analysis.writing_systems import WRITTEN_WITHOUT_SPACES

Shingles = NDArray[np.uint64]

WORDS_PER_SHINGLE = 5

_UNKNOWN, _SEPARATOR, _LETTER, _WHOLE_WORD = range(4)
_BLOCK = 256

# For each code point: its kind, then up to three case-folded code points. Filled a block at a
# time as text needs it, since all of Unicode would slow every start.
_characters = np.zeros((sys.maxunicode + 1, 4), np.uint32)


def shingle_sequence(text: bytes) -> Shingles:
    """The shingles of UTF-8 text in order, repeats included. Empty for fewer than five words."""
    return _hashes(text, as_shingles=True)


def word_hashes(text: bytes) -> Shingles:
    return _hashes(text, as_shingles=False)


def word_spans(text: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each word starts and ends. `word_hashes` must have seen the text."""
    kinds = _characters[np.frombuffer(f" {text} ".encode("utf-32-le"), np.uint32), 0]
    is_letter, is_whole = kinds == _LETTER, kinds[1:-1] == _WHOLE_WORD
    starts, ends = (is_letter[1:-1] & ~beside for beside in (is_letter[:-2], is_letter[2:]))
    return np.flatnonzero(starts | is_whole), np.flatnonzero(ends | is_whole) + 1


def _hashes(text: bytes, *, as_shingles: bool) -> Shingles:
    data = np.frombuffer(text, np.uint8)
    hashes = np.empty(len(data), np.uint64)  # a word is written after a byte of its own is read
    while (count := _hash_shingles(data, _characters, hashes, as_shingles)) < 0:
        _describe_block(-count - 1)
    return hashes[:count]


def shingle_set(text: bytes) -> Shingles:
    """The distinct shingles, sorted."""
    ordered = np.sort(shingle_sequence(text))
    distinct = np.ones(len(ordered), np.bool_)
    distinct[1:] = ordered[1:] != ordered[:-1]
    return ordered[distinct]


def jaccard(first: Shingles, second: Shingles) -> float:
    shared = len(np.intersect1d(first, second, assume_unique=True))
    return shared / (len(first) + len(second) - shared) if shared else 0.0


def _describe_block(code_point: int) -> None:
    first = code_point - code_point % _BLOCK
    for code in reversed(range(first, first + _BLOCK)):  # the first stands for the whole block
        character = chr(code)
        kind = _SEPARATOR
        if character == "_" or unicodedata.category(character)[0] in "LNM":
            unspaced = any(low <= code <= high for low, high in WRITTEN_WITHOUT_SPACES)
            kind = _WHOLE_WORD if unspaced else _LETTER
        _characters[code, 1:] = tuple(map(ord, character.casefold().ljust(3, "\0")))
        _characters[code, 0] = kind  # last, since another thread may be reading


@kernel(inline="always")
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return value ^ (value >> np.uint64(32))


@kernel()
def _hash_shingles(
    data: NDArray[np.uint8], characters: NDArray[np.uint32], out: Shingles, as_shingles: bool
) -> int:
    """The number of hashes, or -1 - c on meeting a code point c that is not described yet."""
    prime, empty = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xCBF29CE484222325)
    word = empty
    words = position = 0
    if characters[0, 0] == _UNKNOWN:
        return -1
    while position < len(data):
        code = np.uint64(data[np.uint64(position)])
        position += 1
        if code < 0x80:  # without branches, since the end of each word would be mispredicted
            if_letter = np.uint64(0) - np.uint64(characters[code, 0] == _LETTER)
            out[np.uint64(words)] = word
            words += (if_letter == 0) & (word != empty)
            word = (word ^ np.uint64(characters[code, 1])) * prime & if_letter | empty & ~if_letter
            continue
        if code >= 0xC0:
            following = 1 if code < 0xE0 else 2 if code < 0xF0 else 3
            if position + following > len(data):  # cut off within a character
                break
            code &= np.uint64(0x3F >> following)
            for _ in range(following):
                code = code << np.uint64(6) | np.uint64(data[position] & 0x3F)
                position += 1
            code = min(code, np.uint64(len(characters) - 1))  # invalid UTF-8 can name any 21 bits
        kind = characters[code, 0]
        if kind == _LETTER:
            word = (word ^ np.uint64(characters[code, 1])) * prime
            if characters[code, 2]:
                for extra in (characters[code, 2], characters[code, 3]):
                    if extra:
                        word = (word ^ np.uint64(extra)) * prime
            continue
        if kind == _UNKNOWN:
            return -1 - int(np.int64(code))
        if word != empty:
            out[words], word = word, empty
            words += 1
        if kind == _WHOLE_WORD:
            out[words] = (empty ^ code) * prime
            words += 1
    if word != empty:
        out[words] = word
        words += 1

    for index in range(words):
        out[index] = _mix(out[index])
    if not as_shingles:
        return words
    count = max(0, words - WORDS_PER_SHINGLE + 1)
    for index in range(count):
        shingle = out[index]
        for offset in range(1, WORDS_PER_SHINGLE):
            shingle = shingle * prime + out[index + offset]
        out[index] = _mix(shingle)
    return count
