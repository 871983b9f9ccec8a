from dataclasses import replace

import pytest
from problems import assert_reaches_optimum, solve_case
from reference import create_random_case

from lexprop import InputError, Settings
from lexprop.objective.models import PENALISED_MODELS
from lexprop.solvers import lbfgsb

SETTINGS = Settings(mu=0.5, lam=1e-4, solver="lbfgsb")
UNNORMALISED_MODELS = [name for name, model in PENALISED_MODELS.items() if not model.is_simplex]


@pytest.mark.parametrize("model", UNNORMALISED_MODELS)
def test_lbfgsb_reaches_optimum(model):
    assert_reaches_optimum(create_random_case(3), model, solver="lbfgsb", mu=0.3, lam=0.01)


def test_lbfgsb_at_iteration_limit_reports_not_converged():
    summary, _ = solve_case(create_random_case(0), replace(SETTINGS, max_iter=3))
    assert summary["iterations"] == 3
    assert not summary["converged"]


def test_lbfgsb_after_failed_line_search_reports_not_converged(monkeypatch):
    original_evaluate = lbfgsb.ScaledVariables.evaluate

    def negate_gradient(self):
        value, gradient = original_evaluate(self)
        return value, -gradient

    monkeypatch.setattr(lbfgsb.ScaledVariables, "evaluate", negate_gradient)
    summary, _ = solve_case(create_random_case(0), SETTINGS)
    assert not summary["converged"]
    assert summary["iterations"] < 5


def test_lbfgsb_with_too_many_variables_raises(monkeypatch):
    assert pytest.approx(85.9e6, rel=1e-3) == lbfgsb.MAX_VARIABLE_COUNT
    monkeypatch.setattr(lbfgsb, "MAX_VARIABLE_COUNT", 439)
    with pytest.raises(InputError, match=r"is 440, .*solver='auto'"):
        solve_case(create_random_case(0), SETTINGS)
