import asyncio
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import crawlrank
from crawlrank import CrawlrankError
from crawlrank.storage.locks import exclusive
from tests.servers import Reply, page, prose, random_site, redirect


def site_of(links):
    return {
        f"/{name}": page(*(f"/{target}" for target in targets)) for name, targets in links.items()
    }


def ranked_links(db):
    return set(db.rows("SELECT source, target FROM ranked_links"))


def oracle(db, **options):
    graph = nx.DiGraph()
    graph.add_nodes_from(db.column("pagerank", "scores"))
    graph.add_weighted_edges_from(db.rows("SELECT * FROM ranked_links"))
    return graph, nx.pagerank(graph, tol=1e-13 / len(graph), max_iter=10_000, **options)


def distance(found, expected):
    assert found.keys() == expected.keys()
    return sum(abs(found[url] - expected[url]) for url in found)


def test_worked_examples(serve, crawl):
    db = crawl(serve(site_of({"1": "2", "2": "3", "3": "14", "4": ""})).url + "1")
    expected = {"/1": 0.213762, "/2": 0.264622, "/3": 0.307853, "/4": 0.213762}
    assert db.column("pagerank", "scores") == pytest.approx(expected, abs=1e-6)
    assert db.column("link_score", "scores")["/3"] == 100

    site = serve(site_of({"1": "3", "2": "3", "3": ""}))
    scores = crawl(site.url + "1", site.url + "2", db="join.db").column("pagerank", "scores")
    assert scores == pytest.approx({"/1": 10 / 47, "/2": 10 / 47, "/3": 27 / 47})

    db = crawl(serve(site_of({"A": "B", "B": "C", "C": ""})).url + "A", db="chain.db")
    db.topic_add("b", db.origin + "/B")
    db.rank()
    expected = {"/A": 0, "/B": 20 / 37, "/C": 17 / 37}
    assert db.column("score", "topic_scores") == pytest.approx(expected, abs=1e-9)

    db = crawl(serve(site_of({"1": "2", "2": "3", "3": "4", "4": "1"})).url + "1", db="ring.db")
    assert (
        db.rows("SELECT hub, authority, link_score FROM scores")
        == [pytest.approx((0.25, 0.25, 100))] * 4
    )


def test_an_empty_graph_gives_an_empty_result(serve, crawl):
    with pytest.raises(CrawlrankError):
        crawl(serve({}))
    db = crawlrank.open("site.db")
    assert db.rank().pages == 0
    assert db.top() == db.sql("SELECT * FROM ranked_links") == []


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"damping": 0.5, "keep_duplicates": True},
        {"include_unfetched": True},
        {"content_only": True},
    ],
)
def test_scores_agree_with_networkx_on_ranked_links(serve, crawl, settings):
    routes = random_site(11, 300)
    routes = {
        path: body.replace("<nav>", "<main>") if isinstance(body, str) and len(body) % 2 else body
        for path, body in routes.items()
    }
    db = crawl(serve(routes), max_pages=250, rank=False)
    db.topic_add("teens", match="/p1*")
    db.rank(**settings)
    alpha = settings.get("damping", 0.85)
    graph, expected = oracle(db, alpha=alpha)
    assert distance(db.column("pagerank", "scores"), expected) < 2e-9
    assert db.column("inlinks", "scores") == dict(graph.in_degree)
    assert db.column("outlinks", "scores") == dict(graph.out_degree)
    assert distance(db.column("authority", "scores"), nx.hits(graph, tol=1e-14)[1]) < 1e-8
    members = db.rows(
        "SELECT n.url FROM stand_ins JOIN urls p ON p.id = page JOIN urls n ON n.id = node"
        " WHERE p.url LIKE '%/p1%'"
    )
    _, expected = oracle(db, alpha=alpha, personalization={url: 1 for (url,) in members})
    assert distance(db.column("score", "topic_scores"), expected) < 2e-9


def canonical(url):
    return f'<link rel=canonical href="{url}">'


