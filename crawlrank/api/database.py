"""`crawlrank.open`: a method for each verb that works on an existing file.

Heavy modules are imported by the methods that need them, so that the others start fast.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawlrank.api.handle import File
from crawlrank.api.reporting import WebMethods
from crawlrank.api.searching import SearchMethods
from crawlrank.api.site_questions import SiteMethods
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import PLACEMENT
from crawlrank.config.sources import chosen_settings
from crawlrank.jobs import listings
from crawlrank.jobs.arguments import Names, listed, require_choice, row_limit
from crawlrank.storage.queries.head import is_sharded
from crawlrank.storage.queries.listing import Listing, Parameters
from crawlrank.storage.queries.rankings import RANKINGS, read_duplicates
from crawlrank.storage.queries.user_queries import user_query

if TYPE_CHECKING:
    from datasketch import MinHash

    from crawlrank.jobs.rank.job import RankSummary
    from crawlrank.jobs.topics import PageFinder


class Database(SearchMethods, SiteMethods, WebMethods):
    """Listings are lists of dicts, ready for `pandas.DataFrame`. `n=0` means all rows.

    No connection stays open between calls, so there is nothing to close.
    """

    def rank(
        self, *, force: bool = False, reverse: bool = False, by_host: bool = False, **settings: Any
    ) -> "RankSummary":
        """Group near-duplicates, and compute depths, PageRank, every topic and HITS.

        With `reverse` or `by_host`, compute only that ranking, into a table of its own.
        """
        from crawlrank.jobs.rank.job import rank, ranking_settings

        if reverse and by_host:
            raise UsageError("--reverse and --by-host are separate rankings: run one at a time")
        kind = "reverse" if reverse else "by-host" if by_host else "rank"
        is_in_shards = is_sharded(self.path)
        if settings.get("ray") and not is_in_shards:
            raise UsageError(f"{self.path} is not in shards, so it is ranked without --ray")
        chosen = ranking_settings(settings)
        if is_in_shards and kind == "rank":
            from crawlrank.cluster.rank.job import scorer_in_shards

            return rank(self.path, chosen, force=force, in_shards=scorer_in_shards)
        return rank(self.path, chosen, kind, force=force)

    def top(self, n: int = 20, *, by: str = "pagerank", topic: str | None = None) -> Listing:
        """The best pages by pagerank, authority, hub, opic or cheirank, or the best hosts."""
        require_choice("--by", by, RANKINGS)
        if topic is not None and by != "pagerank":
            raise UsageError("--topic goes only with --by pagerank")
        return listings.top(self._reader, by, topic, row_limit(n))

    def status(self, n: int = 0) -> Listing:
        """Counts, how each seed fared, traps, waiting hosts and the last runs."""
        return listings.status(self.path, row_limit(n))

    def duplicates(self, n: int = 0) -> Listing:
        """Each near-duplicate with the page that is kept for it, the largest groups first."""
        with self._reader.snapshot() as db:
            return read_duplicates(db, row_limit(n))

    def minhashes(self) -> Iterator[tuple[str, "MinHash"]]:
        """`(url, datasketch.MinHash)` for each current page with at least five words of text.

        Each equals `MinHash(num_perm=128, seed=1, scheme="affine32")` of the low 32 bits of the
        page's shingles, so those of any two files can be compared. Pages are read a batch at a
        time, and the file is closed in between.
        """
        from crawlrank.jobs.minhashes import minhashes

        return minhashes(self._reader)

    def sql(self, query: str, parameters: Parameters = (), *, n: int = 0) -> Listing:
        """Run one read-only query."""
        with user_query(self.path, query, parameters, row_limit(n)) as rows:
            return Listing(*rows)

    def gather(
        self,
        out: File,
        *,
        partial: bool = False,
        ray: str | None = None,
        shard_dir: File | None = None,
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

        with self._reader.snapshot(ranked=True) as db:
            return related(db, listed(relevant), listed(irrelevant), unmarked, sort, row_limit(n))

    def export(self, file: File, *, table: str | None = None) -> int:
        """Write the ranked pages, or a public table, in the format that the extension names."""
        from crawlrank.jobs.exporting import ranked_outlinks
        from crawlrank.storage.formats.exports import export

        with self._reader.snapshot(ranked=table is None) as db:
            return export(db, Path(file), table, ranked_outlinks(db))

    def to_networkx(self) -> Any:
        """The ranked graph as a DiGraph, with the scores as attributes of its nodes."""
        from crawlrank.jobs.exporting import ranked_outlinks
        from crawlrank.storage.formats.exports import to_networkx

        with self._reader.snapshot(ranked=True) as db:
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
        with self._page_finder() as finder:
            return add_topic(finder, str(name), listed(urls), listed(match))

    def topic_import(self, file: File) -> dict[str, int]:
        """Add the topics of a `topic, url` table. Returns the number of pages for each."""
        from crawlrank.jobs.topics import import_topics

        with self._page_finder() as finder:
            return import_topics(finder, Path(file))

    def topic_list(self, n: int = 0) -> Listing:
        from crawlrank.jobs.topics import list_topics

        with self._page_finder() as finder:
            return list_topics(finder, row_limit(n))

    def topic_remove(self, name: str) -> None:
        from crawlrank.jobs.topics import remove_topic

        remove_topic(self.path, name)

    def _page_finder(self) -> AbstractContextManager["PageFinder"]:
        if is_sharded(self.path):
            from crawlrank.cluster.topics import finder_in_shards

            return finder_in_shards(self.path, _placement({}))
        from crawlrank.jobs.topics import finder_in_file

        return finder_in_file(self.path)


def _placement(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in chosen_settings(given).items() if name in PLACEMENT}


def open(db: File) -> Database:
    """An existing crawlrank database."""
    return Database(db)
