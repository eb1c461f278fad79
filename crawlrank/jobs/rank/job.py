"""The `rank` job."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crawlrank.config.errors import UsageError
from crawlrank.config.settings import DECLARATIONS, PLACEMENT, Settings, flag
from crawlrank.config.sources import chosen_settings
from crawlrank.config.wording import counted
from crawlrank.jobs.rank.outcome import Outcome
from crawlrank.storage.database import Connection, connect, get_meta
from crawlrank.storage.locks import exclusive
from crawlrank.storage.remembered import announce_inherited, remember, settings_for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RankSummary:
    ranked: bool  # False if nothing had changed
    seconds: float = 0.0
    pages: int = 0
    links: int = 0
    iterations: int = 0
    residual: float = 0.0


Scorer = Callable[[Connection, Settings, str, list[Any]], Outcome]
OpenScorer = Callable[[Path, Connection, Mapping[str, Any]], AbstractContextManager[Scorer]]


def ranking_settings(arguments: Mapping[str, Any]) -> dict[str, Any]:
    chosen = chosen_settings(arguments)
    if others := (arguments.keys() & DECLARATIONS) - _settings_of_rank(chosen).keys():
        raise UsageError(f"{flag(min(others))} is a setting of `crawl`, not of `rank`")
    return _settings_of_rank(chosen)


def _settings_of_rank(chosen: Mapping[str, Any]) -> dict[str, Any]:
    return {n: value for n, value in chosen.items() if DECLARATIONS[n].ranking or n in PLACEMENT}


def rank(
    path: Path,
    chosen: Mapping[str, Any],
    kind: str = "rank",
    *,
    force: bool = False,
    after_crawl: bool = False,
    in_shards: OpenScorer | None = None,
) -> RankSummary:
    """`kind` is `rank`, `reverse` or `by-host`. `in_shards` scores pages that are elsewhere."""
    started = time.monotonic()
    with (
        connect(path, sharded=in_shards is not None) as db,
        exclusive(path, "rank", wait=after_crawl),
        in_shards(path, db, chosen) if in_shards else nullcontext(_score_here) as score,
    ):
        resolved = settings_for(db, chosen)
        if not after_crawl:
            announce_inherited(resolved, ranking_only=True)
        # All that the scores depend on. Read before the graph, so that it is never the newer.
        basis = [get_meta(db, "revision"), resolved.settings.public(ranking_only=True)]
        if not force and get_meta(db, f"{kind}_basis") == basis:
            log.info("the scores are up to date")
            return RankSummary(ranked=False)
        counts, iterations, residual = score(db, resolved.settings, kind, basis)
        if kind == "rank":
            remember(db, chosen)
    seconds = time.monotonic() - started
    nodes = counted(counts["nodes"], "host" if kind == "by-host" else "page")
    log.info(f"ranked {nodes} and {counted(counts['links'], 'link')} in {seconds:.1f} s")
    return RankSummary(True, seconds, counts["nodes"], counts["links"], iterations, residual)


def rank_after_crawl(
    path: Path, chosen: Mapping[str, Any], in_shards: OpenScorer | None = None
) -> None:
    """`chosen` has the crawl's settings."""
    if chosen.get("rank", True):
        rank(path, _settings_of_rank(chosen), after_crawl=True, in_shards=in_shards)


def _score_here(db: Connection, settings: Settings, kind: str, basis: list[Any]) -> Outcome:
    from crawlrank.jobs.rank.scoring import score  # an idle run under cron need not load Numba

    return score(db, settings, kind, basis)
