"""Which links of a page act, by their anchors, their markup and their places in a list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from crawlrank.config import limits
from crawlrank.crawler.extract.actions.phrases import (
    TITLE,
    Kind,
    as_one_word,
    has_letters,
    is_collection,
    names_a_view,
    read_phrase,
    split,
)
from crawlrank.crawler.extract.actions.urls import COMMAND_PARAMETER, Address, is_id
from crawlrank.crawler.extract.html.vocabulary import BUTTON_LIKE, CONFIRMS, PLAIN, POSTS, WARNS

MARKS = CONFIRMS | POSTS | WARNS
_PIECES = re.compile(r"([/?&=;])")
_LONGEST_CONTROL = 3  # words


def acting_links(urls: Sequence[str], anchors: Sequence[str], marks: bytes) -> set[int]:
    """Their positions."""
    links = enumerate(zip(urls, anchors, marks, strict=True))
    return {at for at, link in links if link_acts(*link)} | set(_row_controls(urls, anchors, marks))


def link_acts(url: str, anchor: str, marks: int) -> bool:
    may_act = marks & MARKS or read_phrase(anchor).kind
    return bool(may_act) and len(url) <= limits.URL_LENGTH and _is_control(url, anchor, marks)


@lru_cache(maxsize=4096)  # many links are on every page
def _is_control(url: str, anchor: str, marks: int) -> bool:
    kind, verb, objects, others = read_phrase(anchor)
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
    is_echoed = read_phrase(name).kind or (verb and verb in as_one_word(name))
    is_title = others or (length > 1 and len(split(name)) > 1)
    if address.is_among_articles and bool(is_echoed) + bool(is_title) > address.has_id:
        return False
    if marks & WARNS:
        is_worded = length and not kind
        if is_worded and address.may_be_shared and (length > 1 or is_collection(anchor)):
            return False  # red is also the colour of `Overdue invoice`
        is_page = is_document and (is_worded or is_title or is_echoed)
        return not is_page and min(length, len(split(name))) < 3
    if kind is Kind.LOG_OUT and not others:
        return True
    if is_document or address.looks_for(as_one_word(anchor)):
        return False
    if kind is Kind.NOUN or (kind is Kind.FORM_VERB and not objects):
        return not others and address.has_id and not address.is_record
    if others > 1:  # Delete “The blue teapot”; Log out Ann Smith
        is_page = is_echoed or address.is_record or len(split(name)) > 1 or is_collection(name)
        has_object = kind is Kind.LOG_OUT or (address.has_id and not address.is_among_articles)
        has_tail = address.is_id[-2:] == [True, False]  # then the title is that of the object
        return (others < TITLE or has_tail) and has_object and not is_page
    return not (others and address.is_record)


def _ends_in_name(address: Address) -> bool:
    """As `/posts/first-post` does."""
    segments = address.segments
    return len(segments) > 1 and not address.query and names_a_view(segments[-2])


class _Template(NamedTuple):
    """A URL, cut around its last id. Without one, the name of a thing may serve."""

    start: str
    key: str
    end: str


def _row_controls(urls: Sequence[str], anchors: Sequence[str], marks: bytes) -> Iterator[int]:
    """For words that no list has: one short anchor in each row, at URLs that differ by an id."""
    by_anchor = defaultdict(list)
    for at, anchor in enumerate(anchors):
        if anchor.count(" ") < _LONGEST_CONTROL:
            by_anchor[anchor.rstrip("0123456789#() ")].append(at)
    columns: dict[tuple[str, str, str], dict[int, str]] = defaultdict(dict)
    for anchor, links in by_anchor.items():
        if (len(links) > 1 or marks[links[0]] & BUTTON_LIKE) and not names_a_view(anchor):
            for at in links:
                if template := _template(urls[at]):
                    columns[anchor, template.start, template.end][at] = template.key
    records = cache(lambda: _records(urls, anchors))
    for (anchor, start, end), keys in columns.items():
        first, distinct = min(keys), set(keys.values())
        has_ids, has_tail = all(map(is_id, distinct)), bool(end.strip("/"))
        if not _is_unknown(_last_word(end) if has_tail else _folder(start)):
            continue
        if has_ids and has_tail:  # /items/7/zap
            acts = len(distinct) > 1 or bool(marks[first] & BUTTON_LIKE)
        elif len(distinct) == 1 or Address(urls[first]).is_among_articles:
            acts = False
        elif has_tail:  # /items/teapot/zap
            acts = is_collection(_folder(start)) or distinct <= records().keys()
        else:  # /zap/7, beside /items/7
            acts = bool(anchor) and all(records().get(key, start) != start for key in distinct)
        yield from keys if acts else ()


def _template(url: str) -> _Template | None:
    pieces = _PIECES.split(url)  # the path begins with the seventh
    ids = (at for at in range(len(pieces) - 1, 5, -1) if is_id(pieces[at]))
    named = len(pieces) - (3 if pieces[-1] else 5)
    at = next(ids, named if named > 6 and "?" not in url else 0)
    return _Template("".join(pieces[:at]), pieces[at], "".join(pieces[at + 1 :])) if at else None


def _records(urls: Sequence[str], anchors: Sequence[str]) -> dict[str, str]:
    """The things that have pages, by id or name: `7` for `/items/7` or `/items/7/edit`."""
    starts: dict[str, str] = {}
    named = (url for url, anchor in zip(urls, anchors, strict=True) if has_letters(anchor))
    for url in named:
        last = _PIECES.split(url := url.rstrip("/"))[-1]
        cuts = (_Template(url.removesuffix(last), last, ""), _template(url))
        starts |= {cut.key: cut.start for cut in cuts if cut and names_a_view(_folder(cut.start))}
    return starts


def _folder(start: str) -> str:
    """The last word before an id. The name of the id's own parameter says nothing."""
    return _last_word(re.sub(r"[?&;][^?&;]*=$", "", start).partition("//")[2].partition("/")[2])


def _last_word(text: str) -> str:
    """Of a path, or of a parameter that may hold a command."""
    path, *parameters = re.split("[?&;]", text)
    pairs = (parameter.partition("=") for parameter in parameters)
    words = [
        value or name for name, _, value in pairs if not value or COMMAND_PARAMETER.fullmatch(name)
    ]
    return unquote(words[-1] if words else path.rstrip("/").rpartition("/")[2]).partition(".")[0]


def _is_unknown(word: str) -> bool:
    is_word = len(split(word)) <= 2 and has_letters(word) and not is_id(word)
    return is_word and not names_a_view(word)
