"""The pages whose words are most like those of one page."""

import numpy as np

from crawlrank.analysis.search.models import cosine
from crawlrank.analysis.search.priors import Numbers
from crawlrank.api.search.index import Index

_TELLING_TERMS = 100


def similarities(index: Index, page: int) -> Numbers:
    """By page id: the TF-IDF cosine with the page's most telling terms. 0 outside the index."""
    terms, counts = np.unique(index.sequences(np.array([page]))[0], return_counts=True)
    weights = counts * index.statistics.idf[terms]
    best = np.argsort(-weights, kind="stable")[:_TELLING_TERMS]
    best = best[weights[best] > 0]
    postings = index.postings(terms[best, None].tolist())
    return cosine(index.statistics, zip(postings, counts[best].tolist(), strict=True))
