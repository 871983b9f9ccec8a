"""Dimensionality reduction and clustering. Every random choice has a fixed seed."""

import numpy as np
from scipy.sparse import csr_array

from lexprop.core.sparse import normalise_rows_l2, scale_rows

_OVERSAMPLE_COUNT, _POWER_ITERATION_COUNT, _LLOYD_ITERATION_COUNT = 16, 3, 6
_BATCH_SIZE, _SAMPLE_SIZE = 8192, 10_000


def compute_randomised_svd(matrix: csr_array, dimension: int, weights: np.ndarray) -> np.ndarray:
    """Project rows on the top right singular vectors of diag(weights) @ matrix, at unit norm."""
    weighted = scale_rows(matrix, weights)
    shape = matrix.shape[1], dimension + _OVERSAMPLE_COUNT
    basis = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(_POWER_ITERATION_COUNT):
        basis = np.linalg.qr(weighted.T @ (weighted @ basis))[0]
    projected = weighted @ basis
    eigenvectors = np.linalg.eigh(projected.T @ projected)[1][:, ::-1]
    return normalise_rows_l2(matrix @ (basis @ eigenvectors[:, :dimension]))


def project_pca(vectors: np.ndarray, dimension: int) -> np.ndarray:
    """Project centred `vectors` on the principal components of a sample of them."""
    sample = vectors[:: 1 + len(vectors) // _SAMPLE_SIZE]
    return vectors @ np.linalg.eigh(sample.T @ sample)[1][:, -dimension:]


def fit_spherical_kmeans(
    vectors: np.ndarray, cluster_count: int, weights: np.ndarray
) -> np.ndarray:
    """Assign each weighted unit vector to one of `cluster_count` clusters."""
    sampling_keys = np.random.default_rng(cluster_count).exponential(size=len(vectors)) / weights
    centres = vectors[np.argsort(sampling_keys)[:cluster_count]]  # a weighted sample
    batches = np.split(vectors, range(_BATCH_SIZE, len(vectors), _BATCH_SIZE))
    for _ in range(_LLOYD_ITERATION_COUNT):
        clusters = np.concatenate([(batch @ centres.T).argmax(axis=1) for batch in batches])
        membership = weights.astype(np.float32), (clusters, np.arange(len(vectors)))
        centres = normalise_rows_l2(csr_array(membership, (len(centres), len(vectors))) @ vectors)
    return clusters
