"""`whatif`: PageRank before and after some changes to the site."""

import logging
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from crawlrank.analysis.arrays import Ints, Mask, highest
from crawlrank.analysis.ranking.derived_graphs import inlink_counts, sources_of
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.wording import counted
from crawlrank.jobs.lookup import required_page
from crawlrank.jobs.site.ranked import RankedSite
from crawlrank.jobs.whatif.draft import Draft
from crawlrank.storage.database import Connection
from crawlrank.storage.formats.edits import Edit
from crawlrank.storage.queries.listing import Listing

log = logging.getLogger(__name__)

_NAMED = 10


def whatif(db: Connection, edits: Sequence[Edit], limit: int) -> Listing:
    """Call this inside a transaction."""
    before = RankedSite.read(db)
    draft = Draft(before)
    for edit in edits:
        try:
            pages = [required_page(db, name) for name in edit.names]
            getattr(draft, edit.action)(*pages)
        except CrawlrankError as error:
            raise CrawlrankError(f"{edit.place}{error}") from None
    after, unfetched = draft.ranked()
    draft.warn_of_surviving_links(after)

    is_page = before.is_node | after.is_node
    if before.is_reached[1:].any():
        unreached = before.is_reached & ~after.is_reached
    else:  # an imported graph has no seeds
        unreached = _has_inlinks(before) & ~_has_inlinks(after)
    cut_off = is_page & (unreached | unfetched) & ~draft.dropped
    old, new = (site.pageranks * site.is_node for site in (before, after))
    _warn_of_cut_off(before, before.ids[cut_off][highest(old[cut_off])])

    def note(page: int) -> str | None:
        if draft.dropped[page]:
            return "dropped"
        if cut_off[page]:
            return "cut off"
        if not after.is_node[page]:
            return "folded into another page"
        if before.pathless[page]:
            return "reached again"
        return None if before.is_node[page] else "no longer folded"

    listed = np.flatnonzero(is_page)
    listed = listed[highest(np.abs(new - old)[listed], limit)]
    numbers = (column[listed].tolist() for column in (old, new, new - old))
    rows = zip(before.urls(listed), *numbers, map(note, listed.tolist()), strict=True)
    return Listing(("url", "before", "after", "change", "note"), rows)


def _has_inlinks(site: RankedSite) -> Mask:
    graph = site.graph
    to_itself = np.bincount(graph.targets[graph.targets == sources_of(graph)], minlength=graph.size)
    return site.mask(site.folding.pages[inlink_counts(graph) > to_itself])


def _warn_of_cut_off(site: RankedSite, cut_off: Ints) -> None:
    if len(cut_off):
        more = f" and {len(cut_off) - _NAMED:,} more" * (len(cut_off) > _NAMED)
        urls = ", ".join(site.urls(cut_off[:_NAMED]))
        log.warning("this would cut off %s: %s%s", counted(len(cut_off), "page"), urls, more)


def given_edits(
    add: Iterable[Sequence[str]] | None, remove: Iterable[Sequence[str]] | None, drop: Iterable[str]
) -> list[Edit]:
    edits = []
    for action, given in (("remove", remove), ("add", add)):
        if given is None:
            continue
        pairs = (
            list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        )
        is_one_pair = len(pairs) == 2 and all(isinstance(name, str) for name in pairs)
        for pair in [pairs] if is_one_pair else pairs:
            if isinstance(pair, str) or not isinstance(pair, Collection) or len(pair) != 2:
                raise UsageError(f"a link to {action} is a pair of FROM and TO, not {pair!r}")
            edits.append(Edit(action, tuple(map(str, pair))))
    return edits + [Edit("drop", (url,)) for url in drop]
