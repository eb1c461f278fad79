"""Time PageRank, 16 topics and HITS beside igraph and NetworKit.

crawlrank's time includes all its preparation from a SciPy CSR matrix. The peers' times leave out
building their own graphs. Errors are L1 distances from a separate solution in SciPy.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import igraph
import networkit
import numpy as np
from scipy.sparse import linalg

from benchmarks.inputs import graphs
from crawlrank.api.kernels import hits, pagerank

DAMPING = 0.85
TOLERANCE = 1e-9
TOPICS, TOPIC_SHARE = 16, 0.01  # each topic is a random hundredth of the nodes
HUGE = 20_000_000  # with more links, the peers skip the topics and only one topic is checked
REPEAT_SECONDS, MAX_REPEATS = 3.0, 25

# For each tool, the ways to run it. Each returns one row of scores for each vector.
Ways = dict[str, list[Callable[[], Any]]]


def main(*names: str) -> None:
    if unknown := set(names) - set(graphs.LOADERS):
        raise SystemExit(f"no such graph: {', '.join(sorted(unknown))}")
    warnings.filterwarnings("ignore", "More than 30% of hub or authority scores")
    tiny = [[0, 1], [0, 0]]  # to compile, or to load the compiled code
    pagerank(tiny), pagerank(tiny, np.ones((2, TOPICS))), hits(tiny)

    for name in names or graphs.LOADERS:
        try:
            matrix = graphs.LOADERS[name](graphs.DATA)
        except FileNotFoundError as error:
            print(f"\n{name}: skipped, as {error}")
            continue
        print(f"\n{name}: {matrix.shape[0]:,} nodes, {matrix.nnz:,} links")
        print(f"  {'job':<11}{'tool':<11}{'seconds':>9}{'L1 error':>10}{'/ crawlrank':>13}")
        for job, expected, tools in jobs(matrix):
            results = {tool: at_its_best(ways, expected) for tool, ways in tools.items()}
            for tool, (seconds, error) in results.items():
                ratio = seconds / results["crawlrank"][0]
                print(f"  {job:<11}{tool:<11}{seconds:9.4f}{error:10.1e}{ratio:12.1f}x", flush=True)


def jobs(matrix: Any) -> Iterator[tuple[str, Any, Ways]]:
    """Each job's name, its right answer and the ways to run it."""
    size, huge = matrix.shape[0], matrix.nnz > HUGE
    links = matrix.tocoo()
    weights = None if (links.data == 1).all() else links.data.tolist()
    in_igraph = igraph.Graph(n=size, directed=True)
    in_igraph.add_edges(np.column_stack(links.coords))
    in_networkit = networkit.GraphFromCoo(
        (links.data, tuple(ends.astype(np.uint64) for ends in links.coords)),
        n=size,
        weighted=weights is not None,
        directed=True,
    )

    # NetworKit's tolerance is no bound, so it gets the loosest that proves accurate enough.
    sinks = networkit.centrality.SinkHandling
    ways: Ways = {
        "crawlrank": [lambda: [pagerank(matrix)]],
        "igraph": [lambda: [in_igraph.pagerank(damping=DAMPING, weights=weights)]],
        "NetworKit": [
            partial(networkit_pagerank, in_networkit, tolerance, handling)
            for tolerance in ([1e-9] if huge else [1e-9, 5e-10, 2e-10, 5e-11])
            for handling in [sinks.DistributeSinks] + ([] if huge else [sinks.NoSinkHandling])
        ],
    }
    yield "PageRank", exact_pagerank(matrix, np.ones((size, 1))), ways

    random = np.random.default_rng(0)
    topics = [random.choice(size, int(size * TOPIC_SHARE) + 1, False) for _ in range(TOPICS)]
    teleport = np.zeros((size, TOPICS))
    for column, members in enumerate(topics):
        teleport[members, column] = 1
    ways = {"crawlrank": [lambda: pagerank(matrix, teleport).T]}
    if not huge:
        personalised = partial(in_igraph.personalized_pagerank, damping=DAMPING, weights=weights)
        ways["igraph"] = [lambda: [personalised(reset_vertices=t.tolist()) for t in topics]]
    yield f"{TOPICS} topics", exact_pagerank(matrix, teleport[:, :1] if huge else teleport), ways

    ways = {
        "crawlrank": [lambda: hits(matrix)],
        "igraph": [lambda: [in_igraph.hub_score(weights), in_igraph.authority_score(weights)]],
    }
    yield "HITS", exact_hits(matrix), ways


def networkit_pagerank(graph: Any, tolerance: float, sinks: Any) -> Any:
    ranking = networkit.centrality.PageRank(graph, DAMPING, tolerance, distributeSinks=sinks)
    ranking.norm = networkit.centrality.Norm.L1_NORM
    return [ranking.run().scores()]


def at_its_best(ways: list[Callable[[], Any]], expected: Any) -> tuple[float, float]:
    """Seconds and error of the fastest way that is accurate enough, or else the most accurate."""
    results = [measure(way, expected) for way in ways]
    return min(results, key=lambda result: (max(result[1], TOLERANCE), result[0]))


def measure(run: Callable[[], Any], expected: Any) -> tuple[float, float]:
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS and len(times) < MAX_REPEATS:
        started = time.perf_counter()
        found = run()
        times.append(time.perf_counter() - started)
    pairs = zip(found, expected, strict=False)
    return min(times), max(np.abs(np.divide(f, np.sum(f)) - e).sum() for f, e in pairs)


def exact_pagerank(matrix: Any, teleport: Any) -> Any:
    """Power iteration to within 1e-12. One row for each column of `teleport`."""
    totals = matrix.sum(axis=1)
    shares = (DAMPING / np.where(totals > 0, totals, 1))[:, None]
    scores = teleport = teleport / teleport.sum(axis=0)
    for _ in range(int(np.log(0.5e-12) / np.log(DAMPING)) + 1):
        moved = matrix.T @ (scores * shares)
        previous, scores = scores, moved + (1 - moved.sum(axis=0)) * teleport
        if np.abs(scores - previous).sum(axis=0).max() < 1e-12 * (1 - DAMPING):
            break
    return scores.T


def exact_hits(matrix: Any) -> Any:
    """ARPACK at full precision, which is the answer as long as the top eigenvalue is not tied."""
    product = linalg.LinearOperator(matrix.shape, lambda x: matrix.T @ (matrix @ x), dtype=float)
    authorities = np.abs(linalg.eigsh(product, 1, v0=matrix.sum(axis=0))[1][:, 0])
    hubs = matrix @ authorities
    return hubs / hubs.sum(), authorities / authorities.sum()
