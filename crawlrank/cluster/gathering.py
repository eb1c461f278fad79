"""`gather`: all the shards as one ordinary database."""

import logging
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from crawlrank.analysis.ranking.folding import follow
from crawlrank.cluster import overview
from crawlrank.cluster.crawl.messages import Message
from crawlrank.cluster.partition import Part
from crawlrank.cluster.shard import PIECE_BYTES
from crawlrank.cluster.shards import Shards, open_shards
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import Settings
from crawlrank.config.wording import counted
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.messages import REDIRECT_LOOP
from crawlrank.storage.bulk import id_limit
from crawlrank.storage.codes import State
from crawlrank.storage.crawl.checkpoint import open_checkpoint
from crawlrank.storage.crawl.links import read_redirects
from crawlrank.storage.database import (
    Connection,
    connect,
    get_meta,
    require_writable,
    set_meta,
    transaction,
)
from crawlrank.storage.locks import exclusive
from crawlrank.storage.queries.freshness import scores_are_stale
from crawlrank.storage.queries.head import cluster_of
from crawlrank.storage.remembered import settings_for
from crawlrank.storage.runs import finish_run, start_run
from crawlrank.storage.shards import merging, outbox
from crawlrank.storage.shards.catalog import named_topics, replace_topics

log = logging.getLogger(__name__)

_REMEMBERED = ("settings", "extraction", "credentials_for", "needs_proxy")
_OF_THE_RANKING = ("ranked_flags", "ranked_damping")


def gather(path: Path, out: Path, chosen: Mapping[str, Any], *, partial: bool) -> None:
    """`out` appears whole or not at all."""
    with connect(path, sharded=True) as head:
        if not cluster_of(head):
            raise CrawlrankError(f"{path} is not in shards, so there is nothing to gather")
        require_writable(out)
        if out.exists():
            raise CrawlrankError(f"{out} exists already, and `gather` writes a new file")
        with (
            exclusive(path, "crawl"),
            exclusive(path, "rank"),
            open_shards(path, head, chosen, may_lack=partial) as shards,
            shards.running("crawl", "rank"),
            tempfile.TemporaryDirectory(prefix=f"{out.name}-", dir=out.resolve().parent) as folder,
        ):
            if not partial:
                shards.require_consistent()
                overview.note_changes(head, shards)
            merged = Path(folder, "merged.db")
            with connect(merged, create=True) as db:
                merging.copy_runs(head, db)
                run = start_run(db, "gather", {})
                is_ranked = _merge(head, shards, db, merged, may_keep_scores=not partial)
                urls = id_limit(db) - 1
                finish_run(db, run, "done", {"shards": len(shards.locations), "urls": urls})
            merged.rename(out)
    log.info(
        f"gathered {counted(len(shards.locations), 'shard')} into {out}: {counted(urls, 'URL')}"
    )
    if not is_ranked:
        log.info("now run `crawlrank rank %s`", shlex.quote(str(out)))


def _merge(
    head: Connection, shards: Shards, db: Connection, merged: Path, *, may_keep_scores: bool
) -> bool:
    """Returns whether the scores are up to date."""
    bases = shards.ask(get_meta, "rank_basis")
    # A `rank` that was killed may have left some shards with new scores, and some with old ones.
    has_scores = may_keep_scores and bases[0] and all(b and b[2] == bases[0][2] for b in bases)
    by_shard = dict(zip(shards.actors, shards.ask(outbox.read_numbers), strict=True))
    merger, messages = merging.Merger(db, shards.count), []
    for number in shards.actors:
        file = _download(shards, number, merged.with_name(f"{number}.db"))
        merger.add(file, number, Part(number, shards.count).owns)
        with connect(file, sharded=True) as shard:
            applied = {other: numbers.received[number] for other, numbers in by_shard.items()}
            messages += outbox.read_unapplied(shard, applied)
        file.unlink()
    merger.finish(with_scores=bool(has_scores))
    with transaction(db):
        set_meta(db, **{key: value for key in _REMEMBERED if (value := get_meta(head, key))})
        replace_topics(db, named_topics(head))
        if len(shards.actors) < shards.count:
            merging.mark_sitemaps_unread(db)  # they may list pages of a lost shard
        redirects = read_redirects(db, id_limit(db))
        loops = np.flatnonzero((redirects != 0) & (follow(redirects) == np.arange(len(redirects))))
        merging.mark_redirect_loops(db, loops, REDIRECT_LOOP.reason)
    is_published = has_scores and bases[0][2] == get_meta(head, "rank_token")
    is_fresh = is_published and not scores_are_stale(head) and not messages
    if not is_fresh:
        _catch_up(merged, settings_for(head, {}).settings, messages)
    if has_scores:
        set_meta(db, rank_basis=[get_meta(db, "revision") - (not is_fresh), bases[0][1]])
        set_meta(db, **{key: shards.ask(get_meta, key)[0] for key in _OF_THE_RANKING})
    return bool(is_fresh)


def _download(shards: Shards, number: int, copy: Path) -> Path:
    with copy.open("wb") as file:
        while True:
            call = shards.actors[number].call("read", file.tell())
            if file.write(shards.results({number: call})[0]) < PIECE_BYTES:
                return copy


def _catch_up(path: Path, settings: Settings, messages: list[bytes]) -> None:
    """What the shards had left: apply the messages, judge their URLs, and find depths."""
    with open_checkpoint(path) as store:
        crawl = CrawlState(settings, store, run=0)
        crawl.load_seeds()
        crawl.is_refresh = bool(get_meta(store.db, "refreshing"))
        crawl.sitemaps.load(list(crawl.seeds.values()), read_again=False)
        rows = crawl.frontier.rows  # one without flags was withdrawn
        unclaimed = np.flatnonzero((rows["state"] == State.NEW) & (rows["flags"] != 0))
        crawl.discovery.judge(store.urls(unclaimed.astype(np.int32)))
        for message in map(Message.unpack, messages):
            # Until now, the virtual page stood for its cash.
            crawl.frontier.virtual_cash = max(crawl.frontier.virtual_cash - message.cash, 0)
            message.add_to(crawl)
        crawl.update_depths()
        crawl.flush()
