"""Build and prune the CSR rows of measures and scores."""

import numpy as np

from lexprop_kernels.jit import kernel


@kernel
def group_entries(
    rows: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    column_count: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
) -> None:
    """Convert COO entries to CSR. `indptr` must be zeroed.

    Unlike SciPy's conversion it keeps each row's order: a repeated column adds to the first.
    """
    for e in range(len(rows)):
        indptr[rows[e] + 1] += 1
    end = 0
    for row in range(1, len(indptr)):  # temporarily, the start of the previous row
        indptr[row], end = end, end + indptr[row]
    for e in range(len(rows)):
        index = indptr[rows[e] + 1]
        indices[index], data[index] = columns[e], values[e]
        indptr[rows[e] + 1] += 1
    last_index = np.empty(column_count, np.int64)
    for column in range(column_count):
        last_index[column] = -1
    start = end = 0
    for row in range(len(indptr) - 1):
        stop = indptr[row + 1]
        for e in range(start, stop):
            if last_index[indices[e]] >= indptr[row]:
                data[last_index[indices[e]]] += data[e]
            else:
                last_index[indices[e]], indices[end], data[end] = end, indices[e], data[e]
                end += 1
        start, indptr[row + 1] = stop, end


@kernel
def convert_dense_to_csr(
    q: np.ndarray,
    label_count: int,
    masses: np.ndarray,
    threshold: float,
    zero: float,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
) -> None:
    """Keep the entries that reach `threshold`, by their own value or as a fraction of their row.

    `masses` is each row's mass in other blocks of labels.
    `indices` and `data` need capacity for every entry.
    """
    size = indptr[0] = 0
    for i in range(len(q)):
        mass = masses[i]
        for y in range(label_count):
            mass += q[i, y] if q[i, y] > zero else 0.0
        min_value = threshold * min(mass, 1.0)
        for y in range(label_count):
            # Always write, and advance if kept: a branch here could not be predicted.
            indices[size], data[size] = y, q[i, y]
            size += (q[i, y] >= min_value) & (q[i, y] > zero)
        indptr[i + 1] = size


@kernel
def compute_row_sums_and_maxima(
    indptr: np.ndarray, values: np.ndarray, sums: np.ndarray, maxima: np.ndarray
) -> None:
    """Write each row's sum and maximum, which are both 0 for an empty row."""
    for row in range(len(indptr) - 1):
        total, maximum = 0.0, 0.0
        for e in range(indptr[row], indptr[row + 1]):
            total += values[e]
            maximum = max(maximum, values[e])
        sums[row], maxima[row] = total, maximum


@kernel
def prune_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    thresholds: np.ndarray,
    top: int,
    normalise: bool,
    kept_indptr: np.ndarray,
    kept_indices: np.ndarray,
    kept_values: np.ndarray,
) -> None:
    """Keep each row's `top` positive values that reach its threshold. The first wins a tie."""
    end = kept_indptr[0] = 0
    for row in range(len(indptr) - 1):
        start, needs_sorting = end, indptr[row + 1] - indptr[row] > top
        for e in range(indptr[row], indptr[row + 1]):
            value = values[e]
            if value <= 0 or value < thresholds[row]:
                continue
            if end - start == top:
                if value <= kept_values[end - 1]:
                    continue
                end -= 1
            index = end
            while needs_sorting and index > start and kept_values[index - 1] < value:
                kept_indices[index] = kept_indices[index - 1]
                kept_values[index] = kept_values[index - 1]
                index -= 1
            kept_indices[index], kept_values[index] = indices[e], value
            end += 1
        kept_indptr[row + 1] = end
        if normalise:
            total = 0.0
            for e in range(start, end):
                total += kept_values[e]
            for e in range(start, end):
                kept_values[e] /= total
