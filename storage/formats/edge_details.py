"""The columns beyond source and target, as Screaming Frog, Gephi and crawlrank write them.

Each method gives a value for each row of a block, or none at all if the file lacks the column.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from operator import and_
from pathlib import Path
from typing import TypeVar

from crawlrank.storage.codes import LinkFlag
from crawlrank.storage.formats.blocks import Block
from crawlrank.storage.formats.delimited import bad_row
from crawlrank.storage.formats.edge_columns import Layout

T = TypeVar("T")

_PLAIN = LinkFlag.IMPORTED | LinkFlag.FOLLOWED | LinkFlag.IN_CONTENT
_YES, _NO = ("true", "1", "yes", "y"), ("false", "0", "no", "n")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class Details:
    def __init__(self, path: Path, layout: Layout) -> None:
        self._path, self._weight = path, layout.weight
        self._type = layout.header.column("type")
        self._anchor = layout.header.column("anchor", "anchortext")
        self._alt = layout.header.column("alttext")
        self._switches = [
            (column, read)
            for name, read in (
                ("follow", partial(_switch, "follow", LinkFlag.FOLLOWED, _NO)),
                ("nofollow", partial(_switch, "nofollow", LinkFlag.FOLLOWED, _YES)),
                ("incontent", partial(_switch, "incontent", LinkFlag.IN_CONTENT, _NO)),
                ("linkposition", _position),
            )
            if (column := layout.header.column(name)) is not None
        ]
        self._is_crawl_export = self._type is not None and layout.has_anchors
        self._decimal_mark = ""

    def hyperlinks(self, block: Block) -> Block:
        if not self._is_crawl_export:
            return block
        return block.where(self._have_type(block, "hyperlink", "ahref"))

    def are_undirected(self, block: Block) -> Sequence[bool]:
        return self._have_type(block, "undirected")

    def flags(self, block: Block) -> bytes:
        flags = bytes([_PLAIN]) * len(block)
        for column, read in self._switches:
            flags = bytes(map(and_, flags, self._read(block, column, read)))
        return flags

    def weights(self, block: Block) -> Sequence[float]:
        return self._read(block, self._weight, self._number)

    def anchors(self, block: Block) -> Sequence[str]:
        if self._anchor is None:
            return []
        pairs = zip(block.column(self._anchor), block.column(self._alt), strict=True)
        shared: dict[str, str] = {}  # a menu's anchors come again and again
        return [shared.setdefault(anchor or alt, anchor or alt) for anchor, alt in pairs]

    def _have_type(self, block: Block, *types: str) -> Sequence[bool]:
        return self._read(block, self._type, lambda cell: cell.lower() in types)

    def _read(self, block: Block, column: int | None, parse: Callable[[str], T]) -> list[T]:
        if column is None:
            return []
        cells, values = block.column(column), {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse(cell)
            except ValueError as error:
                raise bad_row(self._path, block.lines[cells.index(cell)], str(error)) from None
        return list(map(values.__getitem__, cells))

    def _number(self, written: str) -> float:
        mark = "," if written.rfind(",") > written.rfind(".") else "." if "." in written else ""
        if mark and mark != self._decimal_mark:
            if self._decimal_mark or _THOUSANDS.fullmatch(written):
                question = f"is the {mark!r} in {written!r} a decimal mark?"
                raise ValueError(f"{question} Write weights as 1234.5")
            self._decimal_mark = mark
        digits = written.replace("." if mark == "," else ",", "").replace(",", ".")
        try:
            weight = float(digits) if written else 1.0
        except ValueError:
            weight = math.nan
        if not 0 <= weight < 1e300:
            raise ValueError(f"a weight must be a number from 0 up, not {written!r}")
        return weight


def _switch(name: str, flag: int, clearing: tuple[str, ...], cell: str) -> int:
    if cell and cell.lower() not in _YES + _NO:
        raise ValueError(f"{name} must be true or false, not {cell!r}")
    return _PLAIN & ~flag if cell.lower() in clearing else _PLAIN


def _position(cell: str) -> int:
    return _PLAIN if cell.lower() in ("", "content") else _PLAIN & ~LinkFlag.IN_CONTENT
