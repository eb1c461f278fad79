"""Findings as arrays, since one broken link in a footer is a million of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from crawlrank.analysis.arrays import Floats, Ints, Mask
from crawlrank.jobs.site.ranked import RankedSite

Describe = Callable[[int], str]

_ABOUT_THE_ADDRESS = ("orphan", "bad_sitemap_entry", "bad_hreflang")  # and not what is stored there


@dataclass(frozen=True)
class Findings:
    kind: str
    targets: Ints  # page ids, or indices into `labels`
    sources: Ints  # 0 for none
    impacts: Floats
    describe: Callable[[int, int], str]  # from a target and a source
    labels: Sequence[str] | None = None  # for targets that are no pages
    are_links: bool = False

    def without(self, pages: Mask) -> "Findings":
        """Without those that would be mended on one of these pages."""
        if not pages.any():
            return self
        kept = ~pages[self.sources]
        if not (self.are_links or self.labels is not None or self.kind in _ABOUT_THE_ADDRESS):
            kept &= ~pages[self.targets]
        return replace(
            self, targets=self.targets[kept], sources=self.sources[kept], impacts=self.impacts[kept]
        )


class Finder:
    """Turns a set of pages into findings: one for each page, or one for each link to them."""

    def __init__(self, site: RankedSite) -> None:
        self.site = site

    @cached_property
    def link_worth(self) -> Floats:
        """What one followed link on each page would carry."""
        site = self.site
        followed = np.maximum(site.count_links(site.counts_for_rank), 1)
        return site.settings.damping * site.pageranks * site.folding.gives_outlinks / followed

    def links_into(self, wanted: Mask) -> tuple[Ints, Ints, Floats]:
        """Targets, sources and impacts."""
        links = self.site.links
        positions = np.flatnonzero(wanted[links.targets])
        sources = self.site.sources_at(positions)
        impacts = self.link_worth[sources] * self.site.counts_for_rank[positions]
        return links.targets[positions], sources, impacts

    def links(
        self, kind: str, wanted: Mask, describe: Describe, *, or_unlinked: Mask | None = None
    ) -> Findings:
        """Pages in `or_unlinked` are listed without a source if nothing links to them."""
        targets, sources, impacts = self.links_into(wanted)
        if or_unlinked is not None:
            alone = self.site.ids[wanted & or_unlinked & ~self.site.mask(targets)]
            targets, sources = np.append(targets, alone), np.append(sources, np.zeros_like(alone))
            impacts = np.append(impacts, self.site.pageranks[alone] * self.site.is_node[alone])
        return Findings(kind, targets, sources, impacts, _by_page(describe), are_links=True)

    def rank_lost(self, kind: str, wanted: Mask, describe: Describe) -> Findings:
        """The links that carry rank from other pages of the site into these."""
        site = self.site
        targets, sources, impacts = self.links_into(wanted)
        kept = (impacts > 0) & (site.destinations[targets] != sources)
        kept &= site.sites[targets] == site.sites[sources]
        columns = targets[kept], sources[kept], impacts[kept]
        return Findings(kind, *columns, _by_page(describe), are_links=True)

    def pages(
        self, kind: str, wanted: Mask, describe: Describe, sources: Ints | None = None
    ) -> Findings:
        pages = self.site.ids[wanted]
        others = np.zeros_like(pages) if sources is None else sources[pages]
        return Findings(kind, pages, others, self.site.pageranks[pages], _by_page(describe))


def _by_page(describe: Describe) -> Callable[[int, int], str]:
    cached = cache(describe)
    return lambda page, _source: cached(page)
