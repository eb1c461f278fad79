"""What a new crawl would come to. A refresh also keeps the pages that nothing leads to any more."""

import numpy as np

from crawlrank.analysis.depth import click_depths
from crawlrank.analysis.folding import Mask
from crawlrank.analysis.graph import Graph
from crawlrank.analysis.views import from_edges, sources_of
from crawlrank.api.settling import given_seeds
from crawlrank.api.site.ranked import RankedSite
from crawlrank.storage import audits, history
from crawlrank.storage.codes import NO_DEPTH, Flag, LinkFlag, State
from crawlrank.storage.links import Links


def left_behind(site: RankedSite) -> Mask:
    """The pages without a click path that only an earlier crawl could find."""
    unreached = site.succeeded & (site.depths == NO_DEPTH)
    if unreached.any() and history.was_refreshed(site.db):
        return np.asarray(unreached & ~crawlable(site, site.links, site.mask(())))
    return site.mask(())


def crawlable(site: RankedSite, links: Links, dropped: Mask) -> Mask:
    """What a crawl comes to from the seeds and the sitemaps, by all the ways that it knows."""
    pages = site.pages
    followed = links.flags & LinkFlag.FOLLOWED != 0
    alternates = audits.read_hreflangs(site.db)
    ways = [
        (sources_of(Graph(links.offsets, links.targets))[followed], links.targets[followed]),
        (alternates[0], alternates[1]),
        *(
            (site.ids[named != 0], named[named != 0])
            for named in (pages.redirect_to, pages.canonical)
        ),
    ]
    sources, targets = (np.concatenate(ends).astype(np.int32) for ends in zip(*ways, strict=True))
    is_open = ~dropped[sources]
    graph = from_edges(site.size, sources[is_open], targets[is_open], None)
    is_given = (pages.flags & Flag.IN_SITEMAP != 0) | (pages.state == State.IMPORTED)
    starts = np.append(given_seeds(site.db), site.ids[is_given])
    return np.asarray(click_depths(graph, np.zeros_like(site.ids), starts) != NO_DEPTH)
