"""What docs/sql.md and docs/web.md say of a page, by a plain walk over Lexbor's tree.

It is the oracle for the compiled scanner, so it imports nothing from crawlrank. The two are known
to differ, on markup that the tests leave out:

- the scanner keeps a break for a block inside a `template`;
- it takes `link`, `style` and the like for HTML even inside `svg` or `math`;
- it does not look for an `h1` inside another.
"""

import re
from dataclasses import dataclass, field, replace

from ada_url import URL
from selectolax.lexbor import LexborHTMLParser


def words(text):
    return set(re.findall(r"[^ \t\n\f\r]+", (text or "").lower()))


SPACE, LINE, PARAGRAPH = 1, 2, 3
SEPARATORS = ["", " ", "\n", "\n\n"]
BREAKS = {
    **dict.fromkeys(words("td th button label option select textarea img input"), SPACE),
    **dict.fromkeys(words("br div li dt dd tr caption figcaption legend summary center"), LINE),
    **dict.fromkeys(
        words(
            "p pre blockquote ul ol dl table hr address figure form h1 h2 h3 h4 h5 h6 section "
            "article main header footer nav aside details fieldset hgroup menu"
        ),
        PARAGRAPH,
    ),
}
NOT_TEXT = words(
    "head title script style svg select datalist textarea audio video canvas rp annotation "
    "iframe noembed noframes xmp plaintext"
)
BOILERPLATE_TAGS = words("nav aside footer dialog search")
BOILERPLATE_ROLES = words("navigation banner contentinfo complementary search menu menubar dialog")
BOILERPLATE_NAMES = words(
    "breadcrumb breadcrumbs skip-link headerlink cookie-banner cookie-notice cookie-consent"
)
LAYOUT_NAMES = words(  # boilerplate, except in an article or the main content
    "nav navbar navigation topnav sidenav main-nav site-nav nav-bar navheader navfooter docnav "
    "menu main-menu menubar topbar top-bar header site-header masthead banner sidebar side-bar "
    "footer site-footer page-footer"
)
NOTE_ROLES = words("note doc-footnote doc-endnotes")
NOTE_NAMES = words("footnote footnotes footnote-list")
LINK_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
ANCHOR_BYTES, METADATA_LENGTH = 300, 2000
WHITE = r"[\0- \xa0]"


@dataclass(frozen=True)
class Place:
    """What holds inside an element."""

    tags: frozenset = frozenset()  # its own and those of its ancestors
    main: bool = False
    boilerplate: bool = False

    def enter(self, tag, attributes, heuristics):
        inside = replace(self, tags=self.tags | {tag})
        roles = words(attributes.get("role"))
        names = words(attributes.get("class")) | words(attributes.get("id"))
        if tag == "main" or "main" in roles:
            return replace(inside, main=True, boilerplate=False)
        if tag in ("html", "body") or roles & NOTE_ROLES or names & NOTE_NAMES:
            return inside
        in_article = self.main or inside.tags & {"article", "section"}
        certain = tag in BOILERPLATE_TAGS or roles & BOILERPLATE_ROLES
        certain = certain or (tag == "header" and not in_article)
        likely = tag == "noscript" or "hidden" in attributes or names & BOILERPLATE_NAMES
        likely = likely or (names & LAYOUT_NAMES and not in_article)
        return replace(inside, boilerplate=True) if certain or (heuristics and likely) else inside


@dataclass
class Element:
    tag: str
    attributes: dict
    place: Place
    node: object
    children: list = field(default_factory=list)  # elements and strings

    def get(self, name):
        return self.attributes.get(name, "")

    def descendants(self):
        yield self
        for child in self.children:
            if isinstance(child, Element):
                yield from child.descendants()

    def pieces(self):
        """Each visible string with its parent, and each element where it starts and ends."""
        yield "", self
        for child in self.children:
            if isinstance(child, Element):
                yield from child.pieces()
            elif not self.place.tags & NOT_TEXT:
                yield child, self
        yield "", self


def build(node, outside, heuristics, scripting):
    tag = node.tag.lower()
    attributes = {name: value or "" for name, value in node.attributes.items()}
    element = Element(tag, attributes, outside.enter(tag, attributes, heuristics), node)
    if tag == "template":
        return element
    if scripting and tag == "noscript":  # it holds its markup as text
        node, scripting = LexborHTMLParser(f"<body>{node.text()}").body, False
    for child in node.iter(include_text=True):
        if child.is_element_node:
            element.children.append(build(child, element.place, heuristics, scripting))
        elif child.is_text_node and child.text_content:
            element.children.append(child.text_content.replace("\r\n", "\n"))
    return element


def lay_out(pieces, keep):
    """The kept strings. Of several breaks in a row the largest stands, and `pre` is kept as is."""
    text, due = [], 0
    for string, element in pieces:
        if not string:
            due = max(due, BREAKS.get(element.tag, 0))
        elif keep(element.place):
            verbatim = element.place.tags & {"pre", "listing"}
            for token in filter(None, re.split(f"({WHITE})", string)):
                if verbatim and token in "\r\n":
                    due = PARAGRAPH if due >= LINE else LINE
                elif re.match(WHITE, token) and not (verbatim and text and token in " \t\xa0"):
                    due = max(due, SPACE)
                else:
                    text += [SEPARATORS[due] if text else "", token.replace("\xa0", " ")]
                    due = 0
    return "".join(text).rstrip(" \t\n")


