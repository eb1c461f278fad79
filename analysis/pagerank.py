"""PageRank: plain, by topic or personalised, by Gauss-Seidel sweeps over the residual.

Let G be one step of the surfer, who follows a link with probability d and otherwise, or at a dead
end, teleports. PageRank is the x with G x = x and sum 1. Beside the scores x, the solver keeps

    residual = G x - x.

A sweep adds a node's residual to its score and passes it along the node's links, so the graph is
never transposed, and regions that have settled are skipped. G shrinks any vector that sums to 0
by the factor d in L1, so scores that sum to 1 are within |residual| / (1 - d) of the answer.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from crawlrank.analysis import push
from crawlrank.analysis.graph import Floats, Graph
from crawlrank.analysis.threads import Team, cores
from crawlrank.config.errors import CrawlrankError, UsageError

TOLERANCE = 1e-9
MAX_SWEEPS = 100_000
# The most that a sweep may skip, as a share of the residual. Below a half, it always moves both
# positive and negative residual, and these cancel when they teleport.
SKIPPED = 0.45
# Over-relaxation saves a third of the work on cnr-2000, where 1.45 is slower and 1.6 stalls.
BOOST = 1.3
SLOW = 0.45  # it only hurts while sweeps shrink the residual by a better factor than this
TRIAL = 10  # it is dropped if it falls behind power iteration over this many sweeps


@dataclass(frozen=True)
class Solution:
    scores: Floats
    iterations: int  # sweeps, for the column that took most
    residual: float  # a bound on the L1 error of every column


def pagerank(
    graph: Graph,
    teleport: Floats | None = None,
    damping: float = 0.85,
    start: Floats | None = None,
) -> Solution:
    """The share of time that a random surfer spends on each node (Brin and Page, 1998).

    `teleport` holds n non-negative weights, or n x k for k rankings; by default all are equal.
    The scores have the same shape, and so does `start`, earlier scores to set out from.
    """
    if not 0 <= damping < 1:
        raise UsageError(f"The damping must be at least 0 and below 1, not {damping}.")
    teleport = np.broadcast_to(1.0, graph.size) if teleport is None else teleport
    if not teleport.size:
        return Solution(np.zeros(teleport.shape), 0, 0.0)
    jumps = teleport.reshape(graph.size, -1).T
    starts = None if start is None else start.reshape(teleport.shape).reshape(graph.size, -1).T
    scores = np.zeros(jumps.shape)
    links = _Links.of(graph, float(damping))

    def solve(column: int) -> tuple[int, float]:
        # Whole columns are the better way to share out the work, when there are several.
        with Team(graph, split=len(jumps) == 1) as team:
            surfer = _Surfer(links, team, jumps[column], scores[column])
            return surfer.solve(None if starts is None else starts[column])

    if len(jumps) == 1:
        outcomes = [solve(0)]
    else:
        with ThreadPoolExecutor(cores()) as pool:
            outcomes = list(pool.map(solve, range(len(jumps))))
    sweeps, bounds = zip(*outcomes, strict=True)
    return Solution(scores.T.reshape(teleport.shape), max(sweeps), max(bounds))


@dataclass(frozen=True)
class _Links:
    """What all columns share."""

    graph: Graph
    damping: float
    shares: Floats  # the part of a node's score that follows a link of weight 1; 0 at a dead end
    gains: Floats  # the step that clears a residual of 1, given that self-links return some

    @classmethod
    def of(cls, graph: Graph, damping: float) -> "_Links":
        totals, loops = np.empty(graph.size), np.empty(graph.size)
        arrays = graph.kernel_arrays()
        with Team(graph) as team:
            team.run(lambda _, stripes: push.weigh(stripes, *arrays, totals, loops))
        if graph.weights is not None and not np.all(
            (totals == 0) | ((totals > 1e-200) & (totals < 1e200))
        ):
            return cls.of(_rescaled(graph, graph.weights), damping)
        shares = np.divide(damping, totals, out=totals, where=totals > 0)
        loops *= shares
        gains = np.reciprocal(np.subtract(1, loops, out=loops), out=loops)
        return cls(graph, damping, shares, gains)


def _rescaled(graph: Graph, weights: Floats) -> Graph:
    """The same walk with each node's heaviest link weighing 1, so that no sum overflows."""
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise UsageError("Link weights must be finite and not negative.")
    sources = np.repeat(np.arange(graph.size), np.diff(graph.offsets))
    heaviest = np.full(graph.size, np.finfo(float).smallest_subnormal)
    np.maximum.at(heaviest, sources, weights)
    return replace(graph, weights=weights / heaviest[sources])


