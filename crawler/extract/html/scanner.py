"""Running the pass: directly if it can, and otherwise on what Lexbor makes of the page."""

import re
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from crawlrank.crawler.extract.html import anchors, output, walk
from crawlrank.crawler.extract.html import vocabulary as v
from crawlrank.crawler.extract.html.controls import CACHED_CLASSES
from crawlrank.crawler.extract.html.repair import MemoryLimit, repair
from crawlrank.crawler.extract.html.tokens import Bytes, Table, make_table

_USUAL_PAGE = 1 << 20  # a larger one gets buffers that are not kept
_STANDARD_DOCTYPE = re.compile(r"[ \t\r\n]*<!doctype html>", re.IGNORECASE | re.ASCII)


class MetaElement(NamedTuple):
    """An element with metadata. What it lacks is empty."""

    kind: str  # the tag's first letter, then `h` in the head, `n` in a noscript or else `b`
    name: str
    http_equiv: str
    content: str
    rel: str
    href: str
    hreflang: str
    lang: str
    text: str


class Scan(NamedTuple):
    text: bytes  # stays UTF-8 all the way into the database
    h1: str
    metadata: list[MetaElement]
    has_password_field: bool
    has_script: bool
    has_pictures: bool  # in the content, even where the text is taken from the whole page
    images: bytes  # the addresses of those outside navigation
    hrefs: bytes  # distinct and without fragments, each ending in a zero byte
    anchors: str  # one a line
    link_flags: bytes  # with the marks
    anchor_scores: list[int]  # the highest is the best
    hints: list[tuple[int, bytes]]  # the tooltips of links with terse anchors, by position


class _Buffers(NamedTuple):
    """The kernels do not check their writes, so each buffer is sized for the worst source.

    What is never written to takes no memory.
    """

    stack: Table
    spans: Table
    links: Table
    out: Bytes

    @classmethod
    def for_source(cls, size: int) -> "_Buffers":
        return cls(
            # The document, and an element for each `<b>`.
            stack=np.zeros((size // 3 + 2, 3), np.int64),
            # A row for each attribute that is read, then one for each length of a cached class.
            spans=np.zeros((v.TAG + CACHED_CLASSES, 2), np.int64),
            # No link is shorter than `<a href>`.
            links=np.empty((size // 8 + 1, anchors.COLUMNS), np.int64),
            # A row takes each byte of the source at most once: text and labels go to one link only,
            # no entity grows, and a break or a terminator stands for longer markup. Only metadata
            # grows, from the 6 bytes of `<base>` to 11. NUL is replaced before, by Lexbor.
            out=np.empty((output.ROWS, 2 * size), np.uint8),
        )


class Scanner:
    def __init__(
        self, agent: str, selector: str | None, memory_limit: MemoryLimit = nullcontext
    ) -> None:
        self._selector, self._memory_limit = selector, memory_limit
        entries = [
            (table, bytes(byte | 32 for byte in word.encode()), meaning)
            for table, meaning, words in (*v.WORDS, (v.NAME, v.WANTED, agent))
            for word in words.split()
        ]
        self._words = make_table(entries)
        self._entities = output.entity_table()
        self._buffers = _Buffers.for_source(_USUAL_PAGE)

    def scan(self, markup: str) -> Scan:
        return (None if self._selector else self.directly(markup)) or self.through_lexbor(markup)

    def directly(self, markup: str) -> Scan | None:
        return None if "\0" in markup else self._read(markup, repaired=False, selected=False)

    def through_lexbor(self, markup: str) -> Scan:
        markup, selected = repair(markup, self._selector, self._memory_limit)
        scan = self._read(markup, repaired=True, selected=selected)
        if scan is None:
            raise ValueError("its markup cannot be repaired")
        return scan

    def _read(self, markup: str, *, repaired: bool, selected: bool) -> Scan | None:
        source = np.frombuffer(markup.encode() + b">", np.uint8)
        buffers = self._buffers if len(source) <= _USUAL_PAGE else _Buffers.for_source(len(source))
        tables = (self._words, self._entities, *buffers)
        mode = v.STANDARD if _STANDARD_DOCTYPE.match(markup) else 0
        for heuristics in (True, False):
            cursors = np.zeros((output.ROWS, 3), np.int64)
            count, document = walk.walk(
                source, *tables, cursors, repaired, selected, heuristics, mode
            )
            if count == walk.GAVE_UP:
                return None
            if heuristics:
                has_pictures = cursors.item(output.IMAGES, output.SIZE) > 0
            if cursors.item(output.TEXT, output.SIZE):
                break
        slots = np.zeros(2 << count.bit_length(), np.int64)  # a free slot ends a probe
        links = buffers.links[:count]
        count = anchors.merge_links(
            source, self._entities, links, slots, buffers.out, cursors, document
        )
        sizes, _, needs_lexbor = cursors.T.tolist()
        if any(needs_lexbor) and not repaired:
            return None
        text, h1, metadata, _, hrefs, best, images, hints = [
            buffers.out[row, :size].tobytes() for row, size in enumerate(sizes)
        ]
        fields = iter(metadata.decode().split("\0"))
        hinted = links[: hints.count(b"\n"), anchors.HINTED].tolist() if hints else []
        return Scan(
            text.rstrip(),
            h1.decode(),
            list(map(MetaElement, *[fields] * len(MetaElement._fields))),
            bool(document & v.PASSWORD),
            bool(document & v.SCRIPT),
            has_pictures,
            images,
            hrefs,
            best.decode(),
            links[:count, anchors.FLAGS].astype(np.uint8).tobytes(),
            links[:count, anchors.SCORE].tolist(),
            list(zip(hinted, hints.split(b"\n"), strict=False)),
        )
