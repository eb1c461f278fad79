"""Traps: families of URLs that keep producing new URLs and no new content.

Cutting off real pages is the worse fault, so the shape of a URL is never enough:

- A URL that a sitemap or a page with new content names is *vouched for*, and always fetched.
- The others are fetched too, until their family has brought a long run of stale pages.
- One page with new content, in the family or found through it, opens the family again.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

from xxhash import xxh3_64_digest

from crawlrank.config.globs import url_matcher
from crawlrank.config.settings import Settings
from crawlrank.crawler.frontier.fingerprints import fingerprint, words_of, words_of_url
from crawlrank.crawler.urls import MIXED_RUN, origin_of, path_of, without_query
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.checkpoint import Checkpoint
from crawlrank.storage.document import Document

# What one stale page adds to its family's staleness. A family closes at _CLOSED.
_CLOSED = 10_000
_REPEATING_PATH = 500  # closes after 20 pages
_NOTHING_NEW = 40  # after 250
_ONLY_A_NUMBER_NEW = 1  # after 10,000

_REMEMBERED = 200_000  # fingerprints, and words of one family
_RECALLED_PAGES = 300
_SHORT_TEXT = 4000  # longer texts that barely differ are near-duplicates

_DIGIT = re.compile(r"\d")
_WITH_DIGIT = re.compile(r"(?<=/)[^/\d]*\d[^/]*")
_DATED = re.compile(
    r"(?i)(?<!\d)(1[89]|2\d)\d\d[-/_.]?(0?[1-9]|1[0-2])([-/_.]?[0-3]?\d)?(?![\da-z])(?<=\d{6})"
    r"|(?<!\d)[12]\d{3}[-/_.][01]?\d(?!\d)"
    r"|(?<![a-z])([ck]alend[ae]r|cal|agenda|date|day|week|month|year)(?![a-z])"
)
_GENERATED = re.compile(rf"\?(?!\w+=\d{{1,6}}$)|[/=]{MIXED_RUN}{{12,}}", re.I)


@dataclass(slots=True)
class _Family:
    staleness: int = 0
    skipped: int = 0
    waiting: list[int] = field(default_factory=list)  # skipped in this run
    words: set[str] = field(default_factory=set)


class Traps:
    def __init__(self, settings: Settings, store: Checkpoint) -> None:
        self._store = store
        self._allowed = url_matcher(settings.allow_trap)
        self._families: dict[str, _Family] = {}
        self._fingerprints: set[int] = set()
        self._listings: set[str] = set()  # canonical URLs whose variants add to the path
        self._found_through: dict[int, str] = {}
        for name, staleness, skipped in resume.read_traps(store.db):
            self._families[name] = _Family(staleness, skipped)
            if name.endswith("/*/**"):
                self._listings.add(name.removesuffix("*/**"))
        if self._families:  # or the first pages of this run would all seem new
            for url, title, text in resume.read_latest_pages(store.db, _RECALLED_PAGES):
                self._staleness(url, Document(title=title, text=text.encode()), None, False)

    def forget_closures(self) -> None:
        """Under new rules, every family starts afresh."""
        self._store.batch.traps |= dict.fromkeys(self._families, (0, 0))
        self._families.clear()

    def skips(self, page: int, url: str) -> bool:
        """Decide on a URL that nothing vouches for."""
        name = self._family_of(url)
        family = self._families.get(name)
        if family is None or family.staleness < _CLOSED or self._allowed(url):
            return False
        family.skipped += 1
        family.waiting.append(page)
        self._save(name, family)
        return True

    def is_stale(self, url: str, page: Document, canonical: str | None, is_duplicate: bool) -> bool:
        """Judge a fetched page, and charge its family if it brings nothing new."""
        staleness = self._staleness(url, page, canonical, is_duplicate)
        if staleness:
            family = self._family(url)
            family.staleness += staleness
            if family.staleness > _NOTHING_NEW:  # so that short runs add up
                self._save(self._family_of(url), family)
        return staleness > 0

    def note_found(self, url: str, pages: range) -> None:
        """These URLs were first seen on a stale page."""
        self._found_through |= dict.fromkeys(pages, self._family_of(url))

    def note_result(self, page: int, url: str, *, is_stale: bool) -> list[int]:
        """New content reopens a family. Returns its skipped pages, which get another turn."""
        through = self._found_through.pop(page, None)
        if is_stale or not self._families:
            return []
        revived = []
        for name in {through or "", self._family_of(url)}:
            if family := self._families.get(name):
                if family.staleness > _NOTHING_NEW:
                    self._save(name, _Family())
                revived += family.waiting
                family.staleness, family.skipped, family.waiting = 0, 0, []
        return revived

    def _staleness(
        self, url: str, page: Document, canonical: str | None, is_duplicate: bool
    ) -> int:
        path = path_of(url)
        repeats = _most_repeats(path)
        is_blank = not page.title and not page.text
        content = hash((page.title, xxh3_64_digest(page.text)))
        is_exact_copy = not is_blank and self._seen_before(content)
        is_variant = canonical not in (None, url) and self._is_variant(url, canonical or "", page)
        is_echo, has_date = is_duplicate or is_blank, False
        may_vary = repeats > 1 or "?" in path or _DIGIT.search(path)
        if may_vary and not is_exact_copy and len(page.text) < _SHORT_TEXT:
            value, has_date = fingerprint(path, page, is_dated=bool(_DATED.search(path)))
            is_echo |= self._seen_before(value)
        if not (is_exact_copy or is_variant or is_echo):
            return 0
        if repeats > 2:
            return _REPEATING_PATH
        if page.images and not is_variant and not self._seen_before(page.images):
            return _ONLY_A_NUMBER_NEW  # a gallery, perhaps
        is_generated = repeats > 1 or has_date or _DATED.search(path) or _GENERATED.search(path)
        return _NOTHING_NEW if is_exact_copy or is_variant or is_generated else _ONLY_A_NUMBER_NEW

    def _is_variant(self, url: str, canonical: str, page: Document) -> bool:
        """Filters reorder a listing, so their pages differ, but they soon run out of new words."""
        listing = without_query(canonical)
        if not url.startswith(listing):
            return False
        folder = listing.rstrip("/") + "/"
        if without_query(url) != listing:
            if not url.startswith(folder) or folder == origin_of(url) + "/":
                return False
            self._listings.add(folder)
        known = self._family(url).words
        words = set(words_of(page)) - words_of_url(url)
        new = {word for word in words - known if not (word.isdigit() and len(word) < 3)}
        if len(known) < _REMEMBERED:
            known |= new
        return not new

    def _save(self, name: str, family: _Family) -> None:
        self._store.batch.traps[name] = (family.staleness, family.skipped)

    def _seen_before(self, value: int) -> bool:
        if value in self._fingerprints:
            return True
        if len(self._fingerprints) >= _REMEMBERED:
            self._fingerprints.clear()
        self._fingerprints.add(value)
        return False

    def _family(self, url: str) -> _Family:
        return self._families.setdefault(self._family_of(url), _Family())

    def _family_of(self, url: str) -> str:
        """The URL with whatever tends to vary replaced by `*`."""
        origin = origin_of(url)
        path, mark, _ = path_of(url).partition("?")
        segments = path.split("/")
        counts = Counter(segments)
        for index, segment in enumerate(segments[1:], 1):
            folder = origin + "/".join(segments[:index]) + "/" if self._listings else ""
            if folder in self._listings and segment:
                return folder + "*/**"
            if _is_name(segment) and counts[segment] > 1:
                return origin + _WITH_DIGIT.sub("*", "/".join(segments[:index])) + "/**"
        return origin + _WITH_DIGIT.sub("*", path) + (mark and "?*")


def _is_name(segment: str) -> bool:
    return bool(segment) and not segment.isdigit()


def _most_repeats(path: str) -> int:
    parts = path.replace("?", "/").replace("&", "/").strip("/").split("/")
    if len(set(parts)) == len(parts):
        return 1
    return max(Counter(filter(_is_name, parts)).values(), default=1)