class _Surfer:
    """Solves one column into `scores`, which come as zeros."""

    def __init__(self, links: _Links, team: Team, teleport: Floats, scores: Floats) -> None:
        self.links, self.team, self.scores = links, team, scores
        self.arrays = links.graph.kernel_arrays()
        self.teleport = np.empty(len(scores))
        if not _normalise(teleport, self.teleport):
            raise UsageError("Teleport weights must be finite and not all zero.")
        # A part's row holds the residual of its own nodes, and what it sends to the other's.
        self.residual = np.zeros((team.parts, len(scores)))
        self.previous = np.zeros(len(scores), np.float32)
        self.sweeps = 0
        # What rounding can hide from `_measure`: half a unit a link, twice, and a few float steps.
        self.rounding = len(links.graph.targets) * push.UNIT + 32 * float(np.finfo(float).eps)

    def solve(self, start: Floats | None) -> tuple[int, float]:
        """Returns the number of sweeps and the bound on the error."""
        slack = 1 - self.links.damping
        allowed = TOLERANCE * slack - self.rounding
        if start is not None and _normalise(start, self.scores):
            total, norm = self._measure()
        else:
            total, norm = self._settle(1.0)
        # The running residual gathers rounding errors, so only a fresh one may end the search.
        while not norm <= allowed:
            if allowed <= 0 or self.sweeps >= MAX_SWEEPS or not np.isfinite(norm):
                raise CrawlrankError(
                    f"PageRank cannot get within {TOLERANCE:g} of the answer at a damping of "
                    f"{self.links.damping}. Lower the damping."
                )
            self._improve(total, norm, 0.95 * allowed)
            self.scores /= self.scores.sum()
            total, norm = self._measure()
        return self.sweeps, (norm + self.rounding) / slack

    def _improve(self, total: float, norm: float, goal: float) -> None:
        """Sweep until the residual, whose sum and norm are given, is `goal` times the scores."""
        damping, graph = self.links.damping, self.links.graph
        work = len(graph.targets) + push.NODE_COST * graph.size
        mass = float(self.scores.sum())
        boost, trusted = 1.0, True
        errors: list[float] = []
        while norm > goal * mass and self.sweeps < MAX_SWEEPS:
            grown, linked = self._sweep(SKIPPED * norm / work, boost)
            mass += grown
            # Whatever followed no link teleports, which brings the residual's sum back to 0.
            total, norm = self._settle(grown - damping * linked - total)
            errors.append(norm / mass)
            if len(errors) > TRIAL and errors[-1] > errors[-1 - TRIAL] * damping**TRIAL:
                boost, trusted = 1.0, False  # overshooting can diverge on directed cycles
            elif trusted and len(errors) > 2 and errors[-1] > errors[-3] * SLOW**2:
                boost = BOOST

    def _sweep(self, threshold: float, boost: float) -> tuple[float, float]:
        self.sweeps += 1
        shared = (*self.arrays, self.links.shares, self.links.gains, self.scores)
        return _added(
            self.team.run(
                lambda part, stripes: push.sweep(
                    stripes, *shared, self.residual[part], self.previous, threshold, boost
                )
            )
        )

    def _settle(self, jumping: float) -> tuple[float, float]:
        inboxes = self.residual[::-1] if self.team.parts == 2 else self.residual[:, :0]
        return _added(
            self.team.run(
                lambda part, stripes: push.settle(
                    stripes, self.residual[part], inboxes[part], self.teleport, jumping
                )
            )
        )

    def _measure(self) -> tuple[float, float]:
        """Work out the residual afresh from the scores. Returns its sum and its norm."""
        arrived = self.residual.view(np.int64)
        shared = (*self.arrays, self.links.shares, self.scores)

        def follow(part: int, stripes: push.Indices) -> None:
            arrived[part] = 0
            push.follow(stripes, *shared, arrived[part])
            np.multiply(arrived[part], push.UNIT, out=self.residual[part])

        self.team.run(follow)
        self.residual[0] -= self.scores
        return self._settle(-float(self.residual.sum()))


def _normalise(weights: Floats, out: Floats) -> bool:
    """Scale `weights` to sum 1 in `out`, or return False if they have no such scale."""
    most = weights.max()
    if not 0 < most < np.inf:
        return False
    np.divide(weights, most, out=out)  # first, so that the sum cannot overflow
    out /= out.sum()
    return True


def _added(pairs: list[tuple[float, float]]) -> tuple[float, float]:
    return sum(first for first, _ in pairs), sum(second for _, second in pairs)
