"""The kinds of problem that `audit` reports, and the names that users may call them by."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from crawlrank.config.errors import UsageError

MOST_CLICKS = 3  # a page beyond this is deep


class Kind(NamedTuple):
    title: str
    advice: str
    aliases: str = ""  # separated by commas; several kinds may share one


KINDS = {
    "broken_link": Kind(
        "Broken links",
        "Point each link at a page that works, or redirect the old address to one.",
        "broken, dead link, 404, 4xx, 5xx, not found, error",
    ),
    "invalid_link": Kind(
        "Invalid links",
        "Correct the href, which no browser can follow.",
        "broken, invalid, bad link, bad href, malformed",
    ),
    "redirect_loop": Kind(
        "Redirect loops",
        "Change the redirect rules so that the address ends at a page.",
        "redirect, loop",
    ),
    "redirect_chain": Kind(
        "Redirect chains",
        "Link to the final address, and make the first redirect go straight there.",
        "redirect, chain",
    ),
    "redirect_link": Kind(
        "Links to redirects",
        "Link to the final address, which saves every visitor a round trip.",
        "redirect, redirected, 3xx",
    ),
    "soft_404": Kind(
        "Soft 404s",
        "Answer with status 404 or 410 where a page is missing, and correct the links to it.",
    ),
    "noindex_link": Kind(
        "Links to noindex pages",
        "Remove noindex if the page should be found, or else link to it from fewer pages.",
        "noindex",
    ),
    "blocked_link": Kind(
        "Links to pages that robots.txt blocks",
        "Allow the page in robots.txt if it should be found, or else link to it from fewer pages.",
        "blocked, robots, robots txt, disallowed",
    ),
    "bad_canonical": Kind(
        "Bad canonicals",
        "Name as the canonical a page that answers 200, may be indexed and is its own canonical.",
        "canonical",
    ),
    "duplicate": Kind(
        "Duplicate pages",
        "Redirect each copy to the page that you keep, or name that page as its canonical.",
        "near duplicate, duplicate content, duplicate group, copy",
    ),
    "orphan": Kind(
        "Orphans",
        "Link to the page from a related one, or remove it and any sitemap entry for it.",
        "orphaned",
    ),
    "dead_end": Kind(
        "Dead ends",
        "Add a link to a related page, so that visitors and rank can move on.",
    ),
    "deep_page": Kind(
        "Deep pages",
        "Link to the page from one that is nearer the home page.",
        "deep, depth, too deep",
    ),
    "bad_hreflang": Kind(
        "Hreflang without a link back",
        "Make every language version a working page that names all the others.",
        "hreflang, hreflang no return, hreflang missing return, hreflang return",
    ),
    "bad_sitemap_entry": Kind(
        "Bad sitemap entries",
        "List only pages that answer 200, may be indexed and are their own canonical.",
        "sitemap, bad sitemap, sitemap entry",
    ),
    "missing_title": Kind(
        "Missing titles",
        "Give the page a title that says what is on it.",
        "title, no title",
    ),
    "duplicate_title": Kind(
        "Repeated titles",
        "Give each page a title that tells it from the others.",
        "title, repeated title",
    ),
    "empty_without_js": Kind(
        "Pages that are empty without JavaScript",
        "Render the content on the server, since many crawlers run no scripts.",
        "empty, js, js only, needs js, requires js",
    ),
    "trap": Kind(
        "Crawler traps",
        "Stop linking to the endless addresses, or disallow them in robots.txt.",
        "crawler trap, crawl trap, spider trap",
    ),
}

_EVERY = ("any", "all")


def kinds_named(names: Iterable[str]) -> list[str]:
    """The kinds that the names stand for. A name may be a list with commas."""
    chosen: set[str] = set()
    for name in (part.strip() for given in names for part in given.split(",")):
        key = _spelling(name)
        found = [kind for kind in KINDS if key == _spelling(kind) or key in _EVERY] or [
            kind
            for kind, (title, _, aliases) in KINDS.items()
            if key and key in map(_spelling, (title, *aliases.split(",")))
        ]
        if not found:
            raise UsageError(f"{name!r} is no kind of finding; the kinds are {', '.join(KINDS)}")
        chosen.update(found)
    return [kind for kind in KINDS if kind in chosen]


def _spelling(name: str) -> str:
    """The same for any case, separator, plural and order of words."""
    words = re.findall(r"[a-z]+|\d+", name.lower().replace("javascript", "js"))
    singular = (re.sub("ies$", "y", word).rstrip("s") for word in words)
    letters = "".join(word for word in singular if word != "to")
    return "".join(sorted(letters.replace("page", "")))
