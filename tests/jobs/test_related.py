import json

import networkx as nx
import pytest

from crawlrank import CrawlrankError, UsageError
from tests.edge_lists import load


def test_related(cli):
    db = load("a,b\nb,c\nc,a\nc,d\nd,e\ne,a\n")
    db.rank(damping=0.7)
    graph = db.to_networkx()
    teleport = {"a": 0, "b": 0.5, "c": 0.5, "d": 1, "e": 1}
    scores = nx.pagerank(graph, 0.7, teleport, tol=1e-15, max_iter=1000)
    lifts = {node: scores[node] / graph.nodes[node]["pagerank"] for node in graph}
    rows = json.loads(
        cli("related", "graph.db", "--relevant", "d", "e", "--irrelevant", "a", "--json").out
    )
    assert {row["url"]: row["score"] for row in rows} == pytest.approx(scores, abs=1e-9)
    assert [row["lift"] for row in rows] == pytest.approx(sorted(lifts.values(), reverse=True))
    assert db.related("d", unmarked=0, sort="score", n=1)[0]["url"] == "d"
    with pytest.raises(UsageError, match="both"):
        db.related("a", "a")
    with pytest.raises(CrawlrankError, match="no page 'z'"):
        db.related("z")
