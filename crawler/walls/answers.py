"""The shape of an answer, and whether two answers are the same but for what changes each time."""

import re
from enum import IntEnum
from functools import cached_property
from urllib.parse import unquote

import numpy as np

from crawlrank.analysis import minhash
from crawlrank.crawler.messages import Page, Visit
from crawlrank.crawler.retries import may_pass
from crawlrank.crawler.urls import origin_of, site_of
from crawlrank.storage.codes import Trait

GONE = (404, 410)
TEMPORARY = (302, 303, 307)
# In bytes of text. The bot checks of the large CDNs have up to about 700.
THIN, SHORT = 400, 1500

_SAME_TEXT, _RELATED_TEXT = 0.8, 0.25  # shares of two signatures that agree
_COMPARED_BYTES = 20_000
_WORD = re.compile(r"[^\W\d_]+|\d+")
_NUMBER = re.compile(r"[\w-]*\d[\w-]*")
# Request ids, addresses, dates and times. A short number may be all that tells two pages apart.
_VOLATILE = re.compile(r"\d+(?:[-:./]\d+)+|(?<![\w+=-])(?=[\w+=-]*\d)[\w+=-]{6,}")
_TOKEN = re.compile(r"(?i)\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{8,}|\b[\da-f-]{36}")  # in a URL
_RETURN_ADDRESS = re.compile(r"(?i)\?.*(?:/|%2F).*")


class Kind(IntEnum):
    PAGE = 0
    FILE = 1
    REDIRECT = 2
    MISSING = 3
    ERROR = 4


