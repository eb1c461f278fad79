"""Text that tries to become markup, and a reader that tells whether it did."""

from html import escape
from html.parser import HTMLParser

from ada_url import join_url

from tests.servers import page, prose, redirect

SCRIPT = "<script>window.hacked=1</script>"
IMAGE = '"><img src=x onerror="window.hacked=1">'
CLOSER = "</title></text></svg></style></textarea><i id=hacked>{{ 7 * 191 }}\u202e"
SCHEME = "javascript:window.hacked=1"
TEXTS = (SCRIPT, IMAGE, CLOSER, SCHEME)
LABELS = (*TEXTS, " JavaScript:hacked=1", "data:text/html,hacked", "//hacked.example/", "/hacked")

_PATHS = ["/x/\"'><img src=x>", "/x/it's?a=<b>&amp;c", "/x/javascript:hacked=1", "/x/plain"]
_BROKEN = [
    "/lost?access_token=KEY-IN-A-QUERY",
    "http://ann:LOGIN-IN-AN-HREF@bad host/",
    f"http://[{SCRIPT}",
    SCHEME,
]


def _page(text):
    hrefs = ["/", *_PATHS, *_BROKEN, "/x/moved"]
    links = "".join(f'<a href="{escape(href)}">{escape(text)}</a> ' for href in hrefs)
    head = f'<meta name="description" content="{escape(text)}">'
    return page(text=f"walrus {escape(text)} {prose(text)} {links}", title=escape(text), head=head)


def hostile_routes():
    paths = [join_url("http://a/", path).removeprefix("http://a") for path in _PATHS]
    return {
        "/": page(*map(escape, _PATHS), title=escape(IMAGE + SCRIPT)),
        "/x/moved": redirect(SCHEME),
        **{path: _page(text) for path, text in zip(paths, TEXTS, strict=True)},
    }


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self.text += data

    @property
    def words(self):
        return " ".join(self.text.split())

    @property
    def links(self):
        return [attributes["href"] for tag, attributes in self.elements if tag == "a"]

    def check_inert(self):
        tags = [tag for tag, _ in self.elements]
        assert tags.count("script") == tags.count("style") == 1 and not {"img", "i"} & {*tags}
        names = {name for _, attributes in self.elements for name in attributes}
        assert not [name for name in names if name.startswith("on") or name in ("src", "style")]
        assert "\u202e" not in self.text
