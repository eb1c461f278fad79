from pathlib import Path

import numpy as np
import pytest

from crawlrank.analysis.ranking import pagerank as solver
from crawlrank.analysis.ranking import threads
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.analysis.ranking.pagerank import pagerank
from crawlrank.config.errors import CrawlrankError, UsageError
from tests.analysis.ranking.sample_graphs import dense, from_links, random_graph

LDBC = Path(__file__).resolve().parents[4] / "shared/data/graphs/ldbc"


@pytest.fixture(params=["one part", "two parts"])
def parts(request, monkeypatch):
    if request.param == "two parts":
        monkeypatch.setattr(threads, "MIN_LINKS_TO_SPLIT", 0)


def exact(graph, teleport, damping):
    links = dense(graph)
    totals = links.sum(axis=1, keepdims=True)
    walk = links / np.where(totals > 0, totals, 1)
    visits = np.linalg.solve(np.eye(graph.size) - damping * walk.T, teleport)
    return visits / visits.sum(axis=0)


def assert_solves(solution, expected):
    assert solution.scores.shape == expected.shape
    assert solution.scores.min() >= 0
    np.testing.assert_allclose(solution.scores.sum(axis=0), 1, rtol=1e-13)
    assert np.abs(solution.scores - expected).sum(axis=0).max() <= solution.residual + 1e-14
    assert solution.residual <= 1e-9


def test_worked_examples():
    cycle = from_links(4, [0, 1, 2, 2], [1, 2, 0, 3])
    expected = [0.213762, 0.264622, 0.307853, 0.213762]
    assert pagerank(cycle).scores == pytest.approx(expected, abs=1e-6)
    assert_solves(pagerank(from_links(3, [0, 1], [2, 2])), np.array([10, 10, 27]) / 47)


def test_a_dead_end_jumps_to_the_topic():
    solution = pagerank(from_links(3, [0, 1], [1, 2]), np.array([0.0, 1, 0]))
    assert_solves(solution, np.array([0, 20, 17]) / 37)
    assert solution.scores[0] == 0


@pytest.mark.skipif(not LDBC.exists(), reason="the LDBC validation graph is absent")
def test_ldbc():
    nodes, expected = np.loadtxt(LDBC / "pagerank.tsv", skiprows=1).T
    assert (np.diff(nodes) > 0).all()
    links = np.searchsorted(nodes, np.loadtxt(LDBC / "edges.tsv", skiprows=1))
    assert np.abs(pagerank(from_links(len(nodes), *links.T)).scores - expected).sum() <= 1e-9


@pytest.mark.parametrize("damping", [0, 0.3, 0.85, 0.99])
@pytest.mark.parametrize("seed", range(6))
def test_matches_a_dense_solve(seed, damping, parts):
    graph = random_graph(seed)
    assert_solves(pagerank(graph, damping=damping), exact(graph, np.ones(graph.size), damping))


@pytest.mark.parametrize("damping", [0.85, 0.99])
@pytest.mark.parametrize("seed", [0, 1, 2, 5])
def test_topics_match_a_dense_solve_from_any_start(seed, damping, parts):
    graph, random = random_graph(seed), np.random.default_rng(seed)
    shape = graph.size, 1 + seed % 7
    teleport, start = random.random((2, *shape)) * (random.random((2, *shape)) < 0.05)
    teleport[random.integers(graph.size)] += 3
    start[:, 0] = 0
    expected = exact(graph, teleport, damping)
    assert_solves(pagerank(graph, teleport, damping), expected)
    assert_solves(pagerank(graph, teleport, damping, start), expected)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("size", [2, 3, 7, 200])
def test_directed_cycles_which_defeat_over_relaxation(size, step, parts):
    graph = from_links(size, np.arange(size), (np.arange(size) + step) % size)
    teleport = np.eye(size)[0]
    assert_solves(pagerank(graph, teleport, 0.97), exact(graph, teleport, 0.97))


@pytest.mark.parametrize("seed", range(3))
def test_tiny_graphs_from_a_start_on_one_node(seed, parts):
    random = np.random.default_rng(seed)
    for size in random.integers(2, 6, 15):
        graph = from_links(size, *random.integers(size, size=(2, size + seed)))
        teleport, start = np.eye(size)[random.integers(size, size=2)]
        assert_solves(pagerank(graph, teleport, 0.85, start), exact(graph, teleport, 0.85))


def test_a_warm_start_saves_sweeps(parts):
    graph = random_graph(2)
    cold = pagerank(graph)
    assert pagerank(graph, start=cold.scores).iterations == 0
    nearby = pagerank(graph, damping=0.8501).scores
    warm = pagerank(graph, start=nearby)
    assert_solves(warm, exact(graph, np.ones(graph.size), 0.85))
    assert warm.iterations < 0.8 * cold.iterations


def test_the_bound_holds_for_a_page_with_a_million_inlinks():
    size, damping = 1_000_000, 0.99
    star = from_links(size, np.arange(size), np.zeros(size))
    expected = np.full(size, (1 - damping) / size)
    expected[0] += damping
    assert_solves(pagerank(star, damping=damping, start=expected), expected)


@pytest.mark.parametrize("scale", [5e-324, 1e-250, 5e307])
def test_weights_of_any_magnitude(scale):
    links = 3, [0, 0, 1, 1, 2], [1, 2, 0, 2, 0]
    weights, teleport = np.array([3.0, 2, 1, 3, 0]), np.array([3.0, 2, 1])
    solution = pagerank(from_links(*links, weights * scale), teleport * scale)
    assert_solves(solution, exact(from_links(*links, weights), teleport, 0.85))


@pytest.mark.parametrize("columns", [1, 7])
def test_the_same_bits_on_any_number_of_cores(columns, parts, monkeypatch):
    graph = random_graph(4)
    teleport = np.random.default_rng(0).random((graph.size, columns))
    results = set()
    for cores in (1, 2, 2, 5):
        monkeypatch.setattr(solver, "cores", lambda cores=cores: cores)
        results.add(pagerank(graph, teleport).scores.tobytes())
    assert len(results) == 1


def test_nothing_to_rank():
    empty = Graph(np.zeros(1, np.int64), np.zeros(0, np.int32))
    assert pagerank(empty).scores.shape == (0,)
    assert pagerank(empty, np.zeros((0, 3))).scores.shape == (0, 3)
    assert pagerank(from_links(2, [], []), np.zeros((2, 0))).scores.shape == (2, 0)
    assert_solves(pagerank(from_links(2, [], [])), np.full(2, 0.5))


@pytest.mark.parametrize("damping", [-0.1, 1, float("nan")])
def test_refuses_a_damping_out_of_range(damping):
    with pytest.raises(UsageError, match="damping"):
        pagerank(random_graph(0), damping=damping)


def test_missing_the_tolerance_is_an_error(monkeypatch):
    with pytest.raises(CrawlrankError, match="cannot get within"):
        pagerank(random_graph(2), damping=1 - 1e-12)
    monkeypatch.setattr(solver, "MAX_SWEEPS", 2)
    with pytest.raises(CrawlrankError, match="cannot get within"):
        pagerank(random_graph(2))
