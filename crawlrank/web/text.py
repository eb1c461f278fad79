"""How numbers, URLs and text from pages are shown. Escaping is left to the templates."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from crawlrank.crawler.urls import try_resolve
from crawlrank.storage.formats.cells import printable
from crawlrank.web.masking import without_secrets

_LONGEST_LINK = 2000
_TITLE_BREAK = re.compile(r" (?:[-|·•»\u2013\u2014]|::) | (?=\()")


def without_path(error: Exception, path: Path) -> str:
    return re.sub(rf"(?<!\S){re.escape(str(path))}(?=[ :])", "the database", str(error), count=1)


def shown(text: str) -> str:
    return without_secrets(printable(text))


def live_url(name: str) -> str | None:
    """The name itself if it is safe to link to: an http(s) URL in its stored form."""
    if len(name) > _LONGEST_LINK or shown(name) != name:
        return None
    return name if try_resolve("about:blank", name) == name else None


def shortened(text: str, width: int) -> str:
    """Cut to about `width` Latin letters. Secrets go first, as half of one is not recognised."""
    text, used = " ".join(shown(text[: 20 * width + _LONGEST_LINK]).split()), 0.0
    for index, letter in enumerate(text):
        used += _width(letter)
        if used > width:
            return text[: index - 1].rstrip() + "…"
    return text


def two_lines(text: str, width: int) -> list[str]:
    """Broken between words where it can be, and cut if that is not enough."""
    text = shortened(text, 3 * width)
    if (first := shortened(text, width)) == text:
        return [text]
    whole_words = re.match(r".{4,}(?:[ /_.-]|[a-z](?=[A-Z]))", text[: len(first)])
    cut = whole_words.end() if whole_words else len(first) - 1
    return [text[:cut].rstrip(), shortened(text[cut:], width)]


def _width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw@%—":
        return 1.7
    return 1.2 if letter.isupper() else 0.6 if letter in " ./,:;()fijlrt" else 1


def readable_url(url: str, home: str | None) -> str:
    """Its path on the home site, and without percent-escapes for letters of other scripts."""
    url = without_secrets(url)  # while its host can still tell what a token is
    if home and url.startswith(home + "/"):
        url = url[len(home) :]
    return re.sub(r"(?:%[89A-Fa-f][\dA-Fa-f])+", _decoded, url)


def brief_url(url: str, home: str | None) -> str:
    """For a picture. The end of a long path says more than its start."""
    path = re.sub("^https?://", "", readable_url(shown(url), home))
    parts = path.split("/")
    return "…/" + "/".join(parts[-2:]) if len(path) > 30 and len(parts) > 3 else path


def readable_detail(detail: str, home: str | None) -> str:
    """The same for the URLs within a sentence."""
    return re.sub(r"https?://\S+", lambda url: readable_url(url[0], home), detail)


def _decoded(escapes: re.Match[str]) -> str:
    letters = unquote(escapes[0])
    return letters if letters.isprintable() and "\ufffd" not in letters else escapes[0]


def without_site_name(titles: Sequence[str]) -> list[str]:
    """The titles, less a first or last part that most of them share."""
    ends = Counter[str]()
    for title in titles:
        if breaks := list(_TITLE_BREAK.finditer(title)):
            ends.update({title[: breaks[0].end()], title[breaks[-1].start() :]})
    for end, count in ends.most_common(2):
        if count > max(2, len(titles) / 2):
            titles = [title.removeprefix(end).removesuffix(end) for title in titles]
    return list(titles)


def percent(share: float | None) -> str:
    """Two significant digits, without an exponent."""
    if share is None:
        return ""
    size = abs(share) * 100
    if 0 < size < 0.0001:
        return "<0.0001%"
    if 99.5 <= size < 100 - 1e-6:  # only everything is 100%
        return f"{min(share, 0.999):.1%}"
    decimals = sum(0 < size < limit for limit in (9.95, 0.995, 0.0995, 0.00995, 0.000995))
    return f"{share:.{decimals}%}"
