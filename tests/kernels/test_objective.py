"""The objective's row kernels, against the reference formulas."""

import numpy as np
import pytest
from problems import build_case_problem
from reference import create_random_case

from lexprop.objective.models import PENALISED_MODELS
from lexprop.propagation.settings import Settings
from lexprop.solvers.layout import allocate_scratch, copy_aligned
from lexprop_kernels.objective.rows import compute_gradient

PARAMETERS = {"mu": 0.3, "lam": 0.05, "prior_weight": 0.2}


def evaluate_kernel(problem, measures):
    """Return F and its gradient."""
    q, objective = problem.allocate_iterate(np.float64), problem.build_kernel_input(np.float64)
    label_count = len(problem.labels)
    q[:, :label_count] = measures
    gradient = copy_aligned(q, np.float64)
    value = compute_gradient(objective, q, gradient, np.arange(len(q)), allocate_scratch(objective))
    assert not gradient[:, label_count:].any()  # the padding
    return value, gradient[:, :label_count]


@pytest.mark.parametrize("model", PENALISED_MODELS)
def test_compute_gradient_matches_reference_and_finite_differences(model):
    case, rng = create_random_case(0, label_count=19, has_prior=True), np.random.default_rng(1)
    problem = build_case_problem(case, Settings(model, **PARAMETERS))
    q = rng.uniform(0.01, 1, case.seed_scores.shape)
    value, gradient = evaluate_kernel(problem, q)
    expected_value, expected_gradient = case.evaluate_objective(q, model, **PARAMETERS)
    assert value == pytest.approx(expected_value, rel=1e-6)  # weights are stored in float32
    np.testing.assert_allclose(gradient, expected_gradient, rtol=1e-5, atol=1e-5)
    for step in 1e-6 * rng.normal(size=(5, *q.shape)):
        difference = evaluate_kernel(problem, q + step)[0] - evaluate_kernel(problem, q - step)[0]
        assert difference / 2 == pytest.approx(np.vdot(gradient, step), rel=1e-5)


def test_compute_gradient_of_jensen_shannon_at_lower_bound_is_finite():
    case = create_random_case(0, has_prior=True)
    problem = build_case_problem(case, Settings("ujsf-l1", **PARAMETERS))
    value, gradient = evaluate_kernel(problem, np.maximum(case.seed_scores, problem.lower_bound))
    expected_value, _ = case.evaluate_objective(case.seed_scores, "ujsf-l1", **PARAMETERS)
    assert np.isfinite(gradient).all()
    assert value == pytest.approx(expected_value, rel=1e-6)
