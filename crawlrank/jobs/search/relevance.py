"""How well each page's words answer a query."""

from collections import Counter
from itertools import islice

import numpy as np

from crawlrank.analysis.arrays import Numbers, highest_positive
from crawlrank.analysis.search import models
from crawlrank.analysis.search.models import Pages, nearest
from crawlrank.analysis.search.proximity import proximity
from crawlrank.analysis.search.query import Query
from crawlrank.analysis.text import terms
from crawlrank.jobs.search.index import Index

RESCORED = 100  # the best pages, which are read again for proximity and similarity
FEEDBACK_PAGES = 10  # those that are taken to be relevant
ADDED_TERMS = 40
_SMOOTHING = 0.4  # neighbours that are less alike than this in all pass on less than half
_SCORED = 1000  # different words of a query; the postings of each are held in memory
_PAIRED = 200  # words of a query, for proximity
# What a page gains, at most, if the query is its name as written or folded, or such a label in it.
_WITH_CAPITALS, _IN_LOWER_CASE = (1.5, 0.75, 1.25, 0.25), (0.25, 2.0, 0.5, 0.25)
_TITLED = 0.25  # ... or if its title has every word


class Relevance:
    """Each method gives scores by page id, and 0 for a page that does not match the query."""

    def __init__(self, index: Index, query: Query) -> None:
        self._index, self._query, self._statistics = index, query, index.statistics
        ids = index.ids_of(query.words)
        self._words = [tuple(ids[word]) for word in query.words if ids[word]]
        counts = dict(islice(Counter(self._words).items(), _SCORED))
        self._words = [word for word in self._words if word in counts]
        self._postings = dict(zip(counts, index.postings(list(counts)), strict=True))
        self.weighted = [(self._postings[word], count) for word, count in counts.items()]
        self._matches = np.zeros(self._statistics.size, np.bool_)
        for postings in self._postings.values():
            self._matches[postings.pages] = True
        for phrase in query.required:
            self._matches &= np.bincount(index.with_phrase(phrase), None, len(self._matches)) > 0
        before = np.count_nonzero(self._matches)
        for phrase in query.excluded:
            self._matches[index.with_phrase(phrase)] = False
        self.left_out = int(before - np.count_nonzero(self._matches))

    def keep_to(self, pages: Pages) -> None:
        self._matches &= np.isin(np.arange(len(self._matches)), pages)

    def tfidf(self) -> Numbers:
        # A word that every page has weighs nothing, and still matches.
        return np.maximum(models.cosine(self._statistics, self.weighted), 1e-9) * self._matches

    def plain(self) -> Numbers:
        return models.bm25(self._statistics, self.weighted) * self._matches

    def refined(self, prior: Numbers | float, liked: Pages) -> Numbers:
        """BM25 with proximity, feedback from the best pages or the `liked`, and whole names."""
        scores = self.plain()
        if not scores.any():
            return scores
        named = 1 + self._naming() * prior**2  # anybody can give a page a name
        boost = named * prior
        top = highest_positive(scores * boost, RESCORED)
        scores[top] += self._proximity(top)
        scores += self._expansion(scores * boost, liked) * scores.max()
        # Pages that are alike should score alike (Diaz, 2005).
        top = highest_positive(scores * boost, RESCORED)
        similarity = nearest(self._index.vectors(top))
        scores[top] += similarity @ scores[top] / (similarity.sum(axis=1) + _SMOOTHING)
        return scores * named

    def _proximity(self, pages: Pages) -> Numbers | float:
        if len(self._postings) < 2:
            return 0.0
        idf, hit_weights = self._statistics.bm25_idf, self._statistics.field_weights[2][pages]
        words = [(word, idf(len(self._postings[word].pages))) for word in self._words]
        return proximity(self._index.sequences(pages), hit_weights, words[:_PAIRED])

    def _expansion(self, scores: Numbers, liked: Pages) -> Numbers:
        """Scores up to 1, for the telling terms of the pages that are taken as relevant."""
        pages = liked if len(liked) else highest_positive(scores, FEEDBACK_PAGES)
        shares = np.ones(len(pages)) if len(liked) else (scores[pages] / scores[pages[0]]) ** 3
        added = self._index.vectors(pages).centroid(shares, ADDED_TERMS)
        postings = self._index.postings([[term] for term in added])
        found = models.bm25(self._statistics, zip(postings, added.values(), strict=True))
        found *= self._matches
        return found / (found.max() or 1)

    def _naming(self) -> Numbers:
        """A gain for the pages whose title, anchors or labels are the query, word for word."""
        gains, whole = np.zeros(self._statistics.size), self._query.whole
        asked = [*terms.name_terms(whole, terms.NAME), *terms.name_terms(whole, terms.LABEL)]
        found = self._index.named(asked)
        shares = _WITH_CAPITALS if whole != whole.lower() else _IN_LOWER_CASE
        for (pages, counts), share in zip(found[:2], shares[:2], strict=False):
            gains[pages] += share * models.saturated(counts["anchors"].astype(np.float64))
        for (pages, _), share in zip(found[2:], shares[2:], strict=False):
            gains[pages] += share / len(pages) ** 0.5 if len(pages) else 0  # "Examples" says little
        in_title = [postings.pages[postings.counts["title"] > 0] for postings, _ in self.weighted]
        pages, words = np.unique(np.concatenate(in_title), return_counts=True)
        gains[pages[words == len(in_title)]] += _TITLED
        return gains
