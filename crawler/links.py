"""From the hrefs of a page to its distinct link targets."""

import string
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote

from crawlrank.config import limits
from crawlrank.crawler.markup.scanner import Scan
from crawlrank.crawler.urls import ParameterFilter, origin_of, resolve

_CACHED_HREFS = 50_000
_ROOTED = ("/", "http://", "https://")
_INVALID = "invalid"  # no URL looks like this


class PageLinks(NamedTuple):
    targets: list[str]
    anchors: str
    flags: bytes
    bad_hrefs: list[tuple[str, str]]


class LinkResolver:
    """Most hrefs mean the same on many pages, so each is resolved once for the folder it needs."""

    def __init__(self, clean: ParameterFilter) -> None:
        self._clean = clean
        self._folders: dict[str, dict[str, str]] = {}
        self._cached = 0

    def links(self, base: str, encoding: str, scan: Scan) -> PageLinks:
        if self._cached > _CACHED_HREFS:
            self._folders, self._cached = {}, 0
        # `../../x` means the same as `x` two folders up, and `/x` the same all over a site.
        origin = origin_of(base)
        names = base[len(origin) :].partition("?")[0].split("/")[:-1]
        folders = list(accumulate((f"{name}/" for name in names), initial=origin))[:0:-1]
        shared = self._known(origin)
        caches = {"../" * up: self._known(folder) for up, folder in enumerate(folders)}
        targets = []
        for href in scan.hrefs:
            rest = href.lstrip("./")
            known = caches.get(href[: len(href) - len(rest)])
            if known is None or ":" in rest:
                known, rest = shared if href.startswith(_ROOTED) else {}, href
            targets.append(known.get(rest) or self._resolve(base, href, encoding, known, rest))
        distinct = set(targets)
        if len(distinct) == len(targets) and "" not in distinct and _INVALID not in distinct:
            return PageLinks(targets, scan.anchors, scan.link_flags, [])
        return _merge(targets, scan)

    def _known(self, folder: str) -> dict[str, str]:
        self._cached += folder not in self._folders
        return self._folders.setdefault(folder, {})

    def _resolve(self, base: str, href: str, encoding: str, known: dict[str, str], key: str) -> str:
        """The URL, or '' for another scheme, or _INVALID."""
        try:
            url = self._clean(resolve(base, _encode_query(href, encoding)) or "")
        except ValueError:
            return _INVALID
        # The others may depend on the page's own name or encoding.
        if key[:1] > " " and key[0] not in "?\\" and key.isascii():
            known[key] = url
            self._cached += 1
        return url


def _encode_query(href: str, encoding: str) -> str:
    """Browsers write a query, though not a path, in the page's own encoding."""
    if encoding.startswith("utf") or href.isascii():
        return href
    path, mark, query = href.partition("?")
    return path + mark + quote(query, string.printable, encoding, "xmlcharrefreplace")


def _merge(targets: list[str], scan: Scan) -> PageLinks:
    merits, anchors = scan.merits, scan.anchors.split("\n")
    flags: dict[str, int] = {}
    best: dict[str, int] = {}
    bad_hrefs = []
    for index, target in enumerate(targets):
        if target is _INVALID:
            bad_hrefs.append((scan.hrefs[index][: limits.URL_LENGTH], "not a valid URL"))
        elif target in best:
            flags[target] |= scan.link_flags[index]
            best[target] = max(best[target], index, key=merits.__getitem__)
        elif target:
            flags[target], best[target] = scan.link_flags[index], index
    best_anchors = "\n".join([anchors[index] for index in best.values()])
    return PageLinks(list(best), best_anchors, bytes(flags.values()), bad_hrefs)
