"""Validation and connected components, on consecutive CSR rows of which the first is `start`."""

import numpy as np

from lexprop_kernels.jit import kernel


@kernel
def find_invalid_row(
    indptr: np.ndarray, indices: np.ndarray, start: int, vertex_count: int
) -> tuple[int, bool]:
    """Return the first vertex with a self-loop or an unsorted or out-of-range neighbour (or -1),
    and whether the edges among these rows are symmetric. `indptr` must be valid.
    """
    stop = start + len(indptr) - 1
    checksum = np.uint64(0)  # each edge's hash is added at one endpoint and subtracted at the other
    for i in range(start, stop):
        previous = -1
        for e in range(indptr[i - start], indptr[i - start + 1]):
            k = indices[e]
            if k <= previous or k >= vertex_count or k == i:
                return i, False
            previous = k
            edge_hash = np.uint64(min(i, k)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(max(i, k))
            edge_hash *= (edge_hash >> np.uint64(29)) | np.uint64(1)
            checksum += edge_hash * np.uint64((i < k < stop) - (start <= k < i))
    return -1, bool(checksum == 0)


@kernel
def union_edges(indptr: np.ndarray, indices: np.ndarray, start: int, parent: np.ndarray) -> None:
    """Run union-find over the rows' edges, keeping `parent[i] <= i`."""
    for row in range(len(indptr) - 1):
        for e in range(indptr[row], indptr[row + 1]):
            a, b = start + row, indices[e]
            if a < b < start + len(indptr) - 1:
                continue  # b's own row has this edge too
            while parent[a] != parent[b]:  # Rem's algorithm, with splicing
                if parent[a] < parent[b]:
                    a, b = b, a
                old_parent, parent[a] = parent[a], parent[b]
                if old_parent == a:
                    break
                a = old_parent


@kernel
def compress_paths(parent: np.ndarray) -> None:
    """Replace each parent from `union_edges` by the lowest vertex of its component."""
    for i in range(len(parent)):
        parent[i] = parent[parent[i]]
