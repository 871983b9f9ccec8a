"""Random walks on a weighted graph."""

import numpy as np

from lexprop_kernels.jit import kernel


@kernel
def advance_walks(
    indptr: np.ndarray,
    indices: np.ndarray,
    cumulative_weights: np.ndarray,
    is_absorbing: np.ndarray,
    uniforms: np.ndarray,
    positions: np.ndarray,
) -> None:
    """Move each of `positions` along an edge, sampled by weight with its uniform from [0, 1).

    A walk that has no edge, or arrives at an absorbing vertex, has the position -1 from then on.
    """
    for walk in range(len(positions)):
        vertex = positions[walk]
        if vertex < 0 or indptr[vertex] == indptr[vertex + 1]:
            positions[walk] = -1
            continue
        low, high = indptr[vertex], indptr[vertex + 1] - 1
        target = uniforms[walk] * cumulative_weights[high]
        while low < high:
            middle = (low + high) // 2
            if cumulative_weights[middle] > target:
                high = middle
            else:
                low = middle + 1
        positions[walk] = -1 if is_absorbing[indices[low]] else indices[low]


@kernel
def accumulate_row_weights(indptr: np.ndarray, weights: np.ndarray) -> None:
    """Replace each row's weights by their cumulative sums."""
    for row in range(len(indptr) - 1):
        for e in range(indptr[row] + 1, indptr[row + 1]):
            weights[e] += weights[e - 1]
