"""Checks of the arguments that several jobs take. Messages name the command line's options."""

import math
import os
from collections.abc import Collection, Iterable
from numbers import Integral, Real

from crawlrank.config.errors import UsageError

Names = str | Iterable[str]
File = str | os.PathLike[str]

TARGETS, MOST_TARGETS = 12, 500  # `suggest --pages`


def listed(names: Names) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]


def row_limit(n: int) -> int:
    if not isinstance(n, Integral) or n < 0:
        raise UsageError("-n must be 0 (all rows) or more")
    return min(int(n), 2**31 - 1)


def require_choice(flag: str, value: str, choices: Collection[str]) -> None:
    if value not in tuple(choices):
        raise UsageError(f"{flag} must be one of {', '.join(choices)}, not {value!r}")


def require_count(flag: str, value: object, least: int = 0, most: int | None = None) -> int:
    """Returns it as an int that is small enough for 32-bit sums."""
    if not isinstance(value, Integral) or not least <= int(value) <= (most or int(value)):
        span = f"from {least} to {most:,}" if most else f"from {least} up"
        raise UsageError(f"{flag} must be a whole number {span}, not {value!r}")
    return min(int(value), 2**30)


def require_number(flag: str, value: float, expected: str, most: float = math.inf) -> None:
    """From 0 to `most`, which `expected` says in words."""
    if not (isinstance(value, Real) and 0 <= value <= most):
        raise UsageError(f"{flag} must be {expected}, not {value!r}")
