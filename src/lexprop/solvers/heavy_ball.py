"""Projected diagonal Newton steps with heavy-ball momentum, on every rank at once.

Each sweep reads one iterate and overwrites the one before it. Every decision comes from global
sums, so the steps do not depend on the number of ranks.
"""

import math
from typing import Any

import numpy as np

from lexprop.solvers.base import Problem, Solver, SolverOptions, SolverState
from lexprop_kernels.solvers.heavy_ball import SweepStatistics

_INITIAL_DAMPING = 0.97  # under 1, so that the iterates cannot oscillate on a bipartite graph


class MomentumSchedule:
    """Polyak's step size and momentum, for the smallest curvature observed.

    Scaled by its diagonal, F's Hessian has eigenvalues in [a, 2 − a], for which the error shrinks
    by about 1 − √(2a) a sweep. The curvature along each step is an upper bound on a, which
    tightens as the high-frequency errors decay.
    """

    def __init__(self, damping: float) -> None:
        self.step_size, self.momentum = 0.8 * damping, 0.0
        self._damping, self._rate, self._min_curvature, self._sweep_count = damping, 1.0, 1.0, 0
        self._previous: SweepStatistics | None = None

    def update(self, statistics: SweepStatistics) -> None:
        self._sweep_count += 1
        # Let the estimate grow back, since entries that reach their bound remove slow modes.
        self._min_curvature = min(1.0, self._min_curvature * (1 + self._rate))
        if (previous := self._previous) is not None and previous.scaled_step_norm_squared > 0:
            change = statistics.derivative_along_previous_step - previous.derivative_along_step
            # In √q it is negative while entries grow from near 0, which is equally slow.
            curvature = abs(change) / previous.scaled_step_norm_squared
            self._min_curvature = min(self._min_curvature, curvature or math.inf)
        self._previous = statistics

        a = 0.6 * self._damping * self._min_curvature  # the bound lags, so aim below it
        self._rate = math.sqrt(a * (2 - a))
        # Momentum grows no faster than in Chebyshev iteration, which limits early oscillation.
        chebyshev_limit = self._sweep_count / (self._sweep_count + 4)
        self.momentum = min((1 - self._rate) / (1 + self._rate), chebyshev_limit)
        self.step_size = self._damping * (1 + self.momentum)


class StagnationDetector:
    """Detects when neither F nor the gap has reached a new minimum for too many sweeps."""

    def __init__(self, epsilon: float) -> None:
        self._epsilon, self._iterations_without_progress = epsilon, 0
        self._min_value = self._min_gap = math.inf

    def update(self, statistics: SweepStatistics, momentum: float) -> bool:
        self._iterations_without_progress += 1
        if statistics.value + 8 * self._epsilon * abs(statistics.value) < self._min_value:
            self._min_value, self._iterations_without_progress = statistics.value, 0
        if statistics.optimality_gap < 0.9 * self._min_gap:
            self._min_gap, self._iterations_without_progress = statistics.optimality_gap, 0
        return self._iterations_without_progress > 15 + 6 / (1 - momentum)


class HeavyBallSolver(Solver):
    def solve(self, problem: Any, state: SolverState, options: SolverOptions) -> None:
        damping = _INITIAL_DAMPING
        with self.device.transfer_state(state):
            while self._run_until_stagnation(problem, state, options, MomentumSchedule(damping)):
                if state.q.dtype == np.float32:  # round-off hides the remaining decrease
                    state.q = self.device.copy_values(state.q, np.float64)
                else:  # F is too far from quadratic for this step size
                    damping = max(0.5, 0.85 * damping)

    def _run_until_stagnation(
        self, problem: Problem, state: SolverState, options: SolverOptions, steps: MomentumSchedule
    ) -> bool:
        """Return True on stagnation, and False on convergence or at the iteration limit."""
        device, dtype = self.device, state.q.dtype.type
        sweep, current = device.create_sweep(problem, state.q), device.create_iterate(state.q)
        previous = device.create_iterate(device.copy_values(state.q, dtype))
        stagnation = StagnationDetector(float(np.finfo(dtype).eps))
        while True:
            statistics = sweep(current, previous, steps.step_size, steps.momentum)
            state.update(statistics, problem, options.tol)
            options.callback(state)
            if state.converged or state.iterations >= options.max_iter:
                return False
            current, previous = previous, current
            state.q, state.iterations = current.values, state.iterations + 1
            if stagnation.update(statistics, steps.momentum):
                return True
            steps.update(statistics)
