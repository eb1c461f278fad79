"""`diff` between two files."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from crawlrank.api.site.coverage import UNVISITED, coverage
from crawlrank.api.site.differences import (
    Difference,
    current_standing,
    is_success,
    list_differences,
)
from crawlrank.crawler.urls import origin_of, site_of
from crawlrank.storage import audits, history, overview, resume
from crawlrank.storage.codes import State
from crawlrank.storage.database import Connection
from crawlrank.storage.reports import Listing

log = logging.getLogger(__name__)

_ASKED = (State.FETCHED, State.FAILED, State.IMPORTED, State.CHECKED, State.CHECK_FAILED)
_GONE = (404, 410)


class _Page(NamedTuple):
    id: int = 0  # for a URL that the file does not know
    url: str = ""
    state: int = State.NEW
    status: int | None = None
    redirect_to: int | None = None
    digest: int | None = None
    reason: str | None = None

    @property
    def works(self) -> bool:
        is_fetched = self.state == State.FETCHED and is_success(self.status)
        return is_fetched or self.state == State.IMPORTED


class _File:
    def __init__(self, db: Connection, home: str, name: str) -> None:
        """URLs that start with `home` are matched without it."""
        self.db, self._home = db, home
        self.pages = {self.key(row[1]): _Page(*row) for row in history.read_outcomes(db)}
        self.scores, self.unreached = current_standing(db)
        if (seen := coverage(db)).is_partial:
            log.warning("in the %s file %s", name, seen)
        states = {page.state for page in self.pages.values()}
        self.may_have_more = bool(states & UNVISITED.keys() - {State.EXCLUDED})
        # A crawl from a sitemap alone has no click paths.
        has_start = any(p.digest and p.id not in self.unreached for p in self.pages.values())
        self.knows_paths = has_start and seen.is_finished

    def key(self, url: str) -> str:
        return url.removeprefix(self._home)

    def redirect(self, page: _Page) -> str:
        return audits.url_of(self.db, page.redirect_to) if page.redirect_to else ""

    def content(self, page: _Page) -> dict[str, object]:
        content = history.content_of(self.db, page.id)
        content["canonical"] = self.key(str(content["canonical"]))
        links = history.links_of(self.db, page.id)
        return content | {"links": {self.key(url): rest for url, *rest in links}}


def between_files(db: Connection, older: Connection, least: float, limit: int) -> Listing:
    """Call this with both inside a transaction."""
    new_run, old_run = overview.last_gathering(db), overview.last_gathering(older)
    if new_run and old_run and old_run["at"] > new_run["at"]:
        log.warning(
            "OLDER holds the newer crawl (%s, against %s), so the changes run backwards:"
            " name the newer file first",
            old_run["at"],
            new_run["at"],
        )
    new_home, old_home = _homes(db, older)
    files = _File(older, old_home, "older"), _File(db, new_home, "newer")
    return list_differences(_differences(*files), least, limit)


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


def _differences(older: _File, newer: _File) -> Iterator[Difference]:
    for key in older.pages.keys() | newer.pages.keys():
        old, new = older.pages.get(key, _Page()), newer.pages.get(key, _Page())
        change = detail = None
        if new.state not in _ASKED:
            if not old.works or new.state in UNVISITED or (newer.may_have_more and not new.id):
                continue
            change, detail = "gone", new.reason or "the crawl no longer finds it"
        elif old.works and new.status in _GONE:
            change = "gone"
        elif old.state not in _ASKED and new.works:
            change = "added"
        elif old.state not in _ASKED and new.state == State.CHECKED and (new.status or 0) < 400:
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
        yield difference
        is_stranded = new.id in newer.unreached and old.id not in older.unreached
        if is_stranded and newer.knows_paths and old.works and new.works:
            yield difference.as_cut_off()


def _answer(file: _File, page: _Page) -> tuple[object, ...]:
    status = 200 if page.state == State.IMPORTED else page.status
    return page.state in _ASKED, status, file.key(file.redirect(page))
