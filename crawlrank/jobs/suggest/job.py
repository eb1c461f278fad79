"""`suggest`: links worth adding, each with the words that could carry it."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from crawlrank.analysis.arrays import Ints, Mask, highest
from crawlrank.analysis.ranking.derived_graphs import inlink_counts
from crawlrank.analysis.ranking.gains import Gains
from crawlrank.analysis.text import soft_404
from crawlrank.analysis.text.phrases import Fit
from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.audit.faults import Faults
from crawlrank.jobs.audit.findings import Finder
from crawlrank.jobs.audit.trap_checks import check_traps
from crawlrank.jobs.lookup import required_page
from crawlrank.jobs.site.ranked import RankedSite
from crawlrank.jobs.suggest.similar_pages import Comparison, compare
from crawlrank.storage.codes import LinkFlag
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import suggestions
from crawlrank.storage.queries.listing import Listing

log = logging.getLogger(__name__)

COLUMNS = ("source", "target", "gain", "similarity", "anchor")

# A page is related if it names the target and is a little like it, or is much like it.
_IF_NAMING, _OTHERWISE, _OF_THE_BEST = 0.01, 0.07, 0.5
_AS_A_LAST_RESORT = 0.03
_FEW = 3  # with fewer pages than this, the next rule is tried too
_MOST_RELATED = 100
_SOURCES_A_PAGE = 3  # when it picks the targets itself
_BYTES_A_LIST_ITEM = 150  # a page with a link this often is a list, and has little of its own
_AMPLE_BYTES = 20_000  # more text makes no better page
_TRIED_FOR_EACH = 3  # since some targets have no related page


class _Link(NamedTuple):
    source: int
    target: int
    similarity: float
    anchor: str


def suggest(
    db: Connection, name: str | None, limit: int, most_targets: int, least: float | None
) -> Listing:
    """Call this inside a transaction."""
    site = RankedSite.read(db)
    named = None if name is None else _ranked_page(site, name)
    faults, sizes = Faults(site), suggestions.text_sizes(db, site.size)
    if not sizes.any():
        raise CrawlrankError("`suggest` needs the pages' text: crawl, or use `import --pages`")
    is_eligible = site.is_node & (sizes > 0) & ~site.not_current
    is_eligible &= ~(site.pages.noindex | faults.canonicalised | faults.broken | faults.redirects)
    is_eligible &= ~check_traps(Finder(site))[1]
    pages, node_of = site.ids[is_eligible], site.folding.node_of
    if not len(pages):
        return _listing(site, [], [], 0, 0)
    gains = Gains(site.graph, site.scores, site.settings.damping)
    if named is None:
        wanted = shortlisted = _SOURCES_A_PAGE
        tried = _underlinked_pages(site, pages, sizes)[: _TRIED_FOR_EACH * most_targets].tolist()
        targets = [page for page in tried if _text_unless_soft_404(db, page)]
    else:
        wanted = limit or len(pages)
        targets, shortlisted = [named], wanted + wanted // 2 + 4
    comparisons = compare(site, targets, pages) if targets else []

    def shortlist(comparison: Comparison, *, loosely: bool) -> list[_Link]:
        is_free = (site.may_link & ~_linking_to(site, comparison.target))[comparison.pages]
        related = _related(comparison, is_free, least, max(limit, _MOST_RELATED), loosely=loosely)
        if not related:
            return []
        estimates = gains.estimate(node_of[comparison.target])[node_of[comparison.pages]]
        ordered = sorted(related.items(), key=lambda item: -estimates[item[0]])
        return list(islice(_with_anchors(db, comparison, ordered), shortlisted))

    def shortlists(*, loosely: bool) -> list[_Link]:
        found = filter(None, (shortlist(comparison, loosely=loosely) for comparison in comparisons))
        return list(chain.from_iterable(islice(found, most_targets if named is None else 1)))

    links = shortlists(loosely=False) if least is None else []
    if len(links) < _FEW:
        known = {link[:2] for link in links}
        links += [link for link in shortlists(loosely=True) if link[:2] not in known]
    sources, ends = np.array([link[:2] for link in links], np.int32).reshape(-1, 2).T
    exact = gains.exact(node_of[sources], node_of[ends]).tolist()
    return _listing(site, links, exact, wanted, limit)


def _listing(
    site: RankedSite, links: list[_Link], gains: list[float], each: int, limit: int
) -> Listing:
    if not links:
        log.warning("found no related page that lacks the link")
    rows = [
        (site.url(link.source), site.url(link.target), gain, link.similarity, link.anchor)
        for link, gain in zip(links, gains, strict=True)
    ]
    taken: Counter[str] = Counter()
    best = []
    for row in sorted(rows, key=lambda row: (-row[2], row[:2])):
        taken[row[1]] += 1
        if taken[row[1]] <= each:
            best.append(row)
    return Listing(COLUMNS, best[: limit or None])


def _ranked_page(site: RankedSite, name: str) -> int:
    page = required_page(site.db, name)
    if (node := site.folding.node_of[page]) < 0:
        raise CrawlrankError(f"{name!r} is not a ranked page; `crawlrank explain` says why")
    if (kept := int(site.folding.pages[node])) != page:
        log.info("%s is folded into %s", site.url(page), site.url(kept))
    return kept


def _underlinked_pages(site: RankedSite, pages: Ints, sizes: Ints) -> Ints:
    """Pages with much to say and few inlinks, from the lower half of the ranking."""
    inlinks = inlink_counts(site.graph)[site.folding.node_of[pages]]
    outlinks = site.count_flagged(LinkFlag.IN_CONTENT)[pages]
    scores, lengths = site.pageranks[pages], sizes[pages]
    is_candidate = (scores <= np.median(scores) * 1.001) & (lengths >= np.median(lengths) / 2)
    prose = np.maximum(1 - outlinks * _BYTES_A_LIST_ITEM / lengths, 0.1)
    priority = np.log1p(np.minimum(lengths, _AMPLE_BYTES) / _BYTES_A_LIST_ITEM) * prose**2
    priority /= 1 + inlinks
    return pages[is_candidate][np.lexsort((-lengths[is_candidate], -priority[is_candidate]))]


def _linking_to(site: RankedSite, target: int) -> Mask:
    """The target, and the nodes that link to it in any way, or to a URL that stands for it."""
    node_of = site.folding.node_of
    sources = site.sources_at(np.flatnonzero((node_of == node_of[target]).take(site.links.targets)))
    return np.isin(node_of, node_of[np.append(sources, target)], kind="table")


def _related(
    comparison: Comparison, is_free: Mask, least: float | None, most: int, *, loosely: bool
) -> dict[int, Fit]:
    """Indices into the compared pages, each with what its anchor must be."""
    similarity = comparison.similarity * is_free
    names_it = comparison.names_it & (similarity >= _IF_NAMING)
    if least is not None:
        is_related, most = (similarity >= least) & (similarity > 0), len(similarity)
        is_similar = is_related
    else:
        floor = _AS_A_LAST_RESORT if loosely else _OTHERWISE
        is_similar = similarity >= max(floor, _OF_THE_BEST * similarity.max())
        is_related = names_it | (is_similar & (loosely or names_it.sum() < _FEW))
    related = np.flatnonzero(is_related)
    related = related[highest(similarity[related], most)]
    fit = Fit.ANY if loosely else Fit.KEY_WORDS
    return {index: fit if is_similar[index] else Fit.NAME for index in related.tolist()}


def _with_anchors(
    db: Connection, comparison: Comparison, related: list[tuple[int, Fit]]
) -> Iterator[_Link]:
    for index, fit in related:
        source, similarity = int(comparison.pages[index]), float(comparison.similarity[index])
        text, linked = _text_unless_soft_404(db, source), suggestions.anchors_on(db, source)
        if anchor := comparison.profile.anchor_in(text, linked, fit, similarity):
            yield _Link(source, comparison.target, round(similarity, 4), anchor)


def _text_unless_soft_404(db: Connection, page: int) -> str:
    """Asking this of every page would take as long as the solves."""
    title, h1, text = suggestions.description_of(db, page)
    short = text if len(text.encode()) <= soft_404.LONGEST_BYTES else None
    return "" if soft_404.says_not_found(title, h1, short) else text
