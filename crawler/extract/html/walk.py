"""The pass over a document: what is main text, where the links are, and which metadata counts."""

from crawlrank.analysis.compiled.borrowing import borrow
from crawlrank.analysis.compiled.jit import loop, wide
from crawlrank.crawler.extract.html import vocabulary as v
from crawlrank.crawler.extract.html.controls import asks_to_confirm, marks_of
from crawlrank.crawler.extract.html.nesting import (
    NAME,
    STATE,
    TRAITS,
    accepts_text,
    after_end,
    before_start,
)
from crawlrank.crawler.extract.html.output import (
    ANCHORS,
    HEADING,
    IMAGES,
    METADATA,
    PENDING_BREAK,
    SIZE,
    TEXT,
    write_text,
    write_value,
)
from crawlrank.crawler.extract.html.tokens import (
    BANG,
    GT,
    HASH,
    LT,
    QUESTION,
    SLASH,
    Bytes,
    Table,
    at,
    find,
    is_letter,
    look_up,
    read_attributes,
    read_name,
    skip_comment,
    skip_raw_text,
    skip_spaces,
)

# The columns that describe a link. The href, the label and the hint are spans of the source.
# The label stands in for a missing anchor, and the hint tells what a terse one means.
HREF, HREF_END, ANCHOR, ANCHOR_END, LABEL, LABEL_END, HINT, HINT_END, MARKS, LINK_STATE = range(10)

METADATA_ATTRIBUTES = (v.NAME, v.HTTP_EQUIV, v.VALUE, v.REL, v.HREF, v.HREFLANG, v.LANG)
IN_BODY, IN_HEAD, IN_NOSCRIPT = b"bhn"
GAVE_UP = -1


@loop
def walk(
    source: Bytes,
    words: Table,
    entities: Table,
    stack: Table,
    spans: Table,
    links: Table,
    out: Bytes,
    cursors: Table,
    repaired: bool,
    selected: bool,
    heuristics: bool,
    document: int,
) -> tuple[int, int]:
    """The number of links, or GAVE_UP; and the document's traits, such as MAIN and PASSWORD."""
    source, words, entities, stack, spans, links, out, cursors = borrow(
        (source, words, entities, stack, spans, links, out, cursors)
    )
    index = depth = count = wide(0)
    link_depth = heading_depth = 0  # of the elements whose text is being read
    leaves_page = False  # of that link
    spans[v.TAG :] = 0
    last, collapsed = len(source) - 1, wide(0)
    while index < last:
        state, second = wide(stack[depth, STATE]), at(source, index + 1)
        is_end = second == SLASH
        is_markup = is_letter(second) or is_end or second == BANG or second == QUESTION
        if at(source, index) != LT or not is_markup:
            start, index = index, find(source, index + 1, wide(LT))
            if not (repaired or accepts_text(stack, depth) or skip_spaces(source, start) == index):
                return GAVE_UP, 0
            if state & (v.INVISIBLE | v.INERT):
                if link_depth and stack[depth, TRAITS] & v.TITLE:  # of an svg icon
                    links[count - 1, HINT], links[count - 1, HINT_END] = start, index
                continue
            if link_depth:
                write_text(source, start, index, entities, out, cursors, wide(ANCHORS), collapsed)
                links[count - 1, ANCHOR_END] = cursors[ANCHORS, SIZE]
            if heading_depth and not state & ~stack[heading_depth, STATE] & v.BOILERPLATE:
                write_text(source, start, index, entities, out, cursors, wide(HEADING), collapsed)
            if is_content(state, document):
                document |= _write_content(
                    source, start, index, entities, out, cursors, state, document
                )
            continue
        if not is_letter(at(source, index + 1 + is_end)):
            if not repaired and (is_end or (state & v.FOREIGN and source[index + 2] == ord("["))):
                return GAVE_UP, 0
            index = skip_comment(source, index)
            continue

        name_start = index + 1 + is_end
        name, index = read_name(source, name_start, wide(v.TAG), wide(GT))
        traits = look_up(words, name)
        given, index, present = read_attributes(source, index, words, spans, heuristics)
        if repaired:
            remaining = depth - (is_end and stack[depth, NAME] == name)
        elif is_end:
            remaining = after_end(stack, depth, name, traits)
        else:
            remaining = before_start(stack, depth, traits, document)
        if remaining < 0 or index < 0:
            return GAVE_UP, 0
        pending = traits & v.BREAK
        while depth > remaining:
            pending = max(pending, stack[depth, TRAITS] & v.BREAK)
            link_depth *= depth != link_depth
            heading_depth *= depth != heading_depth
            depth -= 1
        if pending:
            cursors[TEXT, PENDING_BREAK] = max(cursors[TEXT, PENDING_BREAK], pending)
            cursors[ANCHORS, PENDING_BREAK] = cursors[HEADING, PENDING_BREAK] = v.SPACE
        if is_end:
            continue

        if traits & v.HEURISTIC and not heuristics:
            traits &= ~v.BOILERPLATE
        traits |= given
        state = _state_inside(wide(stack[depth, STATE]), traits, selected)
        end = index
        if traits & v.RAW and not (traits & v.TITLE and state & v.FOREIGN):
            end = skip_raw_text(source, index, name, traits & v.SCRIPT != 0)
        if not state & v.INERT:
            document |= traits & (v.PASSWORD | v.HEAD | v.SCRIPT)
            target = v.SRC if traits & v.FRAME else v.HREF
            if traits & (v.LINK | v.FRAME) and present >> target & 1:
                link = links[count]
                link[HREF], link[HREF_END] = spans[target, 0], spans[target, 1]
                link[ANCHOR] = link[ANCHOR_END] = cursors[ANCHORS, SIZE]
                link[LABEL] = link[LABEL_END] = link[HINT] = link[HINT_END] = 0
                link[MARKS], leaves_page = 0, at(source, wide(link[HREF])) != HASH
                if leaves_page:
                    link[MARKS] = marks_of(source, words, spans, present, traits)
                if leaves_page and present & 1:
                    link[MARKS] |= asks_to_confirm(source, name_start, index, words)
                link[LINK_STATE] = state | traits & v.NOFOLLOW
                link_depth = 0 if traits & v.VOID else depth + 1
                count += 1
                _take_label(link, spans, present)
                _take_hint(link, spans, present)
            elif traits & v.IMAGE and link_depth:
                _take_label(links[count - 1], spans, present)
            elif traits & v.METADATA and traits & v.WANTED and not state & v.FOREIGN:
                _write_metadata(source, name_start, entities, spans, present, state, out, cursors)
                write_text(source, index, end, entities, out, cursors, wide(METADATA), collapsed)
                write_value(source, end, end, entities, out, cursors, wide(METADATA))
            if link_depth and leaves_page and present and not traits & (v.LINK | v.FRAME):
                links[count - 1, MARKS] |= marks_of(source, words, spans, present, traits)
                _take_hint(links[count - 1], spans, present)
            if traits & v.IMAGE and present >> v.SRC & 1 and not state & v.BOILERPLATE:
                address = spans[v.SRC]
                write_value(source, address[0], address[1], entities, out, cursors, wide(IMAGES))
            if traits & v.H1 and not heading_depth and not cursors[HEADING, SIZE]:
                heading_depth = depth + 1
        if not (traits & v.VOID or (traits & v.SELF_CLOSED and state & v.FOREIGN)):
            depth += 1
            stack[depth, NAME], stack[depth, TRAITS], stack[depth, STATE] = name, traits, state
        else:
            link_depth *= link_depth <= depth
        index = end
    if not repaired and stack[depth, STATE] & v.HEAD and stack[depth, STATE] & v.NOSCRIPT:
        return GAVE_UP, 0  # an open comment or style has swallowed the end of the noscript
    return count, document


