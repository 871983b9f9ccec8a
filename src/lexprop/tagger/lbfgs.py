"""L-BFGS in float32, with a diagonal preconditioner and a backtracking line search.

SciPy's accepts no preconditioner, and with a million weights its updates cost more than the loss.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import saxpy

from lexprop.parallel.world import World

_HISTORY_SIZE, _MAX_BACKTRACKS, _ARMIJO_FACTOR = 5, 8, 1e-4

type Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # value and gradient, on every rank


class _Correction(NamedTuple):
    s: np.ndarray  # the step
    y: np.ndarray  # the change in the gradient
    curvature: float  # sᵀy


def _compute_step(gradient: np.ndarray, history: deque, diagonal: np.ndarray) -> np.ndarray:
    """Apply the inverse Hessian approximation to `-gradient`, by the two-loop recursion."""
    step, alphas = -gradient, []
    for s, y, curvature in reversed(history):
        alphas.append(s @ step / curvature)
        saxpy(y, step, a=-alphas[-1])
    step *= diagonal
    if history:
        step *= history[-1].curvature / (history[-1].y @ (diagonal * history[-1].y))
    for (s, y, curvature), alpha in zip(history, reversed(alphas), strict=True):
        saxpy(s, step, a=alpha - y @ step / curvature)
    return step


def minimise_lbfgs(
    loss: Loss, x: np.ndarray, diagonal: np.ndarray, *, max_iter: int, tol: float, world: World
) -> np.ndarray:
    """Iterate from `x` until a step's decrease of `loss` is under `tol` times the total decrease.

    `diagonal` approximates the inverse Hessian. The loss never increases.
    """
    value, gradient = loss(x)
    initial_value, history = value, deque[_Correction](maxlen=_HISTORY_SIZE)
    for _ in range(max_iter):
        step = _compute_step(gradient, history, diagonal)
        for _ in range(_MAX_BACKTRACKS):
            # Ranks may round a dot product differently, and must all take the same branch.
            derivative = world.allgather(float(gradient @ step))[0]
            new_value, new_gradient = loss(new_x := x + step)
            if new_value < value + _ARMIJO_FACTOR * min(derivative, 0):
                break
            quadratic_minimiser = -derivative / (2 * (new_value - value - derivative) + 1e-30)
            step *= min(0.5, max(0.1, quadratic_minimiser))
        else:
            break
        gradient_change = new_gradient - gradient
        if (curvature := float(step @ gradient_change)) > 0:
            history.append(_Correction(step, gradient_change, curvature))
        x, gradient, decrease, value = new_x, new_gradient, value - new_value, new_value
        if decrease < tol * (initial_value - value):
            break
    return x
