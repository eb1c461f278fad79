import json

import pytest

import crawlrank
from crawlrank.analysis.text import soft_404
from crawlrank.jobs.audit.kinds import KINDS, kinds_named
from crawlrank.storage.database import connect
from tests.jobs.planted import FINDINGS, NOINDEX, alternates, canonical, sitemap, titled
from tests.servers import Reply, page, prose, redirect

BLOCK = "User-agent: *\nDisallow: "


def test_it_finds_each_planted_problem_and_nothing_else(planted, short):
    rows = planted.audit()
    assert sorted(short(planted, rows, "kind", "url", "source"), key=str) == sorted(
        FINDINGS, key=str
    )
    assert {row["kind"] for row in rows} == set(KINDS) and not rows.partial
    impacts = [row["impact"] for row in rows]
    assert impacts == sorted(impacts, reverse=True) and planted.audit(n=3) == rows[:3]


def test_a_link_is_worth_its_share_of_the_page_and_a_page_its_score(planted, short):
    scores = planted.column("pagerank", "scores")
    [(links,)] = planted.rows("SELECT count(*) FROM links WHERE source LIKE '%/holder'")
    found = {url: rest for url, *rest in short(planted, planted.audit(), "url", "impact", "detail")}
    assert found["/missing"] == [pytest.approx(0.85 * scores["/holder"] / links), "HTTP 404"]
    assert found["/deep4"] == [pytest.approx(scores["/deep4"]), "4 clicks from a seed"]
    assert found["/moved-away"][1] == "redirects to /nowhere: HTTP 404"
    assert found["/hop"][1] == "redirects to /hop2 -> /article"
    assert found["/loop"][1] == "redirects to /loop2 -> /loop"
    assert [len(planted.audit("deep", deep=clicks)) for clicks in (2, 4)] == [2, 0]


def test_fail_on_sets_the_exit_code_whatever_is_listed(planted, cli):
    result = cli("audit", planted.path, "--kind", "Orphans", "--fail-on", "broken-links", "--json")
    assert [row["kind"] for row in json.loads(result.out)] == ["orphan"]
    assert result.code == 1 and "fails on 3 broken_link" in result.err
    assert cli("audit", planted.path).code == 0
    assert cli("audit", planted.path, "--fail-on", "deep", "--deep", 9).code == 0
    misspelt = cli("audit", planted.path, "--fail-on", "brokn")
    assert misspelt.code == 2 and "broken_link" in misspelt.err and not misspelt.out


def test_kinds_are_easy_to_name():
    for kind, (title, *_) in KINDS.items():
        for name in (
            kind,
            kind.upper(),
            kind.replace("_", "-") + "s",
            kind.replace("_", ""),
            title,
        ):
            assert kinds_named([name]) == [kind], name
    assert kinds_named(["redirects"]) == ["redirect_loop", "redirect_chain", "redirect_link"]
    assert kinds_named(["link to redirect, JavaScript"]) == ["redirect_link", "empty_without_js"]
    assert kinds_named(["any"]) == list(KINDS)


def test_totals_count_a_link_once_for_a_page_and_its_copies(serve, crawl, short):
    copies = {f"/copy{n}": titled("Copy", "/missing", text=prose("copy")) for n in range(3)}
    quiet = titled("Quiet", "/missing").replace('href="/m', 'rel=nofollow href="/m')
    db = crawl(serve({"/": page("/missing", "/quiet", *copies), "/quiet": quiet, **copies}))
    scores = db.column("pagerank", "scores")
    total = pytest.approx(0.85 * (scores["/"] / 5 + scores["/copy0"] / 2))
    assert short(db, db.audit("broken"), "source", "impact", "anchor")[-1] == ("/quiet", 0, "link")
    by_url = db.audit("broken", by="url")
    assert short(db, by_url, "url", "findings", "impact") == [("/missing", 5, total)]
    assert sorted(short(db, db.audit(by="kind"), "kind", "findings", "urls", "impact")) == [
        ("broken_link", 5, 1, total),
        ("duplicate", 2, 2, pytest.approx(scores["/copy0"])),
    ]


