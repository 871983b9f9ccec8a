"""One sweep of projected diagonal Newton steps with heavy-ball momentum.

A row's support is an int64 with one bit for each block of labels that may be nonzero. A block that
is zero at a vertex, in its fidelity target and at all its neighbours cannot move, and is skipped.
"""

from typing import NamedTuple

import numpy as np

from lexprop_kernels.jit import inline, non_allocating_kernel
from lexprop_kernels.objective.parameterisations import ZERO
from lexprop_kernels.objective.rows import Objective, Scratch, evaluate_row
from lexprop_kernels.simd.vector import (
    SimdVector,
    broadcast,
    get_thread_edge_range,
    load,
    maximum,
    prefetch_vector,
    reduce_bits_across_block,
    reduce_max,
    reduce_sum,
    select_greater,
    store,
    widen_to_float64,
)

FULL_SUPPORT = -1


class SweepStatistics(NamedTuple):
    """Sums over all vertices, for a sweep that steps from x to x'."""

    value: float  # F(x)
    optimality_gap: float  # an upper bound on the decrease of F's linearisation at x
    derivative_along_previous_step: float  # at x
    derivative_along_step: float  # at x
    scaled_step_norm_squared: float  # ‖x' − x‖², weighted by the Hessian diagonal


@inline
def _get_block_bit(f: Objective, label: int) -> int:
    return 1 << ((label // len(f.vector_prototype)) & 63)  # past 64 blocks, bits are reused


@inline
def _get_empty_support(f: Objective) -> int:
    """Return a zero row's support. Unused bits are set, so a full one equals FULL_SUPPORT."""
    if f.is_simplex or (f.lam > 0 and f.penalty.get_minimiser(f.label_count) > 0):
        return FULL_SUPPORT  # zero is not a fixed point
    return FULL_SUPPORT << len(f.blocks) if len(f.blocks) < 64 else 0


@inline
def _list_active_blocks(
    f: Objective, supports: np.ndarray, i: int, active: int, blocks: np.ndarray
) -> int:
    """Write the blocks that are in `active` or can move in row i to `blocks`; return the count."""
    for e in range(f.target_indptr[i], f.target_indptr[i + 1]):
        active |= _get_block_bit(f, f.target_labels[e])
    zero = broadcast(f.vector_prototype, 0)
    first, last = get_thread_edge_range(np.uint64(f.indptr[i]), np.uint64(f.indptr[i + 1]), zero)
    for e in range(first, last):
        active |= supports[np.uint64(f.indices[e])]
    active, count = reduce_bits_across_block(active, zero), 0
    if active != _get_empty_support(f) or active == FULL_SUPPORT:
        for y in f.blocks:
            if active & _get_block_bit(f, y):
                blocks[count] = y
                count += 1
    return count


@inline
def _subtract_multiplier(f: Objective, q: np.ndarray, i: int, scratch: Scratch) -> None:
    """Subtract the simplex's Lagrange multiplier from the gradient, so a step keeps the mass."""
    zero = broadcast(f.vector_prototype, 0)
    # The Hessian by x depends on the multiplier, so the first estimate does not use it.
    for use_hessian in (False, True):
        numerator = denominator = zero
        for y in f.blocks:
            u, gradient = load(q, i, y, zero), load(scratch.gradient, 0, y, zero)
            hessian = load(scratch.hessian, 0, y, zero)
            hessian = f.parameterisation.apply_chain_rule(zero, gradient, hessian)[1]
            weight = select_greater(hessian, 0, u / hessian, u) if use_hessian else u
            numerator += weight * gradient
            denominator += weight * load(f.lane_mask, 0, y, zero)
        multiplier = reduce_sum(numerator) / reduce_sum(denominator)
        for y in f.blocks:
            gradient = load(scratch.gradient, 0, y, zero) - multiplier
            store(scratch.gradient, 0, y, gradient * load(f.lane_mask, 0, y, zero))


@inline
def _propose_step(
    f: Objective,
    q: np.ndarray,
    previous: np.ndarray,
    i: int,
    y: int,
    scratch: Scratch,
    step_parameters: tuple[float, float, float],
) -> tuple[SimdVector, SimdVector, SimdVector, SimdVector, SimdVector]:
    """Return a block's unprojected next x, its x, its previous step and its derivatives by x."""
    p, zero = f.parameterisation, broadcast(f.vector_prototype, 0)
    coupling, step_size, momentum = step_parameters
    x = p.to_coordinate(load(q, i, y, zero))
    previous_step = x - p.to_coordinate(load(previous, i, y, zero))
    gradient, hessian = p.apply_chain_rule(
        x, load(scratch.gradient, 0, y, zero), load(scratch.hessian, 0, y, zero) + coupling
    )
    # The Hessian is 0 at a vertex with no edge, fidelity term or penalty.
    newton_step = select_greater(hessian, 0, gradient / hessian, 0)
    proposal = x - step_size * newton_step + momentum * previous_step
    return p.clip_step(proposal, x), x, previous_step, gradient, hessian


@non_allocating_kernel
def sweep_rows(
    f: Objective,
    q: np.ndarray,
    previous: np.ndarray,
    supports: np.ndarray,
    previous_supports: np.ndarray,
    rows: np.ndarray,
    scratch: Scratch,
    step_size: float,
    momentum: float,
) -> tuple[float, float, float, float, float]:
    """Overwrite `rows` of `previous` with the iterate after `q`, and return `SweepStatistics`."""
    p, zero = f.parameterisation, broadcast(f.vector_prototype, 0)
    value = along_previous = along_step = step_norm = widen_to_float64(zero)
    gap = 0.0
    for i in rows:
        blocks, support = f.blocks, supports[i] | previous_supports[i]
        if support != FULL_SUPPORT:
            blocks = scratch.blocks[: _list_active_blocks(f, supports, i, support, scratch.blocks)]
            if not len(blocks):
                continue
        value += widen_to_float64(evaluate_row(f, q, i, blocks, scratch))
        if f.is_simplex:
            _subtract_multiplier(f, q, i, scratch)

        coupling = 0.0
        if f.penalty.get_coupling():
            # By Cauchy-Schwarz, this on the diagonal majorises the rank-one coupling term.
            metric = zero
            for y in blocks:
                gradient = load(scratch.gradient, 0, y, zero)
                metric += p.compute_free_metric(load(q, i, y, zero), gradient)
            coupling = f.lam * f.penalty.get_coupling() * reduce_sum(metric)
        parameters = coupling, step_size, momentum
        if f.is_simplex:
            for y in blocks:
                proposal = _propose_step(f, q, previous, i, y, scratch, parameters)[0]
                store(scratch.proposal, 0, y, proposal)
            p.project_to_simplex(scratch.proposal, f.lane_mask, zero, len(f.vector_prototype))

        row_along_previous = row_along_step = row_step_norm = slackness = dual_norm = zero
        support = _get_empty_support(f)
        for y in blocks:
            prefetch_vector(previous, i + 8, y, zero)
            proposal, x, previous_step, gradient, hessian = _propose_step(
                f, q, previous, i, y, scratch, parameters
            )
            next_q = p.to_measure(load(scratch.proposal, 0, y, zero) if f.is_simplex else proposal)
            store(previous, i, y, next_q)
            support |= _get_block_bit(f, y) * (reduce_max(next_q) > 2 * ZERO)
            step = p.to_coordinate(next_q) - x
            row_along_previous += gradient * previous_step
            row_along_step += gradient * step
            row_step_norm += hessian * step * step
            slackness += maximum(gradient * x, 0)  # no cancellation, so the gap bounds entries too
            dual_norm = p.accumulate_dual_norm(dual_norm, gradient)
        previous_supports[i] = support
        # Rows are summed in float64, so that the partition of the rows has no visible effect.
        gap += reduce_sum(slackness) + p.bound_linear_decrease(dual_norm, f.max_mass)
        along_previous += widen_to_float64(row_along_previous)
        along_step += widen_to_float64(row_along_step)
        step_norm += widen_to_float64(row_step_norm)
    derivatives = reduce_sum(along_previous), reduce_sum(along_step)
    return reduce_sum(value), gap, derivatives[0], derivatives[1], reduce_sum(step_norm)
