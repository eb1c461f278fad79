"""A site with each kind of problem planted once, among pages that only look like problems."""

from tests.servers import Reply, page, prose, redirect


def titled(title, *hrefs, **parts):
    return page("/", *hrefs, title=title, **parts)


def canonical(href):
    return f'<link rel=canonical href="{href}">'


def alternates(**hrefs):
    return "".join(f'<link rel=alternate hreflang={k} href="{v}">' for k, v in hrefs.items())


def sitemap(*paths):
    return f"<urlset>{''.join(f'<url><loc>{path}</loc></url>' for path in paths)}</urlset>"


def _endless(request):
    if request.path.startswith("/maze/"):
        return titled("Maze", "again/", text="The same few words on every one of these pages.")
    return None


NOINDEX = "<meta name=robots content=noindex>"

_PLANTED = {
    "/holder": titled(
        "Holder",
        *("/missing", "/crash", "/moved-away", "http://[bad", "/moved", "/hop", "/loop"),
        *("/ghost", "/hidden", "/private/x", "http://127.0.0.1:9/elsewhere"),
    ),
    "/dead-end": page(title="Dead end"),
    "/deep1": titled("Deep 1", "/deep2"),
    "/miscanonical": titled("Miscanonical", head=canonical("/vanished")),
    "/twin": titled("Twin", text=prose("twin")),
    "/twin-copy": titled("Twin", text=prose("twin")),
    "/en": titled("English", head=alternates(en="/en", de="/de")),
    "/untitled": titled(""),
    "/same1": titled("Same"),
    "/same2": titled("Same"),
    "/app": '<title>App</title><div id="root"></div><script src="/app.js"></script>',
    "/maze/": _endless,
}
_INNOCENT = {
    "/about-errors": titled("How to fix 404 errors", text="If the page was not found, look again."),
    "/ticket": titled("404 - Tickets"),
    "/manual.pdf": Reply(b"%PDF", type="application/pdf"),
    "/article": titled("Article", text=prose("article"), head=canonical("/article")),
    "/article?print": titled("Article", text=prose("article"), head=canonical("/article")),
    "/us": titled("Colour", text=prose("colour"), head=alternates(en="/us", cy="/uk")),
    "/uk": titled("Colour", text=prose("colour"), head=alternates(en="/us", cy="/uk")),
    "/frames": '<title>Frames</title><frameset><frame src="/article"></frameset>',
    "/careful": titled("Careful", "/private/y").replace('href="/p', 'rel=nofollow href="/p'),
    "/preview": titled("Preview", head=canonical("http://127.0.0.1:9/live")),
}
ROUTES = {
    "/": page(*_PLANTED, *_INNOCENT, title="Home"),
    **_PLANTED,
    **_INNOCENT,
    "/robots.txt": Reply("User-agent: *\nDisallow: /private/", type="text/plain"),
    "/sitemap.xml": sitemap("/", "/article", "/orphan", "/stale"),
    "/crash": Reply(status=500),
    "/moved-away": redirect("/nowhere", 301),
    "/moved": redirect("/article", 301),
    "/hop": redirect("/hop2"),
    "/hop2": redirect("/article"),
    "/loop": redirect("/loop2"),
    "/loop2": redirect("/loop"),
    "/ghost": page(title="Page not found | Shop", text="Sorry."),
    "/hidden": titled("Hidden", head=NOINDEX),
    "/deep2": titled("Deep 2", "/deep3"),
    "/deep3": titled("Deep 3", "/deep4"),
    "/deep4": titled("Deep 4"),
    "/de": titled("Deutsch"),
    "/orphan": titled("Orphan"),
    "*": _endless,
}

FINDINGS = {
    ("broken_link", "/missing", "/holder"),
    ("broken_link", "/crash", "/holder"),
    ("broken_link", "/moved-away", "/holder"),
    ("invalid_link", "http://[bad", "/holder"),
    ("redirect_link", "/moved", "/holder"),
    ("redirect_chain", "/hop", "/holder"),
    ("redirect_loop", "/loop", "/holder"),
    ("soft_404", "/ghost", "/holder"),
    ("noindex_link", "/hidden", "/holder"),
    ("blocked_link", "/private/x", "/holder"),
    ("bad_canonical", "/miscanonical", None),
    ("duplicate", "/twin-copy", "/twin"),
    ("orphan", "/orphan", None),
    ("dead_end", "/dead-end", None),
    ("deep_page", "/deep4", None),
    ("bad_hreflang", "/de", "/en"),
    ("bad_sitemap_entry", "/stale", None),
    ("missing_title", "/untitled", None),
    ("duplicate_title", "/same1", None),
    ("duplicate_title", "/same2", None),
    ("empty_without_js", "/app", None),
    ("trap", "/maze/**", "/maze/"),
}
