"""`diff` between two files."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.config.statuses import GONE, PERMANENT, is_success
from crawlrank.crawler.urls import origin_of, site_of
from crawlrank.jobs.diff.differences import (
    Difference,
    DiffListing,
    Extent,
    current_standing,
    list_differences,
)
from crawlrank.jobs.site.coverage import UNVISITED, coverage
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.crawl import history, resume
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import audits, freshness, overview
from crawlrank.storage.queries.urls import url_of

log = logging.getLogger(__name__)

_ASKED = (State.FETCHED, State.FAILED, State.IMPORTED, State.CHECKED, State.CHECK_FAILED)
_LEFT_FOR_LATER = (Cause.LONG_WAIT, Cause.ROBOTS_UNREADABLE, Cause.WALL)


class _Page(NamedTuple):
    id: int = 0  # for a URL that the file does not know
    url: str = ""
    state: int = State.NEW
    status: int | None = None
    redirect_to: int | None = None
    digest: int | None = None
    reason: str | None = None
    cause: str | None = None
    flags: int = 0

    @property
    def was_asked(self) -> bool:
        return self.state in _ASKED and self.cause not in _LEFT_FOR_LATER

    @property
    def is_waiting(self) -> bool:
        """Whether the crawl has yet to request it, or its settings leave it out."""
        is_stale = self.flags & Flag.DUE and (self.works or self.redirect_to)
        is_left = self.state in (*UNVISITED, State.TO_CHECK) or self.cause in _LEFT_FOR_LATER
        return bool(is_stale or is_left)

    @property
    def works(self) -> bool:
        is_fetched = self.state == State.FETCHED and is_success(self.status)
        return is_fetched or self.state == State.IMPORTED


class _File:
    def __init__(self, db: Connection, home: str, name: str) -> None:
        """URLs that start with `home` are matched without it."""
        self.db, self._home = db, home
        self.pages = {self.key(row[1]): _Page(*row) for row in history.read_outcomes(db)}
        for page, status in audits.read_kept(db).items():  # these go by their latest answer
            key = self.key(url_of(db, page))
            self.pages[key] = self.pages[key]._replace(status=status, redirect_to=None)
        self.scores, self.unreached = current_standing(db)
        if (seen := coverage(db)).is_partial:
            log.warning("in the %s file %s", name, seen)
        states = {page.state for page in self.pages.values()}
        ending = freshness.last_ending(db)
        self.fell_short = bool(ending and ending.fell_short)
        self.may_have_more = self.fell_short or bool(states & UNVISITED.keys() - {State.EXCLUDED})
        # A crawl from a sitemap alone has no click paths.
        has_start = any(p.digest and p.id not in self.unreached for p in self.pages.values())
        self.knows_paths = has_start and seen.is_finished

    def key(self, url: str) -> str:
        return url.removeprefix(self._home)

    def redirect(self, page: _Page) -> str:
        return url_of(self.db, page.redirect_to) if page.redirect_to else ""

    def has_read(self, key: str) -> bool:
        """Whether the crawl knows all that the URL now leads to."""
        page = self.pages[key]
        for _ in range(limits.REDIRECTS):
            if not (page.redirect_to and (page.status in PERMANENT or page.flags & Flag.SEED)):
                break
            page = self.pages.get(self.key(self.redirect(page)), _Page())
        return page.status in GONE or (page.works and not page.cause and not page.is_waiting)

    def lacks_ranked_pages_of(self, other: "_File") -> bool:
        """Whether it fell short of them, so that its own pages share their rank."""
        ranked = (key for key, page in other.pages.items() if other.scores[page.id])
        own = (self.pages.get(key, _Page()) for key in ranked)
        return self.fell_short and any(page.is_waiting and not page.works for page in own)

    def content(self, page: _Page) -> dict[str, object]:
        content = history.content_of(self.db, page.id)
        content["canonical"] = self.key(str(content["canonical"]))
        links = history.links_of(self.db, page.id)
        return content | {"links": {self.key(url): rest for url, *rest in links}}


def between_files(db: Connection, older: Connection, least: float, limit: int) -> DiffListing:
    """Call this with both inside a transaction."""
    new_time, old_time = map(overview.newest_data, (db, older))
    if new_time and old_time and old_time > new_time:
        log.warning(
            "OLDER holds the newer crawl (%s, against %s), so the changes run backwards:"
            " name the newer file first",
            old_time,
            new_time,
        )
    new_home, old_home = _homes(db, older)
    old, new = _File(older, old_home, "older"), _File(db, new_home, "newer")
    not_compared = _not_compared(old, new)
    asked = {key for key, page in old.pages.items() if page.was_asked}
    extent = Extent(len(asked - not_compared), len(asked), new.fell_short)
    differences = _differences(old, new, not_compared)
    if not (new.lacks_ranked_pages_of(old) or old.lacks_ranked_pages_of(new)):
        return list_differences(differences, extent, least, limit)
    log.warning("one crawl was kept from pages that the other ranks, so ranks are not compared")
    return list_differences(differences, extent, None, limit)


def _homes(*files: Connection) -> list[str]:
    """Crawls of one site at two addresses, such as a preview and the live one, match by path."""
    seeds = [[origin_of(url) for _, url, _ in resume.read_seeds(db)] for db in files]
    if not all(seeds) or set(seeds[0]) & set(seeds[1]):
        return ["", ""]
    if any(len(set(map(site_of, origins))) > 1 for origins in seeds):
        return ["", ""]
    homes = [origins[-1] + "/" for origins in seeds]  # where a seed's redirects end
    log.info("matching the pages of %s and %s by their paths", *homes)
    return homes


def _not_compared(older: _File, newer: _File) -> set[str]:
    """The older crawl's URLs of which the newer one says nothing, not even that no link is left."""
    missing = {key for key, page in older.pages.items() if page.was_asked} - newer.pages.keys()
    waiting = {key for key, page in newer.pages.items() if page.is_waiting}
    if newer.may_have_more:
        return missing | waiting
    # What hid a page from the newer crawl hid all that only this page leads to.
    given = Flag.SEED | (0 if history.has_read_sitemaps(newer.db) else Flag.IN_SITEMAP)
    hidden = {key for key in missing if older.pages[key].flags & given}
    known = older.pages.keys() & newer.pages.keys() if missing else ()
    ahead = [*hidden, *(key for key in known if not newer.has_read(key))]
    while ahead:
        named = map(older.key, history.named_by(older.db, older.pages[ahead.pop()].id))
        found = missing.intersection(named) - hidden
        hidden |= found
        ahead += found
    return hidden | waiting


