"""Reading an edge list into arrays. Nothing is written until all of it has been read."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, count, islice
from operator import ne
from pathlib import Path

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.formats.blocks import Block, NumberedRow, blocks_of
from crawlrank.storage.formats.delimited import Rows, bad_row, open_text
from crawlrank.storage.formats.edge_columns import Layout, find_layout
from crawlrank.storage.formats.edge_details import Details

_SAMPLED_ROWS = 400


@dataclass
class EdgeList:
    layout: Layout | None = None
    first_link: tuple[str, str] | None = None
    labels: dict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))
    sources: "array[int]" = field(default_factory=lambda: array("i"))
    targets: "array[int]" = field(default_factory=lambda: array("i"))
    flags: bytearray = field(default_factory=bytearray)
    weights: "array[float]" = field(default_factory=lambda: array("d"))  # empty without any
    anchors: list[str] = field(default_factory=list)  # likewise
    counts: Counter[str] = field(default_factory=Counter)


def read_edge_list(path: Path, *, undirected: bool, columns: str | None) -> EdgeList:
    with open_text(path) as file:
        table = Rows(path, file)
        blocks = _without_attributes(table.blocks())
        if table.first_line.startswith("%%MatrixMarket"):
            _, blocks = _split(blocks, 1)  # the size of the matrix
            undirected |= "symmetric" in table.first_line
        edges = edges_of_table(path, blocks, undirected=undirected, columns=columns)
    edges.counts["comment lines"] = table.comments
    return edges


def edges_of_table(
    path: Path, blocks: Iterator[Block], *, undirected: bool, columns: str | None
) -> EdgeList:
    sample, rest = _split(blocks, _SAMPLED_ROWS)
    if not sample:
        return EdgeList()
    layout = find_layout(path, sample, columns)
    above = [cells for line, cells in sample if line < layout.first_line]
    links: Iterable[Block] = chain(blocks_of(sample[len(above) :]), rest)
    links = (_without_header(block, above[-1]) for block in links) if above else links
    edges = collect_edges(path, links, layout, undirected=undirected)
    edges.counts["title or header rows"] = len(above)
    return edges


def _split(blocks: Iterator[Block], size: int) -> tuple[list[NumberedRow], Iterator[Block]]:
    """The first rows, and the rest."""
    rows: list[NumberedRow] = []
    while len(rows) < size and (block := next(blocks, None)):
        rows += block.rows()
    return rows[:size], chain(blocks_of(islice(rows, size, None)), blocks)


def _without_header(block: Block, header: list[str]) -> Block:
    """The header comes again where files were joined."""
    if not all(name in block.column(at) for at, name in enumerate(header)):
        return block
    return block.where(cells != header for _, cells in block.rows())


def _without_attributes(blocks: Iterator[Block]) -> Iterator[Block]:
    """networkx writes `a b {'weight': 2}`."""

    def plain(row: NumberedRow) -> NumberedRow:
        line, cells = row
        if cells[2][:1] != "{":
            return row
        weight = re.search(r"'weight': (?:np\.\w+\()?([^,})]+)", " ".join(cells[2:]))
        return line, [*cells[:2], *(weight.groups() if weight else ())]

    for block in blocks:
        yield from (
            blocks_of(map(plain, block.rows())) if "{" in "".join(block.column(2)) else [block]
        )


def collect_edges(
    path: Path, blocks: Iterable[Block], layout: Layout, *, undirected: bool
) -> EdgeList:
    edges, details, read = EdgeList(layout=layout), Details(path, layout), 0
    counts = edges.counts
    for block in blocks:
        _require_ends(path, block, layout)
        links = details.hyperlinks(block)
        read += len(block)
        counts["dropped as not hyperlinks"] += len(block) - len(links)
        if layout.weight is not None:
            counts["without a weight, taken as 1"] += links.column(layout.weight).count("")
        _add_links(edges, links, layout, details, undirected)
    if counts["dropped for weighing 0"] and not edges.sources:
        raise CrawlrankError(f"{path}: every weight is 0")
    if read and not edges.labels:
        raise CrawlrankError(f"{path}: no row has the type Hyperlink")
    counts["rows read"] = read
    return edges


def _require_ends(path: Path, block: Block, layout: Layout) -> None:
    ends = block.column(layout.source), block.column(layout.target)
    # A row that is wider than it should be has a separator inside a label, or a weight.
    widest = len(layout.header) or (
        len(block.columns)
        if layout.is_chosen
        else max(layout.source, layout.target, layout.weight or 0) + 1
    )
    if all(map(all, ends)) and not any(map(any, block.columns[widest:])):
        return
    for (line, cells), source, target in zip(block.rows(), *ends, strict=True):
        if not source or not target:
            raise bad_row(path, line, f"a link needs a source and a target, not {cells!r:.80}")
        if any(cells[widest:]):
            raise bad_row(path, line, f"{len(cells)} columns where the others have {widest}")


def _add_links(
    edges: EdgeList, block: Block, layout: Layout, details: Details, undirected: bool
) -> None:
    ends = block.column(layout.source), block.column(layout.target)
    sources, targets = (list(map(edges.labels.__getitem__, labels)) for labels in ends)
    flags, weights, anchors = details.flags(block), details.weights(block), details.anchors(block)

    def add(sources: list[int], targets: list[int], wanted: Sequence[object]) -> None:
        edges.sources.fromlist(list(compress(sources, wanted)))
        edges.targets.fromlist(list(compress(targets, wanted)))
        edges.flags.extend(compress(flags, wanted))
        edges.weights.extend(compress(weights, wanted))
        edges.anchors.extend(compress(anchors, wanted))

    wanted = weights or [True] * len(block)
    edges.counts["dropped for weighing 0"] += weights.count(0)
    edges.first_link = edges.first_link or next(compress(zip(*ends, strict=True), wanted), None)
    add(sources, targets, wanted)
    if any(both_ways := wanted if undirected else details.are_undirected(block)):
        is_no_loop = map(ne, sources, targets)
        add(targets, sources, list(map(all, zip(wanted, both_ways, is_no_loop, strict=True))))
