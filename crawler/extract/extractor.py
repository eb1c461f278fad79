"""From a response to what is stored of it. No I/O happens here."""

import re
from collections.abc import Iterable
from contextlib import nullcontext
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from w3lib.encoding import html_to_unicode
from xxhash import xxh3_64

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.config.settings import Settings
from crawlrank.config.statuses import REDIRECTS
from crawlrank.crawler.extract.actions.phrases import Kind, read_phrase
from crawlrank.crawler.extract.directives import Directives, Headers, one_line, product_token
from crawlrank.crawler.extract.documents import make_document
from crawlrank.crawler.extract.html.repair import MemoryLimit
from crawlrank.crawler.extract.html.scanner import Scan, Scanner
from crawlrank.crawler.extract.html.vocabulary import WARNS
from crawlrank.crawler.extract.links import resolve_links
from crawlrank.crawler.messages import Visit
from crawlrank.crawler.urls import parameter_filter, try_resolve
from crawlrank.storage.codes import LinkFlag, Trait
from crawlrank.storage.document import Document

HTML_TYPES = ("text/html", "application/xhtml+xml")
_UNKNOWN_TYPES = (None, "unknown/unknown", "application/unknown", "*/*")
_LOOKS_LIKE_HTML = re.compile(
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|!--|(html|head|body|script|title|meta|h1|div|p|a)\b)"
)
_HINT_BYTES = 200
_WITHOUT_MARKS = bytes(flags & (LinkFlag.FOLLOWED | LinkFlag.IN_CONTENT) for flags in range(256))
_WITHOUT_FOLLOWED = bytes(flags & LinkFlag.IN_CONTENT for flags in range(256))


class Response(NamedTuple):
    url: str
    status: int
    headers: Headers

    def header(self, name: str) -> str | None:
        values = self.headers.get(name)
        return values[0] if values else None

    @property
    def media_type(self) -> str | None:
        return _media_type(self.header("content-type") or "")

    def is_html(self, start: bytes | None = None) -> bool:
        """Without a type, the start of the body decides; until that is known, it may be."""
        if (media_type := self.media_type) in _UNKNOWN_TYPES:
            return start is None or bool(_LOOKS_LIKE_HTML.match(start))
        return media_type in HTML_TYPES


class Capture(NamedTuple):
    """A response from an archive."""

    response: Response
    body: bytes | None  # still compressed, and only if it may be a page
    is_cut_off: bool


@lru_cache(maxsize=64)
def _media_type(content_type: str) -> str | None:
    return one_line(re.split("[;,]", content_type)[0].lower())


def read_headers(pairs: Iterable[tuple[bytes, bytes]]) -> Headers:
    headers: Headers = {}
    for name, value in map(_decode_header, pairs):
        headers.setdefault(name, []).append(value)
    return headers


@lru_cache(maxsize=128)  # a server repeats most of them
def _decode_header(pair: tuple[bytes, bytes]) -> tuple[str, str]:
    name, value = pair[0].decode("latin-1").lower(), pair[1]
    if name == "location" and not value.isascii():  # requested as the very bytes sent
        value = quote(value, safe=bytes(range(128))).encode()
    return name, value.decode(errors="replace")


