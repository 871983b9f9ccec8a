"""The linear models, against scikit-learn, GraphLearning and a dense version of Junto's update."""

import numpy as np
import pytest
from problems import create_fixed_settings, solve_case
from reference import Case, create_chain_case, create_planted_case, create_random_case
from scipy.sparse import csr_matrix
from scipy.special import entr, softmax
from sklearn.semi_supervised import LabelPropagation, LabelSpreading

from lexprop.objective.models import LINEAR_MODELS

CLASS_PROPORTIONS = np.array([0.4, 0.3, 0.2, 0.1])


@pytest.fixture(scope="module")
def case():
    return create_planted_case(0, vertex_count=300, seed_count=30)[0]


@pytest.fixture
def graphlearning():
    """Its models. It needs a C compiler, so only `.ci/run` installs it."""
    return pytest.importorskip("graphlearning").ssl


def solve_model(case, model, class_priors=None, **overrides):
    settings = create_fixed_settings(model, **overrides)
    summary, q = solve_case(case, settings, class_priors=class_priors)
    assert summary["converged"]
    return q


def build_adjacency(case):
    weights = np.zeros((len(case.names), len(case.names)))
    weights[tuple(case.endpoints.T)] = case.weights
    return weights + weights.T


def normalise_rows(matrix):
    return matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-300)


def get_seed_rows_and_labels(case):
    return np.flatnonzero(case.is_seed), case.seed_scores[case.is_seed].argmax(axis=1)


def fit_sklearn(estimator_type, case, **options):
    weights, y = build_adjacency(case), np.where(case.is_seed, case.seed_scores.argmax(axis=1), -1)
    estimator = estimator_type(kernel=lambda *_: weights, max_iter=10_000, tol=1e-9, **options)
    return estimator.fit(np.zeros((len(y), 1)), y).label_distributions_


def iterate_junto(case, algorithm, mu1, mu2, mu3, beta):
    """Return the fixed point of Junto's update. Its dummy label is the last column of `q`."""
    weights = build_adjacency(case)
    entropy = entr(normalise_rows(weights)).sum(axis=1) / np.log(2)
    p_continue = np.log(beta) / np.log(beta + entropy)
    p_inject = case.is_seed * (1 - p_continue) * np.sqrt(entropy)
    is_leaf_seed = case.is_seed & (p_inject == 0)
    p_continue[is_leaf_seed], p_inject[is_leaf_seed] = 0.01, 0.99
    p_continue, p_inject = np.array([p_continue, p_inject]) / np.maximum(p_continue + p_inject, 1)
    p_abandon = np.maximum(1 - p_continue - p_inject, 0)
    q = injected = np.c_[mu1 * p_inject[:, None] * case.seed_scores, mu3 * p_abandon]
    mad_weights = mu2 * weights * np.add.outer(p_continue, p_continue)
    mad_diagonal = mu1 * p_inject + mad_weights.sum(axis=1) + mu3
    for _ in range(3000):
        if algorithm == "mad":
            q = (injected + mad_weights @ q) / mad_diagonal[:, None]
        else:
            q = normalise_rows(injected + normalise_rows(weights @ q))
    return q[:, :-1]


def predict_with_class_priors(case, model):
    priors = {f"y{y:02}": 10 * proportion for y, proportion in enumerate(CLASS_PROPORTIONS)}
    q = solve_model(case, model, class_priors=priors)
    return np.where(case.is_seed[:, None], case.seed_scores, q).argmax(axis=1)


def test_harmonic_matches_sklearn(case):
    expected = fit_sklearn(LabelPropagation, case)
    np.testing.assert_allclose(solve_model(case, "harmonic"), expected, atol=1e-4)


def test_harmonic_matches_graphlearning(case, graphlearning):
    estimator = graphlearning.laplace(csr_matrix(build_adjacency(case)))
    expected = estimator.fit(*get_seed_rows_and_labels(case))
    np.testing.assert_allclose(solve_model(case, "harmonic"), expected, atol=1e-4)


@pytest.mark.parametrize("alpha", [0.01, 0.2, 0.9, 0.99])
def test_spreading_matches_sklearn(case, alpha):
    actual = normalise_rows(solve_model(case, "spreading", alpha=alpha))
    np.testing.assert_allclose(actual, fit_sklearn(LabelSpreading, case, alpha=alpha), atol=2e-3)


