import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from crawlrank.api.kernels import hits, pagerank
from crawlrank.config.errors import UsageError

LINKS = np.array([[0, 2, 1, 0], [0, 0, 3, 0], [1, 0, 1, 4], [0, 0, 0, 0]])
FORMATS = ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"]


def oracle(graph, **options):
    return pytest.approx(nx.pagerank(graph, tol=1e-15, max_iter=10_000, **options), abs=1e-9)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32, np.float64])
@pytest.mark.parametrize("kind", [f"{f}_{k}" for f in FORMATS for k in ("array", "matrix")])
def test_every_sparse_format(kind, dtype):
    links = LINKS.astype(dtype)
    matrix = getattr(sparse, kind)(links)
    assert dict(enumerate(pagerank(matrix))) == oracle(nx.DiGraph(links.astype(float)))
    np.testing.assert_allclose(hits(matrix), hits(links), atol=1e-9)


def test_repeats_add_up_and_the_matrix_is_left_alone():
    data, indices = [1.0, 1, 1, 3, 4, 1, 1, 0], [2, 1, 1, 2, 3, 0, 2, 1]
    matrix = sparse.csr_array((data, indices, [0, 3, 4, 7, 8]), shape=(4, 4))
    teleport = np.array([1.0, 2, 3, 4])
    np.testing.assert_allclose(pagerank(matrix, teleport), pagerank(LINKS, teleport), atol=1e-9)
    np.testing.assert_allclose(hits(matrix), hits(LINKS), atol=1e-9)
    assert (matrix.data.tolist(), matrix.indices.tolist()) == (data, indices)
    assert teleport.tolist() == [1, 2, 3, 4]


def test_repeats_do_not_overflow_a_narrow_type():
    matrix = sparse.coo_array((np.uint8([200, 200, 100]), ([0, 0, 0], [1, 1, 2])), shape=(3, 3))
    np.testing.assert_allclose(hits(matrix)[1], [0, 0.8, 0.2])


def test_a_teleport_column_for_each_ranking():
    teleport = np.array([[1, 0], [0, 0], [0, 2], [1, 1]])
    scores = pagerank(LINKS.tolist(), teleport, 0.5)
    for column in range(2):
        jumps = dict(enumerate(teleport[:, column]))
        expected = oracle(nx.DiGraph(LINKS), alpha=0.5, personalization=jumps)
        assert dict(enumerate(scores[:, column])) == expected


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_graphs_give_dicts(kind):
    graph = kind([("a", "b"), ("a", "b"), ("b", "c"), ("c", "c"), ("c", (1, 2))])
    graph.add_edge("a", "c", weight=2.5)
    graph.add_node("alone")
    assert pagerank(graph) == oracle(graph)
    assert pagerank(graph, {"b": 2}) == oracle(graph, personalization={"b": 2})
    for found, expected in zip(hits(graph), nx.hits(graph), strict=True):
        assert found == pytest.approx(expected, abs=1e-8)


def test_empty_graphs():
    assert pagerank(nx.DiGraph()) == {}
    assert hits(nx.Graph()) == ({}, {})
    assert pagerank(sparse.csr_array((0, 0))).shape == (0,)
    assert pagerank(np.zeros((2, 2))).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("rank", [pagerank, hits])
@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (np.ones((2, 3)), "square"),
        (np.ones(3), "square"),
        ([[0, -1], [1, 0]], "negative"),
        ([[0, np.nan], [1, 0]], "finite"),
        (sparse.coo_array([[0, np.inf], [1, 0]]), "finite"),
        (sparse.csr_array(([0.0], [1], [0, 1, 1]), shape=(2, 2)), "all zero"),
        (sparse.csr_array([[0, 1j], [1, 0]]), "real numbers"),
        (nx.DiGraph([(0, 1, {"weight": "heavy"})]), "real numbers"),
        ("links.csv", "real numbers"),
    ],
)
def test_refuses_a_bad_graph(rank, graph, message):
    with pytest.raises(UsageError, match=message):
        rank(graph)


@pytest.mark.parametrize(
    ("teleport", "message"),
    [
        ([1, 1, 1], "shape"),
        (np.ones((2, 4)), "shape"),
        (1, "shape"),
        ([1, -1, 1, 1], "negative"),
        ([1, np.nan, 1, 1], "finite"),
        ([1, np.inf, 1, 1], "finite"),
        ([0, 0, 0, 0], "all zero"),
        ([[1, 0]] * 4, "column 1 are all zero"),
        ({0: 1}, "only for a networkx graph"),
    ],
)
def test_refuses_a_bad_teleport(teleport, message):
    with pytest.raises(UsageError, match=message):
        pagerank(LINKS, teleport)


def test_refuses_a_teleport_to_an_unknown_node():
    with pytest.raises(UsageError, match="'z'"):
        pagerank(nx.path_graph("abc"), {"z": 1})


def test_a_matrix_needs_no_networkx():
    script = (
        "import sys; from crawlrank.api.kernels import pagerank; pagerank([[1]]);"
        "sys.exit('networkx' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
