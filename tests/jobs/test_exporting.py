import csv
import random
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import crawlrank
from tests.edge_lists import links
from tests.servers import page


def test_exports(serve, crawl, cli):
    db = crawl(serve({"/": page("/a", title="=1+1 <b>\x0b\x01"), "/a": page("/")}))
    db.topic_add("a", match="/a")
    db.rank()
    for name, read in (("g.graphml", nx.read_graphml), ("g.gexf.gz", nx.read_gexf)):
        assert cli("export", "site.db", name).code == 0
        graph = read(name)
        assert (len(graph.edges), graph.nodes[db.origin + "/"]["pagerank"]) == (
            2,
            pytest.approx(0.5),
        )
        assert graph.nodes[db.origin + "/a"]["topic_a"] > 0.5
    db.export("pages.csv")
    assert any(
        row["title"].startswith("'=1+1")
        for row in csv.DictReader(Path("pages.csv").read_text().splitlines())
    )
    for table in ("pages", "links", None):
        assert db.export("out.parquet", table=table) == len(pd.read_parquet("out.parquet")) == 2
    assert cli("export", "site.db", "out.xlsx").code == 2
    assert cli("export", "site.db", "absent/out.csv").code == 1


def test_graph_files_hold_what_ranked_links_shows():
    labels = ["a & <b>", 'say "hi"', "it's", "tab\there", "é"]
    chance = random.Random(1)
    rows = [(*chance.choices(labels, k=2), chance.random()) for _ in range(15)]
    crawlrank.load("graph.db", links=rows)
    db = crawlrank.open("graph.db")
    db.topic_add('x "&', "it's")
    db.rank()
    assert db.export("g.graphml") == db.export("g.gexf") == len(labels)
    scores = {row.pop("url"): row for row in db.sql("SELECT * FROM scores")}
    for graph in (nx.read_graphml("g.graphml"), nx.read_gexf("g.gexf"), db.to_networkx()):
        assert sorted(graph.edges(data="weight")) == links(db, table="ranked_links")
        assert all(scores[url].items() <= graph.nodes[url].items() for url in labels)
        assert sum(score for _, score in graph.nodes(data='topic_x "&')) == pytest.approx(1)


def test_a_title_that_xml_cannot_hold_leaves_a_graph_file_readable():
    Path("pages.jsonl").write_text(r'{"url": "a", "title": "x\u0001\uffff", "text": "words"}')
    crawlrank.load("graph.db", pages="pages.jsonl")
    db = crawlrank.open("graph.db")
    db.rank()
    for name, read in (("g.graphml", nx.read_graphml), ("g.gexf", nx.read_gexf)):
        db.export(name)
        assert read(name).nodes["a"]["title"] == "x\ufffd\ufffd"
