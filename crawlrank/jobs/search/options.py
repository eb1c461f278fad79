"""The options of a search, checked. This module is light, for the command line's sake."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from crawlrank.config.errors import UsageError

MODELS = ("bm25", "bm25-plain", "tfidf")
LINKAGES = ("complete", "average", "single")
LINK_WEIGHT = 0.3
MOST_RESULTS = 1000


@dataclass(frozen=True)
class Options:
    model: str = MODELS[0]
    link_weight: float | None = None
    topic: str | None = None
    relevant: Sequence[str] = ()
    irrelevant: Sequence[str] = ()
    match: Sequence[str] = ()

    def __post_init__(self) -> None:
        require_choice("--model", self.model, MODELS)
        weight = self.link_weight
        if weight is not None and not (isinstance(weight, Real) and 0 <= weight <= 1):
            raise UsageError(f"--link-weight must be from 0 to 1, not {weight!r}")
        if self.topic is not None and weight == 0:
            raise UsageError("--topic needs a --link-weight above 0")

    @property
    def weight_of_links(self) -> float:
        return LINK_WEIGHT if self.link_weight is None else self.link_weight


def require_choice(flag: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{flag} must be one of {', '.join(choices)}, not {value!r}")


def require_count(flag: str, value: object, least: int = 0, most: int | None = None) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= (most or int(value)):
        span = f"from {least} to {most:,}" if most else f"from {least} up"
        raise UsageError(f"{flag} must be a whole number {span}, not {value!r}")
