"""The value and derivatives of the objective, a vertex at a time.

    F(q) = Σ_i a_i δ(q_i, r_i) + 2μ Σ_edges w_ik δ(q_i, q_k) + λ Σ_i ψ(q_i)

The first sum is the fidelity term: r_i is a seed, with a_i = 1, or a prior. A block is the labels
of one SIMD vector, and is identified by its first label y.
"""

from typing import NamedTuple

import numpy as np

from lexprop_kernels.jit import inline, non_allocating_kernel
from lexprop_kernels.objective.parameterisations import IdentityParameterisation
from lexprop_kernels.objective.terms import Derivatives, Divergence, Penalty, ValueAndDerivatives
from lexprop_kernels.simd.vector import (
    SimdVector,
    broadcast,
    get_thread_edge_range,
    load,
    prefetch_vector,
    reduce_across_block,
    reduce_sum,
    store,
    store_scalar,
)

PREFETCH_DISTANCE = 48  # edges: enough to hide memory latency, and few enough to stay cached


class Objective(NamedTuple):
    """F on one rank's vertices. Measures have a row for each of those, then for each ghost."""

    divergence: Divergence
    parameterisation: IdentityParameterisation
    penalty: Penalty
    is_simplex: bool
    edge_scale: float  # 2μ, times the divisor of `weights`
    lam: float
    max_mass: float  # an upper bound on any vertex's mass at the optimum
    label_count: int  # of the whole problem, of which the measures may hold a subset
    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    fidelity_weights: np.ndarray  # a
    target_indptr: np.ndarray  # r, in CSR form
    target_labels: np.ndarray
    target_scores: np.ndarray
    lane_mask: np.ndarray  # one row: 1 for a label, and 0 for padding
    blocks: np.ndarray
    vector_prototype: tuple[float, ...]  # has the dtype and width of the SIMD vectors


class Scratch(NamedTuple):
    """A thread's work arrays. The rows have the shape of `Objective.lane_mask`."""

    target: np.ndarray  # zero between uses
    gradient: np.ndarray
    hessian: np.ndarray  # its diagonal
    proposal: np.ndarray
    blocks: np.ndarray


@inline
def _add_term(
    sums: ValueAndDerivatives, weight: float, term: ValueAndDerivatives
) -> ValueAndDerivatives:
    return sums[0] + weight * term[0], sums[1] + weight * term[1], sums[2] + weight * term[2]


@inline
def _add_edge(sums: Derivatives, weight: float, term: Derivatives) -> Derivatives:
    return sums[0] + weight * term[0], sums[1] + weight * term[1]


@inline
def _sum_three_blocks(
    f: Objective, q: np.ndarray, i: int, ya: int, yb: int, yc: int
) -> tuple[Derivatives, Derivatives, Derivatives]:
    """Sum the derivatives of row i's edges for three blocks, in one pass over the edges."""
    zero, delta = broadcast(f.vector_prototype, 0), f.divergence
    ua, ub, uc = load(q, i, ya, zero), load(q, i, yb, zero), load(q, i, yc, zero)
    a = b = c = zero, np.float32(0) * delta.differentiate_edge(ua, ua)[1]  # scalar or vector
    # Unsigned, so that numba emits no code for negative indices.
    first, last = get_thread_edge_range(np.uint64(f.indptr[i]), np.uint64(f.indptr[i + 1]), zero)
    distance = np.uint64(min(PREFETCH_DISTANCE, len(f.indices) - f.indptr[i + 1]))
    for e in range(first, last):
        k, weight, upcoming = f.indices[e], f.weights[e], f.indices[e + distance]
        prefetch_vector(q, upcoming, ya, zero)
        if yb != ya:
            prefetch_vector(q, upcoming, yb, zero)
            prefetch_vector(q, upcoming, yc, zero)
        a = _add_edge(a, weight, delta.differentiate_edge(ua, load(q, k, ya, zero)))
        b = _add_edge(b, weight, delta.differentiate_edge(ub, load(q, k, yb, zero)))
        c = _add_edge(c, weight, delta.differentiate_edge(uc, load(q, k, yc, zero)))
    return a, b, c


@inline
def _store_sums(sums: Derivatives, y: int, scratch: Scratch) -> None:
    store(scratch.gradient, 0, y, reduce_across_block(sums[0]))
    store(scratch.hessian, 0, y, reduce_across_block(broadcast(sums[0], sums[1])))


@inline
def _sum_edges(f: Objective, q: np.ndarray, i: int, blocks: np.ndarray, scratch: Scratch) -> None:
    n = 0
    while n + 3 <= len(blocks):
        ya, yb, yc = blocks[n], blocks[n + 1], blocks[n + 2]
        a, b, c = _sum_three_blocks(f, q, i, ya, yb, yc)
        _store_sums(a, ya, scratch)
        _store_sums(b, yb, scratch)
        _store_sums(c, yc, scratch)
        n += 3
    for y in blocks[n:]:  # the compiler eliminates the two unused sums
        _store_sums(_sum_three_blocks(f, q, i, y, y, y)[0], y, scratch)


@inline
def evaluate_row(
    f: Objective, q: np.ndarray, i: int, blocks: np.ndarray, scratch: Scratch
) -> SimdVector:
    """Return vertex i's terms of F, and write F's derivatives by q_i to `scratch`.

    The row and its fidelity target must be zero outside `blocks`.
    """
    masses = zero = broadcast(f.vector_prototype, 0)
    if f.penalty.get_coupling():
        for y in blocks:
            masses += load(q, i, y, zero)
    mass = reduce_sum(masses)
    for e in range(f.target_indptr[i], f.target_indptr[i + 1]):
        store_scalar(scratch.target, 0, f.target_labels[e], f.target_scores[e], zero)
    _sum_edges(f, q, i, blocks, scratch)

    row_value, scale = zero, broadcast(zero, f.edge_scale) * f.divergence.get_edge_factor()
    for y in blocks:
        u, mask = load(q, i, y, zero), load(f.lane_mask, 0, y, zero)
        edge_gradient = scale * load(scratch.gradient, 0, y, zero)
        # By Euler's theorem, this sums over both endpoints to the edge's value.
        edge_value = u * edge_gradient * (1 / f.divergence.get_homogeneity())
        sums = edge_value, edge_gradient, scale * load(scratch.hessian, 0, y, zero)
        if f.fidelity_weights[i] > 0:
            fidelity = f.divergence.evaluate_fidelity(u, load(scratch.target, 0, y, zero))
            sums = _add_term(sums, f.fidelity_weights[i], fidelity)
            store(scratch.target, 0, y, zero)
        value, gradient, hessian = f.penalty.evaluate(u, mass, f.label_count)
        hessian *= f.parameterisation.get_metric(u)
        value, gradient, hessian = _add_term(sums, f.lam, (value, gradient, hessian))
        row_value += mask * value
        store(scratch.gradient, 0, y, mask * gradient)
        store(scratch.hessian, 0, y, hessian)
    return row_value


@non_allocating_kernel
def compute_gradient(
    f: Objective, q: np.ndarray, out: np.ndarray, rows: np.ndarray, scratch: Scratch
) -> float:
    """Write ∂F/∂q for `rows` to `out`, and return their terms of F."""
    zero, value = broadcast(f.vector_prototype, 0), 0.0
    for i in rows:
        value += reduce_sum(evaluate_row(f, q, i, f.blocks, scratch))
        for y in f.blocks:
            store(out, i, y, load(scratch.gradient, 0, y, zero))
    return value
