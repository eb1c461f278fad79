import random

import pytest

from crawlrank.config.settings import Settings
from crawlrank.crawler.extract.extractor import Extractor, Response
from crawlrank.crawler.extract.html.paths import join_plain
from crawlrank.crawler.urls import resolve


def read(body, headers=(), url="http://h/dir/page", **settings):
    named = {"content-type": ["text/html"], **{name: [value] for name, value in headers}}
    body = body.encode() if isinstance(body, str) else body
    return Extractor(Settings(**settings)).read(Response(url, 200, named), body)


def links(body, **options):
    page = read(body, **options).document
    rows = zip(page.targets.decode().split(), page.anchors.split("\n"), page.link_flags)  # noqa: B905
    return {url.removeprefix("http://h"): (anchor, flags) for url, anchor, flags in rows}


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<p>one</p><p>t<b>w</b>o<br>three", "one\n\ntwo\nthree"),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "a b\nc"),
        ("<pre>\n a  b\n  c</pre>d", "a  b\n  c\n\nd"),
        ("a&nbsp; &amp;&lt;&eacute;&#x1F600;&copy b", "a &<é😀© b"),
        ("<script>x('</p>')</script><style>p{}</style><!-- c -->kept", "kept"),
        ("<script><!-- w('<script>a</script>') --></script>kept", "kept"),
        ("<header>h</header><nav>n</nav>kept<aside>a</aside><footer>f</footer>", "kept"),
        ("out<main><header>title</header>in<nav>n</nav></main>out", "title\n\nin"),
        ("<div class='x Sidebar'>s</div><div id=footer>f</div><p class=sidebar-left>kept", "kept"),
        ("<main> </main>kept", "kept"),
        ("f(<b class=n>x</b>) <i class='pav mvg'>stays</i>", "f(x) stays"),
        ("<body class=sidebar>kept", "kept"),
        ("<div id=header>the wrapper was never closed", "the wrapper was never closed"),
        ("<template>t</template><svg><text>s</text></svg><p hidden>h</p>kept", "kept"),
    ],
)
def test_main_text(body, text):
    assert read(body).document.text.decode() == text


def test_content_selector_overrides_and_falls_back():
    body = "<main>main</main><aside class=c>chosen <a href=x>x</a></aside>"
    assert read(body, content_selector=".c").document.text == b"chosen x"
    assert links(body, content_selector=".c") == {"/dir/x": ("x", 3)}
    assert read(body, content_selector=".absent").document.text == b"main"


def test_links_to_one_target_merge():
    found = links(
        "<nav><a href=a>a much longer anchor</a><a rel='x NoFollow' href=b>b</a></nav>"
        "<main><a href='a#part' rel=nofollow>part</a><a href=./a rel=ugc>whole</a>"
        "<a href=c><img alt='A &amp; B'></a><area href=d alt=D><iframe src=e></iframe>"
        "<a href=mailto:x@y>m</a><a name=top></a><link href=f><img src=g></main>"
    )
    assert found == {
        "/dir/a": ("whole", 3),
        "/dir/b": ("b", 0),
        "/dir/c": ("A & B", 3),
        "/dir/d": ("D", 3),
        "/dir/e": ("", 3),
    }


def test_frames_and_long_anchors():
    assert list(links("<frameset><frame src=/left><frame src=right></frameset>")) == [
        "/left",
        "/dir/right",
    ]
    assert links("<a href=/x>" + "a" + "é" * 400)["/x"][0] == "a" + "é" * 149


def test_metadata():
    visit = read(
        "<html lang=de><title> A &amp;\n B </title><meta name=Description content='About it'>"
        "<link rel='Canonical' href=/c><link rel=alternate hreflang=fr href=/fr>"
        "<svg><title>no</title></svg>"
        "<h1>The <b>head</b>ing<a class=headerlink>¶</a></h1><h1>no</h1>"
    )
    page = visit.document
    assert (page.title, page.description, page.lang) == ("A & B", "About it", "de")
    assert (page.h1, visit.canonical) == ("The heading", "http://h/c")
    assert page.hreflangs == [("fr", "http://h/fr")]
    assert read("<body><link rel=canonical href=/planted>").canonical is None