def collapse(text):
    return re.sub(f"{WHITE}+", " ", text).strip(" ")


def one_line(text):
    return " ".join(text.split())[:METADATA_LENGTH]


def first(values):
    return next(filter(None, values), None)


def resolve(base, href):
    try:
        url = URL(href, base)
    except ValueError:
        return None
    if url.protocol not in ("http:", "https:"):
        return None
    url.username = url.password = ""
    return url.href.partition("#")[0]


def is_link(element):
    return LINK_ATTRIBUTES.get(element.tag) in element.attributes


def anchor_of(link):
    """Its text up to any link inside it; or else the label of its last image, or its own."""
    pieces, labelled = [], [link]
    for string, element in link.pieces():
        if element is not link and is_link(element):
            break
        pieces.append((string, element))
        labelled += [element] * (element.tag == "img")
    labels = (e.get(name) for e in reversed(labelled) for name in ("alt", "aria-label", "title"))
    anchor = collapse(lay_out(pieces, lambda _: True)) or collapse(first(labels) or "")
    return anchor.encode()[:ANCHOR_BYTES].decode(errors="ignore")


def is_main(place):
    return place.main and not place.boilerplate


def is_not_boilerplate(place):
    return not place.boilerplate


def heading_of(h1):
    return lay_out(h1.pieces(), lambda place: h1.place.boilerplate or not place.boilerplate)


def refresh_of(meta):
    """The delay and the href of a meta refresh that names one."""
    if meta.tag == "meta" and meta.get("http-equiv").lower() == "refresh":
        found = re.match(
            r"""(?i)\s*(\d+)\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", meta.get("content")
        )
        return found and (int(found[1]), found[2])
    return None


def links_of(elements, base, is_content, may_follow):
    """By target: the anchors that are equally the best, whether followed, whether in content."""
    found = {}
    for link in filter(is_link, elements):
        href = link.get(LINK_ATTRIBUTES[link.tag])
        anchor, in_content = anchor_of(link), is_content(link.place)
        followed = not words(link.get("rel")) & {"nofollow", "ugc", "sponsored"}
        score = (bool(anchor), in_content, "#" not in href, len(anchor.encode()))
        found.setdefault(resolve(base, href), []).append((score, anchor, followed, in_content))
    for meta in filter(refresh_of, elements):
        seconds, href = refresh_of(meta)
        if seconds > 10 or "noscript" in meta.place.tags:  # or else it is a redirect
            found.setdefault(resolve(base, href), []).append(((), "", True, False))
    found.pop(None, None)
    merged = {}
    for target, rows in found.items():
        scores, _, followed, in_content = zip(*rows, strict=True)
        best = {anchor for score, anchor, *_ in rows if score == max(scores)}
        merged[target] = (best, may_follow and any(followed), any(in_content))
    return merged


def read(markup, url):
    # Without scripting, an image or text in a noscript would end the head.
    scripting = bool(LexborHTMLParser(markup).css("head > noscript:last-child"))
    root = LexborHTMLParser(markup, scripting=scripting).root
    for heuristics in (True, False):  # they are dropped if they leave no text
        html = build(root, Place(), heuristics, scripting)
        is_content = is_main if lay_out(html.pieces(), is_main) else is_not_boilerplate
        if text := lay_out(html.pieces(), is_content):
            break
    elements = list(html.descendants())

    def named(tag, outside=("svg", "noscript")):
        return [e for e in elements if e.tag == tag and e.place.tags.isdisjoint(outside)]

    def meta(*names):
        metas = named("meta", outside=["svg"])
        return [e.get("content") for e in metas if e.get("name").strip().lower() in names]

    def related(rel):
        links = (e for e in named("link") if "head" in e.place.tags and e.get("href"))
        return [e for e in links if rel in words(e.get("rel"))]

    base = resolve(url, first(e.get("href") for e in named("base")) or "") or url
    robots = words(" ".join(meta("robots", "crawlrank")).replace(",", " ").replace(";", " "))
    canonical = first(e.get("href") for e in related("canonical"))
    alternates = [
        (one_line(e.get("hreflang")), resolve(base, e.get("href"))) for e in related("alternate")
    ]
    return {
        "text": text,
        "links": links_of(elements, base, is_content, robots.isdisjoint(["nofollow", "none"])),
        "h1": one_line(first(map(heading_of, named("h1", outside=()))) or "") or None,
        "title": first(one_line(collapse(e.node.text())) for e in named("title")),
        "description": first(map(one_line, meta("description"))),
        "lang": one_line(html.get("lang")) or None,
        "canonical": canonical and resolve(base, canonical),
        "hreflangs": list(filter(all, alternates)),
        "noindex": bool(robots & {"noindex", "none"}),
        "login_form": any(e.get("type").lower() == "password" for e in elements),
    }
