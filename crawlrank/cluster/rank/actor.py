"""A shard's actor during a ranking."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from crawlrank.cluster.rank.inbox import Inbox
from crawlrank.cluster.runtime import Actor
from crawlrank.cluster.shard import Shard
from crawlrank.config.settings import Settings
from crawlrank.jobs.rank.outcome import Outcome
from crawlrank.storage.database import connect, get_meta, transaction
from crawlrank.storage.shards.catalog import NamedTopic, replace_topics


class ShardRanker(Shard):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._inbox = Inbox()

    def rank(
        self, shards: Sequence[Actor], settings: Settings, topics: list[NamedTopic], token: str
    ) -> Outcome:
        """Its part of the graph, while every other shard does the same."""
        # Imported here, since the driver need not load Numba.
        from crawlrank.cluster.rank.build_graph import ShardGraphBuilder
        from crawlrank.cluster.rank.exchange import Exchange
        from crawlrank.jobs.rank.scoring import score

        self._claim()
        builder = partial(ShardGraphBuilder, Exchange(self._part, shards, self._inbox))
        with connect(self._path, sharded=True) as db:
            with transaction(db):
                replace_topics(db, topics)
            basis = [get_meta(db, "revision"), settings.public(ranking_only=True), token]
            return score(db, settings, "rank", basis, builder)

    def deliver(self, step: int, sender: int, value: Any) -> None:
        self._inbox.put(step, sender, value)

    def close(self) -> None:
        self._inbox.close()
        super().close()
