"""Reading an edge list into arrays. Nothing is written until all of it has been read."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.codes import LinkFlag
from crawlrank.storage.delimited import NumberedRow, bad_row, read_rows
from crawlrank.storage.edge_columns import Layout, find_layout

_SAMPLED_ROWS = 400
_PLAIN = LinkFlag.IMPORTED | LinkFlag.FOLLOWED | LinkFlag.IN_CONTENT
_YES, _NO = ("true", "1", "yes", "y"), ("false", "0", "no", "n")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass
class EdgeList:
    layout: Layout | None = None
    labels: dict[str, int] = field(default_factory=dict)
    sources: "array[int]" = field(default_factory=lambda: array("i"))
    targets: "array[int]" = field(default_factory=lambda: array("i"))
    flags: bytearray = field(default_factory=bytearray)
    weights: "array[float]" = field(default_factory=lambda: array("d"))  # empty without any
    anchors: list[str] = field(default_factory=list)  # likewise
    counts: Counter[str] = field(default_factory=Counter)


def read_edge_list(path: Path, *, undirected: bool, columns: str | None) -> EdgeList:
    with read_rows(path) as table:
        rows = map(_without_attributes, table)
        if table.first_line.startswith("%%MatrixMarket"):
            next(rows, None)  # the size of the matrix
            undirected |= "symmetric" in table.first_line
        edges = edges_of_table(path, rows, undirected=undirected, columns=columns)
    edges.counts["comment lines"] = table.comments
    return edges


def edges_of_table(
    path: Path, rows: Iterator[NumberedRow], *, undirected: bool, columns: str | None
) -> EdgeList:
    sample = list(islice(rows, _SAMPLED_ROWS))
    if not sample:
        return EdgeList()
    layout = find_layout(path, sample, columns)
    above = [cells for line, cells in sample if line < layout.first_line]
    # The header comes again where files were joined.
    links: Iterable[NumberedRow] = chain(sample[len(above) :], rows)
    links = (row for row in links if row[1] != above[-1]) if above else links
    edges = collect_edges(path, links, layout, undirected=undirected)
    edges.counts["title or header rows"] = len(above)
    return edges


def _without_attributes(row: NumberedRow) -> NumberedRow:
    """networkx writes `a b {'weight': 2}`."""
    line, cells = row
    if len(cells) < 3 or cells[2][:1] != "{":
        return row
    weight = re.search(r"'weight': (?:np\.\w+\()?([^,})]+)", " ".join(cells[2:]))
    return line, [*cells[:2], *(weight.groups() if weight else ())]


def collect_edges(
    path: Path, rows: Iterable[NumberedRow], layout: Layout, *, undirected: bool
) -> EdgeList:
    edges = EdgeList(layout=layout)
    labels, counts = edges.labels, edges.counts
    details = _Details(path, layout)
    last = max(layout.source, layout.target)
    # A row that is wider than it should be has a separator inside a label, or a weight.
    widest = len(layout.header) or (
        math.inf if layout.is_chosen else max(last, layout.weight or 0) + 1
    )
    read = 0
    for line, cells in rows:
        read += 1
        if len(cells) <= last or not cells[layout.source] or not cells[layout.target]:
            raise bad_row(path, line, f"a link needs a source and a target, not {cells!r:.80}")
        if len(cells) > widest and any(cells[int(widest) :]):
            raise bad_row(path, line, f"{len(cells)} columns where the others have {widest}")
        flags, weight, anchor, both_ways = _PLAIN, None, None, undirected
        if details.are_present:
            cells += [""] * (details.width - len(cells))
            if dropped := details.reason_to_drop(cells):
                counts[dropped] += 1
                continue
            flags, weight, anchor, both_ways = details.read(line, cells, undirected, counts)
        source = labels.setdefault(cells[layout.source], len(labels))
        target = labels.setdefault(cells[layout.target], len(labels))
        if weight == 0:
            counts["dropped for weighing 0"] += 1
            continue
        for _ in range(2 if both_ways and source != target else 1):
            edges.sources.append(source)
            edges.targets.append(target)
            edges.flags.append(flags)
            if weight is not None:
                edges.weights.append(weight)
            if anchor is not None:
                edges.anchors.append(anchor)
            source, target = target, source
    if counts["dropped for weighing 0"] and not edges.sources:
        raise CrawlrankError(f"{path}: every weight is 0")
    if read and not labels:
        raise CrawlrankError(f"{path}: no row has the type Hyperlink")
    counts["rows read"] = read
    return edges


class _Details:
    """The columns beyond source and target, as Screaming Frog, Gephi and crawlrank write them."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self._path, self._header, self._weight = path, layout.header, layout.weight
        self._type = layout.column("type")
        self._anchor = layout.column("anchor", "anchortext")
        self._alt = layout.column("alttext")
        self._position = layout.column("linkposition")
        self._switches = [
            (column, flag, wanted)
            for name, flag, wanted in (
                ("follow", LinkFlag.FOLLOWED, _YES),
                ("nofollow", LinkFlag.FOLLOWED, _NO),
                ("incontent", LinkFlag.IN_CONTENT, _YES),
            )
            if (column := layout.column(name)) is not None
        ]
        self._is_crawl_export = self._type is not None and layout.has_anchors
        self._decimal_mark = ""
        self.width = max(len(layout.header), (layout.weight or 0) + 1)
        self.are_present = len(layout.header) > 2 or layout.weight is not None

    def reason_to_drop(self, cells: list[str]) -> str | None:
        is_other = self._is_crawl_export and self._cell(cells, self._type) not in (
            "hyperlink",
            "ahref",
        )
        return "dropped as not hyperlinks" if is_other else None

    def read(
        self, line: int, cells: list[str], undirected: bool, counts: Counter[str]
    ) -> tuple[int, float | None, str | None, bool]:
        flags, weight, anchor = _PLAIN, None, None
        for column, flag, wanted in self._switches:
            if (word := cells[column].lower()) and word not in _YES + _NO:
                cause = f"{self._header[column]} must be true or false, not {cells[column]!r}"
                raise bad_row(self._path, line, cause)
            flags &= ~flag if word and word not in wanted else flags
        if self._cell(cells, self._position) not in ("", "content"):
            flags &= ~LinkFlag.IN_CONTENT
        if self._anchor is not None:
            anchor = cells[self._anchor] or ("" if self._alt is None else cells[self._alt])
        if self._weight is not None:
            counts["without a weight, taken as 1"] += not cells[self._weight]
            weight = self._number(line, cells[self._weight] or "1")
        return flags, weight, anchor, undirected or self._cell(cells, self._type) == "undirected"

    def _cell(self, cells: list[str], column: int | None) -> str:
        return "" if column is None else cells[column].lower()

    def _number(self, line: int, written: str) -> float:
        mark = "," if written.rfind(",") > written.rfind(".") else "." if "." in written else ""
        if mark and mark != self._decimal_mark:
            if self._decimal_mark or _THOUSANDS.fullmatch(written):
                cause = f"is the {mark!r} in {written!r} a decimal mark? Write weights as 1234.5"
                raise bad_row(self._path, line, cause)
            self._decimal_mark = mark
        try:
            weight = float(written.replace("." if mark == "," else ",", "").replace(",", "."))
        except ValueError:
            weight = math.nan
        if not 0 <= weight < 1e300:
            raise bad_row(self._path, line, f"a weight must be a number from 0 up, not {written!r}")
        return weight
