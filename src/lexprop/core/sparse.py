"""Build, slice and scale CSR matrices."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

CHUNK_ENTRY_COUNT = 1 << 20


def get_csr_arrays(
    matrix: csr_array, dtype: Any = np.float64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return int64 `indptr`, int32 `indices` and `data`: the dtypes that kernels compile for."""
    return (
        np.require(matrix.indptr, np.int64, ["C", "W"]),
        np.require(matrix.indices, np.int32, ["C", "W"]),
        np.require(matrix.data, dtype, ["C", "W"]),
    )


def build_csr(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, column_count: int
) -> csr_array:
    """Wrap CSR arrays without the copy in which SciPy widens `indices` to `indptr`'s dtype."""
    end = indptr[-1]
    indptr = indptr.astype(np.int32 if end < 2**31 else np.int64, copy=False)
    return csr_array((data[:end], indices[:end], indptr), shape=(len(indptr) - 1, column_count))


def count_pairs(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """Count the occurrences of each (row, column), in float32."""
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def build_membership_matrix(groups: np.ndarray, group_count: int) -> csr_array:
    """Return the (group, item) indicator matrix, whose product with rows sums them by group."""
    return count_pairs(groups, np.arange(len(groups)), (group_count, len(groups)))


def iter_row_ranges(indptr: np.ndarray, divisor: int = 1) -> Iterator[slice]:
    """Yield one or more row ranges of about `CHUNK_ENTRY_COUNT / divisor` entries."""
    row_count, step = len(indptr) - 1, -(-CHUNK_ENTRY_COUNT // divisor)
    offsets = np.arange(indptr[0] + step, indptr[-1], step)
    boundaries = sorted(set(np.searchsorted(indptr, offsets).tolist()) - {row_count})
    return (slice(start, stop) for start, stop in pairwise([0, *boundaries, row_count]))


def iter_stored_row_ranges(indptr: Any, row_count: int) -> Iterator[slice]:
    """Yield row ranges as `iter_row_ranges` does, reading `indptr` a slice at a time."""
    for start in range(0, max(row_count, 1), CHUNK_ENTRY_COUNT):
        for rows in iter_row_ranges(indptr[start : min(start + CHUNK_ENTRY_COUNT, row_count) + 1]):
            yield slice(start + rows.start, start + rows.stop)


def slice_rows(matrix: csr_array, rows: slice) -> csr_array:
    """Return `matrix[rows]` as a view of its entries."""
    indptr = matrix.indptr[rows.start : rows.stop + 1]
    first = indptr[0]
    return build_csr(indptr - first, matrix.indices[first:], matrix.data[first:], matrix.shape[1])


def scatter_rows(matrix: csr_array, rows: np.ndarray, row_count: int) -> csr_array:
    """Return a matrix of `row_count` rows, with `matrix` at `rows` and no other entries."""
    if np.any(np.diff(rows) < 0):
        order = np.argsort(rows)
        matrix, rows = matrix[order], rows[order]
    lengths = np.zeros(row_count + 1, np.int64)
    lengths[rows + 1] = np.diff(matrix.indptr)
    return build_csr(lengths.cumsum(), matrix.indices, matrix.data, matrix.shape[1])


def scale_rows(matrix: Any, factors: np.ndarray) -> Any:
    """Multiply each row of a dense or CSR float matrix by its factor, keeping the dtype."""
    factors = factors.astype(matrix.dtype, copy=False)
    if isinstance(matrix, np.ndarray):
        return matrix * factors[:, None]
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def normalise_rows(matrix: csr_array) -> csr_array:
    """Scale each nonzero row to sum to 1. float32 stays float32; other dtypes give float64."""
    totals = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    data = np.zeros(len(totals), np.float32 if matrix.dtype == np.float32 else np.float64)
    np.divide(matrix.data, totals, out=data, where=totals > 0)
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def normalise_rows_l2(matrix: Any) -> Any:
    """Scale each nonzero row of a dense or CSR matrix to Euclidean norm 1."""
    return scale_rows(matrix, 1 / np.maximum(np.sqrt((matrix**2).sum(axis=1)), 1e-9))
