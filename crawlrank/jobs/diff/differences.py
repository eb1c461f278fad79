"""The rows of `diff`, whether it compares two crawls in one file or two files."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from crawlrank.analysis.arrays import Floats
from crawlrank.config.limits import SOLVER_ERROR
from crawlrank.config.wording import counted
from crawlrank.storage.bulk import id_limit
from crawlrank.storage.codes import NO_DEPTH
from crawlrank.storage.crawl import history, resume
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries.listing import Listing

log = logging.getLogger(__name__)


_COLUMNS = ("change", "url", "old_status", "new_status", "before", "after", "delta", "detail")
_ORDER = ("gone", "cut off", "skipped", "status", "added", "content", "winner", "loser")


class Difference(NamedTuple):
    """One page in both crawls. A score of 0 means that it was not ranked."""

    change: str | None  # None if at most its rank has moved
    url: str
    old_status: int | None
    new_status: int | None
    before: float
    after: float
    detail: str | None

    def and_cut_off(self) -> list["Difference"]:
        """A page that has left the ranking with its last path is no loser besides."""
        cut_off = self._replace(change="cut off", detail="no click path leads here any more")
        return [self, cut_off] if self.change or self.after else [cut_off]


class Extent(NamedTuple):
    """How much of the older crawl the newer one can be compared with."""

    compared: int
    urls: int
    fell_short: bool  # the newer crawl failed, or did not end

    @property
    def is_whole(self) -> bool:
        return self.compared >= self.urls and not self.fell_short

    def __str__(self) -> str:
        rest = "; the newer crawl has no answer for the rest" * (self.compared < self.urls)
        return f"compared {self.compared:,} of {counted(self.urls, 'URL')}{rest}"


class DiffListing(Listing):
    partial: str  # what was compared, if that is not everything; or else empty


def current_standing(db: Connection) -> tuple[Floats, set[int]]:
    """The scores by page id, and the pages to which no click path leads.

    Only a ranking that is out of date is worth loading the solver for.
    """
    if get_meta(db, "rank_basis", [None])[0] == get_meta(db, "revision"):
        return resume.read_pageranks(db, id_limit(db)), set(history.unreached_pages(db).tolist())
    from crawlrank.jobs.site.ranked import RankedSite

    site = RankedSite.read(db)
    return site.pageranks * site.is_node, set(site.ids[site.depths == NO_DEPTH].tolist())


def list_differences(
    pages: Iterable[Difference], extent: Extent, least: float | None, limit: int
) -> DiffListing:
    """The changes, then the pages whose rank has moved by the share `least`, unless it is None."""
    changes, moves = [], []
    for page in pages:
        if page.change:
            changes.append(page)
        if least is not None and (not page.change or (page.change == "content" and page.after)):
            distance = abs(page.after - page.before)
            if distance > SOLVER_ERROR and distance >= least * page.before:
                moves.append(_as_move(page))
    changes.sort(key=lambda row: (_ORDER.index(row.change), -(row.after or row.before), row.url))
    moves.sort(key=lambda row: (-abs(row.after - row.before), row.url))

    counts = Counter(row.change for row in changes + moves)
    tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in _ORDER if counts[kind])
    if not extent.is_whole:
        log.warning("%s", extent)
    if tally or extent.is_whole:
        log.info("changes: %s", tally or "none")
    elif extent.compared:
        log.info("no difference in the %s compared", counted(extent.compared, "URL"))
    rows = []
    for *about, before, after, detail in (changes + moves)[: limit or None]:
        delta = None if least is None or not (before or after) else after - before
        rows.append((*about, before or None, after or None, delta, detail))
    listing = DiffListing(_COLUMNS, rows)
    listing.partial = "" if extent.is_whole else str(extent)
    return listing


def _as_move(page: Difference) -> Difference:
    if page.before and page.after:
        detail = f"{page.after / page.before - 1:+.1%}"
    else:
        detail = "newly ranked" if page.after else "folded into another page, or no longer ranked"
    return page._replace(change="winner" if page.after > page.before else "loser", detail=detail)
