"""A link graph in compressed sparse rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Graph:
    """Node `i` links to `targets[offsets[i]:offsets[i + 1]]`, in any order."""

    offsets: Offsets
    targets: Ints
    weights: Floats | None = None  # None: every link weighs 1

    @property
    def size(self) -> int:
        return len(self.offsets) - 1
