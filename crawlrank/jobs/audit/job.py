"""`audit`: every check, listed one finding a row or added up by URL or by kind."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from crawlrank.analysis.arrays import Floats, Indices, highest
from crawlrank.jobs.audit.faults import Faults
from crawlrank.jobs.audit.findings import Finder, Findings
from crawlrank.jobs.audit.kinds import KINDS, MOST_CLICKS
from crawlrank.jobs.audit.link_checks import check_links, check_references
from crawlrank.jobs.audit.page_checks import check_content, check_structure
from crawlrank.jobs.audit.trap_checks import check_traps
from crawlrank.jobs.site.coverage import coverage
from crawlrank.jobs.site.ranked import RankedSite
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import audits, freshness
from crawlrank.storage.queries.listing import Listing

log = logging.getLogger(__name__)

_ORDER = {kind: place for place, kind in enumerate(KINDS)}


class Audit:
    """Runs every check once. Make it and use it inside one transaction."""

    def __init__(self, db: Connection, most_clicks: int = MOST_CLICKS) -> None:
        self.coverage = coverage(db)
        if self.coverage.is_partial:
            log.warning("%s; there may be more to find", self.coverage)
        if self.coverage.unchecked:
            log.warning("the crawl did not check %s", self.coverage.unchecked)
        for notice in freshness.kept_notices(db):
            log.warning("%s", notice)
        self._site = RankedSite.read(db)
        find, faults = Finder(self._site), Faults(self._site)
        traps, trapped = check_traps(find)
        every = (
            *check_links(find, faults, trapped),
            *check_references(find, faults, trapped),
            *check_structure(find, faults, trapped, most_clicks),
            *check_content(find, faults, trapped),
        )
        current = (*(found.without(self._site.not_current) for found in every), traps)
        self._found = {found.kind: found for found in current if len(found.targets)}

    @property
    def counts(self) -> dict[str, int]:
        return {kind: len(self._found[kind].targets) for kind in KINDS if kind in self._found}

    def findings(self, kinds: Sequence[str] = (), n: int = 0, page: int | None = None) -> Listing:
        """With `page`, only the findings of which it is the `url` or the `source`."""
        rows: list[tuple[Any, ...]] = []
        for found in self._of(kinds):
            among = np.arange(len(found.targets))
            if page is not None:
                is_target = (found.targets == page) & (found.labels is None)
                among = among[is_target | (found.sources == page)]
            chosen = among[highest(found.impacts[among], n)]
            anchors: Sequence[str | None] = [None] * len(chosen)
            if found.are_links:
                anchors = audits.anchors(
                    self._site.db, found.sources[chosen], found.targets[chosen]
                )
            rows += self._rows(found, chosen, found.impacts[chosen], anchors)
        return _listing(("kind", "url", "source", "impact", "detail", "anchor"), rows, n)

    def by_url(self, kinds: Sequence[str] = (), n: int = 0) -> Listing:
        """A row for each kind and URL, with its total impact and its best source."""
        rows: list[tuple[Any, ...]] = []
        for found in self._of(kinds):
            order = highest(found.impacts)
            targets, first, counts = np.unique(
                found.targets[order], return_index=True, return_counts=True
            )
            totals = np.bincount(found.targets, self._distinct_impacts(found))
            impacts = totals[targets].astype(np.float64)
            best = highest(impacts, n)
            rows += self._rows(found, order[first[best]], impacts[best], counts[best].tolist())
        return _listing(("kind", "url", "source", "impact", "detail", "findings"), rows, n)

    def by_kind(self, kinds: Sequence[str] = (), n: int = 0) -> Listing:
        rows = []
        for found in self._of(kinds):
            impacts = self._distinct_impacts(found)
            if found.labels is None and not found.are_links:  # each page's score counts once
                owners = found.sources if found.kind == "bad_hreflang" else found.targets
                impacts = self._site.scores[np.setdiff1d(self._site.folding.node_of[owners], -1)]
            urls = int(np.count_nonzero(np.bincount(found.targets)))
            advice = KINDS[found.kind].advice
            rows.append((found.kind, len(found.targets), urls, float(impacts.sum()), advice))
        rows.sort(key=lambda row: -row[3])
        return Listing(("kind", "findings", "urls", "impact", "advice"), rows[: n or None])

    def _of(self, kinds: Sequence[str]) -> list[Findings]:
        return [self._found[kind] for kind in kinds or KINDS if kind in self._found]

    def _distinct_impacts(self, found: Findings) -> Floats:
        """The impacts, where a link that a page and its copies all hold counts once."""
        nodes = self._site.folding.node_of[found.sources].astype(np.int64)
        order = highest(found.impacts)
        _, first = np.unique((nodes << 32 | found.targets)[order], return_index=True)
        impacts = np.zeros(len(order))
        impacts[order[first]] = found.impacts[order[first]]
        return impacts

    def _rows(
        self, found: Findings, chosen: Indices, impacts: Floats, extras: Sequence[object]
    ) -> Iterator[tuple[Any, ...]]:
        targets, sources = found.targets[chosen], found.sources[chosen]
        pages = np.setdiff1d(sources if found.labels else np.append(targets, sources), 0)
        urls = dict(zip(pages.tolist(), self._site.urls(pages), strict=True))
        names = found.labels or urls
        columns = targets.tolist(), sources.tolist(), impacts.tolist(), extras
        for target, source, impact, extra in zip(*columns, strict=True):
            detail = found.describe(target, source)
            yield found.kind, names[target], urls.get(source), impact, detail, extra


def _listing(columns: Sequence[str], rows: list[tuple[Any, ...]], n: int) -> Listing:
    rows.sort(key=lambda row: (-row[3], _ORDER[row[0]], row[1], row[2] or ""))
    return Listing(columns, rows[: n or None])
