"""Dot products between the sparse rows of adjacent vertices."""

import numpy as np

from lexprop_kernels.jit import kernel


@kernel
def compute_edge_products(
    indptr: np.ndarray, neighbours: np.ndarray, matrix: tuple[np.ndarray, ...], column_count: int
) -> np.ndarray:
    """Return, for each edge, the dot product of its endpoints' rows of the CSR `matrix`."""
    starts, columns, values = matrix
    dense_row, products = np.zeros(column_count), np.empty(len(neighbours), np.float32)
    for i in range(len(indptr) - 1):
        for entry in range(starts[i], starts[i + 1]):
            dense_row[columns[entry]] = values[entry]
        for edge in range(indptr[i], indptr[i + 1]):
            j, total = neighbours[edge], 0.0
            for entry in range(starts[j], starts[j + 1]):
                total += dense_row[columns[entry]] * values[entry]
            products[edge] = total
        for entry in range(starts[i], starts[i + 1]):
            dense_row[columns[entry]] = 0
    return products
