"""Working out which columns of an edge list are which, from its header or its first rows."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.delimited import NumberedRow, bad_row, header_word

_PAIRS = (
    "source:target source:destination src:dst src:dest src:tgt from:to fromnodeid:tonodeid "
    "origin:destination start:end node1:node2 nodea:nodeb id1:id2 parent:child citing:cited"
)
_SUFFIX = re.compile(r"(url|uri|page|address|node|id)+$")
_WEIGHTS = ("weight", "weights", "w", "similarity", "score", "strength", "count", "value")
_NUMBER = re.compile(r"(?i)[-+]?([\d.,]*\d[\d.,]*(e[-+]?\d+)?|nan|inf)")


@dataclass(frozen=True)
class Layout:
    source: int = 0
    target: int = 1
    weight: int | None = None
    header: tuple[str, ...] = ()  # reduced to lower-case letters and digits
    first_line: int = 1  # of the links
    is_chosen: bool = False  # by the user, so other columns may exist

    def column(self, *names: str) -> int | None:
        return next((self.header.index(name) for name in names if name in self.header), None)


def find_layout(path: Path, sample: list[NumberedRow], columns: str | None) -> Layout:
    """`columns` is the user's `SOURCE,TARGET[,WEIGHT]`: header names, or numbers from 1."""
    if columns:
        return _as_chosen(path, sample, [name.strip() for name in columns.split(",")])
    for line, cells in sample[:20]:
        header = tuple(map(header_word, cells))
        if ends := _find_ends(header):
            weight = next((header.index(name) for name in _WEIGHTS if name in header), None)
            others = [index for index, name in enumerate(header) if name and index not in ends]
            below = [row for number, row in sample if number > line]
            if weight is None and len(others) == 1 and _shape(below, others[0]) == "number":
                raise _ambiguous(path, line, f"is {cells[others[0]]!r} a weight?", "1,2,3 or 1,2")
            return Layout(*ends, weight, header, line + 1)
    return _by_shape(path, sample)


def _find_ends(header: tuple[str, ...]) -> tuple[int, int] | None:
    for names in (header, tuple(_SUFFIX.sub("", name) for name in header)):
        for source, target in (pair.split(":") for pair in _PAIRS.split()):
            if source in names and target in names:
                return names.index(source), names.index(target)
    return None


def _by_shape(path: Path, sample: list[NumberedRow]) -> Layout:
    """Without known names, the rows at the top that look unlike the rest are a title or header."""
    rows = [cells for _, cells in sample]
    filled = sorted({index for cells in rows[-20:] for index, cell in enumerate(cells) if cell})
    source = filled[0]
    shapes = [_shape(rows[len(rows) // 2 :], source + offset) for offset in range(3)]

    def is_link(cells: list[str]) -> bool:
        own = [_shape([cells], source + offset) for offset in range(3)]
        unlike = (o == "text" and s in ("number", "url") for o, s in zip(own, shapes, strict=True))
        return "" not in own[:2] and not any(unlike)

    start = next((index for index, cells in enumerate(rows[:20]) if is_link(cells)), 0)
    line, cells = sample[start]
    widths = Counter(max(i for i, cell in enumerate(row) if cell) + 1 for row in rows[start:])
    width = widths.most_common(1)[0][0] - source
    if width > 3 or (width == 3 and shapes[2] != "number"):
        raise _ambiguous(path, line, f"there are {width} columns and no known header", "1,2")
    has_weights = any(row_width - source == 3 for row_width in widths)
    stems = {re.sub(r"[_ -]?[12ab]$", "", cell.lower()) for cell in cells[source : source + 2]}
    reappears = set(cells[source : source + 2]) & {
        cell for row in rows[start + 1 :] for cell in row
    }
    if not start and len(rows) > 9 and len(stems) == 1 and "" not in stems and not reappears:
        raise _ambiguous(path, line, "is this a header or a link?", "and the names, or 1,2")
    return Layout(source, source + 1, source + 2 if has_weights else None, (), line)


def _as_chosen(path: Path, sample: list[NumberedRow], names: list[str]) -> Layout:
    if len(names) not in (2, 3):
        raise CrawlrankError("--columns takes SOURCE,TARGET or SOURCE,TARGET,WEIGHT")
    wanted = list(map(header_word, names))
    by_number = all(name.isdecimal() and int(name) > 0 for name in names)
    for line, cells in sample[:20]:
        header = tuple(map(header_word, cells))
        if _find_ends(header) if by_number else set(wanted) <= set(header):
            indices = [int(name) - 1 if by_number else header.index(name) for name in wanted]
            return Layout(indices[0], indices[1], (*indices, None)[2], header, line + 1, True)
    if not by_number:
        raise CrawlrankError(f"{path} has no header with the columns {', '.join(names)}")
    indices = [int(name) - 1 for name in names]
    return Layout(indices[0], indices[1], (*indices, None)[2], is_chosen=True)


def _shape(rows: list[list[str]], column: int) -> str:
    """What nearly all the filled cells of a column are: number, url or else text; '' if none."""
    cells = [row[column] for row in rows if len(row) > column and row[column]]
    for shape, fits in (("number", _NUMBER.fullmatch), ("url", re.compile("(?i)https?://").match)):
        if sum(map(bool, map(fits, cells))) > 0.9 * len(cells):
            return shape
    return "text" if cells else ""


def _ambiguous(path: Path, line: int, question: str, example: str) -> CrawlrankError:
    return bad_row(path, line, f"{question} Choose with --columns {example}")