@pytest.mark.parametrize(
    ("limit", "gap"),
    [({"max_pages": 4}, "still queued"), ({"exclude": ["/b"]}, "--exclude")],
)
def test_a_partial_crawl_claims_no_orphans_or_dead_ends(serve, crawl, cli, limit, gap):
    chain = {"/": "/a", "/a": "/a2", "/a2": "/a3", "/a3": "/b", "/b": "/listed", "/listed": "/"}
    routes = {path: page(target, title=path) for path, target in chain.items()}
    db = crawl(serve(routes | {"/sitemap.xml": sitemap("/listed")}), order="bfs", **limit)
    result = cli("audit", db.path, "--fail-on", "any")
    assert result.code == 0 and "the crawl is partial" in result.err and gap in result.err


def test_pages_from_a_sitemap_alone_are_no_orphans(serve, crawl):
    site = serve({"/map.xml": Reply(sitemap("/a"), type="text/xml"), "/a": page("/b"), "/b": "b"})
    assert not crawl(site.origin + "/map.xml").audit("orphan")


def test_references_to_pages_that_cannot_be_indexed(serve, crawl, short):
    heads = {
        "/to-redirect": canonical("/moved"),
        "/to-noindex": canonical("/hidden"),
        "/ping": canonical("/pong"),
        "/pong": canonical("/ping"),
        "/languages": alternates(fr="/missing", **{"x-default": "/moved"}),
    }
    routes = {path: titled(path, head=head) for path, head in heads.items()}
    routes |= {"/": page(*heads), "/moved": redirect("/"), "/hidden": titled("H", head=NOINDEX)}
    db = crawl(serve(routes))
    assert sorted(short(db, db.audit(), "kind", "url", "detail")) == [
        ("bad_canonical", "/ping", "names /pong: its canonical is /ping"),
        ("bad_canonical", "/pong", "names /ping: its canonical is /pong"),
        ("bad_canonical", "/to-noindex", "names /hidden: noindex"),
        ("bad_canonical", "/to-redirect", "names /moved: HTTP 302 to /"),
        ("bad_hreflang", "/missing", "HTTP 404"),
    ]


def test_a_preview_is_audited_and_other_sites_may_turn_robots_away(serve, crawl, short):
    other = serve({"/shy": Reply(status=403)})
    routes = {
        path: page("/", "/a", f"{other.origin}/shy", f"{other.origin}/gone", head=canonical(live))
        for path, live in (("/", f"{other.origin}/live"), ("/a", f"{other.origin}/live-a"))
    }
    other.routes |= {"/live": page(), "/live-a": page()}
    db = crawl(serve(routes), check_external=True, allow_private=True, rank=False)
    assert sorted(short(db, db.audit(by="url"), "kind", "url")) == [
        ("broken_link", f"{other.origin}/gone"),
        ("duplicate_title", "/"),
        ("duplicate_title", "/a"),
    ]


def test_an_imported_graph_has_only_dead_ends(tmp_path):
    (tmp_path / "links.tsv").write_text("a\tb\nb\tc\n")
    crawlrank.load("graph.db", links="links.tsv")
    rows = crawlrank.open("graph.db").audit()
    assert [(row["kind"], row["url"]) for row in rows] == [("dead_end", "c")]


