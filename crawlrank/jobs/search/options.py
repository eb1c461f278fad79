"""The options of a search, checked. This module is light, for the command line's sake."""

from collections.abc import Sequence
from dataclasses import dataclass

from crawlrank.config.errors import UsageError
from crawlrank.jobs.arguments import require_choice, require_number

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
        if weight is not None:
            require_number("--link-weight", weight, "from 0 to 1", 1)
        if self.topic is not None and weight == 0:
            raise UsageError("--topic needs a --link-weight above 0")

    @property
    def weight_of_links(self) -> float:
        return LINK_WEIGHT if self.link_weight is None else self.link_weight
