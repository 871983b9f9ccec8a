"""The tagger's L-BFGS on problems with known solutions, and against SciPy's."""

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der

from lexprop.parallel.world import World
from lexprop.tagger.lbfgs import minimise_lbfgs


def minimise(loss, start, max_iter, tol=0.0, diagonal=None):
    start = np.asarray(start, np.float32)
    diagonal = np.ones_like(start) if diagonal is None else diagonal.astype(np.float32)
    return minimise_lbfgs(loss, start, diagonal, max_iter=max_iter, tol=tol, world=World())


def create_quadratic(hessian, solution):
    def evaluate_loss(x):
        gradient = hessian @ (x - solution)
        return float((x - solution) @ gradient / 2), gradient.astype(np.float32)

    return evaluate_loss


def generate_quadratic(seed):
    """Return a 30-dimensional quadratic with a condition number of 100, and its minimiser."""
    rng = np.random.default_rng(seed)
    basis, solution = np.linalg.qr(rng.standard_normal((30, 30)))[0], rng.standard_normal(30)
    return create_quadratic(basis * np.geomspace(1, 100, 30) @ basis.T, solution), solution


def evaluate_rosenbrock(x):
    return float(rosen(x.astype(float))), rosen_der(x.astype(float)).astype(x.dtype)


@pytest.mark.parametrize("seed", range(3))
def test_lbfgs_on_quadratic_reaches_known_solution(seed):
    loss, solution = generate_quadratic(seed)
    np.testing.assert_allclose(minimise(loss, np.zeros(30), max_iter=80), solution, atol=1e-4)


def test_lbfgs_with_exact_preconditioner_converges_in_one_iteration():
    curvatures, solution = np.geomspace(1, 1e5, 10), np.arange(1.0, 11.0)
    loss = create_quadratic(np.diag(curvatures), solution)
    actual = minimise(loss, np.zeros(10), max_iter=1, diagonal=1 / curvatures)
    np.testing.assert_allclose(actual, solution, rtol=1e-6)


@pytest.mark.parametrize("start", [[-1.2, 1.0], [2.0, -1.0], [0.0] * 10], ids=["2a", "2b", "10"])
def test_lbfgs_on_rosenbrock_matches_scipy(start):
    expected = minimize(evaluate_rosenbrock, start, jac=True, method="L-BFGS-B", tol=1e-12).x
    np.testing.assert_allclose(minimise(evaluate_rosenbrock, start, 200), expected, atol=1e-3)


def test_lbfgs_on_rosenbrock_decreases_loss_at_every_iteration():
    values = [rosen(minimise(evaluate_rosenbrock, [-1.2, 1.0], count)) for count in range(20)]
    assert np.all(np.diff(values) < 0)


def test_lbfgs_with_tolerance_stops_at_first_small_decrease():
    loss, start = generate_quadratic(0)[0], np.zeros(30)
    iterates = [minimise(loss, start, count) for count in range(30)]
    values = np.array([loss(x)[0] for x in iterates])
    stop = 1 + np.flatnonzero(-np.diff(values) < 1e-3 * (values[0] - values[1:]))[0]
    assert np.array_equal(minimise(loss, start, 100, tol=1e-3), iterates[stop])


def test_lbfgs_with_failed_line_search_returns_start():
    def negate_gradient(x):
        return float(x @ x), -2 * x

    assert minimise(negate_gradient, [1.0, 2.0], 10).tolist() == [1.0, 2.0]
