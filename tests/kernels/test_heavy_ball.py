"""The kernel of one sweep."""

import numpy as np
import pytest
from problems import build_case_problem, create_fixed_settings
from reference import Case, create_chain_case, create_random_case

from lexprop.objective.models import PENALISED_MODELS
from lexprop.solvers.base import Device
from lexprop.solvers.layout import copy_aligned

PARAMETERS = {"mu": 0.3, "lam": 0.05, "prior_weight": 0.2}


def copy_with_full_supports(values):
    return Device().create_iterate(copy_aligned(values, np.float32))


@pytest.mark.parametrize("model", PENALISED_MODELS)
def test_sweep_optimality_gap_bounds_distance_to_minimum(model):
    case = create_random_case(2, has_prior=True)
    problem = build_case_problem(case, create_fixed_settings(model, **PARAMETERS))
    minimum, q = case.minimise_objective(model, **PARAMETERS), problem.create_initial_iterate()
    sweep, current, previous = problem.create_sweep(q), *map(copy_with_full_supports, (q, q))
    for _ in range(25):
        statistics = sweep(current, previous, 0.8, 0.0)
        assert statistics.value - minimum <= statistics.optimality_gap + 1e-6 * abs(minimum)
        current, previous = previous, current


@pytest.mark.parametrize("label_count", [70, 1100])
@pytest.mark.parametrize("model", ["ugf-l1", "ugf-l12", "ugf-l2", "ujsf-l1"])
def test_sweep_that_skips_zero_blocks_matches_full_sweep(model, label_count):
    endpoints = create_chain_case(2 * label_count).endpoints
    weights = np.random.default_rng(label_count).uniform(0.5, 2, len(endpoints))
    seed_scores, prior = np.zeros((2, 2 * label_count, label_count))
    seed_scores[::2], prior[5, -1] = np.eye(label_count), 1
    case = Case(endpoints, weights, seed_scores, prior)
    problem = build_case_problem(case, create_fixed_settings(model, **PARAMETERS))
    q = problem.allocate_iterate(np.float32)
    sweep, current, previous = problem.create_sweep(q), *map(copy_with_full_supports, (q, q))
    for _ in range(12):
        expected = copy_with_full_supports(previous.values)
        statistics = sweep(copy_with_full_supports(current.values), expected, 0.9, 0.4)
        assert sweep(current, previous, 0.9, 0.4) == pytest.approx(statistics, rel=1e-5)
        np.testing.assert_allclose(previous.values, expected.values, rtol=1e-5, atol=1e-17)
        current, previous = previous, current
