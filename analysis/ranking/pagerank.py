"""PageRank: plain, by topic or personalised, by Gauss-Seidel sweeps over the residual.

Let G be one step of the surfer, who follows a link with probability d and otherwise, or at a dead
end, teleports. PageRank is the x with G x = x and sum 1. Beside the scores x, the solver keeps

    residual = G x - x.

A sweep adds a node's residual to its score and passes it along the node's links, so the graph is
never transposed, and regions that have settled are skipped. G shrinks any vector that sums to 0
by the factor d in L1, so scores that sum to 1 are within |residual| / (1 - d) of the answer.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from crawlrank.analysis.arrays import Floats
from crawlrank.analysis.compiled.lanes import aligned_zeros
from crawlrank.analysis.ranking import pagerank_kernels
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.analysis.ranking.peers import Peers
from crawlrank.analysis.ranking.threads import Stripes, Team
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import cores

TOLERANCE = 1e-9
MAX_SWEEPS = 100_000
WIDTH = 4  # columns solved side by side, in one AVX register
DRAINED = 1e-3  # scores that sum to less than this have all but vanished
SKIPPED = 0.45  # a sweep skips nodes with less than this share of the mean residual for their work
# Over-relaxation saves a third of the work on cnr-2000, where 1.45 is slower and 1.6 stalls.
BOOST = 1.3
SLOW = 0.42  # it only hurts while sweeps shrink the residual by a better factor than this
TRIAL = 10  # a shortcut is judged against power iteration over this many sweeps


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
    if not graph.peers.total(teleport.size):
        return Solution(np.zeros(teleport.shape), 0, 0.0)
    shape = graph.size, math.prod(teleport.shape[1:])
    jumps = teleport.reshape(shape).T
    starts = None if start is None else start.reshape(shape).T
    scores = np.empty(jumps.shape)
    links = _Links.of(graph, float(damping))
    width = WIDTH if len(jumps) > 2 else 1
    batches = [slice(first, first + width) for first in range(0, len(jumps), width)]

    def solve(batch: slice) -> tuple[int, float]:
        # Whole batches are the better way to share out the work, when there are several.
        with Team(graph, split=len(batches) == 1) as team:
            surfers = _Surfers(links, team, jumps[batch], width)
            bound = surfers.solve(None if starts is None else starts[batch])
        scores[batch] = surfers.scores.T[: len(scores[batch])]
        return surfers.sweeps, bound

    if len(batches) == 1 or graph.peers.count > 1:  # peers must keep in step
        outcomes = list(map(solve, batches))
    else:
        with ThreadPoolExecutor(cores()) as pool:
            outcomes = list(pool.map(solve, batches))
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
            team.run(lambda _, stripes: pagerank_kernels.weigh(stripes, *arrays, totals, loops))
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


class _Pace:
    """Picks the shortcuts for the next sweep, and gives each up if it does not pay.

    Overshooting can diverge on directed cycles, and skipping can stall. Without either, sweeps
    converge on every graph, at the rate of the damping or better.
    """

    def __init__(self, damping: float) -> None:
        self.boost, self.skipped = 1.0, SKIPPED
        self._may_boost = True
        self._expected = damping**TRIAL
        self._errors: list[float] = []

    def observe(self, error: float) -> None:
        errors = self._errors
        errors.append(error)
        progress = error / errors[-1 - TRIAL] if len(errors) > TRIAL else 0
        if not self._may_boost:
            if progress > self._expected**0.5:
                self.skipped = 0.0
        elif progress > self._expected:
            self.boost, self._may_boost = 1.0, False
            errors.clear()
        elif len(errors) > 2 and error > errors[-3] * SLOW**2:
            self.boost = BOOST


class _Surfers:
    """Solves a batch of columns, one in each of `width` lanes."""

    def __init__(self, links: _Links, team: Team, teleports: Floats, width: int) -> None:
        self.links, self.team, self.peers = links, team, links.graph.peers
        self.arrays = links.graph.kernel_arrays()
        self.lanes = (0,) * width
        shape = links.graph.size, width
        self.scores, self.teleport, self.previous = (aligned_zeros(*shape) for _ in range(3))
        if not all(_fill(self.teleport, teleports, self.peers)):
            raise UsageError("Teleport weights must be finite and not all zero.")
        # Each part holds the residual of its own nodes, and what it sends to the other's.
        self.residual = aligned_zeros(team.parts, links.graph.reach, width)
        self.sweeps = 0

    def solve(self, starts: Floats | None) -> float:
        """Leaves the answer in `scores`, and returns the bound on its error."""
        slack = 1 - self.links.damping
        # What rounding can hide from `_measure`: half a unit a link, twice, and a few float steps.
        rounding = float(self.peers.largest(len(self.links.graph.targets))) * pagerank_kernels.UNIT
        rounding += (30 + 2 * self.peers.count) * float(np.finfo(float).eps)
        allowed = TOLERANCE * slack - rounding
        mass = np.zeros(len(self.lanes))
        if starts is not None:
            mass[:] = _fill(self.scores, starts, self.peers)
        # Where there are no scores yet, the whole teleport is residual.
        total, norm = self._measure() if mass.any() else self._settle(1 - mass)
        # The running residual gathers rounding errors, so only a fresh one may end the search.
        while not norm.max() <= allowed:
            if allowed <= 0 or self.sweeps >= MAX_SWEEPS or not np.isfinite(norm).all():
                raise CrawlrankError(
                    f"PageRank cannot get within {TOLERANCE:g} of the answer at a damping of "
                    f"{self.links.damping}. Lower the damping."
                )
            self._improve(mass, total, norm, 0.95 * allowed)
            for lane in self.scores.T:  # only one lane at a time does NumPy add pairwise
                lane /= self.peers.total(lane.sum())
            mass = np.ones(len(self.lanes))
            total, norm = self._measure()
        return float(norm.max() + rounding) / slack

    def _improve(self, mass: Floats, total: Floats, norm: Floats, goal: float) -> None:
        """Sweep until the residual's `norm` is `goal` times `mass`, the sum of the scores."""
        damping, graph = self.links.damping, self.links.graph
        work = self.peers.total(len(graph.targets) + pagerank_kernels.NODE_COST * graph.size)
        pace = _Pace(damping)
        while self.sweeps < MAX_SWEEPS:
            grown, linked = self._sweep(pace.skipped * norm.sum() / work, pace.boost)
            mass = mass + grown
            # Whatever followed no link teleports, which brings the residual's sum back to 0.
            # Skipping can drain a lane's scores, and all zeros solve G x = x too: refill it.
            drained = mass < DRAINED
            total, norm = self._settle(grown - damping * linked - total + drained)
            error = float((norm / np.maximum(mass, DRAINED)).max())
            if not error > goal:
                return
            pace.observe(error)

    def _sweep(self, threshold: float, boost: float) -> Floats:
        self.sweeps += 1
        shared = (self.lanes, *self.arrays, self.links.shares, self.links.gains, self.scores)
        return self._summed(
            lambda part, stripes, sums: pagerank_kernels.sweep(
                stripes, *shared, self.residual[part], self.previous, threshold, boost, sums
            )
        )

    def _settle(self, jumping: Floats) -> Floats:
        self.peers.hand_over(self.residual.swapaxes(0, 1))
        inboxes = self.residual[::-1] if self.team.parts == 2 else self.residual[:, :0]
        return self._summed(
            lambda part, stripes, sums: pagerank_kernels.settle(
                stripes,
                self.lanes,
                self.residual[part],
                inboxes[part],
                self.teleport,
                jumping,
                sums,
            )
        )

    def _measure(self) -> Floats:
        """Work out the residual afresh from the scores. Returns its sum and its norm."""
        scores, unit = self.scores, np.full(len(self.lanes), pagerank_kernels.UNIT)
        if self.peers.count > 1:  # a part holds less than 1, so its unit can be finer
            held = np.maximum(scores.sum(axis=0), pagerank_kernels.UNIT)
            scores, unit = scores / held, unit * held
        shared = (self.lanes, *self.arrays, self.links.shares, scores)

        def follow(part: int, stripes: Stripes, sums: Floats) -> None:
            residual = self.residual[part]
            residual.fill(0)
            arrived, sent = residual.view(np.int64), aligned_zeros(len(self.lanes)).view(np.int64)
            pagerank_kernels.follow(stripes, *shared, arrived, sent)
            residual.ravel()[:] = arrived.ravel()  # in one dimension, NumPy converts in place
            residual *= unit
            sums[0] = sent * unit

        followed, _ = self._summed(follow)
        self.residual[0, : len(scores)] -= self.scores
        return self._settle(1 - followed)

    def _summed(self, work: Callable[[int, Stripes, Floats], None]) -> Floats:
        """Run a kernel that reports up to two sums for each lane, and add up the parts."""
        sums = np.zeros((self.team.parts, 2, len(self.lanes)))
        self.team.run(lambda part, stripes: work(part, stripes, sums[part]))
        return self.peers.total(np.asarray(sums.sum(axis=0)))


def _fill(lanes: Floats, vectors: Floats, peers: Peers) -> list[bool]:
    """Put `vectors`, scaled to sum 1, in the columns of `lanes`, repeating them to fill it.

    Returns for each lane whether its vector could be scaled; if not, the lane is left alone.
    """
    filled = []
    for lane, vector in zip(lanes.T, cycle(vectors)):
        vector = np.array(vector, np.float64)
        most = peers.largest(vector.max(initial=0))
        filled.append(bool(0 < most < np.inf))
        if filled[-1]:
            vector /= most  # first, so that the sum cannot overflow
            np.divide(vector, peers.total(vector.sum()), out=lane)
    return filled
