from itertools import pairwise

import pytest

import crawlrank
from tests.servers import page, random_site, redirect


def section(rows, *names):
    return [row for row in rows if row["section"] in names]


def assert_the_parts_add_up(db):
    links = db.sql("SELECT source, target FROM ranked_links")
    for row in db.sql("SELECT url, pagerank FROM scores"):
        rows = db.explain(row["url"], n=0)
        parts = sum(part["pagerank"] for part in section(rows, "inlink", "teleport"))
        assert parts == pytest.approx(row["pagerank"], abs=1e-9)
        sources = {link["source"] for link in links if link["target"] == row["url"]}
        assert {part["url"] for part in section(rows, "inlink")} == sources


def test_on_a_tangled_site_parts_add_up_and_paths_are_shortest(serve, crawl):
    db = crawl(serve(random_site(3, 60)))
    assert_the_parts_add_up(db)
    steps = {tuple(row.values()) for row in db.sql("SELECT source, target FROM links")}
    redirects = {tuple(row.values()) for row in db.sql("SELECT url, redirect_to FROM pages")}
    for row in db.sql("SELECT url, depth FROM pages WHERE depth NOTNULL"):
        path = [step["url"] for step in section(db.explain(row["url"]), "path")]
        assert (path[0], path[-1]) == (db.origin + "/", row["url"])
        clicks = [pair for pair in pairwise(path) if pair not in redirects]
        assert len(clicks) == row["depth"] and steps.issuperset(clicks)


def test_parts_add_up_with_weights_and_self_links(tmp_path):
    (tmp_path / "g.csv").write_text("source,target,weight\na,b,3\na,c,1\nb,b,2\nb,a,1\nd,a,5\n")
    crawlrank.load("g.db", links="g.csv")
    db = crawlrank.open("g.db")
    db.rank()
    assert_the_parts_add_up(db)
    assert [row["pages"] for row in db.tree()] == [4]


def test_inlinks_beyond_n_share_a_row(planted):
    rows = planted.explain("/", n=2)
    assert len(section(rows, "inlink")) == 3
    assert sum(row["share"] for row in section(rows, "inlink", "teleport")) == pytest.approx(1)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("/private/x", ("state", "/private/x", "skipped: disallowed by robots.txt")),
        ("/missing", ("linked from", "/holder", "link")),
        ("/hop", ("folded into", "/article", "it redirects to /hop2")),
        ("/article", ("stands for", "/article?print", None)),
        ("/twin-copy", ("folded into", "/twin", "it is a near-duplicate (100%) of /twin")),
        ("/orphan", ("path", None, "no click path from a seed is known")),
        ("/vanished", ("found", "/miscanonical", "as a canonical")),
        ("/nowhere", ("path", "/nowhere", "redirect")),
    ],
)
def test_it_says_what_became_of_a_url(planted, short, url, expected):
    columns = ("section", "url", "detail")[: 2 + bool(expected[2])]
    assert expected[: len(columns)] in short(planted, planted.explain(url), *columns)


def test_an_unknown_url_is_an_error(planted, cli):
    result = cli("explain", planted.path, "/never-heard-of")
    assert result.code == 1 and "no page '/never-heard-of'" in result.err


def test_a_folder_counts_all_below_it(serve, crawl, short):
    paths = ["/docs/", "/docs/api/v1/a", "/docs/api/v1/b?next=/x/y", "/blog/post"]
    routes = {path: page("/", "/docs/") for path in paths}
    db = crawl(serve(routes | {"/": page(*paths, "/old/x", "/gone/x"), "/old/x": redirect("/")}))
    assert short(db, db.tree(), "folder", "pages", "level") == [
        ("/", 5, 0),
        ("/docs/", 3, 1),
        ("/docs/api/", 2, 2),
        ("/docs/api/v1/", 2, 3),
        ("/blog/", 1, 1),
    ]
    docs = sum(score for url, score in db.column("pagerank", "scores").items() if "docs" in url)
    assert [row["share"] for row in db.tree(n=2)] == pytest.approx([1, docs])
    assert short(db, db.tree("/docs", levels=1), "folder") == [("/docs/",), ("/docs/api/",)]


def test_a_page_on_another_site_was_only_checked(serve, crawl):
    other = serve({"/": page()})
    db = crawl(serve({"/": page(other.url)}), check_external=True, allow_private=True)
    assert any("only its status was checked" in (r["detail"] or "") for r in db.explain(other.url))
