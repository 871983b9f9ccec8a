"""The paper's solver: SciPy's L-BFGS-B on rank 0, with F and its gradient from every rank.

It calls SciPy's private `setulb`, because `minimize` loops over the bounds in Python, which takes
20 s on the English graph. So `pyproject.toml` caps SciPy's version.
"""

from typing import Any

import numpy as np

from lexprop.errors import InputError, format_parameter
from lexprop.solvers.base import Solver, SolverOptions, SolverState
from lexprop.solvers.layout import allocate_scratch, copy_aligned
from lexprop.solvers.problems import PenalisedProblem
from lexprop_kernels.objective.rows import compute_gradient

CORRECTION_COUNT, _MAX_LINE_SEARCH_STEPS = 10, 20  # SciPy's defaults
_FIXED_WORKSPACE = 11 * CORRECTION_COUNT**2 + 8 * CORRECTION_COUNT
_WORKSPACE_PER_VARIABLE = 2 * CORRECTION_COUNT + 5
MAX_VARIABLE_COUNT = (2**31 - 1 - _FIXED_WORKSPACE) // _WORKSPACE_PER_VARIABLE  # 32-bit offsets
_NEW_ITERATE, _NEEDS_GRADIENT = 1, 3  # the task codes of `setulb`


class _Routine:
    """The reverse-communication interface of `setulb`."""

    def __init__(self, x: np.ndarray, lower_bounds: np.ndarray) -> None:
        from scipy.linalg.lapack import HAS_ILP64

        n, integer = len(x), np.int64 if HAS_ILP64 else np.int32
        self.x, self.value, self.gradient = x, 0.0, np.zeros(n)
        self._task, line_task, flags, integers = (np.zeros(k, integer) for k in (2, 2, 4, 44))
        self._bounds = lower_bounds, np.zeros(n), np.ones(n, integer)  # 1: bounded below only
        workspace = (
            np.zeros(_WORKSPACE_PER_VARIABLE * n + _FIXED_WORKSPACE),
            np.zeros(3 * n, integer),
        )
        saved = flags, integers, np.zeros(29)
        self._state = *workspace, self._task, *saved, _MAX_LINE_SEARCH_STEPS, line_task

    def advance(self) -> int:
        from scipy.optimize._lbfgsb import setulb

        # SciPy's own tolerances are 0, since they accept stagnation as convergence.
        setulb(
            CORRECTION_COUNT, self.x, *self._bounds, self.value, self.gradient, 0, 0, *self._state
        )
        return int(self._task[0])


def compute_vertex_scales(problem: PenalisedProblem) -> np.ndarray:
    """Return the root of each owned vertex's Hessian diagonal: a Jacobi preconditioner."""
    graph = problem.graph
    degrees = graph.max_weight * graph.compute_row_sums(graph.weights.astype(float))
    hessian_diagonal = problem.fidelity_weights + 2 * problem.mu * degrees + problem.lam
    return np.sqrt(np.where(hessian_diagonal > 0, hessian_diagonal, 1))


class ScaledVariables:
    """One rank's measures `q` as SciPy's variables: q or √q, times the vertex's scale."""

    def __init__(self, problem: PenalisedProblem, q: np.ndarray) -> None:
        self._graph, self._q, self._f = problem.graph, q, problem.build_kernel_input(np.float64)
        self._owned = np.s_[: problem.graph.owned_count, : len(problem.labels)]
        self._is_sqrt, self._scales = (
            problem.lower_bound > 0,
            compute_vertex_scales(problem)[:, None],
        )
        self.buffer = copy_aligned(q, np.float64)

    def encode(self, q: np.ndarray | float) -> np.ndarray:
        q = np.broadcast_to(q, self._q.shape)[self._owned]
        return (self._scales * (np.sqrt(q) if self._is_sqrt else q)).ravel()

    def decode(self, x: np.ndarray) -> None:
        q = self._q[self._owned]
        np.divide(x.reshape(q.shape), self._scales, out=q)
        if self._is_sqrt:
            np.square(q, out=q)

    def evaluate(self) -> tuple[float, np.ndarray]:
        """Return F, and its gradient by this rank's variables."""
        f, q, out = self._f, self._q, self.buffer
        (value,) = self._graph.sum_over_rows(
            lambda rows: (compute_gradient(f, q, out, rows, allocate_scratch(f)),), q, 1
        )
        gradient = out[self._owned] / self._scales
        if self._is_sqrt:
            gradient *= 2 * np.sqrt(q[self._owned])
        return value, gradient.ravel()


class LbfgsbSolver(Solver):
    supports_label_batches = False

    def create_initial_iterate(self, problem: Any) -> np.ndarray:
        return problem.allocate_iterate(np.float64, 1 / problem.total_label_count)

    def estimate_root_bytes(self, variable_count: int) -> int:
        if variable_count > MAX_VARIABLE_COUNT:
            raise InputError(
                f"vertices × labels is {variable_count:,}, and SciPy's L-BFGS-B takes at most "
                f"{MAX_VARIABLE_COUNT:,} variables: use {format_parameter('solver', 'auto')}"
            )
        return (8 * (_WORKSPACE_PER_VARIABLE + 7) + 4 * 4) * variable_count

    def solve(self, problem: PenalisedProblem, state: SolverState, options: SolverOptions) -> None:
        if state.q.dtype != np.float64:
            state.q = copy_aligned(state.q, np.float64)
        graph, variables = problem.graph, ScaledVariables(problem, state.q)
        sweep = problem.create_sweep(state.q)
        current, unused = map(self.device.create_iterate, (state.q, variables.buffer))

        def check_convergence() -> None:
            state.update(sweep(current, unused, 0, 0), problem, options.tol)
            options.callback(state)

        x, lower_bounds = (variables.encode(q) for q in (state.q, problem.lower_bound))
        routine = _Routine(graph.gather_rows(x), graph.gather_rows(lower_bounds))
        check_convergence()
        while not state.converged and state.iterations < options.max_iter:
            task = graph.world.run_on_root(routine.advance)
            if task == _NEW_ITERATE:
                state.iterations += 1
                check_convergence()
                continue
            variables.decode(graph.scatter_rows(routine.x.reshape(-1, len(problem.labels))))
            if task != _NEEDS_GRADIENT:  # SciPy has stopped, and restored its last iterate
                check_convergence()
                return
            routine.value, gradient = variables.evaluate()
            routine.gradient = graph.gather_rows(gradient)
