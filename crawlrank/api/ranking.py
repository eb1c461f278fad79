"""The `rank` job."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crawlrank.config.errors import UsageError
from crawlrank.config.settings import DECLARATIONS, flag
from crawlrank.config.sources import chosen_settings
from crawlrank.config.wording import counted
from crawlrank.storage.database import connect, get_meta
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


def ranking_settings(arguments: Mapping[str, Any]) -> dict[str, Any]:
    chosen = chosen_settings(arguments)
    for name in arguments.keys() & DECLARATIONS:
        if not DECLARATIONS[name].ranking:
            raise UsageError(f"{flag(name)} is a setting of `crawl`, not of `rank`")
    return {name: value for name, value in chosen.items() if DECLARATIONS[name].ranking}


def rank(
    path: Path,
    chosen: Mapping[str, Any],
    kind: str = "rank",
    *,
    force: bool = False,
    after_crawl: bool = False,
) -> RankSummary:
    """`kind` is `rank`, `reverse` or `by-host`."""
    started = time.monotonic()
    with connect(path) as db, exclusive(path, "rank", wait=after_crawl):
        resolved = settings_for(db, chosen)
        if not after_crawl:
            announce_inherited(resolved, ranking_only=True)
        # All that the scores depend on. Read before the graph, so that it is never the newer.
        basis = [get_meta(db, "revision"), resolved.settings.public(ranking_only=True)]
        if not force and get_meta(db, f"{kind}_basis") == basis:
            log.info("the scores are up to date")
            return RankSummary(ranked=False)
        from crawlrank.api.scoring import score  # an idle run under cron need not load Numba

        counts, solution = score(db, resolved.settings, kind, basis)
        if kind == "rank":
            remember(db, chosen)
    seconds = time.monotonic() - started
    nodes = counted(counts["nodes"], "host" if kind == "by-host" else "page")
    log.info(f"ranked {nodes} and {counted(counts['links'], 'link')} in {seconds:.1f} s")
    return RankSummary(
        True, seconds, counts["nodes"], counts["links"], solution.iterations, solution.residual
    )
