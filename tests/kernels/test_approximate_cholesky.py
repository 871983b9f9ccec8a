import numpy as np

from lexprop_kernels.solvers.approximate_cholesky import compute_approximate_cholesky


def test_approximate_cholesky_is_unbiased_estimate_of_laplacian():
    rng, n = np.random.default_rng(0), 6  # vertex n is the ground vertex
    lower, upper = (indices.astype(np.int32) for indices in np.triu_indices(n + 1, 1))
    weights = rng.uniform(0.1, 1, len(lower))
    adjacency = np.zeros((n + 1, n + 1))
    adjacency[lower, upper] = adjacency[upper, lower] = weights
    products = []
    for _ in range(2000):
        pivots, indptr, indices, values = compute_approximate_cholesky(
            lower, upper.copy(), weights.copy(), n, rng
        )
        factor = np.eye(n, n + 1)
        factor[np.repeat(np.arange(n), np.diff(indptr)), indices] = -values
        products.append(factor.T @ (pivots[:, None] * factor))
    laplacian = np.diag(adjacency.sum(axis=1)) - adjacency
    np.testing.assert_allclose(np.mean(products, axis=0), laplacian, atol=0.03)
