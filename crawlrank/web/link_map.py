"""A drawing of the best pages and the links among them.

On most sites nearly all of these pages link to each other, and drawing every link shows nothing.
So each page shows the links that bring it the most PageRank, and the rest when it is pointed at.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, hypot

import numpy as np

from crawlrank.storage.database import Connection
from crawlrank.storage.queries.listing import Row
from crawlrank.storage.queries.overview import ranked_outlinks
from crawlrank.web.charts import Bar
from crawlrank.web.placement import Matrix, assign_places
from crawlrank.web.text import brief_url, two_lines, without_site_name

_SMALLEST_RADIUS, _LARGEST_RADIUS = 11, 24
_ABOVE, _BELOW = 36, 60
_MAIN_SOURCES = 2
_COLOURS = 6


@dataclass(frozen=True)
class Grid:
    name: str
    pages: int
    columns: int
    cell_width: int
    cell_height: int
    label_width: int  # in letters


_GRIDS = (Grid("wide", 30, 6, 160, 104, 18), Grid("narrow", 15, 3, 116, 100, 13))


@dataclass(frozen=True)
class Node:
    page: Row
    label: list[str]  # its lines
    colour: int  # 0 for none
    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Edge:
    source: int
    target: int
    is_main: bool
    path: str


@dataclass(frozen=True)
class Drawing:
    name: str
    view: str
    nodes: list[Node]
    edges: list[Edge]
    legend: dict[int, str]


def draw(db: Connection, best: list[Row], bars: list[Bar], home: str | None) -> list[Drawing]:
    """One drawing for each width of screen, or none if the pages do not link to each other."""
    pages = best[: max(grid.pages for grid in _GRIDS)]
    flow = np.zeros((len(pages), len(pages)))
    for index, page in enumerate(pages):
        weights = ranked_outlinks(db, page["url"])
        carried = page["pagerank"] / (sum(weights.values()) or 1)
        flow[index] = [carried * weights.get(other["url"], 0) for other in pages]
    np.fill_diagonal(flow, 0)
    if not flow.any():
        return []
    sections = [next((bar.label for bar in bars if bar.holds(p["url"])), "") for p in pages]
    labels = _labels(pages, home)
    return [
        _drawing(grid, pages[: grid.pages], flow[: grid.pages, : grid.pages], labels, sections)
        for grid in _GRIDS
    ]


def _labels(pages: list[Row], home: str | None) -> list[str]:
    titles = without_site_name([page["title"] or "" for page in pages])
    uses = Counter(titles)
    return [
        title if title and uses[title] == 1 else brief_url(page["url"], home)
        for page, title in zip(pages, titles, strict=True)
    ]


def _drawing(
    grid: Grid, pages: list[Row], flow: Matrix, labels: Sequence[str], sections: Sequence[str]
) -> Drawing:
    sections = sections[: len(pages)]
    named = [name for name, _ in Counter(filter(None, sections)).most_common(_COLOURS)]
    colours = np.array([named.index(name) + 1 if name in named else 0 for name in sections])
    is_main = np.zeros(flow.shape, np.bool_)
    np.put_along_axis(is_main, np.argsort(-flow, axis=0, kind="stable")[:_MAIN_SOURCES], True, 0)
    is_main &= flow > 0
    attraction = is_main + 0.03 * (flow > 0) + 0.05 * (colours[:, None] == colours)

    places = assign_places(attraction, _places(grid, len(pages)))
    nodes = [
        Node(
            page,
            two_lines(label, grid.label_width),
            int(colour),
            x,
            y,
            max(
                _SMALLEST_RADIUS, _LARGEST_RADIUS * (page["pagerank"] / pages[0]["pagerank"]) ** 0.5
            ),
        )
        for page, label, colour, (x, y) in zip(pages, labels, colours, places, strict=False)
    ]
    edges = [
        Edge(source, target, is_main[source, target], _curve(nodes[source], nodes[target]))
        for source, target in np.argwhere(flow).tolist()
    ]
    width, top = grid.columns * grid.cell_width, places[:, 1].min() - _ABOVE
    left = (places[:, 0].min() + places[:, 0].max() - width) / 2
    view = f"{left:.0f} {top:.0f} {width} {np.ptp(places[:, 1]) + _ABOVE + _BELOW:.0f}"
    return Drawing(grid.name, view, nodes, edges, dict(enumerate(named, 1)))


def _places(grid: Grid, count: int) -> Matrix:
    """A honeycomb, from the middle outwards. Each place has room for a circle and its label."""
    rows = ceil(count / (grid.columns - 0.5))
    places = np.array(
        [
            ((column + row % 2 / 2) * grid.cell_width, row * grid.cell_height)
            for row in range(rows)
            for column in range(grid.columns - row % 2)
        ]
    )
    return places[np.argsort(np.hypot(*(places - places.mean(axis=0)).T), kind="stable")]


def _curve(source: Node, target: Node) -> str:
    """From rim to rim, bent so that it clears the nodes in between and the link back."""
    across, down = target.x - source.x, target.y - source.y
    bend_x, bend_y = source.x + across / 2 - down / 7, source.y + down / 2 + across / 7

    def rim(node: Node, gap: float) -> str:
        step = (node.radius + gap) / hypot(bend_x - node.x, bend_y - node.y)
        return f"{node.x + (bend_x - node.x) * step:.0f} {node.y + (bend_y - node.y) * step:.0f}"

    return f"M{rim(source, 1)}Q{bend_x:.0f} {bend_y:.0f} {rim(target, 3)}"
