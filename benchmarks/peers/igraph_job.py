"""What `rank` does, as a script on igraph: `python -m benchmarks.peers.igraph_job DB`."""

import sqlite3
import sys
import warnings

import igraph
import numpy as np

warnings.simplefilter("ignore")
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA synchronous = NORMAL")
(size,) = db.execute("SELECT max(id) FROM urls").fetchone()
# Straight from the integer table, which is faster than the public view.
graph = igraph.Graph(size, db.execute("SELECT source - 1, target - 1 FROM edges").fetchall(), True)
pageranks = np.array(graph.pagerank(damping=0.85))
logarithms = np.log(pageranks / pageranks.min())
hubs, authorities = np.array(graph.hub_score()), np.array(graph.authority_score())
columns = (
    pageranks,
    100 * logarithms / logarithms.max(),
    hubs / hubs.sum(),
    authorities / authorities.sum(),
)
rows = zip(
    range(1, size + 1),
    *(c.tolist() for c in columns),
    graph.indegree(),
    graph.outdegree(),
    strict=True,
)
with db:
    db.execute("DROP TABLE IF EXISTS igraph_scores")
    db.execute(
        "CREATE TABLE igraph_scores"
        " (id INTEGER PRIMARY KEY, pagerank, link_score, hub, authority, inlinks, outlinks)"
    )
    db.executemany("INSERT INTO igraph_scores VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
db.close()
