"""What a new crawl would come to. A refresh also keeps the pages that nothing leads to any more."""

from collections.abc import Callable

import numpy as np

from crawlrank.analysis.arrays import Ints, Mask
from crawlrank.analysis.ranking.depth import click_depths
from crawlrank.analysis.ranking.derived_graphs import from_edges
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.storage.codes import NO_DEPTH, Flag, State
from crawlrank.storage.crawl.links import Links
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import audits
from crawlrank.storage.queries.snapshot import PageColumns
from crawlrank.storage.results import paths

Depths = Callable[[Graph, Ints, Ints], Ints]


def spread(graph: Graph, starts: Mask, click_depths: Depths = click_depths) -> Mask:
    """The pages to which the graph leads from these."""
    no_redirects = np.zeros(graph.size, np.int32)
    depths = click_depths(graph, no_redirects, np.flatnonzero(starts).astype(np.int32))
    return np.asarray(depths != NO_DEPTH)


def needs_no_path(db: Connection, pages: PageColumns) -> Mask:
    """The pages that a sitemap lists, and those that came from an import and not by a link."""
    is_archived = (pages.state == State.FETCHED) & paths.maybe_archived(db, len(pages.state))
    is_listed = (pages.flags & Flag.IN_SITEMAP != 0) & (pages.state != State.NEW)
    return np.asarray(is_listed | is_archived | (pages.state == State.IMPORTED))


def ways(db: Connection, pages: PageColumns, links: Links, used: Mask) -> Graph:
    """The `used` links, and all else by which one page leads a crawl to another."""
    positions = np.flatnonzero(used)
    pairs = [
        (np.searchsorted(links.offsets, positions, "right") - 1, links.targets[positions]),
        audits.read_hreflangs(db)[:2],
        np.array(list(paths.read_detours(db)), np.int32).reshape(-1, 2).T,
        *((np.flatnonzero(to), to[to != 0]) for to in (pages.redirect_to, pages.canonical)),
    ]
    sources, targets = (np.concatenate(ends).astype(np.int32) for ends in zip(*pairs, strict=True))
    answers = pages.status[sources] != 0  # as a page that `whatif` has dropped does not
    answers |= pages.state[sources] != State.FETCHED
    return from_edges(len(pages.state), sources[answers], targets[answers], None)


def pathless(
    db: Connection,
    pages: PageColumns,
    links: Links,
    depths: Ints,
    click_depths: Depths = click_depths,
    total: Callable[[int], float] = int,
) -> Mask:
    """The 2xx pages to which nothing leads any more. `click_depths` and `total` may span shards.

    While a URL that may lead to them is unread, only those found so before are.
    """
    reached = (depths != NO_DEPTH) | needs_no_path(db, pages)
    if total(int((pages.succeeded & ~reached).sum())):
        reached = spread(ways(db, pages, links, ~reached[links.targets]), reached, click_depths)
    lost = pages.succeeded & ~reached
    if total(int((reached & _unread(db, pages)).sum())):
        lost &= paths.read_pathless(db, len(lost))
    return np.asarray(lost)


def _unread(db: Connection, pages: PageColumns) -> Mask:
    unread = (pages.state == State.QUEUED) | paths.newly_unreadable(db, len(pages.state))
    # A URL that has failed all along is due in every run, and must not keep the doubt alive.
    has_worked = (pages.state == State.FETCHED) & (pages.status < 400)
    return np.asarray(unread | (has_worked & (pages.flags & Flag.DUE != 0)))