@pytest.mark.parametrize("selector", [None, "p"])
@pytest.mark.parametrize("start", ["<!doctype html><html><head>", "<meta charset=utf-8>"])
@pytest.mark.parametrize(
    "fallback",
    [
        "<img height=1 src=pixel>",
        "\n<link rel=stylesheet href=s><IMG src=pixel />\n",
        "<iframe></iframe>",
        "<style>",
        "<!-- old pixel",
        "<div><p>Turn scripts on",
        "Turn scripts on",
        "<img><title>Wrong</title><base href=/wrong/><meta http-equiv=refresh content='0;url=#'>",
        "</head><body><link rel=canonical href=/wrong>",
        "<img></noscript><noscript><b>twice",
    ],
)
def test_a_noscript_does_not_end_the_head(start, fallback, selector):
    visit = read(
        f"{start}<noscript>{fallback}</noscript><title>Right</title><base href=/b/>"
        "<link rel=canonical href=c><link rel=alternate hreflang=fr href=fr>"
        "<meta name=robots content=noindex></head><body><p>text</p>"
        "<noscript><a href=plain>plain</a></noscript>"
        "<link rel=alternate hreflang=xx href=/planted></body>",
        content_selector=selector,
    )
    page = visit.document
    assert (visit.canonical, visit.noindex, visit.redirect_to) == ("http://h/b/c", True, None)
    assert (page.title, page.text, page.hreflangs) == ("Right", b"text", [("fr", "http://h/b/fr")])
    assert b"http://h/b/plain" in page.targets.split()


@pytest.mark.parametrize("before", ["<img>", "text", "</head><noscript></noscript>", "<body>"])
def test_what_does_end_the_head(before):
    head = f"<html><head><noscript><img></noscript>{before}<link rel=canonical href=/planted>"
    assert read(head).canonical is None


@pytest.mark.parametrize(
    ("head", "header", "noindex", "followed"),
    [
        ("<meta name=ROBOTS content='NoIndex,follow'>", "", True, True),
        ("<meta name=crawlrank content=none>", "", True, False),
        ("<meta name=otherbot content=none>", "", False, True),
        ("<meta name=robots content='max-image-preview: none'>", "", False, True),
        ("", "nofollow", False, False),
        ("", "otherbot: noindex, nofollow", False, True),
        ("", "unavailable_after: 25 Jun 2010 15:00:00 PST, crawlrank: noindex", True, True),
    ],
)
def test_robots_directives(head, header, noindex, followed):
    visit = read(f"{head}<a href=x>x</a>", [("x-robots-tag", header)])
    assert (visit.noindex, bool(visit.document.link_flags[0] & 1)) == (noindex, followed)


def test_canonical_in_the_link_header():
    header = '</a,b.css>; rel=preload, </c>; title="x, y"; rel="canonical"'
    assert read("", [("link", header)]).canonical == "http://h/c"


@pytest.mark.parametrize(
    ("head", "target", "linked"),
    [
        ("<meta http-equiv=Refresh content=\"0; URL='/new'\">", "http://h/new", []),
        ("<meta http-equiv=refresh content='3,/new'>", "http://h/new", []),
        ("<meta http-equiv=refresh content=30>", None, []),
        ("<meta http-equiv=refresh content='900;url=/out'>", None, ["/out"]),
        ("<noscript><meta http-equiv=refresh content='0;url=/no'></noscript>", None, ["/no"]),
    ],
)
def test_meta_refresh(head, target, linked):
    assert (read(head).redirect_to, list(links(head))) == (target, linked)


@pytest.mark.parametrize(
    ("content", "reloads"),
    [
        *[(content, True) for content in ("5", "0;", "390; url=", "1;URL='page#x'", "3; url=#x")],
        *[(content, False) for content in ("0;url=/new", "900;url=?again", "soon", "5x", "")],
    ],
)
def test_a_page_that_reloads_itself(content, reloads):
    meta = f'<meta http-equiv=refresh content="{content}">'
    visits = (read(meta), read(f"<noscript>{meta}</noscript>"), read("", [("refresh", content)]))
    assert [visit.document.reloads for visit in visits] == [reloads] * 3


def test_a_query_is_written_in_the_encoding_of_its_page():
    body = "<meta charset=iso-8859-1><a href='/ü?q=ü'>x</a>".encode("latin-1")
    assert list(links(body)) == ["/%C3%BC?q=%FC"]


@pytest.mark.parametrize("ending", ["<meta", "<meta ", "<meta charset", "<a href='x", "<!--", "<"])
def test_a_page_may_end_anywhere(ending):
    assert read(f"<title>T</title>{ending}").document.title == "T"


def test_plain_hrefs_resolve_as_whatwg_says():
    chance, joined = random.Random(1), 0
    pieces = [
        "a",
        "b.c",
        "/",
        "/",
        ".",
        "..",
        "../",
        "../",
        "~",
        "-",
        "=",
        "%2e",
        ":",
        "?",
        "\\",
        " ",
    ]
    for _ in range(20_000):
        base = "http://h" + chance.choice(["/", "/a", "/a/b/", "/a//b/c?x/y"])
        href = "".join(chance.choices(pieces, k=chance.randrange(6)))
        if url := join_plain(base.encode(), href.encode() + b"\0"):
            joined += 1
            assert url.decode() == resolve(base, href), (base, href)
    assert joined > 3000
