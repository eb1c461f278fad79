"""`crawlrank.open`: a method for each verb that works on an existing file.

Heavy modules are imported by the methods that need them, so that the others start fast.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawlrank.api.handle import Names, listed, row_limit
from crawlrank.api.reporting import WebMethods
from crawlrank.api.searching import SearchMethods
from crawlrank.api.site_questions import SiteMethods
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import PLACEMENT
from crawlrank.config.sources import chosen_settings
from crawlrank.jobs.lookup import require_scores, required_topic
from crawlrank.storage.database import connect, transaction
from crawlrank.storage.queries import head, reports
from crawlrank.storage.queries.head import cluster_of, is_sharded
from crawlrank.storage.queries.reports import Listing, Parameters
from crawlrank.storage.queries.user_queries import user_query
from crawlrank.storage.results import topics

if TYPE_CHECKING:
    from crawlrank.jobs.rank.job import RankSummary
    from crawlrank.jobs.topics import Catalogue

log = logging.getLogger(__name__)

_JOBS = {"cheirank": "reverse", "host": "by-host"}  # for the orders that plain `rank` does not give


class Database(SearchMethods, SiteMethods, WebMethods):
    """Listings are lists of dicts, ready for `pandas.DataFrame`. `n=0` means all rows.

    No connection stays open between calls, so there is nothing to close.
    """

    def rank(
        self, *, force: bool = False, reverse: bool = False, by_host: bool = False, **settings: Any
    ) -> "RankSummary":
        """Settle near-duplicates and depths, and compute PageRank, every topic and HITS.

        With `reverse` or `by_host`, compute only that ranking, into a table of its own.
        """
        from crawlrank.jobs.rank.job import rank, ranking_settings

        if reverse and by_host:
            raise UsageError("--reverse and --by-host are separate rankings: run one at a time")
        kind = "reverse" if reverse else "by-host" if by_host else "rank"
        if settings.get("ray") and not is_sharded(self.path):
            raise UsageError(f"{self.path} is not in shards, so it is ranked without --ray")
        return rank(self.path, ranking_settings(settings), kind, force=force)

    def top(self, n: int = 20, *, by: str = "pagerank", topic: str | None = None) -> Listing:
        """The best pages by pagerank, authority, hub, opic or cheirank, or the best hosts."""
        if by not in reports.RANKINGS:
            raise UsageError(f"--by must be one of {', '.join(reports.RANKINGS)}, not {by!r}")
        if topic is not None and by != "pagerank":
            raise UsageError("--topic goes only with --by pagerank")
        in_shards = by not in _JOBS and is_sharded(self.path)
        with connect(self.path, sharded=in_shards) as db, transaction(db, "DEFERRED"):
            self._warn_unless_done(db)
            if topic is not None:
                required_topic(db, topic)
            if by != "opic":
                require_scores(db, _JOBS.get(by, "rank"))
            listing = (head.top if in_shards else reports.top)(db, by, topic, row_limit(n))
        if in_shards and len(listing) == head.TOP_ROWS != n:
            log.warning(
                f"only the top {len(listing):,} are at hand; `crawlrank gather` has them all"
            )
        if topic is not None and not listing:
            raise CrawlrankError(f"the topic {topic!r} has no scores yet: run `crawlrank rank`")
        if by == "opic" and not listing:
            log.warning("OPIC comes from crawling, and this file holds no crawl")
        return listing

    def status(self, n: int = 0) -> Listing:
        """Counts, how each seed fared, traps, waiting hosts and the last runs."""
        in_shards = is_sharded(self.path)
        with connect(self.path, sharded=in_shards) as db, transaction(db, "DEFERRED"):
            listing = head.status(db) if in_shards else reports.status(db)
        del listing[row_limit(n) or len(listing) :]
        return listing

    def duplicates(self, n: int = 0) -> Listing:
        """Each near-duplicate with the page that is kept for it, the largest groups first."""
        with self._ranked(required=False) as db:
            return reports.duplicates(db, row_limit(n))

    def sql(self, query: str, parameters: Parameters = (), *, n: int = 0) -> Listing:
        """Run one read-only query."""
        with user_query(self.path, query, parameters, row_limit(n)) as rows:
            return Listing(*rows)

    def gather(
        self,
        out: str | os.PathLike[str],
        *,
        partial: bool = False,
        ray: str | None = None,
        shard_dir: str | os.PathLike[str] | None = None,
    ) -> "Database":
        """Merge the shards of a crawl on a cluster into the new, ordinary database `out`.

        With `partial`, do without shards that are missing; their pages are queued again.
        """
        from crawlrank.cluster.gathering import gather

        given = {name: value for name, value in (("ray", ray), ("shard_dir", shard_dir)) if value}
        gather(self.path, Path(out), _placement(given), partial=partial)
        return Database(out)

    def related(
        self,
        relevant: Names = (),
        irrelevant: Names = (),
        *,
        unmarked: float = 0.5,
        sort: str = "lift",
        n: int = 20,
    ) -> Listing:
        """PageRank that teleports with weight 1 to relevant pages and 0 to irrelevant ones.

        `lift` is the score divided by plain PageRank.
        """
        from crawlrank.jobs.related import related

        with self._ranked() as db:
            return related(db, listed(relevant), listed(irrelevant), unmarked, sort, row_limit(n))

    def export(self, file: str | os.PathLike[str], *, table: str | None = None) -> int:
        """Write the ranked pages, or a public table, in the format that the extension names."""
        from crawlrank.jobs.exporting import ranked_outlinks
        from crawlrank.storage.formats.exports import export

        with self._ranked(required=table is None) as db:
            return export(db, Path(file), table, ranked_outlinks(db))

    def to_networkx(self) -> Any:
        """The ranked graph as a DiGraph, with the scores as attributes of its nodes."""
        from crawlrank.jobs.exporting import ranked_outlinks
        from crawlrank.storage.formats.exports import to_networkx

        with self._ranked() as db:
            return to_networkx(db, ranked_outlinks(db))

    def topic_add(
        self,
        name: str,
        urls: Names = (),
        *,
        match: Names = (),
        query: str | None = None,
        n: int = 50,
    ) -> int:
        """Make a topic or add to it. Returns the number of pages matched. Then call `rank`.

        `query` adds its best `n` results.
        """
        from crawlrank.jobs.topics import add_topic

        if query is not None:
            if not (found := self.search(query, n)):
                raise CrawlrankError(f"the topic {name!r} matches no page: {query!r} finds none")
            urls = [*listed(urls), *(row["url"] for row in found)]
        with self._catalogue() as catalogue, transaction(catalogue.db):
            return add_topic(catalogue, str(name), listed(urls), listed(match))

    def topic_import(self, file: str | os.PathLike[str]) -> dict[str, int]:
        """Add the topics of a `topic, url` table. Returns the number of pages for each."""
        from crawlrank.jobs.topics import import_topics

        with self._catalogue() as catalogue, transaction(catalogue.db):
            return import_topics(catalogue, Path(file))

    def topic_list(self, n: int = 0) -> Listing:
        with self._catalogue() as catalogue, transaction(catalogue.db, "DEFERRED"):
            rows = [
                (topic.name, catalogue.count(topic.pages, topic.globs)[0], " ".join(topic.globs))
                for topic in topics.read_topics(catalogue.db)
            ]
        return Listing(("topic", "pages", "match"), rows[: row_limit(n) or None])

    def topic_remove(self, name: str) -> None:
        with connect(self.path, sharded=is_sharded(self.path)) as db, transaction(db):
            topics.remove_topic(db, required_topic(db, name))

    @contextmanager
    def _catalogue(self) -> Iterator["Catalogue"]:
        from crawlrank.jobs.topics import Catalogue

        with connect(self.path, sharded=is_sharded(self.path)) as db:
            if not cluster_of(db):
                yield Catalogue(db)
                return
            from crawlrank.cluster.topics import catalogue_of_shards

            with catalogue_of_shards(self.path, db, _placement({})) as catalogue:
                yield catalogue


def _placement(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in chosen_settings(given).items() if name in PLACEMENT}


def open(db: str | os.PathLike[str]) -> Database:
    """An existing crawlrank database."""
    return Database(db)
