"""The frontier's compiled core: one row for each URL, and for each host a heap of its queued rows.

They are pairing heaps, threaded through the rows. So a host costs four bytes, and raising a
priority, which every link does, takes constant time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Ints
from crawlrank.analysis.compiled.borrowing import borrow
from crawlrank.analysis.compiled.jit import kernel, loop, wide
from crawlrank.storage.codes import Flag, LinkFlag, State

ROW = np.dtype(
    [
        ("cash", np.int64),
        ("history", np.int64),
        ("priority", np.float64),
        ("host", np.int32),
        ("depth", np.int32),
        ("child", np.int32),
        ("sibling", np.int32),
        ("before", np.int32),  # the elder sibling or else the parent; -1 for a root; 0 outside
        ("state", np.uint8),
        ("flags", np.uint8),
        ("hops", np.uint8),  # redirects in a row that led here
        ("dirty", np.uint8),
    ]
)
Rows = NDArray[Any]

# Why a row is dirty: anything changed, only its cash did, or its cash is only in the journal.
CHANGED, PAID, JOURNALLED = 1, 2, 4

_NEW, _SKIPPED = int(State.NEW), int(State.OUT_OF_SCOPE)
_QUEUED, _IMPORTED, _ELSEWHERE = int(State.QUEUED), int(State.IMPORTED), int(State.ELSEWHERE)
_FOLLOWED, _VOUCHED, _DUE, _LINK_FOLLOWED = Flag.FOLLOWED, Flag.VOUCHED, Flag.DUE, LinkFlag.FOLLOWED


@loop
def _meld(rows: Rows, first: int, second: int) -> int:
    if not first or not second:
        return first or second
    a, b = rows[first], rows[second]
    if a["priority"] != b["priority"]:
        swap = b["priority"] > a["priority"]
    else:  # ties go breadth-first
        swap = b["depth"] < a["depth"] or (b["depth"] == a["depth"] and second < first)
    if swap:
        first, second, a, b = second, first, b, a
    b["sibling"], b["before"] = a["child"], first
    if a["child"]:
        rows[a["child"]]["before"] = second
    a["child"], a["sibling"], a["before"] = second, 0, -1
    return first


@loop
def _promote(rows: Rows, roots: Ints, page: int) -> None:
    """Put a row into its heap, or move it up after its place in the order has improved."""
    row = rows[page]
    if row["before"] < 0:
        return
    if row["before"]:
        before = rows[row["before"]]
        if before["child"] == page:
            before["child"] = row["sibling"]
        else:
            before["sibling"] = row["sibling"]
        if row["sibling"]:
            rows[row["sibling"]]["before"] = row["before"]
    row["sibling"], row["before"] = 0, -1
    roots[row["host"]] = _meld(rows, wide(roots[row["host"]]), page)


@loop
def push(rows: Rows, roots: Ints, pages: Ints) -> int:
    """Returns how many were not queued already."""
    rows, roots = borrow((rows, roots))
    added = 0
    for page in pages:
        added += rows[page]["before"] == 0
        _promote(rows, roots, wide(page))
    return added


@loop
def pop(rows: Rows, roots: Ints, host: int) -> int:
    rows, roots = borrow((rows, roots))
    top = roots[host]
    page, paired = wide(rows[top]["child"]), wide(0)
    rows[top]["child"] = rows[top]["before"] = 0
    while page:
        other = wide(rows[page]["sibling"])
        following = wide(rows[other]["sibling"])  # row 0 has none
        pair = _meld(rows, page, other)
        rows[pair]["sibling"], paired, page = paired, pair, following
    root = wide(0)
    while paired:
        following = wide(rows[paired]["sibling"])
        rows[paired]["sibling"], rows[paired]["before"] = 0, -1
        root, paired = _meld(rows, root, paired), following
    roots[host] = root
    return int(top)


@kernel(nogil=False)
def reach(
    rows: Rows, roots: Ints, pages: Ints, link_flags: bytes, flags: int, depth: int, hops: int
) -> NDArray[np.int64]:
    """Note a path to each page. Returns the positions of those that the rules must judge anew."""
    rows, roots = borrow((rows, roots))
    to_judge, count = np.empty(len(pages), np.int64), 0
    for index in range(len(pages)):
        row = rows[pages[index]]
        is_new = row["state"] == _NEW
        gained = flags if link_flags[index] & _LINK_FOLLOWED else flags & ~(_FOLLOWED | _VOUCHED)
        if is_new or gained & ~row["flags"] or depth < row["depth"] or hops < row["hops"]:
            row["flags"] |= gained
            row["depth"] = depth if is_new else min(depth, row["depth"])
            row["hops"] = hops if is_new else min(hops, row["hops"])
            row["dirty"] |= CHANGED
            if row["before"]:
                _promote(rows, roots, wide(pages[index]))
            if is_new or row["state"] >= _SKIPPED:
                to_judge[count] = index
                count += 1
    return to_judge[:count]


@kernel(nogil=False)
def pay(
    rows: Rows,
    roots: Ints,
    source: int,
    pages: Ints,
    link_flags: bytes,
    amount: int,
    interest: float,
    floor: float,
) -> int:
    """Split an amount among the followed, in-scope links, and return how much of it was paid.

    Priorities rise by `interest` times the share, and at least to `floor`.
    """
    rows, roots = borrow((rows, roots))
    paid, count = np.empty(len(pages), np.int64), 0
    for index in range(len(pages)):
        page = pages[index]
        state = rows[page]["state"]
        in_scope = _QUEUED <= state <= _IMPORTED or state == _ELSEWHERE
        if in_scope and link_flags[index] & _LINK_FOLLOWED and page != source:
            paid[count] = page
            count += 1
    share = amount // max(count, 1)
    for index in range(count):
        row = rows[paid[index]]
        row["cash"] += share
        row["dirty"] |= PAID
        if not row["flags"] & _DUE:
            row["priority"] = max(row["priority"] + interest * share, floor)
            if row["before"]:
                _promote(rows, roots, paid[index])
    return share * count
