"""Working out which columns of an edge list are which, from its header or its first rows."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.formats.blocks import Cells, NumberedRow
from crawlrank.storage.formats.delimited import bad_row
from crawlrank.storage.formats.headers import TOP_ROWS, Header, cells_at, header_word, split_table

# Screaming Frog has both a Destination and a Target, which is the HTML attribute.
_PAIRS = (
    "source:destination source:target src:dst src:dest src:tgt from:to fromnodeid:tonodeid "
    "origin:destination start:end node1:node2 nodea:nodeb id1:id2 parent:child citing:cited"
)
_SUFFIX = re.compile(r"(url|uri|page|address|node|id)+$")
_WEIGHT = re.compile(r".*weight.*|w|similarity|score|strength|count|value")
_NAME_OF_A_COLUMN = re.compile(
    r"(user|follow(s|er|ee)|friend|image|img|file|item|node|vertex|name|label|id|page|url|link"
    r"|author|paper|left|right|first|second|head|tail|sender|receiver)(id|name)?[12ab]?"
)
_NUMBER = re.compile(r"(?i)[-+]?([\d.,]*\d[\d.,]*(e[-+]?\d+)?|nan|inf)")

Ends = tuple[int, int]


@dataclass(frozen=True)
class Layout:
    source: int = 0
    target: int = 1
    weight: int | None = None
    header: Header = field(default_factory=Header)
    first_line: int = 1  # of the links
    is_chosen: bool = False  # by the user, so other columns may exist

    @property
    def has_anchors(self) -> bool:
        """Whether this is a crawler's export, whose other numbers are no weights."""
        return self.header.column("anchor", "anchortext", "follow") is not None

    def __str__(self) -> str:
        words = self.header.words
        source, target, weight = (
            "none" if at is None else repr(words[at]) if words else f"column {at + 1}"
            for at in (self.source, self.target, self.weight)
        )
        return f"source {source}, target {target}, weight {weight}"


def find_layout(path: Path, sample: list[NumberedRow], columns: str | None) -> Layout:
    """`columns` is the user's `SOURCE,TARGET[,WEIGHT]`: header names, or numbers from 1."""
    if columns:
        return _as_chosen(path, sample, [name.strip() for name in columns.split(",")])
    return _by_header(path, sample) or _by_shape(path, sample)


def is_known_header(cells: list[str]) -> bool:
    return _find_ends(Header(cells=list(map(str, cells)))) is not None


def _by_header(path: Path, sample: list[NumberedRow]) -> Layout | None:
    titles, header, below = split_table(sample, _find_ends)
    if not (ends := _find_ends(header)):
        return None
    if any(_reappears(sample, above, ends) for above in range(len(titles))):
        return None  # links stand above it, so it is one too
    line, cells, words = header.line, header.cells, header.words
    if _reappears(sample, len(titles), ends):
        raise _header_or_link(path, line, cells, ends)
    others = [at for at, name in enumerate(words) if name and at not in ends]
    weight = next((at for at in others if _WEIGHT.fullmatch(words[at])), None)
    layout, rows = Layout(*ends, weight, header, line + 1), [row for _, row in below]
    numeric = [at for at in others if words[at] != "id" and _shape(rows, at) == "number"]
    if numeric and weight is None and not layout.has_anchors:
        plain = ",".join(cells_at(cells, ends))
        question = f"is {cells[numeric[0]]!r} a weight?"
        raise _ask(path, line, question, f"'{plain},{cells[numeric[0]]}' or '{plain}'")
    return layout


