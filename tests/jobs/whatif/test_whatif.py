import random

import networkx as nx
import pytest

import crawlrank
from crawlrank import CrawlrankError, UsageError
from tests.jobs.planted import canonical, sitemap
from tests.servers import Reply, page, prose, random_site


def assert_like_a_new_crawl(rows, recrawled):
    expected = {row["url"]: row["pagerank"] for row in recrawled.top(0)}
    found = {row["url"]: row["after"] for row in rows if row["after"]}
    assert found.keys() == expected.keys()
    assert sum(abs(found[url] - expected[url]) for url in found) < 1e-8


def with_link(body, target):
    return body.replace("</main>", f'<a href="{target}"></a></main>')


@pytest.mark.parametrize(
    ("seed", "settings"), [(1, {}), (2, {"damping": 0.6}), (3, {"include_unfetched": True})]
)
def test_it_matches_changing_the_site_and_crawling_again(serve, crawl, seed, settings):
    site, chance = serve(random_site(seed, 60, links=3)), random.Random(seed)
    db = crawl(site, **settings)
    pages = sorted(db.fetched())
    fetched = sorted(url for url, status in db.column("status").items() if status)
    add = [(chance.choice(pages), chance.choice(fetched)) for _ in range(6)]
    remove = chance.sample(sorted(db.rows("SELECT source, target FROM links")), 12)
    drop = chance.sample([url for url in fetched if url != "/"], 4)
    rows = db.whatif(add, remove, drop, n=0)
    for source, target in remove:
        site.routes[source] = site.routes[source].replace(f'href="{target}"', "")
    for source, target in add:
        site.routes[source] = with_link(site.routes[source], target)
    site.routes |= dict.fromkeys(drop, Reply(status=404))
    assert_like_a_new_crawl(rows, crawl(site, db="after.db", **settings))


def test_dropping_a_page_frees_what_was_folded_into_it(serve, crawl, short):
    routes = {
        "/kept": page("/", text=prose("same")),
        "/kept-too": page("/main", text=prose("same")),
        "/main": page("/"),
        "/variant": page("/kept-too", head=canonical("/main")),
    }
    routes["/"] = with_link(page(*routes), "/variant")
    site = serve(routes)
    db = crawl(site, content_only=True)
    rows = db.whatif(add=[("/variant", "/kept-too")], drop=["/kept", "/main"], n=0)
    assert dict(short(db, rows, "url", "note")) == {
        "/": None,
        **dict.fromkeys(["/kept", "/main"], "dropped"),
        **dict.fromkeys(["/kept-too", "/variant"], "no longer folded"),
    }
    del routes["/kept"], routes["/main"]
    routes["/variant"] = with_link(routes["/variant"], "/kept-too")
    assert_like_a_new_crawl(rows, crawl(site, db="after.db", content_only=True))


def test_it_names_the_pages_cut_off_and_leaves_the_file_alone(serve, crawl, cli, short):
    routes = {"/": page("/a"), "/a": page("/b", "/c"), "/b": page("/"), "/c": page("/")}
    db = crawl(serve(routes | {"/sitemap.xml": sitemap("/c")}))
    stored = db.path.read_bytes()
    result = cli("whatif", db.path, "--remove", "/", "/a", "-n", 1)
    assert "cut off 3 pages" in result.err and f"{db.origin}/b" in result.err
    after = dict(short(db, db.whatif(remove=("/", "/a")), "url", "after"))
    assert after["/a"] == after["/b"] == 0 < after["/c"]  # the sitemap still leads to it
    assert db.path.read_bytes() == stored


def test_a_weighted_graph(tmp_path):
    edges = [("a", "b", 3), ("a", "c", 1), ("b", "b", 2), ("c", "d", 1), ("d", "a", 5)]
    (tmp_path / "g.csv").write_text("".join(f"{a},{b},{weight}\n" for a, b, weight in edges))
    crawlrank.load("g.db", links="g.csv")
    rows = crawlrank.open("g.db").whatif(add=[("b", "a")], drop="c")
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([*edges, ("b", "a", 1)])
    graph.remove_node("c")
    expected = nx.pagerank(graph, tol=1e-14, max_iter=1000) | {"c": 0}
    assert {row["url"]: row["after"] for row in rows} == pytest.approx(expected, abs=1e-9)
    assert {row["url"] for row in rows if row["note"] == "cut off"} == {"d"}


@pytest.mark.parametrize(
    "text",
    [
        "# a plan\n--add /en /orphan\nremove  /deep3 /deep4\n\ndrop /same1\n",
        "add,/en,/orphan\nremove,/deep3,/deep4\ndrop,/same1",
        "\ufeffOur plan;;\r\nTo;From;Action\r\n/orphan;/en;Add\r\n/deep4;/deep3;REMOVE\r\n"
        ";/same1;drop",
    ],
)
def test_a_file_of_changes(planted, tmp_path, text):
    (tmp_path / "plan").write_bytes(text.encode())
    expected = planted.whatif([("/en", "/orphan")], [("/deep3", "/deep4")], "/same1")
    assert planted.whatif(file="plan") == expected


def test_mistakes_are_named(planted, tmp_path, cli):
    (tmp_path / "plan").write_text("ad /en /orphan\ndrop /same1\n")
    (tmp_path / "unknown").write_text("drop /same1\ndrop /nothing\n")
    for error, message, changes in [
        (UsageError, "give a change", {}),
        (UsageError, "a pair", {"add": ["/en"]}),
        (CrawlrankError, "there is none", {"remove": [("/en", "/orphan")]}),
        (CrawlrankError, "holds no links", {"add": [("/missing", "/en")]}),
        (CrawlrankError, "line 1: 'ad' is no action", {"file": "plan"}),
        (CrawlrankError, "line 2: the database has no page", {"file": "unknown"}),
    ]:
        with pytest.raises(error, match=message):
            planted.whatif(**changes)
    assert "there already" in cli("whatif", planted.path, "--add", "/en", "/").err
    assert "still counts" in cli("whatif", planted.path, "--remove", "/twin", "/").err


def test_a_link_from_a_page_that_passes_no_rank(serve, crawl, cli):
    routes = {
        "/": page("/shut", "/careful", "/a.pdf", "/a"),
        "/shut": page(head="<meta name=robots content=nofollow>"),
        "/careful": page("/").replace("href", "rel=nofollow href"),
        "/a.pdf": Reply(b"%PDF", type="application/pdf"),
        "/a": page("/"),
    }
    db = crawl(serve(routes))
    assert abs(db.whatif(add=[("/shut", "/a")])[0]["change"]) < 1e-8
    assert db.whatif(add=[("/careful", "/a")])[0]["change"] > 0.01
    assert "on that page is nofollow" in cli("whatif", db.path, "--add", "/shut", "/a").err
    with pytest.raises(CrawlrankError, match="not an HTML page"):
        db.whatif(add=[("/a.pdf", "/a")])


def test_odd_arguments_are_named(planted):
    assert planted.whatif(add=None, remove=None, drop="/deep4") == planted.whatif(drop="/deep4")
    for call in (lambda: planted.whatif(add=1), lambda: planted.whatif(drop=None)):
        with pytest.raises(UsageError):
            call()
    with pytest.raises(UsageError, match="folder"):
        planted.tree(1)
