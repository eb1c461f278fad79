"""Carrying parcels between shards, each exactly once.

A sender numbers its parcels for each receiver and offers them until the receiver has stored them.
A receiver stores the number of the last one it opened in the same commit as all that it did with
them, and ignores any that it has seen.
"""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress

from crawlrank.cluster.actors import Actor, Unreachable
from crawlrank.cluster.partition import Part
from crawlrank.storage.database import Connection
from crawlrank.storage.shards import outbox
from crawlrank.storage.shards.outbox import Ledger, Numbered

_RETRY_SECONDS = 0.2


class Post:
    """`receive` and `note_commit` may be called from any thread, the rest from the engine's."""

    def __init__(self, db: Connection, part: Part, shards: Sequence[Actor]) -> None:
        self.part = part
        self.failure: Exception | None = None
        self._db = db
        self._ledger = outbox.read_ledger(db)
        self._stored = self._ledger.copy()
        self._inbox: list[tuple[int, int, bytes]] = []
        self._changed = threading.Condition()
        self._is_closed = False
        for number, shard in enumerate(shards):
            if number != part.number:
                threading.Thread(target=self._carry, args=(number, shard), daemon=True).start()

    @property
    def is_empty(self) -> bool:
        return not self._inbox and self._ledger.delivered == self._ledger.sent

    def enter(self, parcels: Mapping[int, bytes]) -> tuple[Ledger, list[tuple[int, int, bytes]]]:
        """Number the parcels of a commit. Returns what that commit must store."""
        for shard in parcels:
            self._ledger.sent[shard] += 1
        rows = [(shard, self._ledger.sent[shard], parcel) for shard, parcel in parcels.items()]
        return self._ledger.copy(), rows

    def note_commit(self, ledger: Ledger, commit: Future[None]) -> None:
        if commit.exception():
            return
        with self._changed:
            self._stored = Ledger(*map(_furthest, self._stored, ledger))
            self._changed.notify_all()

    def receive(self, sender: int, parcels: Sequence[Numbered]) -> int:
        """Wait until they are stored. Returns the number of the sender's last one that is."""
        with self._changed:
            self._inbox += [(sender, *parcel) for parcel in parcels]
            last = parcels[-1][0]
            self._changed.wait_for(lambda: self._is_closed or self._stored.received[sender] >= last)
            return self._stored.received[sender]

    def take_new(self) -> list[bytes]:
        """The caller must have opened these before it commits."""
        with self._changed:
            arrived, self._inbox = self._inbox, []
        received, new = self._ledger.received, []
        for sender, number, parcel in arrived:
            if number == received[sender] + 1:
                received[sender] = number
                new.append(parcel)
        return new

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _carry(self, number: int, shard: Actor) -> None:
        delivered = self._ledger.delivered
        try:
            while parcels := self._next_parcels(number):
                stored = 0
                with suppress(Unreachable):
                    stored = shard.call("deliver", self.part.number, parcels).result()
                delivered[number] = max(delivered[number], stored)
                if stored < parcels[-1][0]:  # it is starting, or has stopped
                    with self._changed:
                        self._changed.wait_for(lambda: self._is_closed, _RETRY_SECONDS)
        except Exception as error:
            self.failure = error

    def _next_parcels(self, shard: int) -> list[Numbered]:
        done = self._ledger.delivered[shard]
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or self._stored.sent[shard] > done)
            return [] if self._is_closed else outbox.read_parcels(self._db, shard, done)


def _furthest(first: list[int], second: list[int]) -> list[int]:
    return list(map(max, first, second))
