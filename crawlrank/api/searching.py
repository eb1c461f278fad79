"""The methods that this package gives `Database`."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawlrank.api.handle import Handle, Names, listed, row_limit
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.jobs.lookup import require_scores
from crawlrank.jobs.search.options import (
    LINKAGES,
    MODELS,
    MOST_RESULTS,
    Options,
    require_choice,
    require_count,
)
from crawlrank.storage.queries.reports import Listing

if TYPE_CHECKING:
    from crawlrank.analysis.search.query import Query
    from crawlrank.jobs.search.index import Index
    from crawlrank.jobs.search.results import Ranking

File = str | os.PathLike[str]


class SearchMethods(Handle):
    """Searching the pages."""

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
        from crawlrank.jobs.search.results import as_rows

        require_count("--offset", offset)
        require_count("--clusters", clusters := clusters or 0)
        require_choice("--linkage", linkage, LINKAGES)
        limit = row_limit(10 * (clusters or 1) if n is None else n) or MOST_RESULTS
        options = _options(model, link_weight, topic, relevant, irrelevant, match)
        with self._searching(query, options) as (index, parsed, ranking):
            return as_rows(index, parsed, ranking, slice(offset, offset + limit), clusters, linkage)

    def hits(
        self, query: str, n: int = 20, *, by: str = "authority", root: int = 50, inlinks: int = 50
    ) -> Listing:
        """Hubs and authorities among the best `root` results, their outlinks and some inlinks."""
        from crawlrank.jobs.search.authorities import hubs_and_authorities

        require_choice("--by", by, ("authority", "hub"))
        require_count("--root", root, 1, MOST_RESULTS)
        require_count("--inlinks", inlinks)
        with self._searching(query, Options(link_weight=0)) as (index, _, ranking):
            require_scores(index.db)
            return hubs_and_authorities(index, ranking, root, inlinks, by, row_limit(n))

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
        if not isinstance(beta, Real) or not 0 <= beta < math.sqrt(1e300):
            raise UsageError(f"--beta must be a number from 0 up, not {beta!r}")
        files, written = (Path(queries), Path(qrels)), Path(run) if run else None
        rows = evaluate(self.path, files, _options(**options), k, beta, depth, written)
        del rows[row_limit(n) or len(rows) :]
        return rows

    @contextmanager
    def _searching(
        self, query: str, options: Options
    ) -> Iterator[tuple["Index", "Query", "Ranking"]]:
        from crawlrank.analysis.search.query import parse
        from crawlrank.jobs.search.index import open_index
        from crawlrank.jobs.search.results import announce, rank_pages

        parsed = parse(str(query))
        with open_index(self.path) as index:
            self._warn_unless_done(index.db)
            if not index.statistics.pages:
                raise CrawlrankError(
                    f"{self.path} holds no text yet: crawl, or use `import --pages`"
                )
            ranking = rank_pages(index, parsed, options)
            announce(parsed, ranking)
            yield index, parsed, ranking


def _options(
    model: str = MODELS[0],
    link_weight: float | None = None,
    topic: str | None = None,
    relevant: Names = (),
    irrelevant: Names = (),
    match: Names = (),
) -> Options:
    return Options(model, link_weight, topic, listed(relevant), listed(irrelevant), listed(match))