def test_folding(serve, crawl):
    text = prose("copy")
    db = crawl(
        serve(
            {
                "/": page("/old", "/print", "/copy2", "/copy", "/x", "/y", "/gone", "/", "/lost"),
                "/old": redirect("/older"),
                "/older": redirect("/print"),
                "/print": page("/x", head=canonical("/article")),
                "/article": "<a rel=nofollow href=/y>y</a>",
                "/copy": page(text=text),
                "/copy2": page("/y", "/copy", text=text),
                "/x": page(head=canonical("/y")),
                "/y": page(head=canonical("/x")),
                "/lost": page(head=canonical("/gone")),
            }
        )
    )
    assert ranked_links(db) == {
        *(("/", target) for target in ("/article", "/copy", "/x", "/y", "/lost")),
        ("/article", "/x"),
        ("/copy", "/y"),
    }
    assert db.column("duplicate_of")["/copy2"] == "/copy"
    db.rank(keep_duplicates=True, include_unfetched=True)
    assert {("/copy2", "/copy"), ("/", "/gone")} <= ranked_links(db)


def test_folding_across_sites_and_languages(serve, crawl):
    text, other_text = prose(1), prose(2)
    other = serve({"/": page(), "/mirror": page(text=text)})
    site = serve(
        {
            "/": page("/syndicated", "/a", "/en", "/de"),
            "/syndicated": page("/a", head=canonical(other.url)),
            "/a": page(text=text),
            "/en": page(text=other_text, head="<link rel=alternate hreflang=de href=/de>"),
            "/de": page(text=other_text),
        }
    )
    db = crawl(site, other, other.url + "mirror")
    assert ranked_links(db) == {("/", other.url), ("/", "/a"), ("/", "/en"), ("/", "/de")}
    assert len(db.duplicates()) == 2
    assert db.rows("SELECT * FROM alternates") == [("/en", "de", "/de")]


@pytest.mark.parametrize(("pages", "ranked"), [(19, 1), (20, 21)])
def test_a_canonical_on_most_pages_is_a_template_bug(serve, crawl, pages, ranked):
    site = serve({"/": page(*range(pages)), "*": lambda _: page(head=canonical("/"))})
    assert len(crawl(site).top(0)) == ranked


def test_the_kept_page_does_not_depend_on_fetch_order(serve, crawl):
    text = prose("same", 200)
    noindex = "<meta name=robots content=noindex>"
    routes = {
        "/a": page(text=text, head=noindex),
        "/bbb": page(text=text),
        "/cc": page(text=text + " x"),
    }
    db = crawl(serve({"/": page(*routes), **routes}), per_host=1, rank=False)
    assert db.column("duplicate_of") == {"/": None, "/a": None, "/bbb": "/a", "/cc": "/a"}
    db.rank()
    assert db.column("duplicate_of") == {"/": None, "/a": "/cc", "/bbb": "/cc", "/cc": None}
    assert db.column("similarity")["/a"] == 196 / 197
    db.rank(similarity=1)
    assert db.column("duplicate_of") == {"/": None, "/a": "/bbb", "/bbb": None, "/cc": None}


def test_one_site_casts_one_vote_in_hits(serve, crawl):
    cited = serve({"/": page(), "/liked": page(), "/plugged": page()})
    navigation = [*range(30), cited.url + "plugged"]
    large = serve({"*": lambda _: page(*navigation)})
    small = [serve({"/": page(cited.url + "liked")}) for _ in range(2)]
    db = crawl(cited, large, *small)
    assert db.top(1, by="authority")[0]["url"] == cited.url + "liked"
    scores = db.rows("SELECT * FROM scores")
    db.rank(by_host=True)
    db.rank(reverse=True)
    assert db.top(1, by="host")[0]["host"] == cited.origin.removeprefix("http://")
    graph, _ = oracle(db)
    expected = nx.pagerank(graph.reverse(), tol=1e-15, max_iter=1000)
    assert distance(db.column("cheirank", "reverse_scores"), expected) < 2e-9
    assert db.rows("SELECT * FROM scores") == scores
    db.rank(site_votes="off")
    assert db.top(1, by="authority")[0]["url"] != cited.url + "liked"


