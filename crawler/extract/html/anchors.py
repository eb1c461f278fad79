"""Several links with one href make one: followed or in the content if any is, with the best anchor.

An anchor is better for having words, then for being in the content, then for naming the whole
page rather than a fragment, then for being longer.
"""

from crawlrank.analysis.compiled.borrowing import borrow
from crawlrank.analysis.compiled.jit import loop, wide
from crawlrank.config import limits
from crawlrank.crawler.extract.html import vocabulary as v
from crawlrank.crawler.extract.html.output import (
    ANCHORS,
    BEST_ANCHORS,
    HINTS,
    HREFS,
    PENDING_BREAK,
    SIZE,
    write_text,
    write_value,
)
from crawlrank.crawler.extract.html.tokens import (
    BLANK,
    HASH,
    NEWLINE,
    Bytes,
    Table,
    at,
    first_slot,
    hash_byte,
)
from crawlrank.crawler.extract.html.walk import (
    ANCHOR,
    ANCHOR_END,
    HINT,
    HINT_END,
    HREF,
    HREF_END,
    LABEL,
    LABEL_END,
    LINK_STATE,
    MARKS,
    is_content,
)
from crawlrank.storage.codes import LinkFlag

FLAGS, SCORE, HINTED = range(LINK_STATE + 1, LINK_STATE + 4)  # the last: whose the n-th hint is
COLUMNS = HINTED + 1
_LONGEST_TERSE_ANCHOR = 10  # bytes

_FOLLOWED, _IN_CONTENT, _LONGEST = LinkFlag.FOLLOWED, LinkFlag.IN_CONTENT, limits.ANCHOR_BYTES


@loop
def merge_links(
    source: Bytes,
    entities: Table,
    links: Table,
    slots: Table,
    out: Bytes,
    cursors: Table,
    document: int,
) -> int:
    """Move one row for each distinct href to the front, and write out the hrefs and anchors."""
    source, entities, links, slots, out, cursors = borrow(
        (source, entities, links, slots, out, cursors)
    )
    count, hints, hrefs = 0, 0, out[HREFS]
    for link in links:
        start = end = wide(cursors[HREFS, SIZE])
        write_value(source, link[HREF], link[HREF_END], entities, out, cursors, wide(HREFS))
        key = 0
        while at(hrefs, end) and at(hrefs, end) != HASH:
            key, end = hash_byte(key, at(hrefs, end)), end + 1
        has_fragment = hrefs[end] == HASH
        end += has_fragment and end > start and hrefs[end - 1] <= BLANK  # or it would be trimmed

        state = link[LINK_STATE]
        in_content = is_content(state, document)
        flags = (0 if state & v.NOFOLLOW else _FOLLOWED) | (_IN_CONTENT if in_content else 0)
        flags |= link[MARKS] | (0 if link[MARKS] & (v.CONFIRMS | v.POSTS) else v.PLAIN)
        is_terse = link[ANCHOR_END] - link[ANCHOR] <= _LONGEST_TERSE_ANCHOR
        is_anchor = link[ANCHOR] == link[ANCHOR_END] and link[HINT] == link[LABEL]
        _finish_anchor(source, entities, link, out, cursors)
        length = link[ANCHOR_END] - link[ANCHOR]
        score = (length > 0) << 12 | in_content << 11 | (not has_fragment) << 10 | length

        slot = first_slot(key, len(slots))
        while slots[slot] and not _is_same(hrefs, start, end, links[slots[slot] - 1]):
            slot = (slot + 1) & (len(slots) - 1)
        cursors[HREFS, SIZE] = start if slots[slot] else end + 1
        if not slots[slot]:
            first = links[count]
            first[HREF], first[HREF_END], first[FLAGS], first[SCORE] = start, end, 0, -1
            hrefs[end] = 0
            slots[slot] = count = count + 1
        first = links[slots[slot] - 1]
        first[FLAGS] |= flags
        if is_terse and link[HINT] < link[HINT_END] and not (is_anchor or has_fragment):
            write_text(
                source, link[HINT], link[HINT_END], entities, out, cursors, wide(HINTS), wide(0)
            )
            out[HINTS, cursors[HINTS, SIZE]] = NEWLINE
            cursors[HINTS, SIZE] += 1
            links[hints, HINTED], hints = slots[slot] - 1, hints + 1
        if score > first[SCORE]:
            first[SCORE], first[ANCHOR], first[ANCHOR_END] = score, link[ANCHOR], link[ANCHOR_END]

    size = 0
    for link in links[:count]:
        for index in range(link[ANCHOR], link[ANCHOR_END]):
            out[BEST_ANCHORS, size] = at(out[ANCHORS], index)
            size += 1
        out[BEST_ANCHORS, size] = NEWLINE
        size += 1
    cursors[BEST_ANCHORS, SIZE] = max(0, size - 1)
    return count


@loop
def _finish_anchor(source: Bytes, entities: Table, link: Table, out: Bytes, cursors: Table) -> None:
    """Fall back on the label, and trim."""
    if link[ANCHOR] == link[ANCHOR_END]:
        link[ANCHOR], cursors[ANCHORS, PENDING_BREAK] = cursors[ANCHORS, SIZE], 0
        start, end = link[LABEL], link[LABEL_END]
        write_text(source, start, end, entities, out, cursors, wide(ANCHORS), wide(0))
        link[ANCHOR_END] = cursors[ANCHORS, SIZE]
    link[ANCHOR] += link[ANCHOR] < link[ANCHOR_END] and out[ANCHORS, link[ANCHOR]] == BLANK
    if link[ANCHOR_END] - link[ANCHOR] > _LONGEST:
        link[ANCHOR_END] = link[ANCHOR] + _LONGEST
        while out[ANCHORS, link[ANCHOR_END]] & 0xC0 == 0x80:  # not in the middle of a character
            link[ANCHOR_END] -= 1


@loop
def _is_same(hrefs: Bytes, start: int, end: int, link: Table) -> bool:
    if end - start != link[HREF_END] - link[HREF]:
        return False
    offset = 0
    while start + offset < end and at(hrefs, start + offset) == at(hrefs, link[HREF] + offset):
        offset += 1
    return start + offset == end
