"""The findings that are mended where a link or another reference is written."""

from collections.abc import Iterator

import numpy as np

from crawlrank.analysis.arrays import Mask
from crawlrank.config import limits
from crawlrank.jobs.audit.faults import Faults
from crawlrank.jobs.audit.findings import Finder, Findings
from crawlrank.storage.codes import Flag
from crawlrank.storage.queries import audits


def check_links(find: Finder, faults: Faults, trapped: Mask) -> Iterator[Findings]:
    """A link is listed for the worst that happens to someone who follows it."""
    site, ends = find.site, find.site.destinations
    pages, redirects, loops = site.pages, faults.redirects, faults.loops
    broken = faults.broken[ends] & ~loops
    soft_404 = (faults.soft_404 & ~trapped)[ends]
    arrives = redirects & ~(loops | broken | soft_404)
    chains = arrives & redirects[pages.redirect_to]
    # Seeds are asked for by name. The seed flag passes along their redirects.
    is_seed = (pages.flags & Flag.SEED != 0) & ~site.mask(pages.redirect_to)
    is_head = is_seed | faults.in_sitemap

    def route(page: int) -> str:
        hops = [page]
        while (following := int(pages.redirect_to[hops[-1]])) and len(hops) <= limits.REDIRECTS:
            hops.append(following)
            if following in hops[:-1]:
                break
        cut_short = " -> ..." * bool(loops[page] and hops[-1] not in hops[:-1])
        return "redirects to " + " -> ".join(site.urls(hops[1:])) + cut_short

    yield find.links("broken_link", broken, faults.describe_destination, or_unlinked=is_seed)
    yield _invalid_links(find)
    yield find.links("redirect_loop", loops, route, or_unlinked=is_head)
    yield find.links("redirect_chain", chains, route, or_unlinked=is_head)
    yield find.links("redirect_link", arrives & ~chains, faults.describe)
    yield find.links("soft_404", soft_404, faults.describe_destination, or_unlinked=is_head)
    # Where a canonical hands the rank on, none is lost.
    noindex = (pages.noindex & site.succeeded & ~redirects & ~faults.canonicalised)[ends]
    yield find.rank_lost(
        "noindex_link", noindex & ~(soft_404 | broken | trapped), faults.describe_destination
    )
    yield find.rank_lost("blocked_link", faults.blocked[ends], faults.describe_destination)


def check_references(find: Finder, faults: Faults, trapped: Mask) -> Iterator[Findings]:
    site, canonicals = find.site, faults.canonicals

    def describe(page: int) -> str:
        named = int(canonicals[page])
        if faults.ignored_canonical[page]:
            return f"names {site.url(named)}, as do most of the site's pages"
        return f"names {site.url(named)}: {faults.describe(named)}"

    is_bad = faults.ignored_canonical | faults.unindexable[canonicals]
    yield find.pages("bad_canonical", is_bad & ~trapped & ~faults.soft_404, describe)
    yield _hreflangs(find, faults)
    yield find.pages("bad_sitemap_entry", faults.in_sitemap & faults.unindexable, faults.describe)


def _invalid_links(find: Finder) -> Findings:
    numbers: dict[str, int] = {}
    rows = [
        (numbers.setdefault(href, len(numbers)), source)
        for source, href in audits.read_bad_hrefs(find.site.db)
    ]
    hrefs, sources = np.array(rows, np.int32).reshape(-1, 2).T
    impacts = find.link_worth[sources]
    return Findings(
        "invalid_link", hrefs, sources, impacts, lambda *_: "not a valid URL", list(numbers)
    )


def _hreflangs(find: Finder, faults: Faults) -> Findings:
    site = find.site
    sources, targets, is_default = audits.read_hreflangs(site.db)
    is_returned = np.isin(sources << 32 | targets, targets << 32 | sources)
    # An x-default may redirect each visitor to their language.
    is_faulty = faults.unindexable[targets] & ~(faults.redirects[targets] & (is_default == 1))
    is_bad = is_faulty | (faults.is_html[targets] & ~is_returned)
    # Search engines read only the links of the page that they index.
    is_bad &= ~faults.unindexable[sources]
    sources, targets = sources[is_bad].astype(np.int32), targets[is_bad].astype(np.int32)

    def describe(page: int, _source: int) -> str:
        return faults.describe(page) if faults.unindexable[page] else "no hreflang link back"

    return Findings("bad_hreflang", targets, sources, site.pageranks[sources], describe)