@loop
def is_content(state: int, document: int) -> bool:
    return not (state & v.BOILERPLATE or document & ~state & v.MAIN)


@loop
def _state_inside(outer: int, traits: int, selected: bool) -> int:
    outer &= ~((v.P if traits & v.SCOPE else 0) | (v.ITEM if traits & v.LIST else 0))
    inner = (outer | traits & ~(v.MAIN | v.BOILERPLATE)) & v.INHERITED
    if traits & (v.SELECTED if selected else v.MAIN):
        return inner & ~v.BOILERPLATE | v.MAIN
    is_banner = traits & v.BANNER and not inner & (v.MAIN | v.ARTICLE)
    if (traits & v.BOILERPLATE or is_banner) and not traits & v.CONTENT:
        return inner | v.BOILERPLATE
    return inner


@loop
def _write_content(
    source: Bytes,
    start: int,
    end: int,
    entities: Table,
    out: Bytes,
    cursors: Table,
    state: int,
    document: int,
) -> int:
    """The first words in the main element displace all earlier text. Returns MAIN if they did."""
    displaces, before = state & ~document & v.MAIN, cursors[TEXT, SIZE]
    cursors[TEXT, SIZE] = 0 if displaces else before
    write_text(source, start, end, entities, out, cursors, wide(TEXT), state)
    if cursors[TEXT, SIZE]:
        return displaces
    cursors[TEXT, SIZE] = before
    return 0


@loop
def _take_label(link: Table, spans: Table, present: int) -> None:
    for attribute in range(v.TOOLTIP, v.ALT - 1, -1):  # the last one taken stands
        if present >> attribute & 1 and spans[attribute, 0] < spans[attribute, 1]:
            link[LABEL], link[LABEL_END] = spans[attribute, 0], spans[attribute, 1]


@loop
def _take_hint(link: Table, spans: Table, present: int) -> None:
    for attribute in (v.ARIA_LABEL, v.TOOLTIP, v.ALT):
        if present >> attribute & 1 and link[HINT] == link[HINT_END]:
            link[HINT], link[HINT_END] = spans[attribute, 0], spans[attribute, 1]


@loop
def _write_metadata(
    source: Bytes,
    name_start: int,
    entities: Table,
    spans: Table,
    present: int,
    state: int,
    out: Bytes,
    cursors: Table,
) -> None:
    """The first letter of the tag, its place, and its attributes."""
    size, line = cursors[METADATA, SIZE], out[METADATA]
    place = IN_NOSCRIPT if state & v.NOSCRIPT else IN_HEAD if state & v.HEAD else IN_BODY
    line[size], line[size + 1], line[size + 2] = source[name_start] | 32, place, 0
    cursors[METADATA, SIZE], cursors[METADATA, PENDING_BREAK] = size + 3, 0
    for attribute in METADATA_ATTRIBUTES:
        start, end = wide(spans[attribute, 0]), wide(spans[attribute, 1])
        end = end if present >> attribute & 1 else start
        write_value(source, start, end, entities, out, cursors, wide(METADATA))