@pytest.mark.parametrize(
    ("title", "text", "is_error"),
    [
        ("404 Not Found", "", True),
        ("Shop \u2013 Page Not Found", prose(0), True),
        ("Error 404", prose(0), True),
        ("Seite nicht gefunden", "", True),
        ("Shop", "Oops! The page you\u2019re looking for doesn't exist.", True),
        ("Shop", "Sorry, we couldn't find that page.", True),
        ("Shop", "Sorry, this page isn't available. The link you followed may be broken.", True),
        ("Shop", "This page is not available in Welsh. This product is not available.", False),
        ("FileNotFoundException", "Thrown when the file does not exist.", False),
        ("Lost and not found", "A short story.", False),
        ("404 Not Found - HTTP", None, False),
        ("Page not found - Shop", None, True),
        ("Room 404", "On the fourth floor.", False),
    ],
)
def test_error_pages_are_told_from_pages_about_errors(title, text, is_error):
    assert soft_404.says_not_found(title, "", text) == is_error


def test_placeholders_are_told_from_pages_about_scripts():
    assert all(map(soft_404.awaits_scripts, ["Loading…", "Please enable JavaScript to go on."]))
    assert not any(map(soft_404.awaits_scripts, ["Loading a ship takes a day.", "On JavaScript"]))


def test_a_hidden_site_does_not_pass_in_silence(serve, crawl, cli):
    blocked = serve({"/": page(), "/robots.txt": Reply(BLOCK + "/", type="text/plain")})
    assert cli("crawl", "blocked.db", blocked.url).code == 1
    result = cli("audit", "blocked.db", "--fail-on", "any")
    assert result.code == 1 and "no page was fetched" in result.err and "robots.txt" in result.err
    home = page("/a", "/b", "http://127.0.0.1:9/", head="<meta name=robots content=nofollow>")
    db = crawl(serve({"/": home}))
    assert "did not check 2 URLs to which only nofollow" in cli("audit", db.path).err


def test_an_orphan_says_what_may_yet_lead_to_it(serve, crawl, cli):
    home = page("/private", "/private.pdf", "/hub").replace('href="/h', 'rel=nofollow href="/h')
    robots = Reply(BLOCK + "/private", type="text/plain")
    routes = {"/": home, "/x": titled("X"), "/sitemap.xml": sitemap("/x"), "/robots.txt": robots}
    result = cli("audit", crawl(serve(routes)).path, "--kind", "orphan", "--json")
    doubt = "through 1 page that robots.txt disallows or 1 page behind nofollow links"
    [row] = json.loads(result.out)
    assert row["detail"].endswith(f"unless {doubt}") and doubt in result.err


def test_a_first_crawl_has_nothing_to_refresh(serve, crawl):
    busy = Reply(status=429, headers={"Retry-After": "0"})
    db = crawl(serve({"/": page("/busy"), "/busy": busy}))
    assert db.audit().partial.endswith("1 URL to try again")


def test_only_a_shell_for_scripts_is_empty(serve, crawl, short):
    script = "<script src=a.js></script>"
    routes = {
        "/gallery": "<main><img src=a.jpg></main>",
        "/counted": f"<main><img src=b.jpg></main>{script}",
        "/video": "<video src=a.mp4></video>",
        "/app": f"<nav><img src=logo.png></nav>{script}<noscript><img src=pixel></noscript>",
    }
    db = crawl(serve({"/": page(*routes), **routes}))
    assert short(db, db.audit("empty"), "url") == [("/app",)]
    with connect(db.path) as file:
        file.execute("UPDATE fetches SET traits = NULL")  # as in a format-1 file
    assert ["unless pictures" in row["detail"] for row in db.audit("empty")] == [True] * 4
    assert short(db, crawl(refresh=True).audit("empty"), "url") == [("/app",)]


def test_a_long_page_with_only_an_error_for_title_and_heading():
    assert soft_404.says_not_found("404 Not Found", "404 Not Found", None)
    assert not soft_404.says_not_found("404 Not Found - HTTP | Docs", "404 Not Found", None)


def test_only_the_default_alternate_may_redirect(serve, crawl, short):
    head = alternates(de="/de", **{"x-default": "/choose"})
    db = crawl(serve({"/": page(head=head), "/de": redirect("/"), "/choose": redirect("/")}))
    assert short(db, db.audit("bad_hreflang"), "url", "detail") == [("/de", "HTTP 302 to /")]
