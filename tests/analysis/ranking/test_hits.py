from dataclasses import replace

import numpy as np
import pytest

from crawlrank.analysis.ranking import lanczos, threads
from crawlrank.analysis.ranking.hits import hits
from tests.analysis.ranking.sample_graphs import dense, from_links, random_graph


@pytest.fixture(params=["small", "as if large"], autouse=True)
def size(request, monkeypatch):
    if request.param == "as if large":
        monkeypatch.setattr(threads, "MIN_LINKS_TO_SPLIT", 0)
        monkeypatch.setattr(lanczos, "BASIS_BYTES", 0)


def exact(graph):
    links = dense(graph)
    values, vectors = np.linalg.eigh(links @ links.T)
    top = vectors[:, values > values[-1] * (1 - 1e-12)]
    hubs = top @ top.sum(axis=0)
    authorities = hubs @ links
    return hubs / hubs.sum(), authorities / authorities.sum()


def assert_solves(found, hubs, authorities):
    for scores, expected in (found.hubs, hubs), (found.authorities, authorities):
        assert scores.min() >= 0
        assert scores.sum() == pytest.approx(1, abs=1e-13)
        assert np.abs(scores - expected).sum() <= 1e-9
    assert found.residual <= 1e-9


@pytest.mark.parametrize("seed", range(40))
def test_matches_a_dense_solve(seed):
    graph = random_graph(seed)
    assert_solves(hits(graph), *exact(graph))


def test_a_directed_cycle_is_even():
    assert_solves(hits(from_links(4, [0, 1, 2, 3], [1, 2, 3, 0])), 0.25, 0.25)


@pytest.mark.parametrize("seed", range(20))
def test_ties_are_settled_from_equal_hubs(seed):
    links = dense(random_graph(seed))
    both = np.block([[links, 0 * links], [0 * links, links.T]])  # the same singular values twice
    graph = from_links(len(both), *both.nonzero(), both[both.nonzero()])
    assert_solves(hits(graph), *exact(graph))


@pytest.mark.parametrize("rays", [2, 3, 50_000])
def test_an_out_star_ties_with_an_in_star(rays):
    leaves = np.arange(2, rays + 2)
    sources, targets = np.r_[0 * leaves, rays + leaves], np.r_[leaves, 0 * leaves + 1]
    found = hits(from_links(2 * rays + 2, sources, targets))
    hubs = np.r_[1, 0, np.zeros(rays), np.ones(rays)] / (rays + 1)
    assert_solves(found, hubs, np.r_[0, rays, np.ones(rays), np.zeros(rays)] / (2 * rays))


def test_a_narrow_gap():
    nodes = np.arange(149)
    path = from_links(150, np.r_[nodes, nodes + 1], np.r_[nodes + 1, nodes])
    assert_solves(hits(path), *exact(path))
    assert_solves(hits(from_links(2, [0, 1], [0, 1], [1, 1.0001])), [0, 1], [0, 1])


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_weights_of_any_magnitude(scale):
    graph = random_graph(1)
    assert_solves(hits(replace(graph, weights=graph.weights * scale)), *exact(graph))


@pytest.mark.parametrize("links", [(0, [], []), (3, [], []), (2, [0], [1], [0])])
def test_all_zero_without_links(links):
    found = hits(from_links(*links))
    assert found.hubs.tolist() == found.authorities.tolist() == [0] * links[0]


def test_the_same_bits_every_time():
    assert len({hits(random_graph(2)).hubs.tobytes() for _ in range(4)}) == 1


def test_none_when_it_does_not_converge(monkeypatch):
    assert hits(from_links(2, [0, 1], [0, 1], [1, 1 + 1e-9])) is None
    monkeypatch.setattr(lanczos, "MAX_PRODUCTS", 2)
    assert hits(random_graph(2)) is None
