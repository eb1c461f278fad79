"""`crawlrank.open`: a method for each verb that works on an existing file.

Heavy modules are imported by the methods that need them, so that the others start fast.
"""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.storage import reports, topics
from crawlrank.storage.database import Connection, connect, get_meta, transaction
from crawlrank.storage.reports import Listing, Parameters

if TYPE_CHECKING:
    from crawlrank.api.ranking import RankSummary

log = logging.getLogger(__name__)

Names = str | Iterable[str]

_JOBS = {"cheirank": "reverse", "host": "by-host"}  # for the orders that plain `rank` does not give


class Database:
    """Listings are lists of dicts, ready for `pandas.DataFrame`. `n=0` means all rows.

    No connection stays open between calls, so there is nothing to close.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        with connect(self.path):
            pass

    def __repr__(self) -> str:
        return f"crawlrank.open({str(self.path)!r})"

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def rank(
        self, *, force: bool = False, reverse: bool = False, by_host: bool = False, **settings: Any
    ) -> "RankSummary":
        """Settle near-duplicates and depths, and compute PageRank, every topic and HITS.

        With `reverse` or `by_host`, compute only that ranking, into a table of its own.
        """
        from crawlrank.api.ranking import rank, ranking_settings

        if reverse and by_host:
            raise UsageError("--reverse and --by-host are separate rankings: run one at a time")
        kind = "reverse" if reverse else "by-host" if by_host else "rank"
        return rank(self.path, ranking_settings(settings), kind, force=force)

    def top(self, n: int = 20, *, by: str = "pagerank", topic: str | None = None) -> Listing:
        """The best pages by pagerank, authority, hub, opic or cheirank, or the best hosts."""
        if by not in reports.RANKINGS:
            raise UsageError(f"--by must be one of {', '.join(reports.RANKINGS)}, not {by!r}")
        if topic is not None and by != "pagerank":
            raise UsageError("--topic goes only with --by pagerank")
        with connect(self.path) as db, transaction(db, "DEFERRED"):
            if topic is not None:
                _required_topic(db, topic)
            if by != "opic":
                _require_scores(db, _JOBS.get(by, "rank"))
            listing = reports.top(db, by, topic, _limit(n))
        if topic is not None and not listing:
            raise CrawlrankError(f"the topic {topic!r} has no scores yet: run `crawlrank rank`")
        if by == "opic" and not listing:
            log.warning("OPIC comes from crawling, and this file holds no crawl")
        return listing

    def status(self, n: int = 0) -> Listing:
        """Counts, how each seed fared, traps, waiting hosts and the last runs."""
        with connect(self.path) as db, transaction(db, "DEFERRED"):
            listing = reports.status(db)
        del listing[_limit(n) or len(listing) :]
        return listing

    def duplicates(self, n: int = 0) -> Listing:
        """Each near-duplicate with the page that is kept for it, the largest groups first."""
        with connect(self.path) as db:
            return reports.duplicates(db, _limit(n))

    def sql(self, query: str, parameters: Parameters = (), *, n: int = 0) -> Listing:
        """Run one read-only query."""
        with connect(self.path):  # closes last, and tidies up SQLite's side files
            return reports.user_query(self.path, query, parameters, _limit(n))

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
        from crawlrank.api.feedback import related

        with self._ranked() as db:
            return related(db, _listed(relevant), _listed(irrelevant), unmarked, sort, _limit(n))

    def export(self, file: str | os.PathLike[str], *, table: str | None = None) -> int:
        """Write the ranked pages, or a public table, in the format that the extension names."""
        from crawlrank.storage.exports import export

        with self._ranked(required=table is None) as db:
            return export(db, Path(file), table)

    def to_networkx(self) -> Any:
        """The ranked graph as a DiGraph, with the scores as attributes of its nodes."""
        from crawlrank.storage.exports import to_networkx

        with self._ranked() as db:
            return to_networkx(db)

    def topic_add(self, name: str, urls: Names = (), *, match: Names = ()) -> int:
        """Make a topic or add to it. Returns the number of pages matched. Then call `rank`."""
        from crawlrank.api.topics import add_topic

        with connect(self.path) as db, transaction(db):
            return add_topic(db, str(name), _listed(urls), _listed(match))

    def topic_import(self, file: str | os.PathLike[str]) -> dict[str, int]:
        """Add the topics of a `topic, url` table. Returns the number of pages for each."""
        from crawlrank.api.topics import import_topics

        with connect(self.path) as db, transaction(db):
            return import_topics(db, Path(file))

    def topic_list(self, n: int = 0) -> Listing:
        with connect(self.path) as db, transaction(db, "DEFERRED"):
            rows = [
                (t.name, len({*t.pages, *topics.matching_pages(db, t.globs)}), " ".join(t.globs))
                for t in topics.read_topics(db)
            ]
        return Listing(("topic", "pages", "match"), rows[: _limit(n) or None])

    def topic_remove(self, name: str) -> None:
        with connect(self.path) as db, transaction(db):
            topics.remove_topic(db, _required_topic(db, name))

    @contextmanager
    def _ranked(self, *, required: bool = True) -> Iterator[Connection]:
        with connect(self.path) as db, transaction(db, "DEFERRED"):
            if required:
                _require_scores(db)
            yield db


def open(db: str | os.PathLike[str]) -> Database:
    """An existing crawlrank database."""
    return Database(db)


def _require_scores(db: Connection, kind: str = "rank") -> None:
    command = "`crawlrank rank`" if kind == "rank" else f"`crawlrank rank --{kind}`"
    if not (basis := get_meta(db, f"{kind}_basis")):
        raise CrawlrankError(f"there are no such scores yet: run {command}")
    if basis[0] != get_meta(db, "revision"):
        log.warning("the database has changed since these scores were computed: run %s", command)


def _required_topic(db: Connection, name: str) -> int:
    if (topic := topics.find_topic(db, name)) is None:
        raise CrawlrankError(f"there is no topic {name!r}; `crawlrank topic list` shows them")
    return topic


def _listed(names: Names) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]


def _limit(n: int) -> int:
    if not isinstance(n, Integral) or n < 0:
        raise UsageError("-n must be 0 (all rows) or more")
    return min(int(n), 2**31 - 1)
