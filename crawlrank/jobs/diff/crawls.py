"""`diff` between the last two crawls of one file."""

import logging
from collections.abc import Iterator

import numpy as np

from crawlrank.analysis.arrays import Floats
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.limits import SOLVER_ERROR
from crawlrank.config.statuses import is_success
from crawlrank.jobs.diff.differences import (
    Difference,
    DiffListing,
    Extent,
    current_standing,
    list_differences,
)
from crawlrank.jobs.site.coverage import coverage
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.crawl import history, resume
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries import freshness
from crawlrank.storage.queries.urls import url_of

log = logging.getLogger(__name__)


def between_crawls(db: Connection, least: float, limit: int) -> DiffListing:
    """Call this inside a transaction."""
    starts = history.crawl_starts(db)
    if len(starts) < 2:
        raise CrawlrankError(
            "there is no earlier crawl to compare with: run `crawlrank crawl --refresh`,"
            " or name an older file"
        )
    if (seen := coverage(db)).is_partial:
        log.warning("%s", seen)
    new, unreached = current_standing(db)
    old = _earlier_scores(db, starts[0], len(new))
    cut_off = _cut_off(db, starts[0], unreached) if seen.is_finished else set()
    differences = _differences(db, starts[0], old, new, cut_off)
    ending = freshness.last_ending(db)
    extent = Extent(*history.count_compared(db, starts[0]), bool(ending and ending.fell_short))
    return list_differences(differences, extent, least if old.any() else None, limit)


def _earlier_scores(db: Connection, start: history.CrawlStart, size: int) -> Floats:
    if start.generation == get_meta(db, "generation"):
        scores = resume.read_pageranks(db, size)
    else:
        scores = history.read_earlier_scores(db, start.generation, size)
    if not scores.any():
        log.warning("there is no ranking from before the last crawl, so ranks are not compared")
    elif not start.was_ranked:
        log.warning("`before` is from a ranking that was out of date when the last crawl began")
    return scores


def _cut_off(db: Connection, start: history.CrawlStart, unreached: set[int]) -> set[int]:
    """The URLs that have lost their last click path. Only a refresh takes links away."""
    if not (start.is_refresh and unreached):
        return set()
    if (before := history.unreached_before(db, start)) is not None:
        return unreached.difference(before.tolist())
    # Without a record, as in a gathered file: the pages that only an earlier crawl could find.
    from crawlrank.jobs.site.ranked import RankedSite

    return set(np.flatnonzero(RankedSite.read(db).pathless).tolist())


def _differences(
    db: Connection, start: history.CrawlStart, old: Floats, new: Floats, cut_off: set[int]
) -> Iterator[Difference]:
    events: dict[int, tuple[str | None, int | None, int | None]] = {}
    for page, event, old_status, new_status in history.changes_since(db, start):
        first, old_status, _ = events.get(page, (event, old_status, None))
        events[page] = "new" if first == "new" else event, old_status, new_status
    moved = np.flatnonzero((np.abs(new - old) > SOLVER_ERROR) & old.any())
    pages = sorted({*events, *cut_off, *moved.tolist()})
    statuses, reasons, redirects = (
        dict(read_by_id(db, "fetches", column, pages))
        for column in ("status", "reason", "redirect_to")
    )
    for page, url in read_by_id(db, "urls", "url", pages):
        status, target = statuses.get(page), redirects.get(page)
        change, was, now = events.get(page, (None, status, status))
        detail = reasons.get(page) or (target and f"redirects to {url_of(db, target)}")
        scores = old.item(page), new.item(page)
        difference = Difference(_change(change, was, now), url, was, now, *scores, detail)
        is_cut_off = page in cut_off and is_success(was) and is_success(now)
        yield from difference.and_cut_off() if is_cut_off else [difference]


def _change(event: str | None, old_status: int | None, new_status: int | None) -> str | None:
    if event == "new" and is_success(new_status):
        return "added"
    if event == "changed" and is_success(old_status) and old_status == new_status:
        return "content"
    return event if event in (None, "gone") else "status"
