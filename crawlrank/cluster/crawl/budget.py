"""Sharing `--max-pages` among shards, so that together they fetch exactly that many."""

import math
from itertools import count


class PageBudget:
    """Invariant: the pages that the shards may take, as far as each knows, fit in the budget."""

    def __init__(self, pages: int | None, shards: int) -> None:
        self._pages = pages
        self._held = [0] * shards
        self._had = [0] * shards  # as last confirmed
        self._taken = [0] * shards
        self._has_work = [True] * shards
        self._last_spare = [0] * shards  # when each last left some of its allowance unused
        self._clock = count(1)

    def allowance(self, shard: int) -> float:
        """To be sent to the shard. A lower one frees pages only when `note` confirms it."""
        if self._pages is None:
            return math.inf
        share = 0
        if self._has_work[shard]:
            # The last few pages go round, so that a shard that must wait does not sit on them.
            busy = [number for number, has_work in enumerate(self._has_work) if has_work]
            busy.sort(key=self._last_spare.__getitem__)
            each, rest = divmod(self._pages - sum(self._taken), len(busy))
            share = each + (busy.index(shard) < rest)
        free = self._pages - sum(self._held) + self._held[shard]
        allowance = min(self._taken[shard] + share, free)
        self._held[shard] = max(self._held[shard], allowance)
        return allowance

    def note(self, shard: int, allowance: float, taken: int, *, has_work: bool) -> None:
        """The shard had taken this many when it got that allowance."""
        if self._pages is not None:
            if taken < self._had[shard]:
                self._last_spare[shard] = next(self._clock)
            self._held[shard] = self._had[shard] = max(int(allowance), taken)
            self._taken[shard], self._has_work[shard] = taken, has_work
