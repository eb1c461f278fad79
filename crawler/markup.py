"""Main text and links in one compiled pass over a document that Lexbor has parsed.

The input is Lexbor's own serialisation, never a page's bytes. So elements nest properly, every
attribute is written ` name="value"`, and the only entities are amp, lt, gt, quot and nbsp.
Visiting the same nodes through Python objects takes three times as long.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.jit import kernel, wide
from crawlrank.config import limits
from crawlrank.crawler import vocabulary as v
from crawlrank.storage.codes import LinkFlag

Bytes = NDArray[np.uint8]
Table = NDArray[np.int64]

_LT, _GT, _AMP, _QUOTE, _EQUALS, _SLASH, _BANG, _QUESTION, _HASH = b'<>&"=/!?#'
_BLANK, _NEWLINE, _SEMICOLON, _DASH = b" \n;-"
_SLOTS = 2048
_FOLLOWED, _IN_CONTENT, _ANCHOR_BYTES = LinkFlag.FOLLOWED, LinkFlag.IN_CONTENT, limits.ANCHOR_BYTES

# The columns that describe one link while scanning
_HREF, _HREF_END, _ANCHOR, _ANCHOR_END, _LABEL, _LABEL_END, _TRAITS, _FLAGS, _MERIT = range(9)


class Scan(NamedTuple):
    text: str
    hrefs: list[str]  # distinct, and without fragments
    anchors: str  # one a line
    link_flags: bytes
    merits: list[int]  # of the anchors: the highest is the best
    traits: int  # PASSWORD if it has such a field; METADATA if some stands outside the head


def scan(markup: str, *, selected: bool = False, guess: bool = True) -> Scan:
    """With `selected`, the main content is the elements that bear the vocabulary's mark."""
    source = np.frombuffer(markup.encode() + b">", np.uint8)  # ends any word being read
    size = len(source)
    text, anchors = np.empty(size, np.uint8), np.empty(size, np.uint8)
    stack, links = np.empty((size // 3 + 1, 2), np.int64), np.empty((size // 8 + 1, 9), np.int64)
    text_size, count, traits = _scan(source, _WORDS, selected, guess, stack, text, links, anchors)
    hrefs, best = np.empty(size, np.uint8), np.empty(2 * size, np.uint8)
    slots = np.zeros(2 << count.bit_length(), np.int64)
    count, hrefs_size, best_size = _merge(
        source, links[:count], anchors, traits, slots, hrefs, best
    )
    return Scan(
        str(text.data[:text_size], "utf-8"),
        str(hrefs.data[:hrefs_size], "utf-8").split("\0")[:-1],
        str(best.data[: max(0, best_size - 1)], "utf-8"),
        links[:count, _FLAGS].astype(np.uint8).tobytes(),
        links[:count, _MERIT].tolist(),
        traits,
    )


@kernel(inline="always")
def _at(data: Bytes, index: int) -> int:
    return int(data[np.uint64(index)])  # an unsigned index skips the test for a negative one


@kernel()
def _read_word(source: Bytes, at: int, table: int, stop: int) -> tuple[int, int]:
    """The key of the word that ends at white space, `>` or `stop`, and where it ends."""
    key = table
    while True:
        key = (key ^ (_at(source, at) | 32)) * 0x100000001B3
        at += 1
        byte = _at(source, at)
        if byte <= _BLANK or byte == stop or byte == _GT:
            return key, at


@kernel()
def _slot(words: Table, key: int) -> int:
    slot = (key ^ (key >> 29)) & (_SLOTS - 1)
    while words[slot, 0] != key and words[slot, 0] != 0:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@kernel()
def _find(source: Bytes, at: int, byte: int) -> int:
    last = len(source) - 1
    while at < last and _at(source, at) != byte:
        at += 1
    return at


@kernel()
def _unescape(source: Bytes, at: int) -> tuple[int, int]:
    """The character for the entity at `at`, and the position after it. nbsp gives 0xA0."""
    letter = _at(source, at + 1)
    if letter == ord("a"):
        return _AMP, at + 5
    if letter == ord("l") or letter == ord("g"):
        return _LT if letter == ord("l") else _GT, at + 4
    return _QUOTE if letter == ord("q") else 0xA0, at + 6


@kernel()
def _write(
    source: Bytes, at: int, end: int, out: Bytes, size: int, gap: int, verbatim: bool
) -> tuple[int, int]:
    """Append text with its white space collapsed. `gap` is the break still to be written."""
    while at < end:
        byte = _at(source, at)
        at += 1
        if byte == _AMP:
            byte, at = _unescape(source, at - 1)
            byte = _BLANK if byte == 0xA0 else byte
        if byte <= _BLANK and not (verbatim and size and byte in (_BLANK, _NEWLINE, 9)):
            gap = max(gap, v.SPACE)
            continue
        if gap and size:
            for _ in range(max(1, gap - 1)):
                out[np.uint64(size)] = _BLANK if gap == v.SPACE else _NEWLINE
                size += 1
        out[np.uint64(size)] = byte
        size, gap = size + 1, 0
    return size, gap


@kernel()
def _skip_comment(source: Bytes, at: int) -> int:
    """The position after the comment, doctype or instruction that opens at `at`."""
    is_comment = _at(source, at + 2) == _DASH
    at = _find(source, at + (6 if is_comment else 0), _GT)
    while is_comment and at < len(source) - 1 and not source[at - 1] == source[at - 2] == _DASH:
        at = _find(source, at + 1, _GT)
    return at + 1


@kernel()
def _skip_raw_text(source: Bytes, at: int, name: int, is_script: bool) -> int:
    """The position of the end tag. Inside `<!--`, a script may hold a whole other script."""
    commented = nested = False
    last = len(source) - 9  # an end tag is followed by `</html>` at least
    while at < last:
        byte = _at(source, at)
        if byte == _LT:
            closing = source[at + 1] == _SLASH
            start = end = at + 1 + closing
            key = v.TAG
            while end < min(start + 10, last + 8) and ord("a") <= source[end] | 32 <= ord("z"):
                key, end = (key ^ (source[end] | 32)) * 0x100000001B3, end + 1
            if key == name and (source[end] <= _BLANK or source[end] in (_GT, _SLASH)):
                if closing and not nested:
                    return at
                nested = commented and not closing
            elif source[at + 1] == _BANG and source[at + 2] == source[at + 3] == _DASH:
                commented = is_script
        elif byte == _GT and source[at - 1] == source[at - 2] == _DASH:
            commented = nested = False
        at += 1
    return len(source) - 1


@kernel()
def _read_attributes(
    source: Bytes, at: int, words: Table, traits: int, guess: bool, link: Table
) -> tuple[int, int]:
    """The element's traits, and the position after its tag. Fills in a link's href and label."""
    link[_HREF] = link[_LABEL] = link[_LABEL_END] = 0
    while _at(source, at) == _BLANK:
        name, at = _read_word(source, at + 1, v.ATTRIBUTE, _EQUALS)
        meaning = words[_slot(words, name), 1]
        start = _find(source, at, _QUOTE) + 1
        end = _find(source, start, _QUOTE)
        at = min(end + 1, len(source) - 1)
        found = 0
        if meaning == (v.SRC if traits & v.FRAME else v.HREF):
            link[_HREF], link[_HREF_END] = start, end
        elif meaning == v.LABEL and link[_LABEL] == link[_LABEL_END]:
            link[_LABEL], link[_LABEL_END] = start, end
        elif meaning == v.HIDDEN:
            found = v.CHROME | v.GUESS
        elif meaning == v.MARK:
            found = v.SELECTED
        elif v.ROLE <= meaning <= v.TYPE:
            while start < end:
                if _at(source, start) > _BLANK:
                    word, start = _read_word(source, start, meaning, _QUOTE)
                    found |= words[_slot(words, word), 1]
                start += 1
        if guess or not found & v.GUESS:
            traits |= found
    return traits, at + 1


@kernel()
def _enter(outer: int, traits: int, selected: bool) -> int:
    """What holds inside an element with these traits, given what holds around it."""
    inner = (outer | traits & ~(v.MAIN | v.CHROME)) & v.INHERITED
    if traits & (v.SELECTED if selected else v.MAIN):
        return inner & ~v.CHROME | v.MAIN
    is_banner = traits & v.BANNER and not inner & (v.MAIN | v.ARTICLE)
    if (traits & v.CHROME or is_banner) and not traits & v.CONTENT:
        return inner | v.CHROME
    return inner


@kernel()
def _scan(
    source: Bytes,
    words: Table,
    selected: bool,
    guess: bool,
    stack: Table,
    text: Bytes,
    links: Table,
    anchors: Bytes,
) -> tuple[int, int, int]:
    """The size of the text, the number of links, and the document's traits."""
    at = depth = state = document = count = size = gap = anchors_size = anchor_gap = wide(0)
    link_depth = -1  # of the link whose text is being read
    while at < len(source) - 1:
        if _at(source, at) != _LT:
            start, at = at, _find(source, at, _LT)
            if state & (v.INVISIBLE | v.INERT):
                continue
            if link_depth >= 0:
                anchors_size, anchor_gap = _write(
                    source, start, at, anchors, anchors_size, anchor_gap, False
                )
                links[count - 1, _ANCHOR_END] = anchors_size
            if state & v.CHROME or document & ~state & v.MAIN:
                continue
            verbatim = state & v.PREFORMATTED != 0
            # The first words in the main element displace all that came before.
            displaces = state & ~document & v.MAIN
            written, gap = _write(source, start, at, text, 0 if displaces else size, gap, verbatim)
            if written:
                size, document = written, document | displaces
            continue

        second = _at(source, at + 1)
        if second == _BANG or second == _QUESTION:
            at = _skip_comment(source, at)
            continue
        name, at = _read_word(source, at + (2 if second == _SLASH else 1), v.TAG, _GT)
        traits = words[_slot(words, name), 1]
        if traits & v.BREAK:
            gap, anchor_gap = max(gap, traits & v.BREAK), v.SPACE
        if second == _SLASH:
            at += 1
            if depth and stack[depth - 1, 0] == name:
                depth -= 1
                state = stack[depth, 1]
                link_depth = -1 if depth == link_depth else link_depth
            continue

        link = links[count]
        traits &= -1 if guess or not traits & v.GUESS else ~v.CHROME
        traits, at = _read_attributes(source, at, words, traits, guess, link)
        inner = _enter(state, traits, selected)
        document |= traits & (v.PASSWORD | (0 if state & v.INVISIBLE else v.METADATA))
        if traits & (v.LINK | v.FRAME) and link[_HREF] and not inner & v.INERT:
            link[_ANCHOR] = link[_ANCHOR_END] = anchors_size
            link[_TRAITS] = inner | traits & v.NOFOLLOW
            link_depth = -1 if traits & v.VOID else depth
            count += 1
        elif traits & v.IMAGE and link_depth >= 0 and link[_LABEL] < link[_LABEL_END]:
            links[count - 1, _LABEL], links[count - 1, _LABEL_END] = link[_LABEL], link[_LABEL_END]
        if not traits & v.VOID:
            stack[depth, 0], stack[depth, 1] = name, state
            depth, state = depth + 1, inner
            if traits & v.RAW:
                at = _skip_raw_text(source, at, name, traits & v.SCRIPT != 0)
    while size and text[size - 1] <= _BLANK:
        size -= 1
    return size, count, document


@kernel()
def _merge(
    source: Bytes,
    links: Table,
    anchors: Bytes,
    document: int,
    slots: Table,
    hrefs: Bytes,
    best: Bytes,
) -> tuple[int, int, int]:
    """Move one row for each distinct href to the front, and write out hrefs and best anchors."""
    count = size = wide(0)
    for index in range(len(links)):
        link = links[index]
        at, end, key = link[_HREF], size, 0
        while at < link[_HREF_END] and _at(source, at) != _HASH:
            byte = _at(source, at)
            at += 1
            if byte == _AMP:
                byte, at = _unescape(source, at - 1)
                if byte == 0xA0:
                    hrefs[end] = 0xC2
                    end += 1
            hrefs[np.uint64(end)] = byte
            end, key = end + 1, (key ^ byte) * 0x100000001B3
        has_fragment = at < link[_HREF_END]
        if has_fragment and end > size and hrefs[end - 1] <= _BLANK:
            hrefs[end] = _HASH  # or the space would be trimmed as trailing
            end += 1

        traits = link[_TRAITS]
        in_content = not (traits & (v.CHROME | v.HEAD) or document & ~traits & v.MAIN)
        flags = (0 if traits & v.NOFOLLOW else _FOLLOWED) | (_IN_CONTENT if in_content else 0)
        if link[_ANCHOR] < link[_ANCHOR_END] and anchors[link[_ANCHOR]] == _BLANK:
            link[_ANCHOR] += 1
        words = link[_ANCHOR_END] - link[_ANCHOR]
        length = min(words or link[_LABEL_END] - link[_LABEL], _ANCHOR_BYTES)
        merit = (length > 0) << 12 | in_content << 11 | (not has_fragment) << 10 | length

        slot = (key ^ (key >> 29)) & (len(slots) - 1)
        while slots[slot] and not _is_repeat(hrefs, size, end, links[slots[slot] - 1]):
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            count += 1
            slots[slot] = count
            first = links[count - 1]
            first[_HREF], first[_HREF_END], first[_FLAGS], first[_MERIT] = size, end, 0, -1
            hrefs[end], size = 0, end + 1
        first = links[slots[slot] - 1]
        first[_FLAGS] |= flags
        if merit > first[_MERIT]:
            first[_MERIT] = merit
            for column in range(_ANCHOR, _LABEL_END + 1):
                first[column] = link[column]
    return count, size, _write_anchors(source, links[:count], anchors, best)


@kernel()
def _is_repeat(hrefs: Bytes, start: int, end: int, link: Table) -> bool:
    if end - start != link[_HREF_END] - link[_HREF]:
        return False
    offset = 0
    while start + offset < end and _at(hrefs, start + offset) == _at(hrefs, link[_HREF] + offset):
        offset += 1
    return start + offset == end


@kernel()
def _write_anchors(source: Bytes, links: Table, anchors: Bytes, out: Bytes) -> int:
    size = zero = wide(0)
    for link in links:
        line, length = out[size:], link[_ANCHOR_END] - link[_ANCHOR]
        for offset in range(min(length, _ANCHOR_BYTES + 1)):
            line[offset] = anchors[link[_ANCHOR] + offset]
        if not length:
            length, _ = _write(source, link[_LABEL], link[_LABEL_END], line, zero, zero, False)
        if length > _ANCHOR_BYTES:
            length = _ANCHOR_BYTES
            while line[length] & 0xC0 == 0x80:  # not in the middle of a character
                length -= 1
        line[length] = _NEWLINE
        size += length + 1
    return size


def _word_table() -> Table:
    words = np.zeros((_SLOTS, 2), np.int64)
    for table, meaning, names in v.WORDS:
        for name in names.split():
            key, _ = _read_word(np.frombuffer(f"{name} ".encode(), np.uint8), 0, table, _GT)
            slot = _slot(words, key)
            words[slot] = key, words[slot, 1] | meaning
    return words


_WORDS = _word_table()
