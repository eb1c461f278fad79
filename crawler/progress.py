"""What a crawl reports, while it runs and when it ends."""

from dataclasses import dataclass
from typing import NamedTuple

from crawlrank.config.wording import counted


class Progress(NamedTuple):
    """The counts are those of this run."""

    pages: int
    queued: int
    errors: int
    duplicates: int
    seconds: float

    def __str__(self) -> str:
        return (
            f"{counted(self.pages, 'page')}, {self.pages / max(self.seconds, 0.001):,.1f}/s, "
            f"{self.queued:,} queued, {counted(self.errors, 'error')}, "
            f"{counted(self.duplicates, 'duplicate')}"
        )


@dataclass(frozen=True)
class CrawlSummary:
    outcome: str  # done, page budget, time budget or interrupted
    seconds: float
    pages: int
    queued: int
    errors: int
    duplicates: int
    changes: dict[str, int]  # of a refresh: new, changed, unchanged, gone and kept