def test_rank_does_only_what_is_needed(serve, crawl):
    db = crawl(serve(random_site(1, 200)), max_pages=100, rank=False)
    db.topic_add("all", match="*")
    cold = db.rank()
    assert not db.rank().ranked
    assert db.rank(force=True).iterations < cold.iterations
    assert db.rank(damping=0.5).ranked and not db.rank().ranked
    crawl()
    assert len(db.top(0, topic="ALL")) == len(db.top(0)) > cold.pages
    assert db.rows("SELECT count(DISTINCT generation) FROM ranks") == [(1,)]
    assert db.rows("SELECT max(residual) <= 1e-9 FROM runs WHERE kind = 'rank'") == [(1,)]
    with exclusive(Path("site.db"), "rank"), pytest.raises(CrawlrankError, match="already running"):
        db.rank(force=True)


def test_readers_never_see_half_a_result(serve, crawl, monkeypatch):
    monkeypatch.setattr("crawlrank.storage.results.scores._ROWS_PER_TRANSACTION", 5)
    db = crawl(serve(random_site(1, 200)))
    ranking = threading.Thread(target=lambda: [db.rank(damping=d / 10) for d in range(1, 9)])
    ranking.start()
    with closing(sqlite3.connect("site.db")) as reader:
        totals = set()
        while ranking.is_alive():
            totals.add(reader.execute("SELECT round(sum(pagerank), 7) FROM scores").fetchone())
    assert totals == {(1.0,)}


def test_topics(serve, crawl):
    db = crawl(serve({"/": page("/a", "/gone"), "/a": page(), "/gone": Reply(status=404)}))
    for urls, match in [((), "/none/*"), (db.origin + "/typo", ()), (db.origin + "/gone", ())]:
        with pytest.raises(CrawlrankError, match="matches no page"):
            db.topic_add("t", urls, match=match)
    assert db.topic_add("t", db.origin.removeprefix("http://") + "/a#top") == 1
    with pytest.raises(CrawlrankError, match="no scores yet"):
        db.top(topic="t")
    db.rank()
    assert db.topic_list() == [{"topic": "t", "pages": 1, "match": ""}]
    assert db.top(topic="t")[0]["url"].endswith("/a")
    db.topic_remove("t")
    assert db.topic_list() == db.sql("SELECT * FROM topic_scores") == []


def test_inside_a_running_loop_and_into_pandas(serve):
    site = serve(random_site(1, 30))

    async def notebook():
        first = crawlrank.crawl("site.db", [site.url], delay=0, max_pages=5)
        return first, await crawlrank.crawl_async("site.db", delay=0)

    first, second = asyncio.run(notebook())
    assert (first.pages, first.pages + second.pages) == (5, len(site.paths))
    assert pd.DataFrame(crawlrank.open("site.db").top(0)).pagerank.sum() == pytest.approx(1)


def test_links_to_many_pages_of_one_site_are_one_vote_too():
    wide = [("http://wide/", f"http://big/{number}") for number in range(9)]
    crawlrank.load("graph.db", links=[*wide, *((f"http://{n}/", "http://cited/") for n in "ab")])
    db = crawlrank.open("graph.db")
    for site_votes, best in (("off", "http://big/"), ("on", "http://cited/")):
        db.rank(site_votes=site_votes)
        assert db.top(1, by="authority")[0]["url"].startswith(best)


def test_a_rank_that_is_stopped_leaves_the_old_scores_and_hinders_no_other(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    crawlrank.load("graph.db", links=[("a", "b")])
    db = crawlrank.open("graph.db")
    db.rank()
    before = db.top()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("crawlrank.jobs.rank.scoring.finish_run", interrupt)
        db.rank(damping=0.25)
    assert db.top() == before
    db.rank(damping=0.5)
    assert [row["pagerank"] for row in db.top()] == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize(("others", "ranked"), [(18, 39), (19, 20)])
def test_a_canonical_on_no_more_than_half_of_the_pages_is_meant(serve, crawl, others, ranked):
    variants = {f"/v{number}": page(head=canonical("/")) for number in range(20)}
    plain = {f"/p{number}": page() for number in range(others)}
    assert len(crawl(serve({"/": page(*variants, *plain), **variants, **plain})).top(0)) == ranked
