"""The solver of the linear models, against exact solutions."""

from fractions import Fraction

import numpy as np
import pytest
from problems import estimate_case_bytes, read_measures, solve_case, write_case
from reference import Case, create_chain_case, create_random_case

from lexprop import Settings


def solve_harmonic_exactly(case):
    """Run Gauss-Jordan elimination in rational arithmetic."""
    n, label_count = case.seed_scores.shape
    rows = np.full((n, n + label_count), Fraction(0))
    for (a, b), weight in zip(case.endpoints, map(Fraction, case.weights), strict=True):
        rows[[a, b], [a, b]] += weight
        rows[[a, b], [b, a]] -= weight
    for i in np.flatnonzero(case.is_seed):
        rows[i] = list(map(Fraction, np.r_[np.eye(n)[i], case.seed_scores[i]]))
    for i in range(n):
        pivot_row = rows[i] / rows[i, i]
        rows -= np.outer(rows[:, i], pivot_row)
        rows[i] = pivot_row
    return rows[:, n:].astype(float)


def create_bridged_cliques(bridge_weight, label_count=2):
    """Create three cliques in a row, joined by edges of decreasing weight. The first has seeds."""
    rng, size = np.random.default_rng(0), 6
    clique = np.column_stack(np.triu_indices(size, 1))
    endpoints = np.vstack([clique, clique + size, clique + 2 * size, [[0, 6], [1, 7], [8, 12]]])
    bridge_weights = [9 * bridge_weight, bridge_weight, bridge_weight**1.2]
    seed_scores = np.zeros((3 * size, label_count))
    seed_scores[0, 0], seed_scores[1, 1:] = 1, 1 / (label_count - 1)
    return Case(endpoints, np.r_[rng.integers(1, 9, 3 * len(clique)), bridge_weights], seed_scores)


@pytest.mark.parametrize("bridge_weight", [1e-3, 1e-5, 1e-9, 1e-16])
def test_linear_solver_on_weakly_attached_cliques_matches_exact_solution(bridge_weight):
    case = create_bridged_cliques(bridge_weight)
    summary, q = solve_case(case, Settings("harmonic"))
    assert summary["converged"]
    np.testing.assert_allclose(q, solve_harmonic_exactly(case), atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_linear_solver_with_large_weight_ratio_matches_exact_solution(seed):
    case = create_random_case(seed, vertex_count=16, max_log_weight=6)
    star = np.column_stack([np.zeros(15, int), np.arange(1, 16)])  # makes the graph connected
    endpoints, rows = np.unique(np.vstack([case.endpoints, star]), axis=0, return_index=True)
    case = Case(endpoints, np.r_[case.weights, np.full(15, 1e-9)][rows], case.seed_scores)
    _, q = solve_case(case, Settings("harmonic", counts=True))
    np.testing.assert_allclose(q, solve_harmonic_exactly(case), atol=1e-4)


def test_linear_solver_with_one_dominant_edge_converges_on_other_vertices():
    endpoints = np.array([[0, 1], [0, 2], [2, 3], [3, 4], [4, 5], [5, 1]])
    case = Case(endpoints, np.r_[1e8, np.ones(5)], np.eye(6, 2))
    summary, q = solve_case(case, Settings("harmonic"))
    assert summary["converged"]
    np.testing.assert_allclose(q[2:, 1], [0.2, 0.4, 0.6, 0.8], atol=2e-3)


def test_linear_solver_on_chain_interpolates():
    summary, q = solve_case(create_chain_case(300), Settings("harmonic"))
    assert summary["converged"]
    np.testing.assert_allclose(q[:, 1], np.arange(300) / 299, atol=1e-4)


@pytest.mark.parametrize("vertex_count", [300, 5000])
@pytest.mark.parametrize("model", ["harmonic", "poisson"])
def test_linear_solver_on_chain_converges_in_few_sweeps(model, vertex_count):
    summary, q = solve_case(create_chain_case(vertex_count), Settings(model))
    assert summary["converged"]
    assert summary["iterations"] < 50
    np.testing.assert_array_equal(q.argmax(axis=1), np.repeat([0, 1], vertex_count // 2))


def test_linear_solver_without_memory_for_factor_reports_not_converged():
    case = create_bridged_cliques(1e-9)
    summary, _ = solve_case(case, Settings("harmonic", memory=estimate_case_bytes(case, 2)))
    assert not summary["converged"]


def test_linear_solver_on_three_ranks_with_many_labels_matches_exact_solution(cli, tmp_path):
    case, output = create_bridged_cliques(1e-9, label_count=19), tmp_path / "result.h5"
    cli("propagate", *write_case(case, tmp_path), "-o", output, "--model", "harmonic", ranks=3)
    np.testing.assert_allclose(read_measures(case, output), solve_harmonic_exactly(case), atol=1e-4)
