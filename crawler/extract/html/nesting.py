"""The part of HTML's tree building that well-kept pages rely on: optional end tags.

Each function gives the depth of the stack after the elements that a tag closes, or IRREGULAR if a
browser might do anything more, such as moving, reopening or ignoring an element.
"""

from crawlrank.analysis.compiled.jit import loop, wide
from crawlrank.crawler.extract.html import vocabulary as v
from crawlrank.crawler.extract.html.tokens import Table

IRREGULAR = -1

# A row of the stack. Row 0 stands for the document, and STATE is what holds inside the element.
NAME, TRAITS, STATE = range(3)

_NEVER_NESTED = v.ANCHOR | v.FORM | v.BUTTON


@loop
def accepts_text(stack: Table, depth: int) -> bool:
    return depth >= 2 and not stack[depth, STATE] & v.HEAD and not stack[depth, TRAITS] & v.TABULAR


@loop
def before_start(stack: Table, depth: int, traits: int, document: int) -> int:
    """`document` has the HEAD bit once there has been a head."""
    state, parent = stack[depth, STATE], stack[depth, TRAITS]
    if depth < 2:
        expected = v.ROOT if depth == 0 else v.BODY if document & v.HEAD else v.BODY | v.HEAD
        return depth if traits & expected else IRREGULAR
    if state & (v.HEAD | v.FOREIGN):
        in_head = v.HEAD_CHILD if depth == 2 else v.NOSCRIPT_CHILD
        allowed = v.SVG_ELEMENT if state & v.FOREIGN else in_head
        return depth if traits & allowed and not parent & v.TITLE else IRREGULAR
    if traits & (v.OWN_RULES | v.ROOT | v.HEAD | v.BODY) or traits & state & _NEVER_NESTED:
        return IRREGULAR
    if state & v.SELECT or traits & v.OPTION:
        depth -= parent & v.OPTIONAL_END != 0
        fits = v.SELECT | (v.OPTION if traits & v.OPTIONAL_END else 0)
        is_in_place = state & v.SELECT and traits & v.OPTION and stack[depth, TRAITS] & fits
        return depth if is_in_place else IRREGULAR
    if traits >> v.LEVEL > 1:
        return _before_table_part(stack, depth, traits)
    if parent & v.TABULAR:
        return IRREGULAR
    if traits & v.BLOCK and state & v.P:
        if not parent & v.P or (traits >> v.LEVEL and not document & v.STANDARD):
            return IRREGULAR
        depth -= 1
        parent = stack[depth, TRAITS]
    if traits & parent & v.ITEM and not (traits ^ parent) & v.LIST_ITEM:
        depth -= 1
    if traits & stack[depth, STATE] & v.ITEM or traits & parent & v.HEADING:
        return IRREGULAR
    return depth


@loop
def _before_table_part(stack: Table, depth: int, traits: int) -> int:
    level = traits >> v.LEVEL
    while stack[depth, TRAITS] & v.OPTIONAL_END and not 0 < stack[depth, TRAITS] >> v.LEVEL < level:
        depth -= 1
    parent = stack[depth, TRAITS]
    if parent >> v.LEVEL == 1:
        return depth if level < 4 else IRREGULAR
    is_next_level = parent >> v.LEVEL == level - 1 and not (parent ^ traits) & v.COLUMN
    return depth if is_next_level and parent & v.TABULAR else IRREGULAR


@loop
def after_end(stack: Table, depth: int, name: int, traits: int) -> int:
    state = wide(stack[depth, STATE])
    if traits & (v.ROOT | v.BODY) or (traits & v.P and not state & v.P):  # these close nothing
        is_harmless = accepts_text(stack, depth) and not state & (v.FOREIGN | v.SELECT)
        return depth if is_harmless else IRREGULAR
    if traits & (v.BLOCK | v.SELECT | v.OPTION) or traits >> v.LEVEL:
        while stack[depth, NAME] != name and stack[depth, TRAITS] & v.OPTIONAL_END:
            depth -= 1
    return depth - 1 if stack[depth, NAME] == name else IRREGULAR
