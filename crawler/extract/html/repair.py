"""What Lexbor makes of a page: markup in which every tag nests as it is written."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from crawlrank.config import limits
from crawlrank.crawler.extract.html import vocabulary as v

MemoryLimit = Callable[[int], AbstractContextManager[object]]  # for a page of this size

_FORMATTING = re.compile(
    r"<(/?)(?=(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>])", re.I | re.ASCII
)
_OUT_OF_MEMORY = (MemoryError, SelectolaxError, SystemError)  # by where it happens
_OPTIONS = LexborDocumentOptions.WO_EVENTS


def repair(markup: str, selector: str | None, memory_limit: MemoryLimit) -> tuple[str, bool]:
    """The markup, and whether the selector marked any element. Raises MemoryError."""
    with memory_limit(len(markup)):
        with suppress(*_OUT_OF_MEMORY):
            return _serialise(markup, selector)
        # A browser copies each unclosed <font> or <b> into every later paragraph. Under other
        # names they are not copied, and the text and the links are the same.
        with suppress(*_OUT_OF_MEMORY):
            if _FORMATTING.search(markup):
                return _serialise(_FORMATTING.sub(r"<\1x-", markup), selector)
    raise MemoryError


def _serialise(markup: str, selector: str | None) -> tuple[str, bool]:
    tree = LexborHTMLParser(markup, options=_OPTIONS)
    last = tree.head and tree.head.last_child
    if last and last.tag == "noscript":  # an <img> in it may have ended the head
        del tree, last
        tree = _parse_with_scripting(markup)
    assert tree.root is not None
    selected = tree.root.css(selector) if selector else []
    for element in selected:
        element.attrs[v.SELECTED_MARK] = ""
    repaired = tree.root.html
    if not repaired or len(repaired) > limits.REPAIRED_BYTES + limits.REPAIR_GROWTH * len(markup):
        raise MemoryError
    return repaired, bool(selected)


def _parse_with_scripting(markup: str) -> LexborHTMLParser:
    """A noscript then holds raw text. We do read that, so each is repaired by itself."""
    tree = LexborHTMLParser(markup, options=_OPTIONS, scripting=True)
    for noscript in tree.tags("noscript"):
        if (text := noscript.first_child) and (inner := text.text_content):
            body = LexborHTMLParser(f"<body>{inner}", options=_OPTIONS).body
            text.replace_with((body and body.inner_html) or " ")
    return tree
