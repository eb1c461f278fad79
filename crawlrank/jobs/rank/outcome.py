"""What a scorer returns, on one machine or in shards."""

from typing import NamedTuple


class Outcome(NamedTuple):
    counts: dict[str, int]
    iterations: int
    residual: float
