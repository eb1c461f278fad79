"""`rank --ray`: every shard runs the ordinary job on its own part of the graph."""

import logging
import secrets
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from crawlrank.cluster import overview
from crawlrank.cluster.rank.actor import ShardRanker
from crawlrank.cluster.runtime import Unreachable
from crawlrank.cluster.shards import Shards, open_shards, relay_log
from crawlrank.config.settings import Settings
from crawlrank.jobs.rank.job import Scorer
from crawlrank.jobs.rank.outcome import Outcome
from crawlrank.storage.database import Connection, set_meta, transaction
from crawlrank.storage.runs import finish_run, recorded_run
from crawlrank.storage.shards.catalog import NamedTopic, named_topics, write_top

log = logging.getLogger(__name__)

_ATTEMPTS = 3


@contextmanager
def scorer_in_shards(
    path: Path, db: Connection, chosen: Mapping[str, Any], stop: threading.Event | None = None
) -> Iterator[Scorer]:
    with open_shards(path, db, chosen) as shards, shards.running("rank", actor=ShardRanker):
        shards.stop = stop or shards.stop
        shards.require_consistent()
        overview.note_changes(db, shards)
        yield partial(_score, shards)


def _score(
    shards: Shards, db: Connection, settings: Settings, kind: str, basis: list[Any]
) -> Outcome:
    public = settings.public(ranking_only=True)
    with recorded_run(db, kind, public) as run:
        topics = named_topics(db)
        parts = _rank_all_parts(shards, Settings(**public), topics, token := secrets.token_hex(8))
        relay_log(shards.each("take_log")[0])  # they all say the same
        best = {(by, 0): overview.merged_top(shards, by) for by in ("pagerank", "authority", "hub")}
        best |= {("topic", t.id): overview.merged_top(shards, "pagerank", t.name) for t in topics}
        overview.save_status(db, shards)
    counts = Counter[str]()
    for part in parts:
        counts.update(part.counts)
    outcome = parts[0]._replace(counts=dict(counts))
    with transaction(db):
        for (by, topic), rows in best.items():
            write_top(db, by, topic, rows)
        set_meta(db, rank_basis=basis, rank_token=token)
        finish_run(db, run, "done", *outcome)
    return outcome


def _rank_all_parts(
    shards: Shards, settings: Settings, topics: list[NamedTopic], token: str
) -> list[Outcome]:
    """The parts advance in step and keep their state in memory, so if one dies, all start again."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            actors = list(shards.actors.values())
            return shards.each("rank", actors, settings, topics, token)
        except Unreachable as error:
            if not attempts_left or shards.down():
                raise
            log.warning("%s; ranking again", error)
            shards.replace_actors()
    raise AssertionError