def test_spreading_far_from_seeds_has_small_relative_error():
    case = create_chain_case(30)
    weights = build_adjacency(case)
    normalised_weights = weights / np.sqrt(np.outer(weights.sum(axis=0), weights.sum(axis=0)))
    expected = 0.8 * np.linalg.solve(np.eye(30) - 0.2 * normalised_weights, case.seed_scores)
    q, masses = solve_model(case, "spreading", alpha=0.2), expected.sum(axis=1, keepdims=True)
    assert masses.min() < 1e-13
    np.testing.assert_allclose(q / masses, expected / masses, atol=5e-3)


def test_poisson_matches_softmax_of_graphlearning(case, graphlearning):
    estimator = graphlearning.poisson(csr_matrix(build_adjacency(case)), tol=1e-9)
    x = estimator.fit(*get_seed_rows_and_labels(case))
    temperature = x.max(axis=1).mean() / (1 + np.log(4))
    np.testing.assert_allclose(solve_model(case, "poisson"), softmax(x / temperature, 1), atol=1e-3)


@pytest.mark.parametrize(
    ("model", "parameters", "junto_parameters"),
    [
        ("mad", {}, (1, 0.01, 0.01, 2)),
        ("mad", {"mu": 0.5, "lam": 0.1, "beta": 3}, (2, 1, 0.2, 3)),
        ("adsorption", {}, (1, 1, 0.01, 2)),
        ("adsorption", {"mu": 0.5, "lam": 0.1}, (2, 7, 0.2, 2)),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_adsorption_models_match_junto(seed, model, parameters, junto_parameters):
    case = create_random_case(seed, label_count=19)
    case.seed_scores[-2, 0] = 1  # a seed with one neighbour
    q = solve_model(case, model, counts=True, **parameters)
    np.testing.assert_allclose(q, iterate_junto(case, model, *junto_parameters), atol=5e-4)


@pytest.mark.parametrize("model", LINEAR_MODELS)
def test_linear_model_on_disconnected_graph_solves_components_independently(model):
    first_case = create_planted_case(1, vertex_count=60, seed_count=9)[0]
    second_case = create_planted_case(2, vertex_count=60, seed_count=20)[0]
    extra = np.zeros((6, 4))  # a seed and its neighbour, an isolated seed, and three unreached
    extra[0, 2] = extra[2, 1] = 1
    union_case = Case(
        np.vstack([first_case.endpoints, second_case.endpoints + 60, [[120, 121], [123, 124]]]),
        np.r_[first_case.weights, 50 * second_case.weights, 1, 1],
        np.vstack([first_case.seed_scores, second_case.seed_scores, extra]),
    )
    q = solve_model(union_case, model, tol=1e-6)
    np.testing.assert_allclose(q[:60], solve_model(first_case, model), atol=1e-3)
    np.testing.assert_array_equal(q[120:] > 0, extra[[0, 0, 2, 3, 4, 5]] > 0)


@pytest.mark.parametrize("model", ["harmonic", "spreading", "adsorption", "poisson"])
def test_linear_model_is_invariant_to_weight_scale(model):
    case = create_random_case(1, max_log_weight=3)
    expected = solve_model(case, model)
    case.weights *= 1e30
    np.testing.assert_allclose(solve_model(case, model), expected, atol=1e-3)


@pytest.mark.parametrize("model", ["harmonic", "poisson"])
def test_class_priors_set_proportions_of_predicted_labels(case, model):
    predicted = predict_with_class_priors(case, model)
    np.testing.assert_allclose(np.bincount(predicted) / 300, CLASS_PROPORTIONS, atol=0.004)


def test_harmonic_with_class_priors_matches_graphlearning(case, graphlearning):
    weights = csr_matrix(build_adjacency(case))
    estimator = graphlearning.laplace(weights, class_priors=CLASS_PROPORTIONS)
    expected = estimator.fit_predict(*get_seed_rows_and_labels(case))
    assert np.mean(predict_with_class_priors(case, "harmonic") == expected) > 0.98
