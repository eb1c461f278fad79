import numpy as np
import pytest

from crawlrank.analysis.text.tfidf import Vectors, inverse_frequencies, logarithmic

COUNTS = np.array([[3, 1, 0, 1, 0], [0, 2, 2, 1, 0], [1, 0, 1, 4, 5], [0, 0, 0, 1, 0]])
DOCUMENTS = [np.repeat(np.arange(5), row) for row in COUNTS]
IDF = np.array([1.0, 1, 1, 0, 2])


def test_a_term_that_every_document_has_weighs_nothing():
    assert inverse_frequencies(4, (COUNTS > 0).sum(axis=0)) == pytest.approx(IDF)


def test_cosines_against_a_dense_matrix():
    weights = np.where(COUNTS, 1 + np.log(np.maximum(COUNTS, 1)), 0) * IDF
    weights /= np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-9)
    expected = weights @ weights.T * (1 - np.eye(4))
    found = Vectors.of(DOCUMENTS, IDF, logarithmic).pairwise_cosines()
    assert found == pytest.approx(expected, abs=1e-6)


def test_the_heaviest_terms_are_normalised_again():
    vector = Vectors.of([np.repeat([0, 1, 4], [3, 1, 2])], IDF).heaviest(2)
    assert vector.weights_of(np.array([4, 1, 0])) == pytest.approx([0.8, 0, 0.6])


def test_documents_without_a_weighted_term():
    vectors = Vectors.of([DOCUMENTS[3], np.zeros(0, np.int64)], IDF)
    assert not vectors.pairwise_cosines().any()
    assert vectors.centroid(np.ones(2), 3) == {}
