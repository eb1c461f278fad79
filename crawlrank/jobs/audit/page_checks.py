"""The findings that concern a page itself: its place in the site, and its content."""

import logging
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from crawlrank.analysis.arrays import Ints, Mask
from crawlrank.config.wording import counted
from crawlrank.jobs.audit.faults import Faults
from crawlrank.jobs.audit.findings import Finder, Findings
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.codes import NO_DEPTH, LinkFlag, State, Trait
from crawlrank.storage.queries import audits

log = logging.getLogger(__name__)


def check_structure(
    find: Finder, faults: Faults, trapped: Mask, most_clicks: int
) -> Iterator[Findings]:
    site, depths = find.site, find.site.depths
    # A page that the crawl has not seen may link anywhere.
    nearest_unknown = int(depths[faults.unvisited].min(initial=NO_DEPTH))
    is_page = site.is_node & faults.is_html & ~(trapped | faults.soft_404)

    yield _orphans(find, faults, are_knowable=nearest_unknown == NO_DEPTH)
    is_deep = is_page & site.is_reached & (depths > most_clicks) & (nearest_unknown >= most_clicks)
    yield find.pages(
        "deep_page",
        is_deep & ~site.pages.noindex,
        lambda page: f"{counted(int(depths[page]), 'click')} from a seed",
    )
    is_imported = site.is_node & site.is_imported & bool(len(site.links.flags))
    is_dead_end = ((is_page & ~faults.empty) | is_imported) & ~_has_outlinks(faults)
    yield find.pages("dead_end", is_dead_end, lambda _: "no followed link to another page")


def check_content(find: Finder, faults: Faults, trapped: Mask) -> Iterator[Findings]:
    site = find.site
    yield find.pages(
        "empty_without_js",
        faults.empty & ~trapped & ~faults.canonicalised,
        lambda page: (
            "its HTML holds no content"
            + ", unless pictures, which this older crawl did not record"
            * bool(site.traits[page] == Trait.UNKNOWN)
        ),
    )
    # The pages that are meant to be found as they stand.
    is_indexable = ~(trapped | faults.unindexable | faults.empty | site.not_current)
    versions = _declared_versions(faults)
    originals = np.zeros(site.size, np.int32)
    originals[list(site.copies)] = [kept for kept, _ in site.copies.values()]
    sizes = np.bincount(originals, minlength=site.size) + 1
    is_copy = (originals != 0) & (versions != versions[originals])

    def describe(page: int) -> str:
        kept, similarity = site.copies[page]
        return f"{int(100 * similarity)}% like the source, in a group of {sizes[kept]:,}"

    yield find.pages("duplicate", is_copy & is_indexable, describe, originals)

    titled = site.ids[is_indexable & (originals == 0) & (faults.is_html | site.is_imported)]
    titles = dict(read_by_id(site.db, "fetches", "title", titled))
    untitled = site.mask([page for page, title in titles.items() if not title])
    yield find.pages("missing_title", untitled & ~site.is_imported, lambda _: "no title")

    groups = defaultdict(list)
    for page, title in titles.items():
        if title:
            groups[site.sites.item(page), title].append(page)
    sharing = {
        page: len(group)
        for group in groups.values()
        if len(group) > 1 and len(set(map(versions.item, group))) > 1
        for page in group
    }
    yield find.pages(
        "duplicate_title",
        site.mask(list(sharing)),
        lambda page: f"{sharing[page]:,} pages have the title: {titles[page]}",
    )


def _orphans(find: Finder, faults: Faults, *, are_knowable: bool) -> Findings:
    site, is_reached = find.site, find.site.is_reached
    is_listed = site.mask(site.destinations[faults.in_sitemap])
    orphans = (is_listed | site.pathless) & site.succeeded & ~is_reached & ~faults.unindexable
    # A click path to a variant that names the page as its canonical will do.
    orphans &= ~site.mask(faults.canonicals[is_reached & ~faults.ignored_canonical])
    has_start = (is_reached & faults.is_html & ~faults.empty).any()
    if orphans.any() and not (are_knowable and has_start):
        log.warning(
            "no click path is known to %s, but orphans are listed only after %s",
            counted(int(orphans.sum()), "page"),
            "a whole crawl" if has_start else "a crawl from the home page",
        )
        orphans[:] = False
    doubt = _unread_pages(faults) if orphans.any() else ""
    if doubt:
        found = counted(int(orphans.sum()), "orphan")
        log.warning("a click path may yet lead to the %s, through %s", found, doubt)

    def describe(page: int) -> str:
        since = "" if is_listed[page] else " any more"
        return f"no click path leads here{since}" + f", unless through {doubt}" * bool(doubt)

    return find.pages("orphan", orphans, describe)


def _unread_pages(faults: Faults) -> str:
    """The pages that a visitor can click to, but whose links the crawl could not read."""
    site, state = faults.site, faults.site.pages.state
    is_in_view = site.is_reached & np.isin(site.sites, site.sites[faults.is_html])
    ways = {
        "that failed": (state == State.FAILED) | (site.pages.status // 100 == 5),
        "that robots.txt disallows": faults.blocked,
        "behind nofollow links": state == State.NOFOLLOW,
    }
    counts = {
        why: int((unread & is_in_view & ~faults.downloads(unread & is_in_view)).sum())
        for why, unread in ways.items()
    }
    return " or ".join(f"{counted(count, 'page')} {why}" for why, count in counts.items() if count)


def _has_outlinks(faults: Faults) -> Mask:
    """The nodes with a followed link to another page, or to what may turn out to be one."""
    site, state = faults.site, faults.site.pages.state
    is_page = site.succeeded | np.isin(state, (State.IMPORTED, State.TRAP, State.EXCLUDED))
    is_page = (is_page | faults.unvisited)[site.destinations]
    node_of = site.folding.node_of
    places = np.where(node_of >= 0, node_of, -1 - site.ids)
    own_places = np.repeat(places, np.diff(site.links.offsets))
    targets = site.links.targets
    onward = (site.links.flags & LinkFlag.FOLLOWED != 0) & is_page[targets]
    onward &= places[targets] != own_places
    leading = (site.count_links(onward) > 0) & site.folding.gives_outlinks & (node_of >= 0)
    return site.mask(site.folding.pages[node_of[leading]])


def _declared_versions(faults: Faults) -> Ints:
    """A number shared by pages that may rightly be alike: by a canonical, or by hreflang."""
    sources, targets, _ = audits.read_hreflangs(faults.site.db)
    is_believed = (faults.canonicals != 0) & ~faults.ignored_canonical
    meant = np.where(is_believed, faults.canonicals, faults.site.ids)
    versions = faults.site.ids.copy()
    np.minimum.at(versions, meant[sources], meant[targets])
    np.minimum.at(versions, meant[targets], versions[meant[sources]])
    return versions[meant]
