"""Conjugate gradients on h_i x_i + Σ_k a_ik (x_i − x_k) = b_i, with a label in each lane."""

import math
from typing import NamedTuple

import numpy as np

from lexprop_kernels.jit import inline, non_allocating_kernel
from lexprop_kernels.simd.vector import (
    SimdVector,
    broadcast,
    load,
    maximum,
    reduce_max,
    select_greater,
    store,
)

VECTOR_PROTOTYPE = (0.0,) * 8  # a cache line
_MAX_ITERATIONS = 200
_ROUNDING = 1e-12  # of the largest entry


class FactoredSystem(NamedTuple):
    """The equations of a whole graph, and their approximate Cholesky factor."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray  # a
    diagonal_shift: np.ndarray  # h
    order: np.ndarray  # the vertices that have an equation; the others beta their x
    pivots: np.ndarray
    factor_indptr: np.ndarray
    factor_indices: np.ndarray
    factor_values: np.ndarray


@inline
def _apply_operator(s: FactoredSystem, x: np.ndarray, i: int, zero: SimdVector) -> SimdVector:
    """Return the left side of equation i, by differences, or rounding would hide light edges."""
    u = load(x, i, 0, zero)
    out = s.diagonal_shift[i] * u
    for e in range(np.uint64(s.indptr[i]), np.uint64(s.indptr[i + 1])):
        out += s.weights[e] * (u - load(x, s.indices[e], 0, zero))
    return out


@inline
def _substitute(s: FactoredSystem, z: np.ndarray, zero: SimdVector) -> None:
    """Solve the factored system in place. `z` has the rows of `order`, and then the ground."""
    for v in range(len(s.order)):
        u = load(z, v, 0, zero)
        for e in range(np.uint64(s.factor_indptr[v]), np.uint64(s.factor_indptr[v + 1])):
            store(
                z,
                s.factor_indices[e],
                0,
                load(z, s.factor_indices[e], 0, zero) + s.factor_values[e] * u,
            )
    store(z, len(s.order), 0, zero)
    for v in range(len(s.order) - 1, -1, -1):
        # The last vertex of a component with h = 0 has a zero pivot.
        u = load(z, v, 0, zero) * (1 / s.pivots[v] if s.pivots[v] else 0.0)
        for e in range(np.uint64(s.factor_indptr[v]), np.uint64(s.factor_indptr[v + 1])):
            u += s.factor_values[e] * load(z, s.factor_indices[e], 0, zero)
        store(z, v, 0, u)


@non_allocating_kernel
def solve_pcg(
    s: FactoredSystem, x: np.ndarray, b: np.ndarray, work: np.ndarray, accuracy: float
) -> bool:
    """Improve x in place, and return whether the factor puts every error under `accuracy`.

    `work` is three arrays of zeros, each with a row more than x.
    """
    zero, residual, z, direction = broadcast(VECTOR_PROTOTYPE, 0), work[0], work[1], work[2]
    last = zero
    for _ in range(_MAX_ITERATIONS):
        for i in range(len(x)):  # recomputed, or rounding errors would accumulate
            store(residual, i, 0, load(b, i, 0, zero) - _apply_operator(s, x, i, zero))
        for v, i in enumerate(s.order):
            store(z, v, 0, load(residual, i, 0, zero))
        _substitute(s, z, zero)
        size = max_error = max_square = zero
        for v, i in enumerate(s.order):
            error = load(z, v, 0, zero)
            size += error * load(residual, i, 0, zero)
            max_error = maximum(max_error, maximum(error, 0 - error))
            max_square = maximum(max_square, load(x, i, 0, zero) * load(x, i, 0, zero))
        if reduce_max(max_error) <= accuracy + _ROUNDING * math.sqrt(reduce_max(max_square)):
            return True

        beta, last = select_greater(last, 0, size / last, 0), size
        for v, i in enumerate(s.order):
            store(direction, i, 0, load(z, v, 0, zero) + beta * load(direction, i, 0, zero))
        derivative = curvature = zero
        for i in range(len(x)):
            derivative += load(direction, i, 0, zero) * load(residual, i, 0, zero)
            curvature += load(direction, i, 0, zero) * _apply_operator(s, direction, i, zero)
        step = select_greater(curvature, 0, derivative / curvature, 0)
        for i in range(len(x)):
            store(x, i, 0, load(x, i, 0, zero) + step * load(direction, i, 0, zero))
    return False
