"""Which links of a page act, by their anchors, their markup and their places in a list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from urllib.parse import unquote

from crawlrank.crawler.action_phrases import Kind, names_a_view, read_phrase, split
from crawlrank.crawler.action_urls import Address, is_id
from crawlrank.crawler.markup.vocabulary import BUTTON_LIKE, CONFIRMS, PLAIN, POSTS, WARNS

MARKS = CONFIRMS | POSTS | WARNS
_PIECES = re.compile(r"([/?&=;])")
_LONGEST_CONTROL = 3  # words
_FEWEST_ROWS = 2


def acting_links(urls: Sequence[str], anchors: Sequence[str], marks: bytes) -> set[int]:
    """Their positions."""
    links = enumerate(zip(urls, anchors, marks, strict=True))
    return {at for at, link in links if link_acts(*link)} | set(_row_controls(urls, anchors, marks))


@lru_cache(maxsize=4096)  # most links are on many pages
def link_acts(url: str, anchor: str, marks: int) -> bool:
    kind, verb, objects, others = read_phrase(anchor)
    if not kind and not marks & MARKS:
        return False
    address = Address(url)
    if not address.segments and not address.query:  # a script does the work, and then goes home
        return False
    if marks & POSTS:  # Show and Destroy share a URL, and a GET is the first
        return not (marks & PLAIN and (address.is_record or _ends_in_name(address)))
    if marks & CONFIRMS:
        return not (marks & PLAIN and address.is_record)
    name, length = address.segments[-1] if address.segments else "", len(split(anchor))
    is_document = address.is_file and (address.is_among_articles or not address.has_id)
    # An article is named after its subject, which the URL alone did not make a command.
    is_echoed = read_phrase(name).kind or (verb and verb in "".join(split(name)))
    is_title = others or (length > 1 and len(split(name)) > 1)
    if address.is_among_articles and bool(is_echoed) + bool(is_title) > address.has_id:
        return False
    if marks & WARNS:
        is_worded = length and not kind
        return (
            not (is_document and (is_worded or is_title or is_echoed))
            and min(length, len(split(name))) < 3
        )
    if kind is Kind.LOG_OUT and not others:
        return True
    if is_document:
        return False
    if kind is Kind.NOUN or (kind is Kind.CANCEL and not objects):
        return not others and address.has_id and not address.is_record
    if others > 1:  # Delete “The blue teapot”
        return address.has_id and not (is_echoed or address.is_record) and _ends_in_word(address)
    return not (others and address.is_record)


def _ends_in_name(address: Address) -> bool:
    """As `/posts/first-post` does."""
    segments = address.segments
    return len(segments) > 1 and not address.query and names_a_view(segments[-2])


def _ends_in_word(address: Address) -> bool:
    """As `/items/7/zap` does, if that word is not known to be harmless."""
    last = address.segments[-1] if address.is_id[-2:] == [True, False] else ""
    return len(split(last)) == 1 and not names_a_view(last)


def _row_controls(urls: Sequence[str], anchors: Sequence[str], marks: bytes) -> Iterator[int]:
    """For words that no list has: one short anchor in each row, at URLs that differ by an id."""
    by_anchor = defaultdict(list)
    for at, anchor in enumerate(anchors):
        if anchor.count(" ") < _LONGEST_CONTROL:
            by_anchor[anchor.rstrip("0123456789#() ")].append(at)
    titled: dict[str, set[str]] | None = None
    for anchor, links in by_anchor.items():
        if (len(links) < _FEWEST_ROWS and not marks[links[0]] & BUTTON_LIKE) or names_a_view(
            anchor
        ):
            continue
        rows = defaultdict(list)
        for at in links:
            if template := _template(urls[at]):
                rows[template[0], template[2]].append((at, template[1]))
        for (before, after), members in rows.items():
            first = members[0][0]
            is_repeated = len(members) >= _FEWEST_ROWS
            if not (is_repeated or (marks[first] & BUTTON_LIKE and is_id(members[0][1]))):
                continue
            if _is_unknown_command(after, urls[first]):
                yield from (at for at, _ in members)
            elif is_repeated and anchor and not after.strip("/") and not _is_view(before):
                titled = _titled_ids(urls, anchors) if titled is None else titled
                # `/zap/7` is no page of its own if the row has `/items/7` for that.
                if all(titled.get(key, set()) - {before} for _, key in members):
                    yield from (at for at, _ in members)


def _template(url: str) -> tuple[str, str, str] | None:
    """What stands before the last id, the id, and what follows. Without one, a name may serve."""
    pieces = _PIECES.split(url)
    ids = (at for at in range(len(pieces) - 1, 5, -1) if is_id(pieces[at]))
    named = len(pieces) - (3 if pieces[-1] else 5)
    at = next(ids, named if named > 6 and "?" not in url else 0)
    return ("".join(pieces[:at]), pieces[at], "".join(pieces[at + 1 :])) if at else None


def _is_unknown_command(ending: str, url: str) -> bool:
    word = _last_word(ending)
    if not word or len(split(word)) > 2 or not any(map(str.isalpha, word)) or names_a_view(word):
        return False
    address = Address(url)
    is_named = not address.has_id  # as in /docs/en/install
    return not (is_named and (address.is_file or address.is_among_articles or len(word) < 3))


def _is_view(start: str) -> bool:
    """For the start of a URL up to its id. The name of the id's parameter says nothing."""
    word = _last_word(re.sub(r"[?&;][^?&;]*=$", "", start).split("/", 3)[3])
    return not word or names_a_view(word)


def _last_word(text: str) -> str:
    return unquote(_PIECES.split(text.rstrip("/"))[-1]).partition(".")[0]


def _titled_ids(urls: Sequence[str], anchors: Sequence[str]) -> dict[str, set[str]]:
    """For each id that ends a link with words, what stands before it."""
    starts = defaultdict(set)
    for url, anchor in zip(urls, anchors, strict=True):
        template = _template(url) if any(map(str.isalpha, anchor)) else None
        if template and not template[2].strip("/") and _is_view(template[0]):
            starts[template[1]].add(template[0])
    return starts
