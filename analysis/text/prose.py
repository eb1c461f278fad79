"""Telling running prose from code, headings and the cells of tables, in a page's stored text."""

import re

import numpy as np

from crawlrank.analysis.arrays import Bytes
from crawlrank.analysis.compiled.jit import kernel

_BYTES_READ = 50_000  # of a page; few readers get further
_WORDS_IN_A_CLAUSE, _WORDS_WITHOUT_A_STOP = 3, 8
_BYTES_A_MARK = 30  # prose may quote a little code
_BYTES_A_WORD = 6  # in a script without spaces
_BEFORE_CODE, _AFTER_CODE = re.compile(r"(?:\w[./]|[<$#@=\\]|--)\Z"), re.compile(r"[(=]|[./]\w")
_NEWLINE, _BLANK = b"\n "

# What two bytes in a row count as.
_NOTHING, _SPACE, _STOP, _CODE, _WIDE = range(5)


def _pair_kinds() -> Bytes:
    kinds = np.full((256, 256), _NOTHING, np.uint8)
    letters = [code for code in range(128) if chr(code).isalpha()]
    kinds[0xE0:] = _WIDE
    kinds[list(b" ")] = _SPACE
    kinds[list(b"={}<>|\\$#@_")] = _CODE
    for firsts, seconds, kind in (
        (b"_", b"_", _NOTHING),
        (letters, b"(", _CODE),
        (b".", letters, _CODE),
        (b";", b"\n", _CODE),
        (b".!?", b" \n", _STOP),
        (b":", b"\n", _STOP),
        ("。".encode()[1:2], "。".encode()[2:], _STOP),
    ):
        kinds[np.ix_(list(firsts), list(seconds))] = kind
    return kinds


_PAIR_KINDS = _pair_kinds()


def opening(text: bytes) -> bytes:
    """As much of a page as is read, still as valid UTF-8."""
    return text if len(text) <= _BYTES_READ else text[:_BYTES_READ].decode(errors="ignore").encode()


def prose_of(text: str) -> str:
    """The lines that read as sentences. A line of the text is a whole paragraph, unless in code."""
    lines = opening(text[:_BYTES_READ].encode()).strip() + b"\n"  # ends the kernel's look-ahead
    data = np.frombuffer(bytearray(lines), np.uint8)
    return data[: _keep_prose(data, _PAIR_KINDS)].tobytes().decode()


def is_within_code(text: str, start: int, end: int) -> bool:
    """Whether the span is only a part of something like `re.match()` or `prog.py`."""
    return bool(_BEFORE_CODE.search(text, max(start - 2, 0), start) or _AFTER_CODE.match(text, end))


@kernel()
def _keep_prose(data: Bytes, pair_kinds: Bytes) -> int:
    """Moves those lines to the front, and returns their size."""
    size = start = spaces = stops = marks = wide = 0
    for end in range(len(data)):
        if data[end] != _NEWLINE:
            kind = pair_kinds[data[end], data[end + 1]]
            spaces += kind == _SPACE and data[end + 1] != data[end]
            stops += kind == _STOP
            marks += kind == _CODE
            wide += kind == _WIDE
            continue
        words = 1 + spaces + 3 * wide // _BYTES_A_WORD
        is_sentence = words >= (_WORDS_IN_A_CLAUSE if stops else _WORDS_WITHOUT_A_STOP)
        is_sentence &= stops > 0 or data[start] != _BLANK  # indented, as a program's output is
        is_alone = end - start == len(data) - 1
        if (is_sentence or is_alone) and marks * _BYTES_A_MARK <= end - start:
            for index in range(start, end + 1):
                data[size] = data[index]
                size += 1
        start, spaces, stops, marks, wide = end + 1, 0, 0, 0, 0
    return size
