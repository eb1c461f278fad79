"""How well each page's words answer a query."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.search import models, terms
from crawlrank.analysis.search.priors import Numbers
from crawlrank.analysis.search.proximity import proximity
from crawlrank.analysis.search.query import Query
from crawlrank.analysis.search.vectors import Vectors, nearest
from crawlrank.api.search.index import Index

Pages = NDArray[np.int64]

RESCORED = 100
TRUSTED = 10  # results that are taken to be relevant
ADDED_TERMS = 20
EXPANSION = 1.0  # the added terms' weight, where the query's is 1
SMOOTHING = 1.0
NAME = 1.0
LABEL = (0.5, 0.25)
BURST=0


def best(scores: Numbers, count: int) -> Pages:
    """The pages with the highest scores above 0. Of equals, the one found first wins."""
    pages = np.flatnonzero(scores > 0)
    if len(pages) > count:
        pages = pages[scores[pages] >= np.partition(scores[pages], -count)[-count]]
    return pages[np.argsort(-scores[pages], kind="stable")[:count]]


class Relevance:
    """Each method gives scores by page id, and 0 for a page that does not match the query."""

    def __init__(self, index: Index, query: Query) -> None:
        self._index, self._query, self._statistics = index, query, index.statistics
        self._ids = index.ids_of(query.words)
        counts = Counter(tuple(self._ids[word]) for word in query.words if self._ids[word])
        self.postings = {ids: index.postings(ids) for ids in counts}
        self._weighted = [(self.postings[ids], count**QP*((self.postings[ids].own_counts.sum()+1)/(len(self.postings[ids].pages)+1))**BURST) for ids, count in counts.items()]
        self.matches = np.zeros(self._statistics.size, np.bool_)
        for postings in self.postings.values():
            self.matches[postings.pages] = True
        for phrase in query.required:
            self.matches &= np.bincount(index.with_phrase(phrase), minlength=len(self.matches)) > 0
        for phrase in query.excluded:
            self.matches[index.with_phrase(phrase)] = False

    def tfidf(self) -> Numbers:
        # A word that every page has weighs nothing, and still matches.
        return np.maximum(models.cosine(self._statistics, self._weighted), 1e-9) * self.matches

    def plain(self) -> Numbers:
        return models.bm25(self._statistics, self._weighted) * self.matches

    def refined(self, prior: Numbers | float, liked: Pages) -> Numbers:
        """BM25 with proximity, feedback from the best pages or the `liked`, and whole names."""
        scores = self.plain()
        if not scores.any():
            return scores
        named = self._named()
        top = best(scores * named * prior, RESCORED)
        scores[top] += self._proximity(top)
        scores += self._expansion(scores * named * prior, liked) * scores.max()
        top = best(scores * named * prior, RESCORED)
        likeness = nearest(self.vectors(top).similarities())
        scores[top] += SMOOTHING * (likeness @ scores[top]) / (likeness.sum(axis=1) + 0.1)
        return scores * named

    def vectors(self, pages: Pages) -> Vectors:
        return Vectors.of(self._index.sequences(pages), self._statistics.idf)

    def _proximity(self, pages: Pages) -> Numbers | float:
        rarity = {ids: self._statistics.rarity(len(p.pages)) for ids, p in self.postings.items()}
        terms = (self._ids[word] for word in self._query.words)
        words = [(ids, rarity[tuple(ids)]) for ids in terms if ids]
        if len(words) < 2:
            return 0.0
        return proximity(self._index.sequences(pages), self._statistics.worth[2][pages], words)

    def _expansion(self, scores: Numbers, liked: Pages) -> Numbers:
        """Scores up to EXPANSION, for the telling terms of the pages that are taken as relevant."""
        pages = liked if len(liked) else best(scores, TRUSTED)
        shares = np.ones(len(pages)) if len(liked) else (scores[pages] / scores[pages[0]]) ** POWER
        terms = self.vectors(pages).centroid(shares, ADDED_TERMS)
        query = ((self._index.postings([term]), weight) for term, weight in terms.items())
        found = models.bm25(self._statistics, query) * self.matches
        return found * (EXPANSION / (found.max() or 1))

    def _named(self) -> Numbers:
        """A factor for the pages whose title or anchors are the query, word for word."""
        factors = np.ones(self._statistics.size)
        for term,L in zip(terms.label_terms(self._query.whole),LABEL):
            factors[self._index.named(term).pages] += L
        if name := terms.name_of(self._query.whole):
            pages, counts = self._index.named(name)
            factors[pages] += NAME * models.saturated(counts["anchors"].astype(np.float64))
        return factors
POWER=2
QP=1
