"""How the shards of a ranking talk. All run the same code, and meet at each `swap`.

Across shards a page goes by its *name*: its id in its owner's file, times the number of shards,
plus the owner's number. The name 0 means no page.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from itertools import count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Indices
from crawlrank.analysis.ranking.peers import Peers
from crawlrank.cluster.partition import Part
from crawlrank.cluster.rank.inbox import Inbox
from crawlrank.cluster.runtime import Actor

T = TypeVar("T")
Names = NDArray[np.int64]


class Exchange(Peers):
    def __init__(self, part: Part, shards: Sequence[Actor], inbox: Inbox) -> None:
        self.part, self.count = part, part.of
        self._shards, self._inbox = shards, inbox
        self._steps = count()
        self._sending: list[Future[None]] = []

    def swap(self, values: Sequence[T]) -> list[T]:
        """Give each shard its value, and return what each gave this one."""
        return self._step(dict(enumerate(values)), self.count)

    def everyone(self, value: T) -> list[T]:
        """By way of the first shard, which takes 2N messages rather than N squared."""
        all_or_none = self.count if self.part.number == 0 else 0
        values = self._step({0: value}, all_or_none)
        return self._step(dict.fromkeys(range(all_or_none), values), 1)[0]

    def name(self, pages: NDArray[np.integer]) -> Names:
        """Of own pages."""
        return pages.astype(np.int64) * self.count + self.part.number

    def is_foreign(self, names: Names) -> NDArray[np.bool_]:
        foreign: NDArray[np.bool_] = (names != 0) & (names % self.count != self.part.number)
        return foreign

    def split(self, keys: NDArray[np.integer]) -> list[Indices]:
        """For each shard, the positions of the names or other keys that fall to it."""
        shards = (keys % self.count).astype(np.int16)
        ends = np.cumsum(np.bincount(shards, minlength=self.count))
        return np.split(np.argsort(shards, kind="stable"), ends[:-1])

    def route(self, keys: Names, *columns: NDArray[Any]) -> list[NDArray[Any]]:
        """Send each row to the shard that its key falls to. Returns the rows for this one."""
        parts = self.swap([[c[rows] for c in (keys, *columns)] for rows in self.split(keys)])
        return [np.concatenate(column) for column in zip(*parts, strict=True)]

    def _step(self, values: Mapping[int, T], senders: int) -> list[T]:
        """Send the values to their shards, and wait for one from each of the first `senders`."""
        step, me = next(self._steps), self.part.number
        for number, value in values.items():
            if number == me:
                self._inbox.put(step, me, value)
            else:
                self._sending.append(self._shards[number].call("deliver", step, me, value))
        while True:
            received = self._inbox.take(step, senders, seconds=1)
            # Raises if a value could not be sent, which would leave its receiver waiting.
            self._sending = [call for call in self._sending if not call.done() or call.result()]
            if received is not None:
                return received


class RemoteRows:
    """The rows, in arrays that their owners keep, of the pages with these distinct names."""

    def __init__(self, exchange: Exchange, names: Names) -> None:
        self._exchange, self._size = exchange, len(names)
        self._positions = exchange.split(names)
        # For each shard, the rows here that it refers to: page ids, unless they are changed.
        self.rows: list[NDArray[Any]] = exchange.swap(
            [(names[positions] // exchange.count).astype(np.int32) for positions in self._positions]
        )

    def pull(self, array: NDArray[Any]) -> NDArray[Any]:
        """For each name, its row in its owner's `array`."""
        values = np.empty((self._size, *array.shape[1:]), array.dtype)
        parts = self._exchange.swap([array[rows] for rows in self.rows])
        for positions, part in zip(self._positions, parts, strict=True):
            values[positions] = part
        return values

    def push(self, values: NDArray[Any], into: NDArray[Any], combine: np.ufunc) -> None:
        """Combine each name's value with its row in its owner's array `into`."""
        parts = self._exchange.swap([values[positions] for positions in self._positions])
        for rows, part in zip(self.rows, parts, strict=True):
            into[rows] = combine(into[rows], part)


class GraphPeers(Peers):
    def __init__(self, exchange: Exchange, nodes: NDArray[np.int32], ghosts: Names) -> None:
        """`nodes` has the ids of the own nodes, ascending."""
        self.count, self.ghosts = exchange.count, len(ghosts)
        self._exchange, self._size = exchange, len(nodes)
        self._remote = RemoteRows(exchange, ghosts)
        self._remote.rows = [np.searchsorted(nodes, pages) for pages in self._remote.rows]

    def everyone(self, value: T) -> list[T]:
        return self._exchange.everyone(value)

    def with_ghosts(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([values, self._remote.pull(values)])

    def hand_over(self, values: NDArray[Any]) -> NDArray[Any]:
        self._remote.push(values[self._size :], values, np.add)
        values[self._size :] = 0
        return values[: self._size]
