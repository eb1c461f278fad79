"""Running the pass: directly if it can, and otherwise on what Lexbor makes of the page."""

import re
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from crawlrank.crawler.extract.html import anchors, walk, writing
from crawlrank.crawler.extract.html import vocabulary as v
from crawlrank.crawler.extract.html.controls import REMEMBERED_CLASSES
from crawlrank.crawler.extract.html.repair import MemoryLimit, repair
from crawlrank.crawler.extract.html.tokens import make_table

_USUAL_PAGE = 1 << 20  # a larger one gets buffers that are not kept
_STANDARD_DOCTYPE = re.compile(r"[ \t\r\n]*<!doctype html>", re.IGNORECASE | re.ASCII)


class Note(NamedTuple):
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
    notes: list[Note]
    has_password_field: bool
    has_script: bool
    has_pictures: bool  # in the content, even where the text is taken from the whole page
    images: bytes  # the addresses of those outside navigation
    hrefs: bytes  # distinct and without fragments, each ending in a zero byte
    anchors: str  # one a line
    link_flags: bytes  # with the marks
    merits: list[int]  # of the anchors: the highest is the best
    hints: list[tuple[int, bytes]]  # the tooltips of links with terse anchors, by position


class _Buffers:
    """Sized for the worst case. What is never written to takes no memory."""

    def __init__(self, size: int) -> None:
        self.stack = np.zeros((size // 3 + 2, 3), np.int64)
        self.spans = np.zeros((v.TAG + REMEMBERED_CLASSES, 2), np.int64)
        self.links = np.empty((size // 8 + 1, anchors.COLUMNS), np.int64)
        self.out = np.empty((writing.ROWS, 2 * size + 64), np.uint8)


class Scanner:
    def __init__(
        self, agent: str, selector: str | None, memory_limit: MemoryLimit = nullcontext
    ) -> None:
        self._selector, self._memory_limit = selector, memory_limit
        entries = (
            (table, bytes(byte | 32 for byte in word.encode()), meaning)
            for table, meaning, words in (*v.WORDS, (v.NAME, v.WANTED, agent))
            for word in words.split()
        )
        self._words = make_table(entries, 2048)
        self._entities = writing.entity_table()
        self._buffers = _Buffers(_USUAL_PAGE)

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
        room = self._buffers if len(source) <= _USUAL_PAGE else _Buffers(len(source))
        tables = (self._words, self._entities, room.stack, room.spans, room.links, room.out)
        mode = v.STANDARD if _STANDARD_DOCTYPE.match(markup) else 0
        for guess in (True, False):
            pens = np.zeros((writing.ROWS, 3), np.int64)
            count, document = walk.walk(source, *tables, pens, repaired, selected, guess, mode)
            if count == walk.GAVE_UP:
                return None
            if guess:
                has_pictures = pens.item(writing.IMAGES, writing.SIZE) > 0
            if pens.item(writing.TEXT, writing.SIZE):
                break
        slots = np.zeros(2 << count.bit_length(), np.int64)
        links = room.links[:count]
        count = anchors.merge_links(source, self._entities, links, slots, room.out, pens, document)
        sizes, _, unsure = pens.T.tolist()
        if any(unsure) and not repaired:
            return None
        text, h1, notes, _, hrefs, best, images, hints = [
            room.out[row, :size].tobytes() for row, size in enumerate(sizes)
        ]
        fields = iter(notes.decode().split("\0"))
        hinted = links[: hints.count(b"\n"), anchors.HINTED].tolist() if hints else []
        return Scan(
            text.rstrip(),
            h1.decode(),
            list(map(Note, *[fields] * len(Note._fields))),
            bool(document & v.PASSWORD),
            bool(document & v.SCRIPT),
            has_pictures,
            images,
            hrefs,
            best.decode(),
            links[:count, anchors.FLAGS].astype(np.uint8).tobytes(),
            links[:count, anchors.MERIT].tolist(),
            list(zip(hinted, hints.split(b"\n"), strict=False)),
        )
