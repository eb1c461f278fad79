"""Sharing a pass over a graph between threads, with the same result on any number of cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.ranking.graph import Graph

T = TypeVar("T")
Stripes = NDArray[np.uint64]  # rows of (first node, last node + 1)

# With fewer links, waking a thread for each pass costs about what it saves.
MIN_LINKS_TO_SPLIT = 500_000
# More stripes even out the work but cut more links, and a link between parts takes effect a sweep
# late: cnr-2000 needs 46 sweeps with 2 and 74 with 16.
STRIPES_PER_PART = 2


class Team:
    """Deals the nodes, in stripes, to one part or two, and runs each part in a thread.

    The split depends on the graph alone, so sums are taken in the same order everywhere. Every
    part needs an output vector of its own, which is why there are at most two.
    """

    def __init__(self, graph: Graph, split: bool = True) -> None:
        self.parts = 2 if split and len(graph.targets) >= MIN_LINKS_TO_SPLIT else 1
        cuts = np.linspace(0, graph.size, self.parts * STRIPES_PER_PART + 1).astype(np.uint64)
        stripes = np.column_stack([cuts[:-1], cuts[1:]])
        self.stripes = [stripes[part :: self.parts].copy() for part in range(self.parts)]
        self._helper = ThreadPoolExecutor(1)  # starts its thread on first use

    def run(self, work: Callable[[int, Stripes], T]) -> list[T]:
        """Call `work(part, its stripes)` for all parts at once."""
        others = [self._helper.submit(work, p, self.stripes[p]) for p in range(1, self.parts)]
        return [work(0, self.stripes[0]), *(other.result() for other in others)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._helper.shutdown()
