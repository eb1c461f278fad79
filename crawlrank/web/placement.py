"""Places for the nodes of a small drawing, such that no two labels can touch."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


def assign_places(attraction: Matrix, places: Matrix) -> Matrix:
    """A place for each node, with the nodes that attract each other close together.

    Starting from the order given, this makes the best swap until none lowers the sum of
    attraction times squared distance. `places` holds (x, y) rows, at least one for each node.
    """
    nodes, size = len(attraction), len(places)
    pull = np.pad(attraction + attraction.T, (0, size - nodes))  # spare places hold idle nodes
    np.fill_diagonal(pull, 0)
    places = places.copy()
    while size:
        distance = ((places[:, None] - places[None]) ** 2).sum(axis=2)
        cost = pull @ distance  # of node i, were it in node j's place
        own = cost.diagonal()
        change = cost + cost.T - own - own[:, None] + 2 * pull * distance
        first, second = np.unravel_index(change.argmin(), change.shape)
        if change[first, second] >= -1e-9 * own.sum():
            break
        places[[first, second]] = places[[second, first]]
    return places[:nodes]
