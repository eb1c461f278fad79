"""From a query to rows: text relevance, joined with what links and the user say."""

import logging
from typing import NamedTuple

import numpy as np

from crawlrank.analysis.arrays import Numbers, highest_positive
from crawlrank.analysis.search import priors
from crawlrank.analysis.search.models import Pages
from crawlrank.analysis.search.query import Query
from crawlrank.analysis.search.snippets import snippet
from crawlrank.analysis.text.terms import language_of
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.wording import counted
from crawlrank.jobs.lookup import required_topic
from crawlrank.jobs.search.index import Index
from crawlrank.jobs.search.options import MOST_RESULTS, Options
from crawlrank.jobs.search.relevance import Relevance
from crawlrank.storage.queries.listing import Listing
from crawlrank.storage.queries.search_sources import read_shown
from crawlrank.storage.results.topics import find_topic, matching_pages, topic_names

log = logging.getLogger(__name__)

_COLUMNS = ("url", "title", "score", "snippet")
_NO_PAGES = np.zeros(0, np.int64)


class Ranking(NamedTuple):
    pages: Pages  # the best first
    scores: Numbers  # by page id
    topics: dict[str, float]  # the weight that `auto` gave each
    left_out: int  # pages that match but for a `-word`


def rank_pages(index: Index, query: Query, options: Options) -> Ranking:
    liked = disliked = _NO_PAGES
    if options.relevant or options.irrelevant:
        from crawlrank.jobs.search import feedback  # it brings in Numba

        liked, disliked = feedback.marked_pages(index, options.relevant, options.irrelevant)
    relevance = Relevance(index, query)
    if options.match:
        relevance.keep_to(np.array(matching_pages(index.db, options.match), np.int64))
    links, topics = _link_prior(index, relevance, options.topic)
    weight = options.weight_of_links if len(links) else 0
    prior = links ** np.float32(weight / (1 - weight)) if 0 < weight < 0.9 else 1.0
    if options.model == "bm25":
        scores = relevance.refined(prior, liked)
    else:
        scores = relevance.tfidf() if options.model == "tfidf" else relevance.plain()
    if weight:
        found = np.flatnonzero(scores)
        scores[found] = scores[found] ** (1 - weight) * links[found].astype(np.float64) ** weight
    if len(liked) or len(disliked):
        feedback.rerank(index, scores, liked, disliked)
    return Ranking(highest_positive(scores, MOST_RESULTS), scores, topics, relevance.left_out)


def announce(query: Query, ranking: Ranking) -> None:
    if likely := sorted(ranking.topics.items(), key=lambda item: -item[1])[:3]:
        log.info("topics: %s", ", ".join(f"{name} {share:.0%}" for name, share in likely))
    if query.excluded:
        phrases = " or ".join(repr(" ".join(words)) for words in query.excluded)
        log.info("left out %s with %s", counted(ranking.left_out, "page"), phrases)
    if not len(ranking.pages):
        log.info("no page matches" if query.words else "the query has no word to look for")


def as_rows(
    index: Index, query: Query, ranking: Ranking, shown: slice, clusters: int, linkage: str
) -> Listing:
    """With `clusters`, the rows come cluster by cluster."""
    pages, rows, texts = ranking.pages[shown].tolist(), [], []
    for page, (url, title, lang, text) in zip(pages, read_shown(index.db, pages), strict=True):
        lang = language_of(lang, url)
        rows.append((url, title, ranking.scores.item(page), snippet(text, query.words, lang)))
        texts.append((title or "", rows[-1][-1], lang))
    if not clusters:
        return Listing(_COLUMNS, rows)
    from crawlrank.analysis.search.clusters import cluster  # SciPy is slow to import

    groups = cluster(texts, query.words, clusters, linkage) if rows else []
    cells = [(*row, *group) for row, group in zip(rows, groups, strict=True)]
    return Listing((*_COLUMNS, "cluster", "label"), sorted(cells, key=lambda row: row[-2]))


def _link_prior(
    index: Index, relevance: Relevance, topic: str | None
) -> tuple[Numbers, dict[str, float]]:
    """Empty where links say nothing."""
    if topic is None:
        return index.statistics.prior, {}
    is_auto = topic.lower() == "auto" and find_topic(index.db, topic) is None
    names = topic_names(index.db) if is_auto else {required_topic(index.db, topic): topic}
    if not names:
        raise CrawlrankError("--topic auto needs topics: make some with `crawlrank topic add`")
    members = {number: index.array(f"members {number}") for number in names}
    members = {number: pages for number, pages in members.items() if len(pages)}
    if not members:
        which = "the topics have" if is_auto else f"the topic {topic!r} has"
        raise CrawlrankError(f"{which} no scores yet: run `crawlrank rank`")
    weights = dict(zip(members, _topic_weights(index, relevance, [*members.values()]), strict=True))
    mixed = np.zeros(index.statistics.size)
    for number, weight in weights.items():
        if weight > 1e-6:
            mixed += weight * index.array(f"topic {number}")
    chosen = {names[number]: float(weight) for number, weight in weights.items() if is_auto}
    return priors.topic_prior(mixed, index.statistics.pages), chosen


def _topic_weights(index: Index, relevance: Relevance, topics: list[Pages]) -> Numbers:
    lengths = index.statistics.lengths
    counts, rates, repeats = [], [], []
    for postings, repeat in relevance.weighted:
        by_page = np.bincount(postings.pages, postings.own_counts, len(lengths))
        counts.append([by_page[members].sum() for members in topics])
        rates.append((by_page.sum() + 1) / (lengths.sum() + 1))
        repeats.append(repeat)
    return priors.topic_weights(
        np.repeat(np.reshape(counts, (-1, len(topics))), repeats, axis=0).T,
        np.array([lengths[members].sum() for members in topics]),
        np.repeat(rates, repeats),
    )
