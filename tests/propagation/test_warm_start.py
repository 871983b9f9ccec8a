"""A solve that starts from a previous solution."""

import numpy as np
import pytest
from reference import Case, create_planted_case

from lexprop import Settings, propagate


@pytest.fixture(scope="module", params=["ugf-l1", "ujsf-l12", "ngf-l2", "harmonic", "spreading"])
def solved_case(request):
    case, _ = create_planted_case(0, label_count=11)
    return case, propagate(case.graph, case.seeds, Settings(request.param))


def test_warm_start_on_same_inputs_skips_tuning_and_halves_iterations(solved_case):
    case, previous = solved_case
    warm = propagate(case.graph, case.seeds, Settings(previous.settings.model), start=previous)
    assert warm.settings == previous.settings
    assert warm.tuning is None
    assert warm.summary["iterations"] < previous.summary["iterations"] / 2


def test_warm_start_on_changed_inputs_reaches_cold_start_optimum(solved_case):
    case, previous = solved_case
    # One seed is removed, and a new vertex is a seed with a new label.
    r = np.zeros((601, 12))
    r[:600, :11], r[600, 11] = case.seed_scores, 1
    r[np.flatnonzero(r.any(1))[0]] = 0
    changed = Case(np.vstack([case.endpoints, [0, 600]]), np.r_[case.weights, 1], r)
    cold, warm = (
        propagate(changed.graph, changed.seeds, previous.settings, start=start)
        for start in (None, previous)
    )
    assert warm.summary["objective"] == pytest.approx(cold.summary["objective"], rel=1e-4)
    actual, expected = changed.get_measures(warm.result()), changed.get_measures(cold.result())
    np.testing.assert_allclose(actual, expected, atol=5e-3)
