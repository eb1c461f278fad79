"""A shortcut for the commonest hrefs: plain paths such as `../a/b.html` and `/a/b`.

They need no escaping and hold no dot segment but leading ones, so resolving them is joining
strings. Every other href is left to ada-url.
"""

import string

import numpy as np

from crawlrank.analysis.compiled.jit import loop
from crawlrank.crawler.extract.html.tokens import NEWLINE, SLASH, Bytes, at

_DOT = ord(".")
_IS_PLAIN = np.zeros(256, np.bool_)
_IS_PLAIN[list((string.ascii_letters + string.digits + "-_.~/+,=").encode())] = True


def join_plain(base: bytes, hrefs: bytes) -> bytes:
    """For hrefs that each end in a zero byte: a URL a line, or an empty line for one not plain."""
    if hrefs and hrefs[-1]:  # the zero byte is all that stops the kernel's reads
        raise ValueError("the last href is not ended")
    # An href gains at most the whole base, and its zero byte becomes the newline.
    out = np.empty(len(hrefs) + hrefs.count(0) * len(base), np.uint8)
    root, folder = base.index(b"/", 8), base.partition(b"?")[0].rindex(b"/")
    size = _join(np.frombuffer(base, np.uint8), root, folder, np.frombuffer(hrefs, np.uint8), out)
    return out[: max(0, size - 1)].tobytes()


@loop
def _join(base: Bytes, root: int, folder: int, hrefs: Bytes, out: Bytes) -> int:
    """`root` and `folder` are the positions of the first and the last slash of the base's path."""
    size = index = 0
    while index < len(hrefs):
        start, cut, first = size, folder, at(hrefs, index)
        if first == SLASH:
            cut, index = root, index + 1
        while (
            first == _DOT == at(hrefs, index) == at(hrefs, index + 1) and hrefs[index + 2] == SLASH
        ):
            index += 3
            while cut > root:
                cut -= 1
                if base[cut] == SLASH:
                    break
        for position in range(cut + 1):
            out[np.uint64(size + position)] = at(base, position)
        size += cut + 1
        is_plain, previous = first != 0, SLASH
        while at(hrefs, index):
            byte = at(hrefs, index)
            starts_oddly = previous == SLASH and (byte == _DOT or byte == SLASH)
            is_plain &= _IS_PLAIN[np.uint64(byte)] and not starts_oddly
            out[np.uint64(size)] = previous = byte
            size, index = size + 1, index + 1
        size = size if is_plain else start
        out[size] = NEWLINE
        size, index = size + 1, index + 1
    return size
