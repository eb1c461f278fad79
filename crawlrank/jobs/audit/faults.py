"""What is wrong with each URL, taken alone. The checks of `audit` share these."""

import re
from functools import cached_property

import numpy as np

from crawlrank.analysis.arrays import Ints, Mask
from crawlrank.analysis.ranking.folding import believable
from crawlrank.analysis.text import soft_404
from crawlrank.config.causes import Cause
from crawlrank.jobs.site.broken_links import is_broken
from crawlrank.jobs.site.coverage import UNVISITED
from crawlrank.jobs.site.ranked import RankedSite
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.codes import Flag, LinkFlag, State, Trait
from crawlrank.storage.queries import audits

_ANSWERED = (State.FETCHED, State.CHECKED)
_DOWNLOAD = re.compile(
    r"(?i)\.(pdf|zip|t?gz|bz2|xz|png|jpe?g|gif|svg|webp|mp[34]|txt|csv|json|docx?|xlsx?)($|\?)"
)


class Faults:
    def __init__(self, site: RankedSite) -> None:
        self.site = site
        pages = site.pages
        self._failures, self._kept = audits.read_failures(site.db), audits.read_kept(site.db)
        self.in_sitemap = pages.flags & Flag.IN_SITEMAP != 0
        banned = [page for page, (cause, _) in self._failures.items() if cause == Cause.ROBOTS]
        self.blocked = (pages.state == State.ROBOTS) | site.mask(banned)
        # A URL that only lost a tracking parameter was never asked for.
        self.redirects = (pages.redirect_to != 0) & (pages.state != State.ALIAS)
        ends = site.destinations
        self.loops = (pages.redirect_to[ends] != 0) | (
            pages.state[ends] == State.TOO_MANY_REDIRECTS
        )
        self.loops &= pages.redirect_to != 0
        self.is_html = site.is_html & ~self.redirects

    @property
    def soft_404(self) -> Mask:
        return self._soft_404_and_empty[0]

    @property
    def empty(self) -> Mask:
        return self._soft_404_and_empty[1]

    @cached_property
    def broken(self) -> Mask:
        state, status = self.site.pages.state, self.site.pages.status
        is_external = np.isin(state, (State.CHECKED, State.CHECK_FAILED))
        broken, is_error = self.site.mask(()), (status >= 400) & np.isin(state, _ANSWERED)
        for code in np.unique(status[is_error]).tolist():
            for external in (False, True):
                same = is_error & (status == code) & (is_external == external)
                broken[same] = is_broken(code, None, external=external)
        for page, (cause, _) in self._failures.items():
            broken[page] = is_broken(status.item(page), cause, external=is_external.item(page))
        for page, now in self._kept.items():  # it worked before, so only an error status counts
            broken[page] = is_broken(now, None, external=False)
        return broken

    @cached_property
    def unvisited(self) -> Mask:
        """The pages whose links the crawl has yet to see."""
        site, state = self.site, self.site.pages.state
        waiting = np.isin(state, list(UNVISITED)) | (site.pages.flags & Flag.DUE != 0)
        return np.asarray(waiting & ~self.downloads(state == State.EXCLUDED))

    def downloads(self, among: Mask) -> Mask:
        """Those whose URL names a file that holds no links."""
        urls = read_by_id(self.site.db, "urls", "url", self.site.ids[among])
        return self.site.mask([page for page, url in urls if _DOWNLOAD.search(url)])

    @cached_property
    def canonicals(self) -> Ints:
        """0 unless the page names another."""
        named = self.site.pages.canonical
        return np.where(self.site.succeeded & ~self.redirects & (named != self.site.ids), named, 0)

    @cached_property
    def ignored_canonical(self) -> Mask:
        site = self.site
        is_node = site.succeeded | site.is_imported
        return np.asarray(
            (self.canonicals != 0) & (believable(site.pages.canonical, is_node, site.sites) == 0)
        )

    @cached_property
    def canonicalised(self) -> Mask:
        """The pages that leave their place to a canonical.

        One on a site that was not crawled does not count: a preview of a site names the live one
        on every page, and must still be audited.
        """
        site, named = self.site, self.canonicals
        is_in_view = (site.sites[named] == site.sites) | site.succeeded[named]
        return np.asarray((named != 0) & is_in_view & ~self.ignored_canonical)

    @cached_property
    def unindexable(self) -> Mask:
        """No canonical, hreflang link or sitemap should name these."""
        declined = self.blocked | self.site.pages.noindex | self.canonicalised
        return np.asarray(self.broken | self.redirects | self.soft_404 | declined)

    def describe(self, page: int) -> str:
        """Why the page is unindexable."""
        pages = self.site.pages
        if self.broken[page]:
            if page in self._kept:
                return f"HTTP {self._kept[page]}"
            failure = self._failures.get(page)
            return failure[1] if failure else f"HTTP {pages.status[page]}"
        if self.redirects[page]:
            status = pages.status[page]
            how = f"HTTP {status}" if status // 100 == 3 else "a refresh"
            return f"{how} to {self.site.url(pages.redirect_to[page])}"
        if self.soft_404[page]:
            return f"HTTP {pages.status[page]}, but it reads as an error page"
        if self.blocked[page]:
            return "disallowed by robots.txt"
        if pages.noindex[page]:
            return "noindex"
        return f"its canonical is {self.site.url(pages.canonical[page])}"

    def describe_destination(self, page: int) -> str:
        """The same for the page where its redirects end."""
        end = int(self.site.destinations[page])
        lead = "" if end == page else f"redirects to {self.site.url(end)}: "
        return lead + self.describe(end)

    @cached_property
    def _soft_404_and_empty(self) -> tuple[Mask, Mask]:
        site = self.site
        missing, waiting, blank = [], [], []
        for page, title, h1, text in audits.read_headings(site.db, soft_404.LONGEST_BYTES):
            if soft_404.says_not_found(title, h1, text):
                missing.append(page)
            elif text == "":
                blank.append(page)
            elif text and soft_404.awaits_scripts(text):
                waiting.append(page)
        # Frames, image maps and picture menus are content, though they have no words.
        has_links = site.count_flagged(LinkFlag.IN_CONTENT) > 0
        is_shell = site.traits & (Trait.SCRIPT | Trait.PICTURES) == Trait.SCRIPT
        is_shell |= site.traits == Trait.UNKNOWN
        empty = site.mask(waiting) | (site.mask(blank) & is_shell & ~has_links)
        return site.mask(missing) & self.is_html, empty & self.is_html
