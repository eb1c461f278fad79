"""`crawlrank.open`: a method for each verb that works on an existing file.

Heavy modules are imported by the methods that need them, so that the others start fast.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import PLACEMENT
from crawlrank.config.sources import chosen_settings
from crawlrank.jobs import listings
from crawlrank.jobs.arguments import (
    MOST_TARGETS,
    TARGETS,
    File,
    Names,
    listed,
    require_choice,
    require_count,
    require_number,
    row_limit,
)
from crawlrank.jobs.audit.kinds import MOST_CLICKS, kinds_named
from crawlrank.jobs.audit.listing import GROUPINGS, AuditListing, list_audit
from crawlrank.jobs.lookup import warn_if_stale
from crawlrank.jobs.reading import Reader
from crawlrank.jobs.search.options import LINKAGES, MODELS, MOST_RESULTS, Options
from crawlrank.storage.formats.files import is_database, written_whole
from crawlrank.storage.queries.head import is_sharded
from crawlrank.storage.queries.listing import Listing, Parameters
from crawlrank.storage.queries.rankings import RANKINGS, read_duplicates
from crawlrank.storage.queries.user_queries import user_query

if TYPE_CHECKING:
    from datasketch import MinHash

    from crawlrank.jobs.rank.job import RankSummary
    from crawlrank.jobs.topics import PageFinder
    from crawlrank.web.server import Server


Pairs = Iterable[Sequence[str]]


class Database:
    """Listings are lists of dicts, ready for `pandas.DataFrame`. `n=0` means all rows.

    No connection stays open between calls, so there is nothing to close.
    """

    def __init__(self, path: File) -> None:
        self.path = Path(path)
        self._reader = Reader(self.path)

    def __repr__(self) -> str:
        return f"crawlrank.open({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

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

    def index(self) -> int:
        """Bring the search index up to date now, not at the next search. Returns its pages."""
        from crawlrank.jobs.search.index import open_index

        with open_index(self.path) as index:
            return index.statistics.pages

    def search(
        self,
        query: str,
        n: int | None = None,
        *,
        offset: int = 0,
        model: str = MODELS[0],
        link_weight: float | None = None,
        topic: str | None = None,
        relevant: Names = (),
        irrelevant: Names = (),
        match: Names = (),
        clusters: int | None = 0,
        linkage: str = LINKAGES[0],
    ) -> Listing:
        """The best pages for any text, up to 1,000: `n` of them after the first `offset`.

        By default `n` is 10, or that for each cluster. `"a phrase"` must be there, `-word` not.
        """
        from crawlrank.jobs.search.job import search

        require_count("--offset", offset)
        require_count("--clusters", clusters := clusters or 0)
        require_choice("--linkage", linkage, LINKAGES)
        limit = row_limit(10 * (clusters or 1) if n is None else n) or MOST_RESULTS
        options = _options(model, link_weight, topic, relevant, irrelevant, match)
        shown = slice(offset, offset + limit)
        return search(self._reader, str(query), options, shown, clusters, linkage)

    def hits(
        self, query: str, n: int = 20, *, by: str = "authority", root: int = 50, inlinks: int = 50
    ) -> Listing:
        """Hubs and authorities among the best `root` results, their outlinks and some inlinks."""
        from crawlrank.jobs.search.job import query_hits

        require_choice("--by", by, ("authority", "hub"))
        require_count("--root", root, 1, MOST_RESULTS)
        require_count("--inlinks", inlinks)
        return query_hits(self._reader, str(query), root, inlinks, by, row_limit(n))

    def eval(
        self,
        queries: File,
        qrels: File,
        *,
        k: int = 10,
        beta: float = 1.0,
        depth: int = MOST_RESULTS,
        run: File | None = None,
        n: int = 0,
        **options: Any,
    ) -> Listing:
        """Measure `search`, with its options, on `id<TAB>text` queries and TREC judgements."""
        from crawlrank.jobs.search.evaluation import evaluate

        require_count("-k", k, 1)
        require_count("--depth", depth, 1, MOST_RESULTS)
        require_number("--beta", beta, "a number from 0 up", 1e150)  # it is squared
        files, written = (Path(queries), Path(qrels)), Path(run) if run else None
        rows = evaluate(self.path, files, _options(**options), k, beta, depth, written)
        del rows[row_limit(n) or len(rows) :]
        return rows

    def audit(
        self, kind: Names = (), n: int = 0, *, by: str = "finding", deep: int = MOST_CLICKS
    ) -> AuditListing:
        """What to fix, by the PageRank at stake. `by="url"` or `"kind"` adds the findings up.

        A page is deep if it takes more than `deep` clicks.
        """
        kinds, limit = kinds_named(listed(kind or ())), row_limit(n)
        deep = require_count("--deep", deep)
        require_choice("--by", by, GROUPINGS)
        with self._reader.snapshot() as db:
            return list_audit(db, kinds, by, deep, limit)

    def explain(self, url: str, n: int = 20) -> Listing:
        """What became of the URL, its click path, its folds, and the parts of its PageRank.

        The `inlink` and `teleport` rows add up to the `score`. Inlinks beyond `n` share one row.
        """
        from crawlrank.jobs.explain import explain

        with self._reader.snapshot() as db:
            warn_if_stale(db)
            return explain(db, str(url), row_limit(n))

    def whatif(
        self,
        add: Pairs | None = (),
        remove: Pairs | None = (),
        drop: Names | None = (),
        *,
        file: File | None = None,
        n: int = 20,
    ) -> Listing:
        """PageRank before and after adding or removing links, each (from, to), or dropping pages.

        The database is not altered. `note` marks the pages that the changes would cut off.
        """
        from crawlrank.jobs.whatif.job import given_edits, whatif
        from crawlrank.storage.formats.edits import read_edits

        edits, limit = given_edits(add, remove, listed(() if drop is None else drop)), row_limit(n)
        edits += read_edits(Path(file)) if file is not None else []
        if not edits:
            raise UsageError("give a change: --add FROM TO, --remove FROM TO, --drop URL or a file")
        with self._reader.snapshot() as db:
            return whatif(db, edits, limit)

    def suggest(
        self,
        url: str | None = None,
        n: int = 20,
        *,
        pages: int = TARGETS,
        min_similarity: float | None = None,
    ) -> Listing:
        """Related pages that could link to the URL, by the PageRank that it would gain.

        Without a URL, it picks this many good `pages` that are linked too little.
        """
        from crawlrank.jobs.suggest.job import suggest

        limit, pages = row_limit(n), require_count("--pages", pages, 1, MOST_TARGETS)
        if min_similarity is not None:
            require_number("--min-similarity", min_similarity, "from 0 to 1", 1)
        with self._reader.snapshot() as db:
            return suggest(db, None if url is None else str(url), limit, pages, min_similarity)

    def diff(
        self,
        older: "File | Database | None" = None,
        n: int = 0,
        *,
        min_change: float = 1.0,
    ) -> Listing:
        """What has changed since the crawl before the last, or since the crawl in another file.

        A winner or a loser is a page whose PageRank has moved by `min_change` percent or more.
        """
        from crawlrank.jobs.diff.crawls import between_crawls
        from crawlrank.jobs.diff.files import between_files

        limit = row_limit(n)
        require_number("--min-change", min_change, "a percentage from 0 up")
        with self._reader.snapshot() as db:
            if older is None:
                return between_crawls(db, min_change / 100, limit)
            other = older if isinstance(older, Database) else Database(older)
            with other._reader.snapshot() as older_db:
                return between_files(db, older_db, min_change / 100, limit)

    def tree(self, folder: str | None = None, n: int = 0, *, levels: int = 0) -> Listing:
        """The site by folder, with its ranked pages and their share of PageRank.

        `levels` bounds how far below the top it goes, and `n` keeps the largest folders.
        """
        from crawlrank.jobs.tree import tree

        if not isinstance(folder, str | None):
            raise UsageError(f"the folder must be a path or a URL, not {folder!r}")
        with self._reader.snapshot(ranked=True) as db:
            return tree(db, folder, require_count("--levels", levels), row_limit(n))

    def report(self, file: File, *, title: str | None = None, suggest: bool = False) -> Path:
        """Write one self-contained HTML file. `title` replaces the site's name as its heading.

        `suggest` adds links worth adding, which takes a pass over every page's text.
        """
        path = Path(file)
        if (path.exists() and path.samefile(self.path)) or is_database(path):
            raise UsageError(f"{path} belongs to a database: give the report another name")
        with written_whole(path) as output:  # first, so that a wrong path fails at once
            output.write(self.report_html(title=title, suggest=suggest).encode())
        return path

    def report_html(self, *, title: str | None = None, suggest: bool = False) -> str:
        """The report as text."""
        from crawlrank.web.overview import report_page

        with self._reader.snapshot() as db:
            return report_page(db, title, suggest=suggest)

    def serve(
        self, port: int | None = None, *, browser: bool = False, background: bool = False
    ) -> "Server":
        """Show the crawl at 127.0.0.1, until Ctrl-C. Port 0 means any free port.

        With `background`, return at once. The server has `close()`, and a `url` with its token.
        """
        from crawlrank.web.server import serve

        return serve(self._reader, port, browser=browser, background=background)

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


def _options(
    model: str = MODELS[0],
    link_weight: float | None = None,
    topic: str | None = None,
    relevant: Names = (),
    irrelevant: Names = (),
    match: Names = (),
) -> Options:
    return Options(model, link_weight, topic, listed(relevant), listed(irrelevant), listed(match))


def _placement(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in chosen_settings(given).items() if name in PLACEMENT}


def open(db: File) -> Database:
    """An existing crawlrank database."""
    return Database(db)
