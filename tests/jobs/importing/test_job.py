import gzip
import json
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import crawlrank
from crawlrank import CrawlrankError
from tests.edge_lists import WEIGHTED, links
from tests.servers import page, prose


def test_rows_from_python():
    frames = pd.DataFrame({"target": [2.0], "source": [1]}), pd.DataFrame({"x": [1], "y": [2]})
    for number, rows in enumerate([*frames, [{"target": 2, "source": 1}], [(1, 2)]]):
        crawlrank.load(f"{number}.db", links=rows)
        assert links(crawlrank.open(f"{number}.db")) == [("1", "2", 1.0)]
    for rows in ([("a", None)], {"ab": ["cd"]}, ["ab"], nx.path_graph(2)):
        with pytest.raises(CrawlrankError):
            crawlrank.load("bad.db", links=rows)


def test_an_import_cannot_hide_pages_from_a_crawl(serve, crawl):
    db = crawl(serve({"/": page("/a")}), max_pages=1)
    with pytest.raises(CrawlrankError, match="never fetch"):
        crawlrank.load("site.db", links=[(db.origin + "/", db.origin + "/a")])
    assert db.column("state")["/a"] == "queued"


def test_an_imported_graph_keeps_weights_and_self_links():
    for rows in (WEIGHTED, pd.DataFrame(WEIGHTED)):  # importing again changes nothing
        crawlrank.load("graph.db", links=rows)
    db = crawlrank.open("graph.db")
    db.rank()
    assert links(db, table="ranked_links") == WEIGHTED
    graph = db.to_networkx()
    expected = nx.pagerank(graph, tol=1e-15, max_iter=1000)
    assert dict(graph.nodes(data="pagerank")) == pytest.approx(expected, abs=1e-9)


def test_ldbc(public_data):
    crawlrank.load("graph.db", links=public_data / "graphs/ldbc/edges.tsv")
    db = crawlrank.open("graph.db")
    db.rank()
    rows = (public_data / "graphs/ldbc/pagerank.tsv").read_text().splitlines()[1:]
    expected = {node: float(score) for node, score in map(str.split, rows)}
    assert dict(links(db, "url, pagerank", "scores")) == pytest.approx(expected, abs=1e-9)


def test_pages_and_the_corpus():
    records = [("a", prose(1)), ("b", "old"), ("b", prose(2) + "\u2028"), ("copy", prose(1))]
    lines = [json.dumps({"URL": url, "title": url, "text": text}) for url, text in records]
    Path("pages.gz").write_bytes(gzip.compress("\n\n".join(lines).encode()))
    counts = crawlrank.load("graph.db", links=[("b", "copy")], pages="pages.gz")
    assert counts["pages"] == {"rows read": 4, "pages": 3, "repeats merged": 1}
    db = crawlrank.open("graph.db")
    db.rank()
    assert db.export("corpus.jsonl") == 2
    corpus = list(map(json.loads, Path("corpus.jsonl").read_text().splitlines()))
    assert [(row["url"], row["text"]) for row in corpus] == [records[0], records[2]]
    assert corpus[0]["pagerank"] > corpus[1]["pagerank"]
    Path("bad.jsonl").write_text('{"url": "new", "text": "x"}\n{"text": "y"}')
    with pytest.raises(CrawlrankError, match="line 2: a page needs a 'url'"):
        crawlrank.load("graph.db", pages="bad.jsonl")
    assert len(links(db, "url", "pages")) == 3


def import_page(**fields):
    Path("pages.jsonl").write_text(json.dumps(fields))
    crawlrank.load("site.db", pages="pages.jsonl")


def test_a_crawled_page_keeps_what_a_line_cannot_say(serve, crawl):
    db = crawl(serve({"/": page("/a") + "<h1>Heading</h1>", "/a": page()}))
    unsaid = "SELECT url, state, status, h1, depth, fetched_at FROM pages", "SELECT * FROM links"
    before, scores = list(map(db.rows, unsaid)), db.column("pagerank", "scores")
    import_page(url=db.origin + "/", title="New", text="other words")
    assert db.rows("SELECT title, text, h1 FROM pages")[0] == ("New", "other words", "Heading")
    assert list(map(db.rows, unsaid)) == before
    assert db.rank().ranked and db.column("pagerank", "scores") == pytest.approx(scores)


def test_a_text_too_short_for_a_minhash_does_not_keep_the_old_one():
    import_page(url="a", text=prose(1))
    assert [url for url, _ in crawlrank.open("site.db").minhashes()] == ["a"]
    import_page(url="a", text="two words")
    assert not list(crawlrank.open("site.db").minhashes())
