import numpy as np
import pytest
from scipy.sparse import csr_array

from lexprop.core.sparse import normalise_rows_l2
from lexprop.text.decompositions import compute_randomised_svd, fit_spherical_kmeans, project_pca


def create_matrix(rng, row_count, singular_values):
    size = len(singular_values)
    left, right = (np.linalg.qr(rng.standard_normal((n, size)))[0] for n in (row_count, size))
    return (left * singular_values @ right).astype(np.float32)


def assert_columns_equal_up_to_sign(actual, expected, tolerance):
    signs = np.sign((actual * expected).sum(axis=0))
    np.testing.assert_allclose(actual * signs, expected, atol=tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_randomised_svd_matches_numpy_svd_of_weighted_rows(seed):
    rng = np.random.default_rng(seed)
    matrix, weights = create_matrix(rng, 200, 0.85 ** np.arange(60)), rng.uniform(0.2, 3, 200)
    right_vectors = np.linalg.svd(weights[:, None] * matrix)[2][:5]
    expected = normalise_rows_l2(matrix @ right_vectors.T)
    actual = compute_randomised_svd(csr_array(matrix), 5, weights)
    assert_columns_equal_up_to_sign(actual, expected, 1e-3)


def test_randomised_svd_with_low_rank_preserves_cosines_and_zero_rows():
    matrix = np.array([[1, 0, 2], [0, 0, 0], [0, 3, 4]], np.float32)
    actual = compute_randomised_svd(csr_array(matrix), 64, np.ones(3))
    expected = normalise_rows_l2(matrix)
    np.testing.assert_allclose(actual @ actual.T, expected @ expected.T, atol=1e-5)


@pytest.mark.parametrize(("row_count", "tolerance"), [(200, 1e-5), (25_000, 2e-3)])
def test_pca_matches_numpy_svd_with_and_without_sampling(row_count, tolerance):
    vectors = create_matrix(np.random.default_rng(0), row_count, 0.5 ** np.arange(8))
    vectors -= vectors.mean(axis=0)
    expected = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:3].T
    assert_columns_equal_up_to_sign(project_pca(vectors, 3)[:, ::-1], expected, tolerance)


@pytest.mark.parametrize("row_count", [60, 9000])  # one batch, and two
def test_kmeans_recovers_separated_clusters(row_count):
    expected = np.arange(row_count) % 2
    noise = 0.1 * np.random.default_rng(0).standard_normal((row_count, 8))
    vectors = normalise_rows_l2(np.eye(8)[expected] + noise)
    clusters = fit_spherical_kmeans(vectors, 2, np.ones(row_count))
    np.testing.assert_array_equal(clusters != clusters[0], expected)


def test_kmeans_assigns_each_vector_to_nearest_weighted_centroid():
    rng = np.random.default_rng(0)
    vectors, weights = normalise_rows_l2(rng.standard_normal((40, 3))), rng.lognormal(0, 2, 40)
    clusters = fit_spherical_kmeans(vectors, 4, weights)
    centroids = normalise_rows_l2(np.eye(4)[clusters].T * weights @ vectors)
    np.testing.assert_array_equal(clusters, (vectors @ centroids.T).argmax(axis=1))


def test_kmeans_with_more_clusters_than_vectors_separates_all():
    assert sorted(fit_spherical_kmeans(np.eye(3), 32, np.ones(3))) == [0, 1, 2]
