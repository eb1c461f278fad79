"""`suggest`: links worth adding, each with the words that could carry it."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from crawlrank.analysis.arrays import Ints
from crawlrank.analysis.ranking.derived_graphs import inlink_counts
from crawlrank.analysis.ranking.folding import Mask
from crawlrank.analysis.ranking.gains import Gains
from crawlrank.analysis.text import soft_404
from crawlrank.analysis.text.phrases import Fit
from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.audit.findings import Finder
from crawlrank.jobs.audit.symptoms import Symptoms
from crawlrank.jobs.audit.trap_checks import check_traps
from crawlrank.jobs.lookup import required_page
from crawlrank.jobs.site.ranked import RankedSite
from crawlrank.jobs.suggest.similar_pages import Likeness, compare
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
_TRIED_FOR_EACH = 3  # since some needy pages have no related page


class _Link(NamedTuple):
    source: int
    target: int
    similarity: float
    anchor: str


def suggest(
    db: Connection, name: str | None, limit: int, needy: int, least: float | None
) -> Listing:
    """Call this inside a transaction."""
    site = RankedSite.read(db)
    named = None if name is None else _ranked_page(site, name)
    symptoms, sizes = Symptoms(site), suggestions.text_sizes(db, site.size)
    if not sizes.any():
        raise CrawlrankError("`suggest` needs the pages' text: crawl, or use `import --pages`")
    is_sound = site.is_node & (sizes > 0) & ~site.not_current
    is_sound &= ~(site.pages.noindex | symptoms.defers | symptoms.broken | symptoms.redirects)
    is_sound &= ~check_traps(Finder(site))[1]
    pages, node_of = site.ids[is_sound], site.folding.node_of
    if not len(pages):
        return _listing(site, [], [], 0, 0)
    gains = Gains(site.graph, site.scores, site.settings.damping)
    if named is None:
        wanted = shortlisted = _SOURCES_A_PAGE
        neediest = _needy_pages(site, pages, sizes)[: _TRIED_FOR_EACH * needy].tolist()
        targets = [page for page in neediest if _real_text(db, page)]
    else:
        wanted = limit or len(pages)
        targets, shortlisted = [named], wanted + wanted // 2 + 4
    likenesses = compare(site, targets, pages) if targets else []

    def shortlist(likeness: Likeness, *, loosely: bool) -> list[_Link]:
        is_free = (site.may_link & ~_linking_to(site, likeness.target))[likeness.pages]
        related = _related(likeness, is_free, least, max(limit, _MOST_RELATED), loosely=loosely)
        if not related:
            return []
        estimates = gains.estimate(node_of[likeness.target])[node_of[likeness.pages]]
        ordered = sorted(related.items(), key=lambda item: -estimates[item[0]])
        return list(islice(_with_anchors(db, likeness, ordered), shortlisted))

    def shortlists(*, loosely: bool) -> list[_Link]:
        found = filter(None, (shortlist(likeness, loosely=loosely) for likeness in likenesses))
        return list(chain.from_iterable(islice(found, needy if named is None else 1)))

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


def _needy_pages(site: RankedSite, pages: Ints, sizes: Ints) -> Ints:
    """Pages with much to say and few inlinks, from the lower half of the ranking."""
    inlinks = inlink_counts(site.graph)[site.folding.node_of[pages]]
    outlinks = site.count_links(site.links.flags & LinkFlag.IN_CONTENT != 0)[pages]
    scores, lengths = site.pageranks[pages], sizes[pages]
    is_needy = (scores <= np.median(scores) * 1.001) & (lengths >= np.median(lengths) / 2)
    prose = np.maximum(1 - outlinks * _BYTES_A_LIST_ITEM / lengths, 0.1)
    need = np.log1p(np.minimum(lengths, _AMPLE_BYTES) / _BYTES_A_LIST_ITEM) * prose**2
    need /= 1 + inlinks
    return pages[is_needy][np.lexsort((-lengths[is_needy], -need[is_needy]))]


def _linking_to(site: RankedSite, target: int) -> Mask:
    """The target, and the nodes that link to it in any way, or to a URL that stands for it."""
    node_of = site.folding.node_of
    holders = site.holders(np.flatnonzero((node_of == node_of[target]).take(site.links.targets)))
    return np.isin(node_of, node_of[np.append(holders, target)], kind="table")


def _related(
    likeness: Likeness, is_free: Mask, least: float | None, most: int, *, loosely: bool
) -> dict[int, Fit]:
    """Indices into the compared pages, each with what its anchor must be."""
    similarity = likeness.similarity * is_free
    names_it = likeness.names_it & (similarity >= _IF_NAMING)
    if least is not None:
        is_related, most = (similarity >= least) & (similarity > 0), len(similarity)
        is_alike = is_related
    else:
        floor = _AS_A_LAST_RESORT if loosely else _OTHERWISE
        is_alike = similarity >= max(floor, _OF_THE_BEST * similarity.max())
        is_related = names_it | (is_alike & (loosely or names_it.sum() < _FEW))
    related = np.flatnonzero(is_related)
    related = related[np.argsort(-similarity[related], kind="stable")[:most]]
    fit = Fit.ANY if loosely else Fit.KEY_WORDS
    return {index: fit if is_alike[index] else Fit.NAME for index in related.tolist()}


def _with_anchors(
    db: Connection, likeness: Likeness, related: list[tuple[int, Fit]]
) -> Iterator[_Link]:
    for index, fit in related:
        source, similarity = int(likeness.pages[index]), float(likeness.similarity[index])
        text, linked = _real_text(db, source), suggestions.anchors_on(db, source)
        if anchor := likeness.subject.anchor_in(text, linked, fit, similarity):
            yield _Link(source, likeness.target, round(similarity, 4), anchor)


def _real_text(db: Connection, page: int) -> str:
    """Nothing for a soft 404. Asking this of every page would take as long as the solves."""
    title, h1, text = suggestions.description_of(db, page)
    short = text if len(text.encode()) <= soft_404.LONGEST_BYTES else None
    return "" if soft_404.says_not_found(title, h1, short) else text
