"""The array types that the analyses share, and choosing the greatest values of an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float64]
Numbers = NDArray[np.floating]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


def highest(values: NDArray[Any], most: int = 0) -> Indices:
    """The places of the greatest values, or with 0 of all, falling. Of equals the first wins."""
    return np.argsort(-values, kind="stable")[: most or None]


def highest_positive(values: NDArray[Any], most: int = 0) -> Indices:
    """The same among the values above 0, without sorting the rest."""
    places = np.flatnonzero(values > 0)
    if 0 < most < len(places):
        places = places[values[places] >= np.partition(values[places], -most)[-most]]
    return places[highest(values[places], most)]
