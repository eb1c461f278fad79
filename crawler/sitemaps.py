"""A streaming reader for sitemaps: XML, index, RSS, Atom and plain text."""

import codecs
import re
from typing import NamedTuple
from xml.parsers import expat

from crawlrank.crawler.urls import try_resolve

# What hand-made XML gets wrong. Escaping every unknown entity also defuses entity bombs.
_BARE_AMPERSAND = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", re.DOTALL
)
_PAGE_ELEMENTS = {("url", "loc"), ("item", "link")}
_SITEMAP_ELEMENTS = {("sitemap", "loc"), ("sitemapindex", "sitemap")}
_LONGEST_PIECE = 1 << 20
_START_OF_SITEMAP = re.compile(
    rb"\x1f\x8b|(\xef\xbb\xbf)?\s*(https?://\S+\s*$"
    rb"|(<\?[^>]*>\s*|<!--(?:(?!-->).)*-->\s*)*<(\w+:)?(urlset|sitemapindex|rss|feed|RDF)\b)",
    re.DOTALL | re.MULTILINE,
)


def may_be_sitemap(media_type: str | None) -> bool:
    return (media_type or "").endswith(("xml", "gzip", "text/plain", "octet-stream"))


def is_sitemap(start: bytes) -> bool:
    return bool(_START_OF_SITEMAP.match(start))


class Listing(NamedTuple):
    pages: list[str]
    sitemaps: list[str]
    problem: str | None = None


class SitemapReader:
    """Feed it the bytes. What came before a fault is kept."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._pages: list[str] = []
        self._sitemaps: list[str] = []
        self._problem: str | None = None
        self._pending = b""
        self._is_xml: bool | None = None
        self._path = [""]
        self._entry_is_linked = False  # an Atom entry's first link is its page
        self._text: list[str] = []
        self._xml = expat.ParserCreate()
        self._xml.buffer_text = True
        self._xml.StartElementHandler = self._start
        self._xml.EndElementHandler = self._end
        self._xml.CharacterDataHandler = self._text.append

    def feed(self, data: bytes, *, last: bool = False) -> None:
        if self._problem:
            return
        data = self._pending + data
        if self._is_xml is None:
            if len(data) >= len(codecs.BOM_UTF8):
                data = data.lstrip().removeprefix(codecs.BOM_UTF8).lstrip()
            if len(data) < len(codecs.BOM_UTF8):
                self._pending = data
                return
            self._is_xml = data.startswith(b"<")
        cut = len(data) if last else self._end_of_whole_pieces(data)
        data, self._pending = data[:cut], data[cut:]
        if self._is_xml:
            self._feed_xml(data, last)
        else:
            for line in data.decode(errors="replace").splitlines():
                if line.lstrip().lower().startswith(("http://", "https://")):
                    self._add(self._pages, line)
        if len(self._pending) > _LONGEST_PIECE or len(self._path) > 100:
            self._problem = "not a sitemap"

    def finish(self) -> Listing:
        self.feed(b"", last=True)
        return Listing(self._pages, self._sitemaps, self._problem)

    def _end_of_whole_pieces(self, data: bytes) -> int:
        if not self._is_xml:
            return max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        opened = data.rfind(b"<![CDATA[")
        return opened if opened > data.rfind(b"]]>") else data.rfind(b">") + 1

    def _feed_xml(self, data: bytes, last: bool) -> None:
        try:
            self._xml.Parse(_BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", data), last)
        except (expat.ExpatError, LookupError, ValueError) as error:
            self._problem = f"not a well-formed sitemap: {error}"

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        is_entry_link = (self._path[-1], name) == ("entry", "link") and "href" in attributes
        self._entry_is_linked &= name != "entry"
        is_alternate = attributes.get("rel", "alternate") == "alternate"
        if is_entry_link and is_alternate and not self._entry_is_linked:
            self._entry_is_linked = True
            self._add(self._pages, attributes["href"])
        self._path.append(name)
        self._text.clear()

    def _end(self, _: str) -> None:
        name = self._path.pop()
        if (self._path[-1], name) in _PAGE_ELEMENTS:
            self._add(self._pages, "".join(self._text))
        elif (self._path[-1], name) in _SITEMAP_ELEMENTS:
            self._add(self._sitemaps, "".join(self._text))
        self._text.clear()

    def _add(self, urls: list[str], href: str) -> None:
        if href.strip() and (url := try_resolve(self._url, href)):
            urls.append(url)
