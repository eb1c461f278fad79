"""The methods of `Database` that search."""

from pathlib import Path
from typing import Any

from crawlrank.api.handle import File, Handle
from crawlrank.jobs.arguments import (
    Names,
    listed,
    require_choice,
    require_count,
    require_number,
    row_limit,
)
from crawlrank.jobs.search.options import LINKAGES, MODELS, MOST_RESULTS, Options
from crawlrank.storage.queries.listing import Listing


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


def _options(
    model: str = MODELS[0],
    link_weight: float | None = None,
    topic: str | None = None,
    relevant: Names = (),
    irrelevant: Names = (),
    match: Names = (),
) -> Options:
    return Options(model, link_weight, topic, listed(relevant), listed(irrelevant), listed(match))
