"""The numbers behind the pictures. Shares are fractions of the whole site."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from crawlrank.config.wording import counted
from crawlrank.jobs.audit.kinds import MOST_CLICKS
from crawlrank.storage.codes import NO_DEPTH
from crawlrank.storage.queries.overview import RankedPages

_DEEPEST_SHOWN = 8
_CURVE_STEPS = 200


@dataclass(frozen=True)
class Bar:
    label: str
    pages: int
    page_share: float
    rank_share: float
    folder: str = ""
    excluded: tuple[str, ...] = ()  # the folders inside it that are counted elsewhere

    def holds(self, url: str) -> bool:
        return (
            bool(self.folder) and url.startswith(self.folder) and not url.startswith(self.excluded)
        )


@dataclass(frozen=True)
class RankCurve:
    """Points are (share of the requests made, share of the PageRank fetched by then)."""

    requests: int
    actual: list[tuple[float, float]]
    ideal: list[tuple[float, float]]
    half_after: int  # requests

    @property
    def ticks(self) -> range:
        """Round numbers of requests, five at most."""
        steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
        return range(0, self.requests + 1, next(s for s in steps if self.requests < 5 * s))


def depth_bars(ranked: RankedPages) -> list[Bar]:
    """Empty where no click path is known, as in an imported graph."""
    reached = ranked.depth != NO_DEPTH
    if not reached.any():
        return []
    deepest = int(ranked.depth[reached].max())
    levels = np.where(reached, np.minimum(ranked.depth, _DEEPEST_SHOWN), -1)
    labels = {n: counted(n, "click") for n in range(min(deepest, _DEEPEST_SHOWN) + 1)}
    labels[0] = "Start"
    if deepest > _DEEPEST_SHOWN:
        labels[_DEEPEST_SHOWN] = f"{_DEEPEST_SHOWN} or more"
    if not reached.all():
        labels[-1] = "No path"
    return [_bar(label, ranked.pagerank[levels == n], len(levels)) for n, label in labels.items()]


def share_within(ranked: RankedPages) -> tuple[int, float]:
    """A number of clicks, and the share of the pages that it reaches."""
    return MOST_CLICKS, float(np.mean(ranked.depth <= MOST_CLICKS))


def concentration_bars(ranked: RankedPages) -> list[Bar]:
    """The best 10 pages, the next 90, the next 900 and so on."""
    scores, size = np.sort(ranked.pagerank)[::-1], len(ranked.pagerank)
    cuts = [0, *(10**power for power in range(1, 10) if 1.5 * 10**power < size), size]
    return [
        _bar(f"Ranked {start + 1:,} to {end:,}", scores[start:end], size)
        for start, end in pairwise(cuts)
        if end > start
    ]


def _bar(label: str, scores: NDArray[np.float64], total: int) -> Bar:
    return Bar(label, len(scores), len(scores) / total, float(scores.sum()))


def rank_curve(ranked: RankedPages) -> RankCurve | None:
    if ranked.requests < 2 or not ranked.fetch_order.any():
        return None
    gains = np.bincount(ranked.fetch_order, ranked.pagerank, ranked.requests + 1)[1:]
    # Denser at the start, where the curves rise steeply.
    steps = np.unique(np.rint(np.linspace(0, 1, _CURVE_STEPS) ** 2 * len(gains))).astype(int)
    actual, ideal = (np.append(0, g.cumsum()) / gains.sum() for g in (gains, -np.sort(-gains)))
    curves = [list(zip(steps / len(gains), curve[steps], strict=True)) for curve in (actual, ideal)]
    return RankCurve(ranked.requests, curves[0], curves[1], int(np.searchsorted(actual, 0.5)))
