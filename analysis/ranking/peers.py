"""What the holder of one part of a graph needs from the holders of the other parts.

A part has the links of its own nodes, which are numbered first. The nodes of other parts that
these links lead to are its *ghosts*. Every holder runs the same code, and so makes the same calls
here in the same order. A whole graph is the case of one part without ghosts.
"""

from functools import reduce
from operator import add
from typing import Any, TypeVar

from numpy.typing import NDArray

T = TypeVar("T")


class Peers:
    count = 1
    ghosts = 0

    def everyone(self, value: T) -> list[T]:
        """Each part's value, in the same order everywhere."""
        return [value]

    def with_ghosts(self, values: NDArray[Any]) -> NDArray[Any]:
        """Given a row for each own node, those rows and then the ghosts'."""
        return values

    def hand_over(self, values: NDArray[Any]) -> NDArray[Any]:
        """Move what the ghosts' rows hold to the real nodes, in place. Returns the own rows."""
        return values

    def total(self, value: T) -> T:
        return reduce(add, self.everyone(value))

    def largest(self, value: float) -> float:
        return max(self.everyone(value))


ALONE = Peers()
