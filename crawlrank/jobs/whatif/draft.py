"""A copy of the crawl in memory, to change and then rank as a new crawl would be ranked.

The changes are made to the pages, before anything is folded. So dropping a canonical frees its
variants, dropping a kept page promotes a copy, and a link that a copy also holds lives on.
"""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Mask
from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.rank import reachability
from crawlrank.jobs.rank.build_graph import given_seeds
from crawlrank.jobs.site.ranked import RankedSite
from crawlrank.storage.codes import Flag, LinkFlag, State
from crawlrank.storage.crawl.links import Links
from crawlrank.storage.queries.snapshot import PageColumns

log = logging.getLogger(__name__)


class Draft:
    """The site, and the changes made to it so far."""

    def __init__(self, site: RankedSite) -> None:
        self.site = site
        self.dropped = site.mask(())
        self._added: dict[tuple[int, int], None] = {}
        self._removed: list[tuple[int, int]] = []
        self._kept = np.ones(len(site.links.targets), np.bool_)

    def add(self, source: int, target: int) -> None:
        site, source = self.site, self._edited_page(source)
        node_of, names = site.folding.node_of, self._names(source, target)
        held = self._links_on(source)
        held = held[site.counts_for_rank[held]]
        if not site.may_link[source]:
            log.warning("%s carries no rank, since every link on that page is nofollow", names)
        elif site.pathless[target]:
            pass  # the link gives it a path, and so a rank
        elif node_of[target] < 0:
            log.warning("%s carries no rank, since that is not a ranked page", names)
        elif node_of[target] == node_of[source]:
            log.warning("%s carries no rank, since both stand for one page", names)
        elif node_of[target] in node_of[site.links.targets[held]]:
            log.warning("%s is there already", names)
        self._added[source, target] = None

    def remove(self, source: int, target: int) -> None:
        site, source = self.site, self._edited_page(source)
        held = self._links_on(source)
        targets, node_of = site.links.targets[held], site.folding.node_of
        named = held[targets == target]
        if not len(named) and node_of[target] >= 0:  # it may go by way of a redirect or a copy
            named = held[node_of[targets] == node_of[target]]
        if not len(named) and (source, target) not in self._added:
            raise CrawlrankError(f"cannot remove {self._names(source, target)}: there is none")
        self._added.pop((source, target), None)
        self._kept[named] = False
        self._removed.append((source, target))

    def drop(self, page: int) -> None:
        if self.site.folding.node_of[page] < 0:
            log.warning("%s is not a ranked page", self.site.url(page))
        self.dropped[page] = True

    def ranked(self) -> tuple[RankedSite, Mask]:
        """The changed site, and the pages that a crawl would no longer fetch."""
        site = self.site
        pages = replace(site.pages, **{k: v.copy() for k, v in vars(site.pages).items()})
        pages.state[self.dropped & site.is_imported] = State.NEW
        for column in (pages.status, pages.redirect_to, pages.canonical):
            column[self.dropped] = 0
        links = self._links(self.dropped)
        unfetched = site.mask(())
        if self._removed or self.dropped.any():
            unfetched = self._crawlable(site.pages, site.links) & ~self._crawlable(pages, links)
            links = self._links(self.dropped | unfetched)
            for column in (pages.status, pages.redirect_to, pages.canonical):
                column[unfetched] = 0
            # With --include-unfetched, a URL is a node for as long as something names it.
            unnamed = (unfetched | site.mask(site.links.targets)) & ~site.mask(links.targets)
            is_lost = unnamed & (unfetched | (pages.state >= State.OUT_OF_SCOPE))
            pages.state[is_lost & (pages.flags & Flag.IN_SITEMAP == 0)] = State.NEW
        return RankedSite.rank(site.db, site.settings, pages, links), unfetched

    def warn_of_surviving_links(self, after: RankedSite) -> None:
        for pair in self._removed:
            source, target = after.folding.node_of[list(pair)]
            if min(source, target) >= 0 and pair not in self._added:
                offsets = after.graph.offsets
                if target in after.graph.targets[offsets[source] : offsets[source + 1]]:
                    log.warning(
                        "%s still counts, by way of a redirect, a canonical or a copy",
                        self._names(*pair),
                    )

    def _crawlable(self, pages: PageColumns, links: Links) -> Mask:
        db, followed = self.site.db, links.flags & LinkFlag.FOLLOWED != 0
        starts = reachability.needs_no_path(db, self.site.pages) | self.site.mask(given_seeds(db))
        return reachability.spread(reachability.ways(db, pages, links, followed), starts)

    def _edited_page(self, named: int) -> int:
        """The page that someone who opens this URL would edit."""
        site, page = self.site, int(self.site.destinations[named])
        if not (site.succeeded[page] or site.is_imported[page]):
            raise CrawlrankError(f"{site.url(named)} holds no links: it was not fetched with a 2xx")
        if site.succeeded[page] and not site.is_html[page]:
            raise CrawlrankError(f"{site.url(named)} holds no links: it is not an HTML page")
        return page

    def _links_on(self, page: int) -> NDArray[np.intp]:
        first, end = self.site.links.offsets[page : page + 2]
        return np.flatnonzero(self._kept[first:end]) + int(first)

    def _names(self, source: int, target: int) -> str:
        return f"the link from {self.site.url(source)} to {self.site.url(target)}"

    def _links(self, gone: Mask) -> Links:
        """The links after the changes, without those on pages that are gone."""
        old = self.site.links
        kept = self._kept & ~np.repeat(gone, np.diff(old.offsets))
        offsets = np.append(0, np.cumsum(self.site.count_links(kept)))
        added = sorted(pair for pair in self._added if not gone[pair[0]])
        sources, targets = np.array(added, np.int32).reshape(-1, 2).T
        places = offsets[sources + 1]
        flags = LinkFlag.IN_CONTENT | LinkFlag.FOLLOWED * self.site.may_link[sources]
        offsets[1:] += np.cumsum(np.bincount(sources, minlength=len(gone)))
        return Links(
            offsets,
            np.insert(old.targets[kept], places, targets),
            np.insert(old.flags[kept], places, flags),
            None if old.weights is None else np.insert(old.weights[kept], places, 0),
        )
