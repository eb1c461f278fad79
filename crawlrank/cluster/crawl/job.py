"""`crawl --ray`: an ordinary run, whose pages are in shards."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from crawlrank.cluster import overview, runtime
from crawlrank.cluster.crawl.actor import ShardCrawler
from crawlrank.cluster.crawl.driver import Driver
from crawlrank.cluster.rank.job import scorer_in_shards
from crawlrank.cluster.runtime import Unreachable
from crawlrank.cluster.shards import Shards, address_for, create_shards, open_shards
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.crawler.engine.progress import CrawlSummary, Ending, Progress
from crawlrank.crawler.engine.run import Place, Plan, run_crawl
from crawlrank.jobs.rank.job import rank_after_crawl
from crawlrank.storage.bulk import id_limit
from crawlrank.storage.crawl import resume
from crawlrank.storage.database import Connection, connect, transaction
from crawlrank.storage.queries.head import is_sharded
from crawlrank.storage.queries.listing import Row
from crawlrank.storage.queries.seeds import seed_outcomes
from crawlrank.storage.runs import finish_run
from crawlrank.storage.shards.catalog import add_seeds, record_shards

T = TypeVar("T")

_STATUS_SECONDS = 1.0
_REST_PER_STATUS = 100  # so that counting takes little from a large crawl


def crawl_in_shards(
    path: Path,
    typed_seeds: Sequence[str],
    chosen: Mapping[str, Any],
    stop: threading.Event,
    report: Callable[[Progress], None],
) -> CrawlSummary:
    """It ranks as well, while the connection to Ray still stands."""
    with ExitStack() as lasting:
        summary = run_crawl(
            path, typed_seeds, chosen, stop, report, partial(_open, lasting, chosen)
        )
        if not stop.is_set():
            rank_after_crawl(path, chosen, partial(scorer_in_shards, stop=stop))
    return summary


@contextmanager
def _open(lasting: ExitStack, chosen: Mapping[str, Any], path: Path) -> Iterator[Place]:
    if not is_sharded(path):
        _create(lasting, chosen, path)
    with connect(path, create=True, sharded=True) as db, open_shards(path, db, chosen) as shards:
        lasting.enter_context(runtime.connected(address_for(db, chosen)))
        with shards.running("crawl", actor=ShardCrawler, restarts=True):
            shards.require_consistent()
            yield _Cluster(path, db, shards)


def _create(lasting: ExitStack, chosen: Mapping[str, Any], path: Path) -> None:
    if not chosen.get("ray"):
        raise UsageError("--shards and --shard-dir go with --ray")
    if path.exists():
        with connect(path, create=True) as db:
            if id_limit(db) > 1:
                raise UsageError(f"{path} is not in shards: crawl with --ray into a new file")
    crawl, locations = create_shards(
        lasting.enter_context(runtime.connected(chosen["ray"])), path, chosen
    )
    with connect(path, create=True) as db:
        record_shards(db, crawl, chosen["ray"], locations)


class _Cluster(Place):
    def __init__(self, path: Path, db: Connection, shards: Shards) -> None:
        super().__init__(path, db)
        self._shards = shards

    def ask(self, question: Callable[..., T], *arguments: Any) -> list[T]:
        return self._shards.ask(question, *arguments)

    def seed_outcomes(self) -> Iterator[Row]:
        return seed_outcomes(self.db, partial(overview.look_up, self._shards))

    def crawl(
        self, plan: Plan, stop: threading.Event, report: Callable[[Progress], None]
    ) -> Ending:
        with transaction(self.db):
            add_seeds(self.db, plan.seeds)
        all_seeds = [url for _, url, _ in resume.read_seeds(self.db)]
        try:
            with self._keeping_status():
                outcome = Driver(self._shards, plan, all_seeds, stop, report).run()
        except Unreachable as error:  # each of the others saves as its actor is closed
            finish_run(self.db, plan.run, f"stopped: {error}", {})
            raise Unreachable(f"{error}; nothing is lost, so resume when it is back") from None
        overview.save_status(self.db, self._shards)
        overview.save_top_by_opic(self.db, self._shards)
        return outcome

    @contextmanager
    def _keeping_status(self) -> Iterator[None]:
        has_ended = threading.Event()

        def keep() -> None:
            pause = _STATUS_SECONDS
            with connect(self.path, sharded=True) as db:
                while not has_ended.wait(pause):
                    with suppress(CrawlrankError):  # the driver deals with a shard in trouble
                        pause = overview.save_status(db, self._shards) * _REST_PER_STATUS
                    pause = max(pause, _STATUS_SECONDS)

        thread = threading.Thread(target=keep, daemon=True)
        thread.start()
        try:
            yield
        finally:
            has_ended.set()
            thread.join()
