"""The shape of an answer, and whether two answers are the same but for what changes each time."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from itertools import filterfalse
from urllib.parse import unquote

from crawlrank.analysis.duplicates import minhash
from crawlrank.config.statuses import GONE
from crawlrank.crawler.messages import REDIRECT_LOOP, Visit
from crawlrank.crawler.urls import MIXED_RUN, origin_of, path_of, site_of, without_query
from crawlrank.storage.codes import Trait
from crawlrank.storage.document import Document

# In bytes of text. The bot checks of the large CDNs have up to about 700.
THIN, SHORT = 400, 1500

_SAME_TEXT, _RELATED_TEXT = 0.8, 0.25  # shares of two signatures that agree
_COMPARED_BYTES, _TELLING_WORDS = 20_000, 8
_MOST_VARYING_LINKS = 5
_MOST_WAYS_BACK = 4  # on a bare page: links to itself and to the home page
_SHRUNK = ("shrunk",)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_DIGIT = re.compile(r"\d")
# Request ids, addresses, dates and times. A short number may be all that tells two pages apart.
_VOLATILE = re.compile(r"\d+(?:[-:./]\d+)+|(?<![\w+=-])(?=[\w+=-]*\d)[\w+=-]{6,}")
_TOKEN = re.compile(rf"(?i)\b{MIXED_RUN}{{8,}}|\b[\da-f-]{{36}}")  # in a URL
_RETURN_ADDRESS = re.compile(r"(?i)\?.*(?:/|%2F).*")


class Kind(IntEnum):
    PAGE = 0
    FILE = 1
    REDIRECT = 2
    MISSING = 3
    ERROR = 4


class Answer:
    """It keeps no more of a visit than a comparison needs."""

    text: bytes | None = None  # of a short page
    is_active = False  # it has a script, reloads itself or asks for a password
    is_bare = False  # it says little, and has no link into its site
    is_challenge = False  # bare and active, or a redirect that carries the way back
    is_dead_end = False  # it links at most to the home page
    asks_for_login = has_pictures = reloads = False
    # Answers that are alike share one of these.
    key: object
    wording: int | None = None  # for a wall within a site's template that keeps each page's title
    contrast: object = None  # how it differs from what was expected, for one whose words vary

    def __init__(self, url: str, visit: Visit) -> None:
        self.url, self.status = url, visit.status
        self.is_transient, self.redirects = visit.is_transient, bool(visit.redirect_to)
        self._reason, self._place, self._signature = visit.reason, "", None
        page = visit.document or visit.error_document
        self._title = (page and page.title) or ""
        if page and len(page.text) < SHORT:
            self._read_short(page, is_aside=visit.noindex or bool(visit.retry_after))
        if visit.is_error:
            self.kind = Kind.MISSING if visit.status in GONE else Kind.ERROR
            self.key = visit.cause or visit.status
        elif visit.redirect_to == url:
            self.kind, (self.key, self._reason) = Kind.ERROR, REDIRECT_LOOP
        elif visit.redirect_to:
            self._place, _, query = visit.redirect_to.partition("?")
            self.kind, self.key = Kind.REDIRECT, (_TOKEN.sub("", self._place),)
            self.is_challenge = _returns_to(url, query)
        elif page:
            self._signature = page.signature
            title = self._without_echo(self._title) if "/" in self._title else self._title
            self.kind, self.key = Kind.PAGE, " ".join(filterfalse(_DIGIT.search, title.split()))
            if self.text and self.is_thin:
                wording = self._without_echo(self.text.decode())
                has_digits = _DIGIT.search(wording)  # much the quicker search
                self.wording = hash(_VOLATILE.sub("", wording) if has_digits else wording)
        else:
            self._place = visit.content_type or "no type"
            self.kind, self.key = Kind.FILE, (self._place,)

    def __str__(self) -> str:
        if self.kind is Kind.REDIRECT:
            return f"a redirect to {self._place}"
        if self.kind is Kind.FILE:
            return f"a file ({self._place})"
        words = " ".join((self._title or (self.text or b"").decode()).split())
        quoted = f' "{words[:80]}"' if words else ""
        if self.kind is Kind.PAGE:
            return f"the page{quoted}" if words else "an empty page"
        return f"no page ({self._reason})" if self._reason else f"HTTP {self.status}{quoted}"

    @property
    def is_thin(self) -> bool:
        return self.text is not None and (len(self.text) < THIN or self.is_bare)

    @property
    def has_shrunk(self) -> bool:
        return self.contrast is _SHRUNK

    def contrast_with_site(self, usual_size: float) -> None:
        if self.kind is Kind.PAGE and self.is_thin and _is_much_less(self.text, usual_size):
            self.contrast = _SHRUNK

    def contrast_with_stored(self, title: str | None, text: bytes) -> None:
        if self.kind is not Kind.PAGE or self.text is None:
            return
        own = self._text_words
        if len(own) >= _TELLING_WORDS and len(own & _words(text)) >= 0.9 * len(own):
            return  # a part of what it said, as under a new --content-selector
        if _is_much_less(self.text, len(text)):
            self.contrast = _SHRUNK
        elif self._title != (title or ""):
            self.contrast = ("new title", self._title)

    @property
    def is_slight(self) -> bool:
        """Whether it is no more than a line or two."""
        is_plain = self.text is not None and not (self.has_pictures or self._targets)
        return is_plain and len(self.text or b"") < THIN // 2

    def leads_to(self, other: "Answer") -> bool:
        return self.kind is Kind.REDIRECT and _plain(self._place) == _plain(other.url)

    def repeats(self, first: "Answer") -> bool:
        """Whether a second request has brought the same, or at least nothing better."""
        if first.kind is Kind.ERROR and first.redirects:  # where it ends was seen only then
            return self.redirects
        if self.is_like(first):
            return True
        is_as_bare = first.kind is self.kind is Kind.PAGE and first.is_bare and self.is_bare
        is_as_poor = first.contrast is not None and self.kind is Kind.PAGE
        return (is_as_bare and first.key == self.key) or (is_as_poor and self._resembles(first))

    def is_like(self, other: "Answer") -> bool:
        if self.wording is not None and self.wording == other.wording:
            return self.has_shrunk or other.has_shrunk or self._has_links_of(other)
        if (self.kind, self.key) != (other.kind, other.key):
            return False
        if self.kind is not Kind.PAGE:
            return True
        is_long = self.text is None or other.text is None
        has_signatures = is_long or min(len(self.text or b""), len(other.text or b"")) >= THIN
        if has_signatures and self._agreement(other) < (_SAME_TEXT if is_long else _RELATED_TEXT):
            return False
        if self._is_told_from(other):
            return False
        return is_long or (self._has_links_of(other) and self._has_words_of(other))

    def differs_as(self, other: "Answer") -> bool:
        """Whether both fall short in one way, as errors that quote each page's heading do."""
        if self.contrast is None or self.contrast != other.contrast or not self._resembles(other):
            return False
        return self.has_shrunk or not self._is_told_from(other)

    def _resembles(self, other: "Answer") -> bool:
        ours, theirs = self._text_words, other._text_words
        shares_words = len(ours & theirs) >= max(3, max(len(ours), len(theirs)) // 4)
        return shares_words and self._has_links_of(other)

    @cached_property
    def _text_words(self) -> set[str]:
        return _words(self.text or b"")

    def _is_told_from(self, other: "Answer") -> bool:
        return bool(self._own_words - other.words and other._own_words - self.words)

    def _has_words_of(self, other: "Answer") -> bool:
        shared = len(self.words & other.words)
        most_words, most_numbers = min(1 + shared // 10, shared // 3), max(1, shared // 5)
        for only in (self.words - other.words, other.words - self.words):
            numbers = sum(map(str.isdigit, only))  # a counter, or the minutes to wait
            if numbers > most_numbers or len(only) - numbers > most_words:
                return False
        return True

    @cached_property
    def words(self) -> frozenset[str]:
        content = self._without_echo(f"{self._title}\n{(self.text or b'').decode()}")
        return frozenset(_WORD.findall(_VOLATILE.sub(" ", content).lower()))

    @cached_property
    def _own_words(self) -> frozenset[str]:
        """Those that its URL has too, as `17` in a page "Photo 17" at `/photos/17`."""
        return self.words.intersection(_WORD.findall(unquote(path_of(self.url)).lower()))

    def _has_links_of(self, other: "Answer") -> bool:
        """By their last parts, which neither a relative href alters, nor a link to this page in
        another language.
        """
        own = {self.url.encode(), other.url.encode()}
        ours, theirs = self._hrefs - other._hrefs - own, other._hrefs - self._hrefs - own
        if max(len(ours), len(theirs)) > _MOST_VARYING_LINKS:
            return False
        names = {_last_part(_plain(url)) for url in (self.url, other.url)}

        def endings(urls: list[str]) -> set[str]:
            parts = (_last_part(url).partition("?") for url in urls)
            return {_TOKEN.sub("", last * (last not in names) + query) for last, _, query in parts}

        return endings(self._into_site(ours)) - {""} == endings(other._into_site(theirs)) - {""}

    @cached_property
    def _hrefs(self) -> set[bytes]:
        return set(self._targets.splitlines())

    def _into_site(self, urls: Iterable[bytes]) -> list[str]:
        """A link to the same address with a token, to try again, does not lead there."""
        site, itself = site_of(origin_of(self.url)), without_query(self.url)
        return [
            _RETURN_ADDRESS.sub("", url)
            for url in map(bytes.decode, urls)
            if site_of(origin_of(url)) == site
            and not (without_query(url) == itself and _TOKEN.search(url))
        ]

    def _read_short(self, page: Document, *, is_aside: bool) -> None:
        self.text, self._targets, traits = page.text, page.targets, page.traits or 0
        self.asks_for_login, self.reloads = bool(page.login_form), page.reloads or is_aside
        self.has_pictures = bool(traits & Trait.PICTURES)
        self.is_active = bool(traits & Trait.SCRIPT or page.reloads or page.login_form)
        is_slight = self.is_active or (len(page.text) < THIN and not self.has_pictures)
        if is_slight and page.targets.count(origin_of(self.url).encode()) <= _MOST_WAYS_BACK:
            onward = set(self._into_site(self._hrefs)) - {self.url}
            self.is_dead_end = all(path_of(url) == "/" for url in onward)
            self.is_bare = self.is_dead_end and (self.is_active or not onward)
        self.is_challenge = self.is_bare and (self.is_active or is_aside)

    def _without_echo(self, text: str) -> str:
        path = path_of(self.url)
        for echo in (self.url, path, unquote(path), without_query(path)):
            text = text.replace(echo, " ") if echo != "/" else text
        return text

    def _agreement(self, other: "Answer") -> float:
        if not self._signature or not other._signature:
            return 0.0
        return minhash.agreement(self._signature, other._signature)


def keeps_content(title: str | None, text: bytes, page: Document) -> bool:
    """Whether a page still says most of what it did under that title, whatever it has gained."""
    old, new = _words(text), _words(page.text)
    kept = len(old & new) / len(old) if old else float(not new)
    return kept >= 0.75 if title == page.title else kept >= 0.9 and len(old) >= _TELLING_WORDS


def _plain(url: str) -> str:
    return without_query(url).rstrip("/")


def _last_part(url: str) -> str:
    return path_of(url).rstrip("/").rpartition("/")[2] if "/" in url[8:] else ""


def _returns_to(url: str, query: str) -> bool:
    """Whether a redirect carries the address to come back to, as a login's does."""
    path = unquote(path_of(url))
    values = (unquote(pair.partition("=")[2]) for pair in query.split("&"))
    return any(value in (path, unquote(url)) for value in values)


def _words(text: bytes) -> set[str]:
    return set(_WORD.findall(text[:_COMPARED_BYTES].decode(errors="ignore").lower()))


def _is_much_less(text: bytes | None, size: float) -> bool:
    return text is not None and size >= THIN and 3 * len(text) < size
