"""Re-ranking results from pages that the user has marked as relevant or irrelevant."""

from collections.abc import Sequence

import numpy as np

from crawlrank.analysis.arrays import Numbers, highest_positive
from crawlrank.analysis.ranking import derived_graphs
from crawlrank.analysis.search.models import Pages, nearest
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.jobs.related import UNMARKED, marked, personalised
from crawlrank.jobs.search.index import Index
from crawlrank.storage.database import get_meta
from crawlrank.storage.queries.search_sources import links_among, page_shown_for

_RERANKED = 200
_MOST_MARKED = 1000
_LINK = 0.2  # the similarity that a link either way stands for
_LARGEST_MOVE = 0.3  # the most that the logarithm of an unmarked page's score moves


def marked_pages(
    index: Index, relevant: Sequence[str], irrelevant: Sequence[str]
) -> tuple[Pages, Pages]:
    if len(relevant) + len(irrelevant) > _MOST_MARKED:
        raise UsageError(f"at most {_MOST_MARKED:,} pages can be marked")

    def shown_for(page: int, name: str) -> int:
        if (shown := page_shown_for(index.db, page)) is None:
            raise CrawlrankError(f"{name!r} is not among the pages that can be searched")
        return shown

    liked, disliked = marked(index.db, relevant, irrelevant, shown_for)
    return np.array(liked, np.int64), np.array(disliked, np.int64)


def rerank(index: Index, scores: Numbers, liked: Pages, disliked: Pages) -> None:
    """Scale the scores by the lift of personalised PageRank. Marked pages go first, or last."""
    pages = np.union1d(highest_positive(scores, _RERANKED), np.concatenate([liked, disliked]))
    affinity = nearest(index.vectors(pages)).astype(np.float64)
    sources, targets = (pages.searchsorted(ends) for ends in links_among(index.db, pages.tolist()))
    # A page that all the results link to says little about any of them.
    affinity[sources, targets] += _LINK / np.sqrt(np.bincount(targets)[targets])
    affinity += affinity.T
    sources, targets = np.nonzero(affinity)
    ends = sources.astype(np.int32), targets.astype(np.int32)
    graph = derived_graphs.from_edges(len(pages), *ends, affinity[sources, targets])
    marks = pages.searchsorted(liked).tolist(), pages.searchsorted(disliked).tolist()
    is_free = ~np.isin(pages, [*liked, *disliked])
    if is_free.any():
        _, lifts = personalised(graph, *marks, UNMARKED, get_meta(index.db, "ranked_damping", 0.85))
        moves = np.log(lifts[is_free] / np.median(lifts[is_free]))
        scores[pages[is_free]] *= np.exp(_LARGEST_MOVE * moves / max(np.abs(moves).max(), 1e-4))
    if len(matching := scores[scores > 0]):
        scores[liked] += np.sign(scores[liked]) * matching.max()
        scores[disliked] *= matching.min() / matching.max() / 2
