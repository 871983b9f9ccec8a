"""One Jacobi sweep with momentum, on the linear system h_i x_i + Σ_k a_ik (x_i − x_k) = b_i.

Its solution minimises F(x) = Σ_edges a_ik ‖x_i − x_k‖² + Σ_i (h_i ‖x_i‖² − 2 b_i·x_i).
"""

from typing import NamedTuple

import numpy as np

from lexprop_kernels.jit import non_allocating_kernel
from lexprop_kernels.objective.rows import PREFETCH_DISTANCE
from lexprop_kernels.simd.vector import (
    broadcast,
    get_thread_edge_range,
    load,
    maximum,
    prefetch_vector,
    reduce_across_block,
    reduce_max,
    reduce_sum,
    select_greater,
    store,
    store_scalar,
    widen_to_float64,
)


class LinearSystem(NamedTuple):
    """The equations of one rank's vertices."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray  # a
    diagonal_shift: np.ndarray  # h
    diagonal: np.ndarray  # h_i + Σ_k a_ik, or 0 for a clamped row
    rhs_indptr: np.ndarray  # b, in CSR form
    rhs_labels: np.ndarray
    rhs_values: np.ndarray
    flush_threshold: float  # an entry that is not above this becomes 0
    min_mass: float  # the smallest denominator of a row's relative update
    vector_prototype: tuple[float, ...]


@non_allocating_kernel
def relax_rows(
    s: LinearSystem,
    x: np.ndarray,
    previous: np.ndarray,
    rows: np.ndarray,
    rhs_row: np.ndarray,
    step_size: float,
    momentum: float,
) -> tuple[float, float, float, float, float, float]:
    """Overwrite `rows` of `previous` with the iterate after `x`. `rhs_row` is zeroed scratch.

    Returns `SweepStatistics`, with the sum of each row's largest residual as the gap; and then the
    sum of each row's Jacobi update relative to its mass.
    """
    zero = broadcast(s.vector_prototype, 0)
    value = along_previous = along_step = step_norm = widen_to_float64(zero)
    residual_sum = relative_update_sum = 0.0
    for i in rows:
        for e in range(s.rhs_indptr[i], s.rhs_indptr[i + 1]):
            store_scalar(rhs_row, 0, s.rhs_labels[e], s.rhs_values[e], zero)
        start, stop = np.uint64(s.indptr[i]), np.uint64(s.indptr[i + 1])
        first, last = get_thread_edge_range(start, stop, zero)
        distance = np.uint64(min(PREFETCH_DISTANCE, len(s.indices) - s.indptr[i + 1]))
        diagonal = broadcast(zero, s.diagonal[i])
        inverse_diagonal = select_greater(diagonal, 0, 1 / diagonal, 0)
        row_value = row_along_previous = row_along_step = row_step_norm = residuals = mass = zero
        for y in range(0, x.shape[1], len(s.vector_prototype)):
            u, b = load(x, i, y, zero), load(rhs_row, 0, y, zero)
            store(rhs_row, 0, y, zero)
            edge_sum = zero
            for e in range(first, last):
                prefetch_vector(x, s.indices[e + distance], y, zero)
                edge_sum += s.weights[e] * (load(x, s.indices[e], y, zero) - u)
            residual = reduce_across_block(edge_sum) + (b - s.diagonal_shift[i] * u)
            previous_step = u - load(previous, i, y, zero)
            next_x = u + (step_size * inverse_diagonal * residual + momentum * previous_step)
            next_x = select_greater(next_x, s.flush_threshold, next_x, 0)
            store(previous, i, y, next_x)
            row_value -= u * (residual + b)
            row_along_previous -= residual * previous_step
            row_along_step -= residual * (next_x - u)
            row_step_norm += (next_x - u) * (next_x - u)
            residuals = maximum(residuals, maximum(residual, 0 - residual))
            mass += maximum(u, 0 - u)
        value += widen_to_float64(row_value)
        along_previous += widen_to_float64(row_along_previous)
        along_step += widen_to_float64(row_along_step)
        step_norm += widen_to_float64(diagonal * row_step_norm)
        if s.diagonal[i] > 0:
            max_residual, row_mass = reduce_max(residuals), max(reduce_sum(mass), s.min_mass)
            residual_sum += max_residual
            relative_update_sum += min(1.0, max_residual / (s.diagonal[i] * row_mass))
    steps = reduce_sum(along_previous), reduce_sum(along_step), reduce_sum(step_norm)
    return reduce_sum(value), residual_sum, steps[0], steps[1], steps[2], relative_update_sum
