"""Nearest-neighbour graphs over vectors."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lexprop.core.arrow import from_strings
from lexprop.errors import InputError
from lexprop.formats.graph_file import read_graph
from lexprop.graph.vectors import MAX_EXACT_POINT_COUNT, METRICS, from_vectors, nearest
from lexprop.parallel.world import World


def sample_normal(count, dimension, seed=0):
    return np.random.default_rng(seed).standard_normal((count, dimension))


def compute_distances(vectors, metric):
    distances = cdist(vectors, vectors, metric)
    np.fill_diagonal(distances, np.inf)
    return distances


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_nearest_at_any_scale_matches_sorted_distances(metric, scale):
    vectors = sample_normal(700, 7)
    distances = compute_distances(vectors, metric)
    neighbours, weights = nearest(vectors * scale, 5, metric)
    np.testing.assert_array_equal(neighbours, np.argsort(distances)[:, :5])
    smallest = np.sort(distances)[:, :5]
    expected = (
        1 - smallest if metric == "cosine" else np.exp(-4 * (smallest / smallest[:, -1:]) ** 2)
    )
    np.testing.assert_allclose(weights, expected, atol=1e-5)


def test_nearest_with_small_clusters_far_from_origin_is_exact():
    vectors = 1e9 + np.round(20 * sample_normal(300, 4)) + 1e6 * (np.arange(300) % 3)[:, None]
    distances = compute_distances(vectors, "euclidean")
    actual = np.take_along_axis(distances, nearest(vectors, 4, "euclidean")[0], axis=1)
    np.testing.assert_array_equal(actual, np.sort(distances)[:, :4])


def test_nearest_with_k_too_large_for_memory_raises():
    with pytest.raises(InputError, match="need about 59,604"):
        nearest(np.ones((10**6, 1)), 10**6)


def test_nearest_by_cosine_omits_non_positive_cosines():
    neighbours, weights = nearest(np.array([[1, 0], [1, 1], [-1, 0.1], [0, -1]]), 10)
    assert neighbours.tolist() == [[1, -1, -1], [0, -1, -1], [-1] * 3, [-1] * 3]
    assert weights.min() == 0


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("max_exact_count", [0, 10**6])
def test_from_vectors_with_duplicates_and_zeros_has_no_hubs(monkeypatch, metric, max_exact_count):
    monkeypatch.setattr("lexprop.graph.vectors.MAX_EXACT_POINT_COUNT", max_exact_count)
    unit_vectors = sample_normal(600, 48)
    unit_vectors /= np.linalg.norm(
        unit_vectors, axis=1, keepdims=True
    )  # so the origin is nearest to each
    vectors = np.r_[unit_vectors, np.tile(unit_vectors[0], (400, 1)), np.zeros((2, 48))]
    graph = from_vectors(from_strings(map(str, range(1002))), vectors, 6, metric)
    degrees = np.diff(graph.indptr)
    assert degrees[:1000].min() >= 6
    assert degrees.max() < 30
    assert (degrees[1000:] == 0).all() == (metric == "cosine")
    assert np.all((graph.weights > 0) & (graph.weights <= 1))
    assert np.all(graph.indices != np.repeat(np.arange(1002), degrees))


@pytest.mark.parametrize("vectors", [np.eye(80) + 1, np.ones((80, 3))])
@pytest.mark.parametrize("mutual", [False, True])
def test_from_vectors_with_all_ties_gives_regular_graph(vectors, mutual):
    graph = from_vectors(from_strings(map(str, range(80))), vectors, 4, mutual=mutual)
    assert set(np.diff(graph.indptr)) == {4}


@pytest.mark.parametrize("cluster_scale", [1, 0.002])
def test_approximate_search_on_any_threads_has_high_recall(monkeypatch, caplog, cluster_scale):
    monkeypatch.setattr("lexprop.graph.vectors.MAX_EXACT_POINT_COUNT", 0)
    caplog.set_level("INFO", "lexprop")
    vectors = cluster_scale * sample_normal(3000, 21) + np.repeat(
        sample_normal(10, 21, seed=1), 300, axis=0
    )
    actual, _ = nearest(vectors, 5, "euclidean", World(threads=1))
    assert "of a sample's true neighbours" in caplog.text
    expected = np.argpartition(compute_distances(vectors, "euclidean"), 5)[:, :5]
    assert (actual[:, :, None] == expected[:, None, :]).any(axis=2).mean() >= 0.95
    np.testing.assert_array_equal(actual, nearest(vectors, 5, "euclidean", World(threads=3))[0])


@pytest.mark.parametrize(("rank_count", "vector_count"), [(2, MAX_EXACT_POINT_COUNT + 1), (3, 500)])
def test_graph_vectors_on_several_ranks_equals_serial_graph(
    cli, tmp_path, rank_count, vector_count
):
    np.save(tmp_path / "v.npy", sample_normal(vector_count, 3))
    command = "graph", "vectors", tmp_path / "v.npy", "--k", 3, "-o"
    cli(*command, tmp_path / "serial.h5")
    cli(*command, tmp_path / "parallel.h5", ranks=rank_count)
    serial, parallel = (read_graph(tmp_path / name) for name in ("serial.h5", "parallel.h5"))
    assert serial.names == parallel.names
    np.testing.assert_array_equal(serial.indices, parallel.indices)
    np.testing.assert_array_equal(serial.weights, parallel.weights)
