"""The findings that concern a page itself: its place in the site, and its content."""

import logging
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from crawlrank.analysis.arrays import Ints
from crawlrank.analysis.ranking.folding import Mask
from crawlrank.config.wording import counted
from crawlrank.jobs.audit.findings import Finder, Findings
from crawlrank.jobs.audit.symptoms import Symptoms
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.codes import NO_DEPTH, LinkFlag, State, Trait
from crawlrank.storage.queries import audits

log = logging.getLogger(__name__)


def check_structure(
    find: Finder, symptoms: Symptoms, trapped: Mask, most_clicks: int
) -> Iterator[Findings]:
    site, depths = find.site, find.site.depths
    is_reached = depths != NO_DEPTH
    # A page that the crawl has not seen may link anywhere.
    nearest_unknown = int(depths[symptoms.unvisited].min(initial=NO_DEPTH))
    is_page = site.is_node & symptoms.is_html & ~(trapped | symptoms.soft_404)

    yield _orphans(find, symptoms, are_knowable=nearest_unknown == NO_DEPTH)
    is_deep = is_page & is_reached & (depths > most_clicks) & (nearest_unknown >= most_clicks)
    yield find.pages(
        "deep_page",
        is_deep & ~site.pages.noindex,
        lambda page: f"{counted(int(depths[page]), 'click')} from a seed",
    )
    is_imported = site.is_node & (site.pages.state == State.IMPORTED) & bool(len(site.links.flags))
    is_dead_end = ((is_page & ~symptoms.empty) | is_imported) & ~_leads_on(symptoms)
    yield find.pages("dead_end", is_dead_end, lambda _: "no followed link to another page")


def check_content(find: Finder, symptoms: Symptoms, trapped: Mask) -> Iterator[Findings]:
    site = find.site
    yield find.pages(
        "empty_without_js",
        symptoms.empty & ~trapped & ~symptoms.defers,
        lambda page: (
            "its HTML holds no content"
            + ", unless pictures, which this older crawl did not record"
            * bool(site.traits[page] == Trait.UNKNOWN)
        ),
    )
    # The pages that are meant to be found as they stand.
    is_meant = ~(trapped | symptoms.unindexable | symptoms.empty | site.not_current)
    versions = _declared_versions(symptoms)
    originals = np.zeros(site.size, np.int32)
    originals[list(site.copies)] = [kept for kept, _ in site.copies.values()]
    sizes = np.bincount(originals, minlength=site.size) + 1
    is_copy = (originals != 0) & (versions != versions[originals])

    def describe(page: int) -> str:
        kept, similarity = site.copies[page]
        return f"{int(100 * similarity)}% like the source, in a group of {sizes[kept]:,}"

    yield find.pages("duplicate", is_copy & is_meant, describe, originals)

    is_imported = site.pages.state == State.IMPORTED
    titled = site.ids[is_meant & (originals == 0) & (symptoms.is_html | is_imported)]
    titles = dict(read_by_id(site.db, "fetches", "title", titled))
    untitled = site.mask([page for page, title in titles.items() if not title])
    yield find.pages("missing_title", untitled & ~is_imported, lambda _: "no title")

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


def _orphans(find: Finder, symptoms: Symptoms, *, are_knowable: bool) -> Findings:
    site = find.site
    is_reached = site.depths != NO_DEPTH
    is_listed = site.mask(site.destinations[symptoms.in_sitemap])
    orphans = (is_listed | site.pathless) & site.succeeded & ~is_reached & ~symptoms.unindexable
    # A click path to a variant that names the page as its canonical will do.
    orphans &= ~site.mask(symptoms.canonicals[is_reached & ~symptoms.ignored_canonical])
    has_start = (is_reached & symptoms.is_html & ~symptoms.empty).any()
    if orphans.any() and not (are_knowable and has_start):
        log.warning(
            "no click path is known to %s, but orphans are listed only after %s",
            counted(int(orphans.sum()), "page"),
            "a whole crawl" if has_start else "a crawl from the home page",
        )
        orphans[:] = False
    doubt = _unread_ways(symptoms) if orphans.any() else ""
    if doubt:
        found = counted(int(orphans.sum()), "orphan")
        log.warning("a click path may yet lead to the %s, through %s", found, doubt)

    def describe(page: int) -> str:
        since = "" if is_listed[page] else " any more"
        return f"no click path leads here{since}" + f", unless through {doubt}" * bool(doubt)

    return find.pages("orphan", orphans, describe)


def _unread_ways(symptoms: Symptoms) -> str:
    """The pages that a visitor can click to, but whose links the crawl could not read."""
    site, state = symptoms.site, symptoms.site.pages.state
    is_in_view = (site.depths != NO_DEPTH) & np.isin(site.sites, site.sites[symptoms.is_html])
    ways = {
        "that failed": (state == State.FAILED) | (site.pages.status // 100 == 5),
        "that robots.txt disallows": symptoms.blocked,
        "behind nofollow links": state == State.NOFOLLOW,
    }
    counts = {
        why: int((unread & is_in_view & ~symptoms.downloads(unread & is_in_view)).sum())
        for why, unread in ways.items()
    }
    return " or ".join(f"{counted(count, 'page')} {why}" for why, count in counts.items() if count)


def _leads_on(symptoms: Symptoms) -> Mask:
    """The nodes with a followed link to another page, or to what may turn out to be one."""
    site, state = symptoms.site, symptoms.site.pages.state
    is_page = site.succeeded | np.isin(state, (State.IMPORTED, State.TRAP, State.EXCLUDED))
    is_page = (is_page | symptoms.unvisited)[site.destinations]
    node_of = site.folding.node_of
    places = np.where(node_of >= 0, node_of, -1 - site.ids)
    own_places = np.repeat(places, np.diff(site.links.offsets))
    targets = site.links.targets
    onward = (site.links.flags & LinkFlag.FOLLOWED != 0) & is_page[targets]
    onward &= places[targets] != own_places
    leading = (site.count_links(onward) > 0) & site.folding.gives_outlinks & (node_of >= 0)
    return site.mask(site.folding.pages[node_of[leading]])


def _declared_versions(symptoms: Symptoms) -> Ints:
    """A number shared by pages that may rightly be alike: by a canonical, or by hreflang."""
    sources, targets, _ = audits.read_hreflangs(symptoms.site.db)
    is_believed = (symptoms.canonicals != 0) & ~symptoms.ignored_canonical
    meant = np.where(is_believed, symptoms.canonicals, symptoms.site.ids)
    versions = symptoms.site.ids.copy()
    np.minimum.at(versions, meant[sources], meant[targets])
    np.minimum.at(versions, meant[targets], versions[meant[sources]])
    return versions[meant]
