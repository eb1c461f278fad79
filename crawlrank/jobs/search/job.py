"""`search`, and what `hits` shares with it: from a file and the words typed to ranked pages."""

from collections.abc import Iterator
from contextlib import contextmanager

from crawlrank.analysis.search.query import Query, parse
from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.lookup import require_scores
from crawlrank.jobs.reading import Reader
from crawlrank.jobs.search.index import Index, open_index
from crawlrank.jobs.search.options import Options
from crawlrank.jobs.search.results import Ranking, announce, as_rows, rank_pages
from crawlrank.storage.queries.listing import Listing


def search(
    reader: Reader, words: str, options: Options, shown: slice, clusters: int, linkage: str
) -> Listing:
    query = parse(words)
    with _ranked(reader, query, options) as (index, ranking):
        return as_rows(index, query, ranking, shown, clusters, linkage)


def query_hits(reader: Reader, words: str, root: int, inlinks: int, by: str, limit: int) -> Listing:
    from crawlrank.jobs.search.authorities import hubs_and_authorities  # it brings in Numba

    with _ranked(reader, parse(words), Options(link_weight=0)) as (index, ranking):
        require_scores(index.db)
        return hubs_and_authorities(index, ranking, root, inlinks, by, limit)


@contextmanager
def _ranked(reader: Reader, query: Query, options: Options) -> Iterator[tuple[Index, Ranking]]:
    with open_index(reader.path) as index:
        reader.warn_unless_done(index.db)
        if not index.statistics.pages:
            raise CrawlrankError(f"{reader.path} holds no text yet: crawl, or use `import --pages`")
        ranking = rank_pages(index, query, options)
        announce(query, ranking)
        yield index, ranking