class Answer:
    """It keeps no more of a visit than a comparison needs."""

    def __init__(self, url: str, visit: Visit) -> None:
        self.url, self.status = url, visit.status
        self.is_passing = may_pass(visit)
        self.is_bare = self.is_challenge = self.asks_for_login = False
        self.text: bytes | None = None  # of a short page
        self._reason, self._place, self._signature = visit.reason, "", None
        page = visit.page or visit.error_page
        self._title = (page and page.title) or ""
        if page and len(page.text) < SHORT:
            self._read_short(page, is_aside=visit.noindex or bool(visit.retry_after))
        self.key: object  # answers that are alike share it, or else their `wording`
        self.wording = None
        if visit.has_failed or (visit.status or 0) >= 400:
            self.kind = Kind.MISSING if visit.status in GONE else Kind.ERROR
            self.key = visit.cause or visit.status
        elif visit.redirect_to:
            self._place, _, query = visit.redirect_to.partition("?")
            self.kind, self.key = Kind.REDIRECT, (_TOKEN.sub("", self._place),)
            self.is_challenge = _returns_to(url, query)
        elif page:
            self._signature = page.signature
            title = self._without_echo(self._title) if "/" in self._title else self._title
            self.kind, self.key = Kind.PAGE, _NUMBER.sub("", title)
            if self.text:  # a wall within a site's template may keep each page's title
                self.wording = hash(_VOLATILE.sub("", self._without_echo(self.text.decode())))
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
        return self._reason or f"HTTP {self.status}{quoted}"

    @property
    def is_thin(self) -> bool:
        return self.text is not None and (len(self.text) < THIN or self.is_bare)

    def leads_to(self, other: "Answer") -> bool:
        return self.kind is Kind.REDIRECT and _plain(self._place) == _plain(other.url)

    def repeats(self, first: "Answer") -> bool:
        """Whether a second request has brought the same, or at least nothing better."""
        is_as_bare = first.kind is self.kind is Kind.PAGE and first.is_bare and self.is_bare
        return self.is_like(first) or (is_as_bare and first.key == self.key)

    def is_like(self, other: "Answer") -> bool:
        if self.wording is not None and self.wording == other.wording and self.key != other.key:
            return self._links(other.url) == other._links(self.url)
        if (self.kind, self.key) != (other.kind, other.key):
            return False
        if self.kind is not Kind.PAGE:
            return True
        is_long = self.text is None or other.text is None
        has_signatures = is_long or min(len(self.text or b""), len(other.text or b"")) >= THIN
        if has_signatures and self._agreement(other) < (_SAME_TEXT if is_long else _RELATED_TEXT):
            return False
        if self._own_words - other.words and other._own_words - self.words:
            return False
        if is_long:
            return True
        if self._links(other.url) != other._links(self.url):
            return False
        shared = len(self.words & other.words)
        for only in (self.words - other.words, other.words - self.words):
            numbers = sum(map(str.isdigit, only))  # a counter, or the minutes to wait
            if numbers > max(1, shared // 5) or len(only) - numbers > min(
                1 + shared // 10, shared // 3
            ):
                return False
        return True

    @cached_property
    def words(self) -> frozenset[str]:
        content = self._without_echo(f"{self._title}\n{(self.text or b'').decode()}")
        return frozenset(_WORD.findall(_VOLATILE.sub(" ", content).lower()))

    @cached_property
    def _own_words(self) -> frozenset[str]:
        """Those that its URL has too, as `17` in a page "Photo 17" at `/photos/17`."""
        return self.words.intersection(_WORD.findall(unquote(_path(self.url)).lower()))

    def _links(self, other_url: str) -> set[str]:
        """By their last parts, which neither a relative href nor a return address alters."""
        own = (self.url, other_url)
        urls = (_RETURN_ADDRESS.sub("", url) for url in self._targets.decode().splitlines())
        return {
            _TOKEN.sub("", url.rstrip("/").rpartition("/")[2]) for url in urls if url not in own
        }

    def _read_short(self, page: Page, *, is_aside: bool) -> None:
        self.text, self._targets = page.text, page.targets
        self.asks_for_login = page.login_form
        acts = bool(page.traits & Trait.SCRIPT or page.reloads or page.login_form)
        is_slight = acts or (len(page.text) < THIN and not page.traits & Trait.PICTURES)
        self.is_bare = is_slight and not _leads_into_site(self.url, page.targets)
        self.is_challenge = self.is_bare and (acts or is_aside)

    def _without_echo(self, text: str) -> str:
        path = _path(self.url)
        for echo in (self.url, path, unquote(path), path.partition("?")[0]):
            text = text.replace(echo, " ") if echo != "/" else text
        return text

    def _agreement(self, other: "Answer") -> float:
        if not self._signature or not other._signature:
            return 0.0
        ours, theirs = minhash.unpack(self._signature), minhash.unpack(other._signature)
        return np.count_nonzero(ours == theirs) / minhash.LENGTH


def keeps_content(title: str | None, text: bytes, page: Page) -> bool:
    """Whether a page still says most of what it did under that title, whatever it has gained."""
    old, new = (
        set(_WORD.findall(part[:_COMPARED_BYTES].decode(errors="ignore").lower()))
        for part in (text, page.text)
    )
    kept = len(old & new) / len(old) if old else float(not new)
    return kept >= 0.75 if title == page.title else kept >= 0.9 and len(old) >= 8


def _plain(url: str) -> str:
    return url.partition("?")[0].rstrip("/")


def _path(url: str) -> str:
    return url[len(origin_of(url)) :]


def _returns_to(url: str, query: str) -> bool:
    """Whether a redirect carries the address to come back to, as a login's does."""
    path = unquote(_path(url))
    values = (unquote(pair.partition("=")[2]) for pair in query.split("&"))
    return any(value in (path, unquote(url)) for value in values)


def _leads_into_site(url: str, targets: bytes) -> bool:
    """A link to try the same address again, perhaps with a token, does not."""
    site, itself = site_of(origin_of(url)), url.partition("?")[0]
    for target in targets.decode().splitlines():
        is_retry = target == url or (target.partition("?")[0] == itself and _TOKEN.search(target))
        if not is_retry and site_of(origin_of(target)) == site:
            return True
    return False
