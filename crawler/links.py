"""From the hrefs of a page to its distinct link targets."""

import string
from typing import NamedTuple
from urllib.parse import quote

from crawlrank.config import limits
from crawlrank.crawler.markup import Scan
from crawlrank.crawler.urls import ParameterFilter, origin_of, resolve

_CACHED_HREFS = 50_000
_INVALID = "invalid"  # no URL looks like this


class PageLinks(NamedTuple):
    targets: list[str]
    anchors: str
    flags: bytes
    bad_hrefs: list[tuple[str, str]]


class LinkResolver:
    """Most hrefs mean the same on many pages, so each is resolved once for its folder."""

    def __init__(self, clean: ParameterFilter) -> None:
        self._clean = clean
        self._folders: dict[str, dict[str, str]] = {}
        self._cached = 0

    def links(self, base: str, encoding: str, scan: Scan) -> PageLinks:
        if self._cached > _CACHED_HREFS:
            self._folders, self._cached = {}, 0
        folder = base[: base.partition("?")[0].rindex("/") + 1]
        known = self._folders.setdefault(folder, {})
        targets = [
            known.get(href) or self._resolve(base, folder, href, encoding) for href in scan.hrefs
        ]
        self._cached += 1
        distinct = set(targets)
        if len(distinct) == len(targets) and "" not in distinct and _INVALID not in distinct:
            return PageLinks(targets, scan.anchors, scan.link_flags, [])
        return _merge(targets, scan)

    def _resolve(self, base: str, folder: str, href: str, encoding: str) -> str:
        """The URL, or '' for another scheme, or _INVALID."""
        if href.startswith("../"):  # the same as a shorter href in a folder further up
            root = len(origin_of(folder))
            while href.startswith("../") and href[3:4].isalnum() | href.startswith("../", 3):
                if ":" in href:
                    break
                folder, href = folder[: max(folder.rfind("/", 0, -1), root) + 1], href[3:]
            base = folder
        elif href.startswith(("/", "http://", "https://")):
            folder = origin_of(folder) + "/"
        known = self._folders.setdefault(folder, {})
        if url := known.get(href):
            return url
        try:
            url = self._clean(resolve(base, _encode_query(href, encoding)) or "")
        except ValueError:
            return _INVALID
        # Others may depend on the page's own name or encoding: `?x`, `http:?x`, ` `.
        names_a_path = href[:1] > " " and href[0] != "?" and ":" not in href.replace("://", "")
        if url and names_a_path and href.isascii():
            known[href] = url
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
