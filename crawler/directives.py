"""What a response tells crawlers, in its headers or its metadata."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from crawlrank.config import limits

Headers = dict[str, list[str]]  # by lower-case name

_LINK = re.compile(r'<([^>]*)>((?:"[^"]*"|[^,"<])*)')
_LINK_PARAMETER = re.compile(r';\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')
_REFRESH = re.compile(
    r"""\s*(\d{1,9}|(?=\.))[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""",
    re.IGNORECASE | re.DOTALL,
)
_RULES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_LONGEST_REDIRECTING_REFRESH = 10  # a slower one is a session time-out or a slide show


@dataclass
class Directives:
    """Hrefs are as written. Where a thing is said twice, the first counts."""

    agent: str
    noindex: bool = False
    nofollow: bool = False
    base: str | None = None
    title: str | None = None
    description: str | None = None
    canonical: str | None = None
    redirect: str | None = None
    mentioned: list[str] = field(default_factory=list)  # worth a visit, though not links
    hreflangs: list[tuple[str, str]] = field(default_factory=list)

    def read_headers(self, headers: Headers) -> None:
        for value in headers.get("x-robots-tag", ()):
            self._obey(_rules_for(self.agent, value))
        for value in headers.get("link", ()):
            for href, parameters in _LINK.findall(value):
                named = {k.lower(): a or b for k, a, b in _LINK_PARAMETER.findall(parameters)}
                self._relate(href, named.get("rel", ""), named.get("hreflang"))
        for value in headers.get("refresh", ()):
            self._refresh(value, may_redirect=True)

    def read_elements(self, elements: Iterable[LexborNode]) -> None:
        for element in elements:
            tag, attributes = element.tag, element.attributes
            if tag == "meta":
                self._read_meta(element, attributes)
            elif tag == "link":
                rel, href = attributes.get("rel") or "", attributes.get("href")
                # Outside the head it may come from a visitor's comment.
                if href and rel != "stylesheet" and _parent_tag(element) == "head":
                    self._relate(href, rel, attributes.get("hreflang"))
            elif tag == "base":
                self.base = attributes.get("href") if self.base is None else self.base
            elif self.title is None and _parent_tag(element) not in ("svg", "g", "symbol", "path"):
                self.title = one_line(element.text())

    def _read_meta(self, element: LexborNode, attributes: dict[str, str | None]) -> None:
        name = (attributes.get("name") or "").strip().lower()
        content = attributes.get("content") or ""
        if name in ("robots", self.agent):
            self._obey(re.split(r"[,;\s]+", re.sub(r":\s*", ":", content.lower())))
        elif name == "description":
            self.description = self.description or one_line(content)
        elif (attributes.get("http-equiv") or "").strip().lower() == "refresh":
            # Many sites send every visitor without scripts to one page of apology.
            self._refresh(content, may_redirect=_parent_tag(element) != "noscript")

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
        if (found := _REFRESH.match(content)) and (href := found[2] or found[3] or found[4]):
            if may_redirect and int(found[1] or 0) <= _LONGEST_REDIRECTING_REFRESH:
                self.redirect = self.redirect or href
            else:
                self.mentioned.append(href)


def one_line(text: str | None) -> str | None:
    return " ".join(text.split())[: limits.METADATA_LENGTH] or None if text else None


def _parent_tag(element: LexborNode) -> str | None:
    return element.parent.tag if element.parent else None


def _rules_for(agent: str, header: str) -> Iterator[str]:
    """In `noarchive, otherbot: noindex, nofollow`, a name covers all the rules after it."""
    applies = True
    for part in header.lower().split(","):
        name, colon, rest = (piece.strip() for piece in part.partition(":"))
        if colon and name not in _RULES_WITH_VALUES and " " not in name:
            applies, part = name in (agent, "*"), rest
        if applies and ":" not in part:
            yield from part.split()
