"""A streaming reader for sitemaps: XML, index, RSS, Atom and plain text."""

import codecs
import re
from functools import lru_cache, partial
from typing import NamedTuple
from xml.parsers import expat

from crawlrank.crawler.extract.directives import one_line
from crawlrank.crawler.messages import Alternate, Listing
from crawlrank.crawler.urls import try_resolve

_ROOT = re.compile(rb"<(?:\w{1,40}:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s/>]")
_OPENS_A_PAGE = rb"<(?:!doctype\s{1,40}html|html|head|body|title)[\s>]"
# A root inside other markup is only quoted there, so those parts are passed over whole.
_PART = re.compile(
    rb"(?P<root>%b)|(?P<declaration><\?xml\s[^<>]*>)|<!--.*?(?:-->|\Z)"
    rb"|(?P<page>(?i:%b.*?(?:</html\s*>|\Z)|<h1[\s>]))"
    rb"|(?i:<(?P<tag>script|style|textarea|template|pre|code|xmp|svg|div|main|article|section)"
    rb"[\s>].*?(?:</(?P=tag)\s*>|\Z))" % (_ROOT.pattern, _OPENS_A_PAGE),
    re.DOTALL,
)
_URL_LIST = re.compile(rb"(?:\xef\xbb\xbf|\s)*https?://\S+[ \t]*(?:[\r\n]|\Z)", re.IGNORECASE)
# What hand-made XML gets wrong. Escaping every unknown entity also defuses entity bombs.
_BARE_AMPERSAND = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", re.DOTALL
)
_PAGE_ELEMENTS = {("url", "loc"), ("item", "link")}
_SITEMAP_ELEMENTS = {("sitemap", "loc"), ("sitemapindex", "sitemap")}
_PAGE_OR_URL = re.compile(rb"<(?:\w{1,40}:)?loc>|^[ \t]*https?://", re.IGNORECASE | re.MULTILINE)
_LONGEST_PIECE = 1 << 20
_NO_SITEMAP = "not a sitemap"


class _Start(NamedTuple):
    root: int | None  # its offset
    declaration: bytes
    follows_page: bool  # there is an HTML page before it, and no declaration between the two


def _find_start(data: bytes) -> _Start:
    """A server may print warnings, as text or as HTML, before the sitemap."""
    declaration, follows_page = b"", False
    for part in _PART.finditer(data):
        if part["root"]:
            return _Start(part.start(), declaration, follows_page)
        if part["declaration"]:
            declaration, follows_page = part[0], False
        follows_page |= bool(part["page"])
    return _Start(None, declaration, follows_page)


def may_be_sitemap(media_type: str | None) -> bool:
    return (media_type or "").endswith(("xml", "gzip", "text/plain", "octet-stream"))


def is_sitemap(start: bytes) -> bool:
    """For a seed, which is more likely a page."""
    if start.startswith(b"\x1f\x8b") or _URL_LIST.match(start):
        return True
    found = _find_start(start)
    return found.root is not None and not found.follows_page


class SitemapReader:
    """Feed it the bytes. What came before a fault is kept."""

    def __init__(self, url: str) -> None:
        self._resolve = lru_cache(1024)(partial(try_resolve, url))  # alternates name each other
        self._alternates: list[Alternate] = []
        self._entry_page: str | None = None
        self._entry_alternates: list[tuple[str, str]] = []
        self._is_closed = False  # the root element has ended
        self._parsed_bytes = 0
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
            data = self._without_warnings(data, last)
            if self._is_xml is None:
                self._pending = data
                return
        if self._problem:
            return
        cut = len(data) if last else self._end_of_whole_pieces(data)
        data, self._pending = data[:cut], data[cut:]
        if self._is_xml:
            self._feed_xml(data, last)
        else:
            for line in data.decode(errors="replace").splitlines():
                if line.lstrip().lower().startswith(("http://", "https://")):
                    self._add(self._pages, line)
        if len(self._pending) > _LONGEST_PIECE or len(self._path) > 100:
            self._problem = _NO_SITEMAP

    def finish(self) -> Listing:
        self.feed(b"", last=True)
        return Listing(self._pages, self._sitemaps, self._problem, self._alternates)

    def _without_warnings(self, data: bytes, last: bool) -> bytes:
        """Settles `_is_xml`, once enough has come."""
        start = _find_start(data)
        if start.root is not None and not _URL_LIST.match(data):
            self._is_xml = True
            return start.declaration + data[start.root :]
        if last or len(data) > _LONGEST_PIECE or start.root is not None:
            data = data.lstrip().removeprefix(codecs.BOM_UTF8).lstrip()
            ends_with_url = _URL_LIST.match(data.rstrip().rpartition(b"\n")[2])
            self._is_xml = data.startswith(b"<") and not ends_with_url
            has_urls = _PAGE_OR_URL.search(data)
            if data and (not has_urls or (start.follows_page and not ends_with_url)):
                self._problem = _NO_SITEMAP
        return data

    def _end_of_whole_pieces(self, data: bytes) -> int:
        if not self._is_xml:
            return max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        opened = data.rfind(b"<![CDATA[")
        return opened if opened > data.rfind(b"]]>") else data.rfind(b">") + 1

    def _feed_xml(self, data: bytes, last: bool) -> None:
        data = _BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", data)
        try:
            self._xml.Parse(data, last)
        except (expat.ExpatError, LookupError, ValueError) as error:
            # A warning after the end does no harm. A second sitemap there would be lost.
            rest = max(0, self._xml.ErrorByteIndex - self._parsed_bytes)
            if not self._is_closed or _ROOT.search(data, rest):
                self._problem = f"not a well-formed sitemap: {error}"
        self._parsed_bytes += len(data)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        is_entry_link = (self._path[-1], name) == ("entry", "link") and "href" in attributes
        self._entry_is_linked &= name != "entry"
        is_alternate = "alternate" in attributes.get("rel", "alternate").lower().split()
        if is_entry_link and is_alternate and not self._entry_is_linked:
            self._entry_is_linked = True
            self._add(self._pages, attributes["href"])
        if is_alternate and (self._path[-1], name) == ("url", "link"):
            lang = one_line(attributes.get("hreflang"))
            if lang and (url := self._url_in(attributes.get("href", ""))):
                self._entry_alternates.append((lang, url))
        self._path.append(name)
        self._text.clear()

    def _end(self, _: str) -> None:
        name = self._path.pop()
        if (self._path[-1], name) in _PAGE_ELEMENTS:
            self._entry_page = self._add(self._pages, "".join(self._text))
        elif (self._path[-1], name) in _SITEMAP_ELEMENTS:
            self._add(self._sitemaps, "".join(self._text))
        elif name == "url" and "url" not in self._path:  # its links may come before its `loc`
            if page := self._entry_page:
                self._alternates += ((page, *named) for named in self._entry_alternates)
            self._entry_page, self._entry_alternates = None, []
        self._is_closed = len(self._path) == 1
        self._text.clear()

    def _add(self, urls: list[str], href: str) -> str | None:
        if url := self._url_in(href):
            urls.append(url)
        return url

    def _url_in(self, href: str) -> str | None:
        return self._resolve(href) if href.strip() else None
