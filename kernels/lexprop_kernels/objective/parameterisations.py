"""The coordinates x in which the solver steps: the measure q itself, or √q.

Entropic divergences have unbounded derivatives at q = 0, and are nearly quadratic in √q.
"""

import math

import numpy as np

from lexprop_kernels.objective.terms import Strategy
from lexprop_kernels.simd.vector import (
    SimdVector,
    broadcast,
    load,
    maximum,
    reduce_max,
    reduce_sum,
    select_greater,
    sqrt,
    store,
)

ZERO = 1e-18  # an entry this small counts as zero; its square is still a normal float32
_HUGE = 1e30


class IdentityParameterisation(Strategy):
    """x = q."""

    lower_bound = 0.0  # of an entry of q

    def to_coordinate(self, q: SimdVector) -> SimdVector:
        return q

    def to_measure(self, x: SimdVector) -> SimdVector:
        """Return the feasible measure that is nearest to x."""
        return select_greater(x, ZERO, x, 0)

    def clip_step(self, target: SimdVector, x: SimdVector) -> SimdVector:
        return target

    def get_metric(self, q: SimdVector) -> SimdVector:
        """Return (dq/dx)², up to a constant."""
        return broadcast(q, 1)

    def apply_chain_rule(
        self, x: SimdVector, gradient: SimdVector, hessian: SimdVector
    ) -> tuple[SimdVector, SimdVector]:
        """Convert derivatives by q to derivatives by x."""
        return gradient, hessian

    def compute_free_metric(self, q: SimdVector, gradient: SimdVector) -> SimdVector:
        """Return the metric, or 0 for the entries whose bound is active."""
        return select_greater(maximum(q, 0 - gradient), 0, 1, 0)

    def accumulate_dual_norm(self, accumulator: SimdVector, gradient: SimdVector) -> SimdVector:
        return maximum(accumulator, 0 - gradient)

    def bound_linear_decrease(self, accumulator: SimdVector, max_mass: float) -> float:
        """Return the maximum of −gradient·x over the measures of at most `max_mass`."""
        return max_mass * reduce_max(accumulator)

    def project_to_simplex(
        self, x: np.ndarray, lane_mask: np.ndarray, zero: SimdVector, width: int
    ) -> None:
        """Project the row x so that its measure sums to 1, here by Michelot's algorithm."""
        shift, previous_count = -_HUGE, _HUGE
        while True:
            active_sum = active_count = zero
            for y in range(0, x.shape[1], width):
                row = load(x, 0, y, zero)
                is_active = select_greater(row, shift, load(lane_mask, 0, y, zero), 0)
                active_sum += is_active * row
                active_count += is_active
            if not 0 < reduce_sum(active_count) < previous_count:
                break
            previous_count = reduce_sum(active_count)
            shift = (reduce_sum(active_sum) - 1) / previous_count
        for y in range(0, x.shape[1], width):
            store(x, 0, y, (load(x, 0, y, zero) - shift) * load(lane_mask, 0, y, zero))


class SqrtParameterisation(IdentityParameterisation):
    """x = √q."""

    lower_bound = ZERO

    def to_coordinate(self, q: SimdVector) -> SimdVector:
        return sqrt(q)

    def to_measure(self, x: SimdVector) -> SimdVector:
        return maximum(x * x, ZERO)

    def clip_step(self, target: SimdVector, x: SimdVector) -> SimdVector:
        # The gradient by x vanishes at 0, so an entry that overshot to 0 would be slow to recover.
        return maximum(target, 0.25 * x)

    def get_metric(self, q: SimdVector) -> SimdVector:
        return q

    def apply_chain_rule(
        self, x: SimdVector, gradient: SimdVector, hessian: SimdVector
    ) -> tuple[SimdVector, SimdVector]:
        return 2 * x * gradient, 4 * hessian + 2 * maximum(gradient, 0)

    def compute_free_metric(self, q: SimdVector, gradient: SimdVector) -> SimdVector:
        return q

    def accumulate_dual_norm(self, accumulator: SimdVector, gradient: SimdVector) -> SimdVector:
        descent = maximum(0 - gradient, 0)
        return accumulator + descent * descent

    def bound_linear_decrease(self, accumulator: SimdVector, max_mass: float) -> float:
        return math.sqrt(max_mass * reduce_sum(accumulator))

    def project_to_simplex(
        self, x: np.ndarray, lane_mask: np.ndarray, zero: SimdVector, width: int
    ) -> None:
        mass = zero
        for y in range(0, x.shape[1], width):
            row = load(x, 0, y, zero)
            mass += row * row * load(lane_mask, 0, y, zero)
        scale = 1 / math.sqrt(reduce_sum(mass))
        for y in range(0, x.shape[1], width):
            store(x, 0, y, load(x, 0, y, zero) * load(lane_mask, 0, y, zero) * scale)
