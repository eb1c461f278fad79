"""What a crawl reports, while it runs and when it ends."""

from collections import Counter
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


class Ending(NamedTuple):
    """Why the engine stopped, before the file has been asked whether the job is done."""

    outcome: str
    progress: Progress
    counts: Counter[str]


@dataclass(frozen=True)
class CrawlSummary:
    outcome: str  # done, page budget, time budget, incomplete or interrupted
    seconds: float
    pages: int
    queued: int
    errors: int
    duplicates: int
    changes: dict[str, int]  # of a refresh: new, changed, unchanged, gone and kept
    reason: str | None = None  # what an incomplete crawl has left, and why
