"""Delivering messages between shards, each exactly once.

A sender numbers its messages for each receiver and offers them until the receiver has stored them.
A receiver stores the number of the last one it applied in the same commit as all that it did with
them, and ignores any that it has seen.
"""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress

from crawlrank.cluster.partition import Part
from crawlrank.cluster.runtime import Actor, Unreachable
from crawlrank.storage.database import Connection
from crawlrank.storage.shards import outbox
from crawlrank.storage.shards.outbox import Numbered, SequenceNumbers

_RETRY_SECONDS = 0.2


class Delivery:
    """`receive` and `note_commit` may be called from any thread, the rest from the engine's."""

    def __init__(self, db: Connection, part: Part, shards: Sequence[Actor]) -> None:
        self.part = part
        self.failure: Exception | None = None
        self._db = db
        self._numbers = outbox.read_numbers(db)
        self._stored = self._numbers.copy()
        self._inbox: list[tuple[int, int, bytes]] = []
        self._changed = threading.Condition()
        self._is_closed = False
        for number, shard in enumerate(shards):
            if number != part.number:
                threading.Thread(
                    target=self._keep_sending, args=(number, shard), daemon=True
                ).start()

    @property
    def is_empty(self) -> bool:
        return not self._inbox and self._numbers.delivered == self._numbers.sent

    def number(
        self, messages: Mapping[int, bytes]
    ) -> tuple[SequenceNumbers, list[tuple[int, int, bytes]]]:
        """Number the messages of a commit. Returns what that commit must store."""
        for shard in messages:
            self._numbers.sent[shard] += 1
        rows = [(shard, self._numbers.sent[shard], message) for shard, message in messages.items()]
        return self._numbers.copy(), rows

    def note_commit(self, numbers: SequenceNumbers, commit: Future[None]) -> None:
        if commit.exception():
            return
        with self._changed:
            self._stored = SequenceNumbers(*map(_furthest, self._stored, numbers))
            self._changed.notify_all()

    def receive(self, sender: int, messages: Sequence[Numbered]) -> int:
        """Wait until they are stored. Returns the number of the sender's last one that is."""
        with self._changed:
            self._inbox += [(sender, *message) for message in messages]
            last = messages[-1][0]
            self._changed.wait_for(lambda: self._is_closed or self._stored.received[sender] >= last)
            return self._stored.received[sender]

    def take_new(self) -> list[bytes]:
        """The caller must have applied these before it commits."""
        with self._changed:
            arrived, self._inbox = self._inbox, []
        received, new = self._numbers.received, []
        for sender, number, message in arrived:
            if number == received[sender] + 1:
                received[sender] = number
                new.append(message)
        return new

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _keep_sending(self, number: int, shard: Actor) -> None:
        delivered = self._numbers.delivered
        try:
            while messages := self._next_messages(number):
                stored = 0
                with suppress(Unreachable):
                    stored = shard.call("deliver", self.part.number, messages).result()
                delivered[number] = max(delivered[number], stored)
                if stored < messages[-1][0]:  # it is starting, or has stopped
                    with self._changed:
                        self._changed.wait_for(lambda: self._is_closed, _RETRY_SECONDS)
        except Exception as error:
            self.failure = error

    def _next_messages(self, shard: int) -> list[Numbered]:
        done = self._numbers.delivered[shard]
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or self._stored.sent[shard] > done)
            return [] if self._is_closed else outbox.read_messages(self._db, shard, done)


def _furthest(first: list[int], second: list[int]) -> list[int]:
    return list(map(max, first, second))
