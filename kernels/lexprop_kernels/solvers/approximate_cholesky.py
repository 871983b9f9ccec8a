"""Kyng and Sachdeva's approximate Cholesky factor of a Laplacian with a ground vertex.

Removing a vertex joins all its neighbours. A random tree with the same expected weights stands in
for those edges, so the graph never grows. Nothing is subtracted, so any range of weights is safe.
"""

import numpy as np

from lexprop_kernels.jit import kernel

_END = -1


@kernel
def compute_approximate_cholesky(
    lower: np.ndarray, upper: np.ndarray, weights: np.ndarray, ground: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Remove the vertices under `ground` in order. Each edge is given once, and is overwritten.

    Returns each vertex's total weight when it was removed; and, as a sparse matrix's three arrays,
    the fraction of that which went to each later vertex.
    """
    # Each edge waits in a linked list at the end that is removed first.
    head, following = np.full(ground + 1, _END), np.empty(len(lower), np.int64)
    for e in range(len(lower)):
        following[e], head[lower[e]] = head[lower[e]], e
    pivots, indptr = np.zeros(ground), np.zeros(ground + 1, np.int64)
    indices, values = np.empty(len(lower), upper.dtype), np.empty(len(lower))
    edge_to, star = np.full(ground + 1, _END), np.empty(ground + 1, np.int64)
    sizes, prefix_sums = np.empty(ground + 1), np.empty(ground + 2)

    for v in range(ground):
        count, e = 0, head[v]
        while e != _END:  # parallel edges become one
            if edge_to[upper[e]] == _END:
                edge_to[upper[e]] = star[count] = e
                count += 1
            else:
                weights[edge_to[upper[e]]] += weights[e]
            e = following[e]
        _sort_by_weight(star[:count], weights)
        first = indptr[v]
        indptr[v + 1] = first + count
        if first + count > len(indices):
            indices, values = np.concatenate((indices, indices)), np.concatenate((values, values))
        prefix_sums[0] = 0
        for j in range(count):
            indices[first + j], sizes[j] = upper[star[j]], weights[star[j]]
            prefix_sums[j + 1] = prefix_sums[j] + sizes[j]
            edge_to[indices[first + j]] = _END
        pivots[v] = prefix_sums[count]
        for j in range(count):
            values[first + j] = sizes[j] / pivots[v]

        for j in range(1, count):  # each neighbour joins a heavier one, by a slot that v freed
            k = _bisect(prefix_sums, j, rng.random() * prefix_sums[j])
            a, b, e = indices[first + j], indices[first + k], star[j]
            upper[e], weights[e] = max(a, b), sizes[j] * (prefix_sums[j] / pivots[v])
            following[e], head[min(a, b)] = head[min(a, b)], e
    return pivots, indptr, indices[: indptr[ground]], values[: indptr[ground]]


@kernel
def _sort_by_weight(edges: np.ndarray, weights: np.ndarray) -> None:
    """Shell's sort: numba's own would allocate for each vertex, and take seconds to compile."""
    gap = len(edges)
    while gap > 1:
        gap = gap // 3 + 1
        for j in range(gap, len(edges)):
            e, at = edges[j], j
            while at >= gap and weights[edges[at - gap]] < weights[e]:
                edges[at] = edges[at - gap]
                at -= gap
            edges[at] = e


@kernel
def _bisect(ascending: np.ndarray, count: int, value: float) -> int:
    """The last of the first `count` indices where `ascending` is at most `value`."""
    low = 0
    while count > 1:
        half = count // 2
        low += half * (ascending[low + half] <= value)
        count -= half
    return low
