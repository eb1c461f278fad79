"""Random documents, most of which nest well enough to be read without Lexbor."""

_TAGS = (  # noqa: SIM905
    "p p div div span a a b li li ul dl dd dt table tr td th tbody caption colgroup col h1 h2 pre "
    "nav main header article form button select option optgroup svg path title script style "
    "textarea noscript br hr img input meta link base iframe object body html head aside area x-y "
    "section footer label video font i frameset frame noframes foreignObject desc"
).split()
_ATTRIBUTES = (
    *[""] * 6,
    " href=a",
    " HREF='/b#c'",
    ' href="?x=1&y=2&amp;z&copy=1"',
    " href=c href=d/",
    " href = 'e\r\nf' rel=nofollow",
    " src=s alt='p &lt; q'",
    " class='nav x'",
    " role=main",
    " hidden",
    ' name=robots content="noindex"',
    " name=CrawlRank content=nofollow",
    " rel=canonical href=k",
    " title=t/",
    " /",
    " type=password",
    " href='../a#d' aria-label=l rel='UGC x'",
    " href='//other/\u00e9 ' alt=''",
    " href=mailto:m",
    " class=headerlink",
    " id=Footnote",
    " role=navigation",
    " lang=de",
    " http-equiv=refresh content='60;url=r'",
    " name=description content=' d &amp;\n e'",
    " rel=alternate hreflang=fr href=fr",
    ' a\'b="c>d"',
)
_TEXTS = (
    *["one", " two ", "\n", "é"] * 4,
    *["&amp;", "&notit;", "&#65;", "&#x0;", "&lt", "a < b", "\r\n", "\xa0", "&nbsp;", "&#32;"],
    *["\t", "\0", "&nGt;", "&#x1F600;", "&#150;", "long " * 70],
    *["<a href=a>short</a>", "<a href=a#f>a fragment</a>", "<nav><a href=./a>in a menu</a></nav>"],
    "<a href=u rel=ugc title=t><img alt=picture></a>",
    "<template><a href=t>t</a></template>",
    *["<!-- c -->", "<!-->", "<!-- a --!>", "<?p?>", "</>", "<![CDATA[x]]>", "<!--<script>", "-->"],
)


def _random_markup(chance, depth):
    parts = []
    for _ in range(chance.randrange(1, 4)):
        if depth == 0 or chance.random() < 0.3:
            parts.append(chance.choice(_TEXTS))
            continue
        nest = chance.choice([["table", "tr", "td"], ["ul", "li"], ["select", "option"], *[[]] * 9])
        inner = _random_markup(chance, depth - 1)
        for tag in reversed(nest or [chance.choice(_TAGS)]):
            start = f"<{tag}{chance.choice(_ATTRIBUTES)}>" if chance.random() < 0.97 else ""
            end = f"</{tag}>" if chance.random() < 0.8 else ""
            inner = (start + inner + end) * chance.choice([1, 1, 1, 2])
        parts.append(inner)
    return "".join(parts)


def random_document(chance):
    head = _random_markup(chance, 1) if chance.random() < 0.2 else "<title>t</title>"
    body = _random_markup(chance, chance.randrange(1, 4))
    doctype = "<!doctype html>" if chance.random() < 0.8 else ""
    markup = f"{doctype}<html><head>{head}</head><body>{body}</body></html>"
    return markup[: chance.randrange(21, len(markup))] if chance.random() < 0.05 else markup
