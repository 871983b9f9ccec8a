"""Graphs from neighbour lists, and the sparse search."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from lexprop.core.arrow import from_strings
from lexprop.graph.neighbours import find_nearest_rows, from_neighbours
from lexprop.parallel.world import World


@pytest.mark.parametrize(
    ("mutual", "first_row"), [(False, [0, 0.75, 0.25, 0]), (True, [0, 0.75, 0, 0])]
)
def test_from_neighbours_keeps_valid_edges_with_larger_weight(mutual, first_row):
    neighbours = np.array([[1, 2], [0, -1], [2, 3], [1, 0]])
    weights = np.array([[0.5, 0.25], [0.75, 1], [1, -0.3], [np.nan, 0]])
    graph = from_neighbours(from_strings("abcd"), neighbours, weights, mutual=mutual)
    expected = np.zeros((4, 4))
    expected[0] = expected[:, 0] = first_row
    matrix = csr_array((graph.weights, graph.indices, graph.indptr), (4, 4))
    np.testing.assert_array_equal(matrix.toarray(), expected)
    assert matrix.nnz == np.count_nonzero(expected)


@pytest.mark.parametrize("seed", range(6))
def test_find_nearest_rows_matches_dense_cosines(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(1, 1, (150, 30)) if seed % 2 else np.ones((150, 30))
    dense = (values * (rng.random((150, 30)) < np.linspace(0.01, 0.4, 30))).astype(np.float32)
    normalised = dense / np.maximum(np.linalg.norm(dense, axis=1, keepdims=True), 1e-9)
    cosines = normalised @ normalised.T - 2 * np.eye(150)
    neighbours, scores = find_nearest_rows(csr_array(dense), 5, World())
    np.testing.assert_allclose(scores, -np.sort(-cosines)[:, :5].clip(max=0), atol=1e-5)
    rows, columns = np.nonzero(neighbours >= 0)
    expected = cosines[rows, neighbours[rows, columns]]
    np.testing.assert_allclose(scores[rows, columns], expected, atol=1e-5)
