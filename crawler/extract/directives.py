"""What a response tells crawlers, in its headers or its metadata."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from crawlrank.config import limits
from crawlrank.crawler.extract.html.scanner import MetaElement
from crawlrank.storage.document import Metadata

Headers = dict[str, list[str]]  # by lower-case name

_LINK = re.compile(r'<([^>]*)>((?:"[^"]*"|[^,"<])*)')
_LINK_PARAMETER = re.compile(r';\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')
_REFRESH = re.compile(
    r"""\s*(\d{1,9}|(?=\.))[\d.]*(?:\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))|$)""",
    re.IGNORECASE | re.DOTALL,
)
_RULES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_LONGEST_REDIRECTING_REFRESH = 10  # a slower one is a session time-out or a slide show


@dataclass(kw_only=True)
class Directives(Metadata):
    """Hrefs are as written. Where a thing is said twice, the first counts."""

    agent: str
    noindex: bool = False
    nofollow: bool = False
    base: str | None = None
    canonical: str | None = None
    redirect: str | None = None
    mentioned: list[str] = field(default_factory=list)  # worth a visit, though not links
    refreshes: list[str] = field(default_factory=list)  # of any kind; empty for the page itself
    hreflangs: list[tuple[str, str]] = field(default_factory=list)

    def read_headers(self, headers: Headers) -> None:
        for value in headers.get("content-language", ()):
            self.lang = one_line(value)
        for value in headers.get("x-robots-tag", ()):
            self._obey(_rules_for(self.agent, value))
        for value in headers.get("link", ()):
            for href, parameters in _LINK.findall(value):
                named = {k.lower(): a or b for k, a, b in _LINK_PARAMETER.findall(parameters)}
                self._relate(href, named.get("rel", ""), named.get("hreflang"))
        for value in headers.get("refresh", ()):
            self._refresh(value, may_redirect=True)

    def read_metadata(self, metadata: Iterable[MetaElement]) -> None:
        for element in metadata:
            tag = element.kind[0]
            if tag == "m":
                self._read_meta(element)
            elif element.kind[1] == "n":  # a browser that runs scripts never sees it
                continue
            elif tag == "t":
                self.title = self.title or one_line(element.text)
            elif tag == "h":
                self.lang = one_line(element.lang) or self.lang
            elif tag == "b":
                self.base = self.base or element.href
            elif element.href and element.kind == "lh":  # in the body, a visitor may have put it
                self._relate(element.href, element.rel, element.hreflang)

    def _read_meta(self, element: MetaElement) -> None:
        name = element.name.strip().lower()
        if name in ("robots", self.agent):
            self._obey(re.split(r"[,;\s]+", re.sub(r":\s*", ":", element.content.lower())))
        elif name == "description":
            self.description = self.description or one_line(element.content)
        elif element.http_equiv.strip().lower() == "refresh":
            # Many sites send every visitor without scripts to one page of apology.
            self._refresh(element.content, may_redirect=element.kind != "mn")

    def _obey(self, rules: Iterable[str]) -> None:
        said = set(rules)
        self.noindex |= not said.isdisjoint(("noindex", "none"))
        self.nofollow |= not said.isdisjoint(("nofollow", "none"))

    def _relate(self, href: str, rel: str, hreflang: str | None) -> None:
        tokens = rel.lower().split()
        if "canonical" in tokens:
            self.canonical = self.canonical or href
        if "alternate" in tokens and (lang := one_line(hreflang)):
            self.hreflangs.append((lang, href))

    def _refresh(self, content: str, *, may_redirect: bool) -> None:
        if not (found := _REFRESH.match(content)):
            return
        self.refreshes.append(href := found[2] or found[3] or found[4] or "")
        if href and may_redirect and int(found[1] or 0) <= _LONGEST_REDIRECTING_REFRESH:
            self.redirect = self.redirect or href
        elif href:
            self.mentioned.append(href)


def one_line(text: str | None) -> str | None:
    return " ".join(text.split())[: limits.METADATA_LENGTH] or None if text else None


def _rules_for(agent: str, header: str) -> Iterator[str]:
    """In `noarchive, otherbot: noindex, nofollow`, a name covers all the rules after it."""
    applies = True
    for part in header.lower().split(","):
        name, colon, rest = (piece.strip() for piece in part.partition(":"))
        if colon and name not in _RULES_WITH_VALUES and " " not in name:
            applies, part = name in (agent, "*"), rest
        if applies and ":" not in part:
            yield from part.split()


def product_token(user_agent: str) -> str:
    """The name to look up: `foobot` in `Mozilla/5.0 (compatible; FooBot/2.1)`."""
    named = re.search(r"compatible;\s*([\w-]+)", user_agent) or re.search(r"([\w-]+)", user_agent)
    return named[1].lower() if named else "*"