class Extractor:
    def __init__(self, settings: Settings, memory_limit: MemoryLimit = nullcontext) -> None:
        self._settings = settings
        self._agent = product_token(settings.user_agent)
        self._scanner = Scanner(self._agent, settings.content_selector, memory_limit)

    def read(
        self, response: Response, html: bytes | None, session_params: tuple[str, ...] = ()
    ) -> Visit:
        """`html` is the body of a successful HTML response, and None for any other."""
        try:
            return self._read(response, html, session_params)
        except MemoryError:
            reason = "parsing it took too much memory"
            return Visit(status=response.status, cause=Cause.PARSE_LIMIT, reason=reason)
        except BaseException as error:  # w3lib's panics are no Exception
            if isinstance(error, KeyboardInterrupt | SystemExit):
                raise
            reason = f"could not be parsed: {one_line(str(error)) or type(error).__name__}"
            return Visit(status=response.status, cause=Cause.UNPARSABLE, reason=reason)

    def _read(
        self, response: Response, html: bytes | None, session_params: tuple[str, ...]
    ) -> Visit:
        directives = Directives(agent=self._agent)
        directives.read_headers(response.headers)
        document, base, reason = None, response.url, None
        if html is not None:
            document, base = self._read_html(response, html, directives, session_params)
        redirect_to = try_resolve(base, directives.redirect) if directives.redirect else None
        if redirect_to == response.url or response.status >= 300:
            redirect_to = None  # a page that reloads itself, or an error page
        if response.status in REDIRECTS:
            location = response.header("location")
            redirect_to = None if location is None else try_resolve(response.url, location)
            if redirect_to is None:
                reason = f"redirect without a usable Location: {one_line(location) or 'none'}"
        canonical = try_resolve(base, directives.canonical) if directives.canonical else None
        return Visit(
            status=response.status,
            cause=Cause.BAD_REDIRECT if reason else None,
            reason=reason,
            content_type=response.media_type,
            redirect_to=redirect_to,
            canonical=canonical,
            noindex=directives.noindex,
            etag=response.header("etag"),
            last_modified=response.header("last-modified"),
            retry_after=response.header("retry-after"),
            cookies=response.headers.get("set-cookie", ()),
            digest=document.digest(canonical, directives.noindex) if document else None,
            document=document,
        )

    def _read_html(
        self, response: Response, html: bytes, says: Directives, session_params: tuple[str, ...]
    ) -> tuple[Document, str]:
        html = html[:-5] if html[-5:].lower() == b"<meta" else html  # or the decoder panics
        encoding, markup = html_to_unicode(response.header("content-type"), html)
        content = self._scanner.scan(markup)
        if len(content.link_flags) > limits.LINKS_PER_PAGE:
            raise ValueError(f"more than {limits.LINKS_PER_PAGE:,} different links")
        says.read_metadata(content.metadata)

        base = (says.base and try_resolve(response.url, says.base)) or response.url
        clean = parameter_filter(self._settings, session_params)
        if len(base) > limits.URL_LENGTH:  # every link would repeat it
            raise ValueError("its <base> is too long")
        hrefs = len(content.link_flags) + len(says.mentioned) + len(says.hreflangs)
        if hrefs * len(base) > limits.LINK_BYTES_PER_PAGE:
            raise ValueError(f"{hrefs:,} links from a URL of {len(base):,} characters")
        if says.mentioned:
            content = _with_links(content, says.mentioned)
        if warning := [at for at, hint in content.hints if _is_command(hint[:_HINT_BYTES])]:
            content = _with_warnings(content, warning)
        links = resolve_links(base, encoding, content, clean)
        hreflangs = ((lang, try_resolve(base, href)) for lang, href in says.hreflangs)
        says.h1, says.login_form = one_line(content.h1), content.has_password_field
        says.traits = Trait.SCRIPT * content.has_script | Trait.PICTURES * content.has_pictures
        says.traits |= Trait.NOFOLLOW * says.nofollow
        document = make_document(
            says,
            content.text,
            targets=links.targets,
            anchors=links.anchors,
            link_flags=links.flags.translate(
                _WITHOUT_FOLLOWED if says.nofollow else _WITHOUT_MARKS
            ),
            link_marks=links.flags,
            bad_hrefs=links.bad_hrefs,
            hreflangs=[(lang, url) for lang, url in hreflangs if url],
            images=xxh3_64(content.images).intdigest() if content.images else 0,
            reloads=any(not to or try_resolve(base, to) == response.url for to in says.refreshes),
        )
        return document, base


def _with_links(content: Scan, hrefs: list[str]) -> Scan:
    return content._replace(
        hrefs=content.hrefs + b"".join(href.encode().replace(b"\0", b"") + b"\0" for href in hrefs),
        anchors=content.anchors + "\n" * (len(hrefs) - (not content.hrefs)),
        link_flags=content.link_flags + bytes([LinkFlag.FOLLOWED] * len(hrefs)),
        anchor_scores=content.anchor_scores + [0] * len(hrefs),
    )


@lru_cache(maxsize=4096)
def _is_command(hint: bytes) -> bool:
    phrase = read_phrase(hint.decode(errors="ignore"))
    return phrase.kind >= Kind.VERB and phrase.others < 2


def _with_warnings(content: Scan, positions: list[int]) -> Scan:
    flags = bytearray(content.link_flags)
    for position in positions:
        flags[position] |= WARNS
    return content._replace(link_flags=bytes(flags))
