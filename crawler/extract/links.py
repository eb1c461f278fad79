"""From the hrefs of a page to its distinct link targets."""

import string
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from crawlrank.config import limits
from crawlrank.crawler.extract.html.paths import join_plain
from crawlrank.crawler.extract.html.scanner import Scan
from crawlrank.crawler.urls import ParameterFilter, resolve

_INVALID = b"invalid"  # no URL looks like this


class PageLinks(NamedTuple):
    targets: bytes  # one a line
    anchors: str
    flags: bytes
    bad_hrefs: list[tuple[str, str]]


def resolve_links(base: str, encoding: str, scan: Scan, clean: ParameterFilter) -> PageLinks:
    if not scan.hrefs:
        return PageLinks(b"", "", b"", [])
    hrefs = scan.hrefs.split(b"\0")
    folder_is_clean = clean(base) == base
    targets = join_plain(base.encode(), scan.hrefs).split(b"\n")
    for index in [i for i, target in enumerate(targets) if not (target and folder_is_clean)]:
        if not (href := hrefs[index]) and folder_is_clean:  # it was only a fragment
            targets[index] = base.encode()
            continue
        # An absolute href means the same on every page, so the answer is likely to be cached.
        is_absolute = href.startswith((b"http://", b"https://"))
        targets[index] = _resolve("about:blank" if is_absolute else base, href, encoding, clean)
    distinct = set(targets)
    if len(distinct) == len(targets) and b"" not in distinct and _INVALID not in distinct:
        return PageLinks(b"\n".join(targets), scan.anchors, scan.link_flags, [])
    return _merge(hrefs, targets, scan)


@lru_cache(maxsize=4096)
def _resolve(base: str, href: bytes, encoding: str, clean: ParameterFilter) -> bytes:
    """The URL; or nothing for another scheme; or _INVALID."""
    try:
        return clean(resolve(base, _encode_query(href.decode(), encoding)) or "").encode()
    except ValueError:
        return _INVALID


def _encode_query(href: str, encoding: str) -> str:
    """Browsers write a query, though not a path, in the page's own encoding."""
    if encoding.startswith("utf") or href.isascii():
        return href
    path, mark, query = href.partition("?")
    return path + mark + quote(query, string.printable, encoding, "xmlcharrefreplace")


def _merge(hrefs: list[bytes], targets: list[bytes], scan: Scan) -> PageLinks:
    anchors = scan.anchors.split("\n")
    flags: dict[bytes, int] = {}
    best: dict[bytes, int] = {}
    bad_hrefs = []
    for index, target in enumerate(targets):
        if target == _INVALID:
            bad_hrefs.append((hrefs[index].decode()[: limits.URL_LENGTH], "not a valid URL"))
        elif target in best:
            flags[target] |= scan.link_flags[index]
            best[target] = max(best[target], index, key=scan.anchor_scores.__getitem__)
        elif target:
            flags[target], best[target] = scan.link_flags[index], index
    best_anchors = "\n".join([anchors[index] for index in best.values()])
    return PageLinks(b"\n".join(best), best_anchors, bytes(flags.values()), bad_hrefs)
