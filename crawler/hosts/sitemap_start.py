"""Where a sitemap starts. A server may print warnings, as text or as HTML, before it."""

import re
from typing import NamedTuple

ROOT = re.compile(rb"<(?:\w{1,40}:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s/>]")
_OPENS_A_PAGE = rb"<(?:!doctype\s{1,40}html|html|head|body|title)[\s>]"
# A root inside other markup is only quoted there, so those parts are passed over whole.
_PART = re.compile(
    rb"(?P<root>%b)|(?P<declaration><\?xml\s[^<>]*>)|<!--.*?(?:-->|\Z)"
    rb"|(?P<page>(?i:%b.*?(?:</html\s*>|\Z)|<h1[\s>]))"
    rb"|(?i:<(?P<tag>script|style|textarea|template|pre|code|xmp|svg|div|main|article|section)"
    rb"[\s>].*?(?:</(?P=tag)\s*>|\Z))" % (ROOT.pattern, _OPENS_A_PAGE),
    re.DOTALL,
)
_STARTS_WITH_URL = re.compile(
    rb"(?:\xef\xbb\xbf|\s)*https?://\S+[ \t]*(?:[\r\n]|\Z)", re.IGNORECASE
)


class Start(NamedTuple):
    root: int | None  # its offset
    declaration: bytes
    follows_page: bool  # there is an HTML page before it, and no declaration between the two


def find_start(data: bytes) -> Start:
    declaration, follows_page = b"", False
    for part in _PART.finditer(data):
        if part["root"]:
            return Start(part.start(), declaration, follows_page)
        if part["declaration"]:
            declaration, follows_page = part[0], False
        follows_page |= bool(part["page"])
    return Start(None, declaration, follows_page)


def is_url_list(data: bytes) -> bool:
    return bool(_STARTS_WITH_URL.match(data))
