"""Solve a linear model by Jacobi sweeps and, where those are slow, by PCG on rank 0.

Preconditioned by approximate Cholesky, PCG takes a few dozen iterations on any graph.
"""

from functools import partial

import numpy as np

from lexprop.solvers.base import SolverOptions, SolverState
from lexprop.solvers.heavy_ball import HeavyBallSolver
from lexprop.solvers.layout import allocate_aligned, copy_aligned
from lexprop.solvers.problems import LinearProblem
from lexprop_kernels.solvers.approximate_cholesky import compute_approximate_cholesky
from lexprop_kernels.solvers.conjugate_gradients import VECTOR_PROTOTYPE, FactoredSystem, solve_pcg

_WIDTH = len(VECTOR_PROTOTYPE)
_BYTES_PER_ENTRY, _BYTES_PER_VERTEX, _BYTES_PER_VERTEX_AND_THREAD = 64, 128, 6 * 8 * _WIDTH
_MAX_ENTRY_COUNT = 10**8  # past this, many ranks' sweeps are likely faster than one rank's PCG
_SMALL_PROBLEM_SIZE = 5e7  # stored entries × labels, which PCG solves in about a second
_LARGE_WEIGHT_RATIO = 1e3
_MIN_DOMINANCE_RATIO = 1e-3
_SHORT_SWEEP_LIMIT, _LONG_SWEEP_LIMIT = 30, 300  # PCG costs about as much as the second
_ERROR_TOLERANCE_FACTOR = 100


class JacobiPcgSolver(HeavyBallSolver):
    def solve(self, problem: LinearProblem, state: SolverState, options: SolverOptions) -> None:
        graph, equations, world = problem.graph, problem.equations, problem.graph.world
        is_dominant = equations.diagonal_shift >= _MIN_DOMINANCE_RATIO * problem.diagonal
        if all(world.allgather(bool(is_dominant.all()))):  # a small step implies a small error
            super().solve(problem, state, options)
            return
        entry_count = int(world.allreduce_sum(np.array([len(graph.indices)]))[0])
        vertex_count, tolerance = graph.graph.vertex_count, options.tol * equations.solution_scale
        factor_bytes = _BYTES_PER_ENTRY * entry_count + _BYTES_PER_VERTEX * vertex_count
        fitting = (options.available_bytes - factor_bytes) // (
            _BYTES_PER_VERTEX_AND_THREAD * vertex_count
        )
        fitting = max(0, min(fitting, world.threads)) * (entry_count <= _MAX_ENTRY_COUNT)
        thread_count = world.allgather(fitting)[0]

        weight_ratio = graph.max_weight / graph.min_weight
        has_large_ratio = weight_ratio > _LARGE_WEIGHT_RATIO
        is_small = entry_count * len(problem.labels) < _SMALL_PROBLEM_SIZE
        sweep_limit = _SHORT_SWEEP_LIMIT if has_large_ratio or is_small else _LONG_SWEEP_LIMIT
        limit = min(state.iterations + sweep_limit, options.max_iter)
        super().solve(problem, state, options._replace(max_iter=limit) if thread_count else options)
        if has_large_ratio or (is_small and thread_count):
            # The worst-case entry error: a cluster on the lightest edge has all the residuals.
            residual_sum = state.gap / (2 * equations.solution_scale * equations.objective_scale)
            state.converged &= residual_sum * weight_ratio <= _ERROR_TOLERANCE_FACTOR * tolerance
        if thread_count and not state.converged and state.iterations < options.max_iter:
            state.q = copy_aligned(state.q, np.float64)
            is_solved = _solve_on_root(problem, state.q, 1e-3 * tolerance, thread_count)
            super().solve(problem, state, options)
            state.converged &= is_solved


def _factorise(
    degrees: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    shift: np.ndarray,
    is_free: np.ndarray,
) -> FactoredSystem:
    rng = np.random.default_rng(0)
    # Minimum degree first keeps the factor small, and random ties decorrelate its errors.
    order = rng.permutation(np.flatnonzero(is_free))
    order = order[np.argsort(degrees[order], kind="stable")]
    ground = len(order)
    positions = np.full(len(is_free), ground, np.int32)
    positions[order] = np.arange(ground)
    lower, upper = np.repeat(positions, degrees), positions[indices]
    is_upper, is_grounded = (lower < upper) & (weights > 0), is_free & (shift > 0)
    lower = np.append(lower[is_upper], positions[is_grounded])
    upper = np.append(upper[is_upper], np.full_like(positions[is_grounded], ground))
    edge_weights = np.append(weights[is_upper], shift[is_grounded])
    factor = compute_approximate_cholesky(lower, upper, edge_weights, ground, rng)
    return FactoredSystem(np.append(0, degrees.cumsum()), indices, weights, shift, order, *factor)


def _solve_on_root(problem: LinearProblem, x: np.ndarray, atol: float, thread_count: int) -> bool:
    """Improve `x` in place, and return whether every entry's estimated error is under `atol`."""
    graph, equations, world = problem.graph, problem.equations, problem.graph.world
    ids = np.arange(graph.start, graph.start + graph.local_row_count, dtype=np.int32)
    graph.halo.exchange(ids)
    local = np.diff(graph.indptr), ids[graph.indices], equations.weights, equations.diagonal_shift
    system = _factorise(*(graph.gather_rows(a) for a in (*local, problem.diagonal > 0)))

    def gather_block(columns: np.ndarray) -> np.ndarray:
        block = allocate_aligned(graph.owned_count, _WIDTH, np.float64)
        block[:, : columns.shape[1]] = columns
        return graph.gather_rows(block)

    def solve_block(pair: tuple[np.ndarray, np.ndarray]) -> bool:
        work = allocate_aligned(3 * (len(pair[0]) + 1), _WIDTH, np.float64).reshape(3, -1, _WIDTH)
        return solve_pcg(system, *pair, work, atol)

    owned, is_solved = x[: graph.owned_count, : len(problem.labels)], True
    blocks = [np.s_[:, y : y + _WIDTH] for y in range(0, owned.shape[1], _WIDTH)]
    for first in range(0, len(blocks), thread_count):
        batch, rhs = blocks[first : first + thread_count], problem.right_hand_side
        pairs = [(gather_block(owned[b]), gather_block(rhs[b].toarray())) for b in batch]
        is_solved &= all(world.run_on_root(partial(world.map, solve_block, pairs)))
        for block, (solution, _) in zip(batch, pairs, strict=True):
            owned[block] = graph.scatter_rows(solution)[:, : owned[block].shape[1]]
    if not problem.is_signed:
        np.maximum(x, 0, out=x)
    return is_solved