def _differences(older: _File, newer: _File, not_compared: set[str]) -> Iterator[Difference]:
    for key in (older.pages.keys() | newer.pages.keys()) - not_compared:
        old, new = older.pages.get(key, _Page()), newer.pages.get(key, _Page())
        change = detail = None
        if not new.was_asked:
            if not old.works:
                continue
            change = "skipped" if new.id else "cut off"
            detail = new.reason or "nothing in the newer crawl leads here, so it was not requested"
        elif old.works and new.status in GONE:
            change = "gone"
        elif not old.was_asked and new.works:
            change, detail = "added", "the older crawl did not request it" if old.id else None
        elif not old.was_asked and new.state == State.CHECKED and (new.status or 0) < 400:
            continue
        elif _answer(older, old) != _answer(newer, new):
            target = newer.redirect(new)
            change, detail = "status", new.reason or (target and f"redirects to {target}") or None
        elif new.works and (new.digest is None or new.digest != old.digest):
            theirs = older.content(old)
            parts = [part for part, value in newer.content(new).items() if value != theirs[part]]
            change, detail = ("content", ", ".join(parts)) if parts else (None, None)
        scores = older.scores.item(old.id), newer.scores.item(new.id)
        difference = Difference(change, new.url or old.url, old.status, new.status, *scores, detail)
        is_stranded = new.id in newer.unreached and old.id not in older.unreached
        is_cut_off = is_stranded and newer.knows_paths and old.works and new.works
        yield from difference.and_cut_off() if is_cut_off else [difference]


def _answer(file: _File, page: _Page) -> tuple[object, ...]:
    status = 200 if page.state == State.IMPORTED else page.status
    return page.was_asked, status, file.key(file.redirect(page))