def _by_shape(path: Path, sample: list[NumberedRow]) -> Layout:
    rows = [cells for _, cells in sample]
    source = min(at for cells in rows[-TOP_ROWS:] for at, cell in enumerate(cells) if cell)
    if len(rows) > 1 and rows[0][0] == "" and rows[1][0] == "0":  # pandas wrote its index
        sample, rows, source = sample[1:], rows[1:], 1
        start = 0
    else:
        start = _first_link(sample, (source, source + 1), source + 2)
        line, cells = sample[start]
        is_named = any(_NAME_OF_A_COLUMN.fullmatch(header_word(cell)) for cell in cells)
        stems = Counter(re.sub(r"\d+", "", cell) for row in rows for cell in row[source:][:2])
        is_unique = all(stems[re.sub(r"\d+", "", cell)] <= 2 for cell in cells[source:][:2])
        ends = (source, source + 1)
        if is_named and is_unique and len(rows) > 1 and not _reappears(sample, start, ends):
            raise _header_or_link(path, line, cells, ends)
        if _shape([cells], source + 2) == "text" and _shape(rows[1:], source + 2) == "number":
            names = cells[source:][:3]
            question = f"a weight must be a number, not {names[2]!r}. Is this a header?"
            raise _ask(path, line, question, repr(",".join(names)))
    line = sample[start][0]
    widths = Counter(max(i for i, cell in enumerate(row) if cell) + 1 for row in rows[start:])
    width = widths.most_common(1)[0][0] - source
    if width > 3 or (width == 3 and _shape(rows[len(rows) // 2 :], source + 2) != "number"):
        raise _ask(path, line, f"there are {width} columns and no known header.", "1,2")
    return Layout(source, source + 1, source + 2 if source + 3 in widths else None, Header(), line)


def _as_chosen(path: Path, sample: list[NumberedRow], names: list[str]) -> Layout:
    if len(names) not in (2, 3):
        raise CrawlrankError("--columns takes SOURCE,TARGET or SOURCE,TARGET,WEIGHT")
    if all(name.isdecimal() and int(name) > 0 for name in names):
        source, target, *weight = (int(name) - 1 for name in names)
        if max(source, target, *weight) >= max(len(cells) for _, cells in sample):
            raise CrawlrankError(f"{path} has no column {max(map(int, names))}")
        start = _first_link(sample, (source, target), *weight)
        header = Header(*sample[start])
        if not _find_ends(header) or _reappears(sample, start, (source, target)):
            header = Header()
        first_line = sample[start][0] + bool(header)
    else:
        wanted = [[header_word(name)] for name in names]
        header = split_table(sample, lambda header: header.find(*wanted)).header
        if not header:
            raise CrawlrankError(f"{path} has no header with the columns {', '.join(names)}")
        (source, target, *weight), first_line = header.find(*wanted), header.line + 1
    return Layout(source, target, weight[0] if weight else None, header, first_line, True)


def _find_ends(header: Header) -> Ends | None:
    for named in (header, Header(cells=[_SUFFIX.sub("", word) for word in header.words])):
        for source, target in (pair.split(":") for pair in _PAIRS.split()):
            if ends := named.find([source], [target]):
                return ends[0], ends[1]
    return None


def _first_link(sample: list[NumberedRow], ends: Ends, *weight: int) -> int:
    """The rows at the top that look unlike the rest are a title or a header."""
    lower_half = [cells for _, cells in sample[len(sample) // 2 :]]
    for index, (_, cells) in enumerate(sample[:TOP_ROWS]):
        unlike = [
            _shape([cells], at) == "text" and _shape(lower_half, at) in ("number", "url")
            for at in (*ends, *weight)
        ]
        if all(_shape([cells], at) for at in ends) and not (all(unlike[:2]) or any(unlike[2:])):
            return index
        # A link with a bad weight or without a source is to be refused, not passed over.
        names_weight = any(_WEIGHT.fullmatch(header_word(cell)) for cell in cells_at(cells, weight))
        if not names_weight and _reappears(sample, index, ends):
            return index
    return 0


def _reappears(sample: list[NumberedRow], index: int, ends: Ends) -> bool:
    """Whether a label of this row is also in another, as no word of a title or header is."""
    own = sample[index][1]
    labels = {label for _, row in sample if row != own for label in cells_at(row, ends) if label}
    source, target = cells_at(own, ends)
    return bool(target) and (source in labels or target in labels)


def _shape(rows: list[list[str]], column: int) -> str:
    """What nearly all the filled cells of a column are: number, url or else text; '' if none."""
    cells = [row[column] for row in rows if len(row) > column and row[column]]
    for shape, fits in (("number", _NUMBER.fullmatch), ("url", re.compile("(?i)https?://").match)):
        if sum(map(bool, map(fits, cells))) > 0.9 * len(cells):
            return shape
    return "text" if cells else ""


def _header_or_link(path: Path, line: int, cells: Cells, ends: Ends) -> CrawlrankError:
    names = ",".join(cells_at(cells, ends))
    numbers = ",".join(str(at + 1) for at in ends)
    choices = f"'{names}' for a header, or {numbers} for a link"
    return _ask(path, line, "is this a header or a link?", choices)


def _ask(path: Path, line: int, question: str, choices: str) -> CrawlrankError:
    return bad_row(path, line, f"{question} Choose with --columns {choices}")
