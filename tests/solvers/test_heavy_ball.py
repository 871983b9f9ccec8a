"""The default solver of the penalised models, against the float64 reference."""

import numpy as np
import pytest
from problems import assert_reaches_optimum, solve_case
from reference import Case, create_chain_case, create_random_case

from lexprop import Settings, World
from lexprop.objective.models import PENALISED_MODELS


@pytest.mark.parametrize("model", PENALISED_MODELS)
@pytest.mark.parametrize(("mu", "lam"), [(0.5, 1e-4), (0.01, 0.1), (1.0, 0.0), (0.1, 3.0)])
def test_heavy_ball_reaches_optimum(model, mu, lam):
    assert_reaches_optimum(create_random_case(0), model, mu=mu, lam=lam)


@pytest.mark.parametrize("model", PENALISED_MODELS)
def test_heavy_ball_with_counts_and_prior_reaches_optimum(model):
    case = create_random_case(1, label_count=18, has_prior=True)
    assert_reaches_optimum(case, model, mu=0.2, lam=0.01, prior_weight=0.3, counts=True)


@pytest.mark.parametrize("model", ["ugf-l1", "ujsf-l12", "ngf-l2"])
@pytest.mark.parametrize("label_count", [2, 7])
def test_heavy_ball_with_few_labels_reaches_optimum(model, label_count):
    assert_reaches_optimum(create_random_case(2, label_count=label_count), model, mu=0.3, lam=0.01)


@pytest.mark.parametrize("model", ["ugf-l1", "ujsf-l12"])
def test_heavy_ball_with_weight_ratio_of_a_million_reaches_optimum(model):
    assert_reaches_optimum(create_random_case(4, max_log_weight=3), model, mu=0.5, lam=1e-3)


@pytest.mark.parametrize("model", PENALISED_MODELS)
def test_heavy_ball_on_component_with_only_prior_reaches_optimum(model):
    case = create_random_case(7, has_prior=True)
    case.prior[-3:] = 0
    case.prior[-3, 0] = 1
    assert_reaches_optimum(case, model, mu=0.1, lam=0.01, prior_weight=0.1)


def test_heavy_ball_with_label_that_starts_at_lower_bound_converges():
    case = create_random_case(354, label_count=9, max_log_weight=0, has_prior=True)
    # Only the isolated vertex has label 0 as a seed, so elsewhere it comes from the prior.
    case.seed_scores[:, 0], case.seed_scores[-1, 0] = 0, 1
    summary, _ = solve_case(case, Settings("ujsf-l2", mu=50, lam=3e-4, prior_weight=0.1))
    assert summary["converged"]
    assert summary["iterations"] < 5000


def test_heavy_ball_on_weakly_attached_cluster_matches_its_neighbour():
    endpoints = np.array([[0, 1], [1, 2], [2, 3], [1, 3], [0, 4]])
    seed_scores = np.array([[1.0, 0], [0, 0], [0, 0], [0, 0], [0, 1.0]])
    case = Case(endpoints, np.array([0.01, 1e4, 1e4, 1e4, 0.01]), seed_scores)
    summary, q = solve_case(case, Settings(mu=1, lam=0))
    assert summary["converged"]
    np.testing.assert_allclose(q[1:4], q[[0, 0, 0]], atol=1e-3)


def test_heavy_ball_on_long_chain_interpolates_in_few_iterations():
    summary, q = solve_case(create_chain_case(300), Settings("ugf-ridge", mu=0.5, lam=0))
    assert summary["converged"]
    assert summary["iterations"] < 2000  # Jacobi's method would take 100,000
    np.testing.assert_allclose(q[:, 1], np.arange(1, 301) / 301, atol=1e-4)


@pytest.mark.parametrize("model", PENALISED_MODELS)
def test_heavy_ball_with_zero_minimum_copies_each_components_seed(model):
    seed_scores = np.zeros((6, 9))
    seed_scores[0, :4], seed_scores[3, 4:] = 0.25, 0.2
    case = Case(np.array([[0, 1], [1, 2], [3, 4], [4, 5]]), np.ones(4), seed_scores)
    summary, q = solve_case(case, Settings(model, mu=1, lam=0))
    expected = seed_scores[[0, 0, 0, 3, 3, 3]]
    assert summary["converged"]
    np.testing.assert_array_equal(q > 0, expected > 0)
    np.testing.assert_allclose(q, expected, atol=1e-5)


@pytest.mark.parametrize("scale", [1e-40, 1e40])
def test_heavy_ball_depends_only_on_product_of_mu_and_weights(scale):
    case = create_random_case(5)
    _, expected = solve_case(case, Settings(mu=0.5, lam=0.01))
    case.weights *= scale
    _, actual = solve_case(case, Settings(mu=0.5 / scale, lam=0.01))
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_heavy_ball_is_invariant_to_thread_count():
    case, settings = create_random_case(6, vertex_count=9000), Settings(mu=0.5, lam=1e-3)
    expected, actual = (solve_case(case, settings, world=World(threads=n))[1] for n in (1, 3))
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_heavy_ball_at_iteration_limit_reports_not_converged():
    summary, _ = solve_case(create_random_case(0), Settings(mu=0.5, lam=1e-4, max_iter=3))
    assert summary["iterations"] == 3
    assert not summary["converged"]
