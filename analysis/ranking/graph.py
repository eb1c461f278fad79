"""A link graph in compressed sparse rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats, Ints, Offsets
from crawlrank.analysis.ranking.peers import ALONE, Peers


@dataclass(frozen=True)
class Graph:
    """Node `i` links to `targets[offsets[i]:offsets[i + 1]]`, in any order."""

    offsets: Offsets
    targets: Ints
    weights: Floats | None = None  # None: every link weighs 1
    peers: Peers = ALONE  # otherwise this is one part of a graph

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def reach(self) -> int:
        """How many nodes a link can lead to."""
        return self.size + self.peers.ghosts

    def kernel_arrays(self) -> tuple[NDArray[np.uint64], NDArray[np.uint32], Floats]:
        """Offsets, targets and weights (empty if there are none), always of the same types.

        A kernel then compiles once. Unsigned indices spare Numba a test for negative ones.
        """
        return (
            np.ascontiguousarray(self.offsets, np.int64).view(np.uint64),
            np.ascontiguousarray(self.targets, np.int32).view(np.uint32),
            np.empty(0) if self.weights is None else np.ascontiguousarray(self.weights, np.float64),
        )
