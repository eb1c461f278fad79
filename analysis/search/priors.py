"""What links say of a page whatever the query, on a scale from 0 to 1."""

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Numbers

_ORPHAN = 0.25
_OFF_TOPIC = 0.01


def link_prior(pageranks: Numbers, is_orphan: NDArray[np.bool_]) -> Numbers:
    """From 1/2 for the least PageRank toward 1, and far less for a page that nothing leads to.

    It levels off early, so that ten thousand links from a footer are worth little more than a
    hundred. An unranked page counts as the median. Empty if all pages are equal.
    """
    ranked = pageranks[pageranks > 0]
    if not len(ranked) or ranked.max() < 1.0001 * ranked.min():
        return np.zeros(0, np.float32)
    relative = np.where(pageranks > 0, pageranks, np.median(ranked)) / ranked.min()
    return np.asarray(relative / (relative + 1) * np.where(is_orphan, _ORPHAN, 1), np.float32)


def topic_prior(scores: Numbers, pages: int) -> Numbers:
    """The same for a topic's PageRank, which is next to nothing far from the topic."""
    relative = scores * pages + _OFF_TOPIC
    return np.asarray(relative / (relative + 1))


def topic_weights(counts: Numbers, lengths: Numbers, rates: Numbers) -> Numbers:
    """How likely each topic is to have produced the query (Haveliwala, 2002).

    `counts[t, w]` is how often the pages of topic t, with `lengths[t]` words in all, have word w
    of the query. Each unigram model is smoothed with `rates`, those of the whole collection.
    """
    chances = 0.9 * counts / np.maximum(lengths, 1)[:, None] + 0.1 * rates
    logarithms = np.log(chances).sum(axis=1)
    weights = np.exp(logarithms - logarithms.max())
    return np.asarray(weights / weights.sum())
