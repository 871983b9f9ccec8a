"""The table of models."""

import pytest
from numba.core.caching import NullCache
from problems import assert_reaches_optimum
from reference import PENALTIES, create_random_case

from lexprop.errors import InputError
from lexprop.objective.models import MODELS, PenalisedModel, get_model
from lexprop_kernels.objective import penalties
from lexprop_kernels.objective.terms import Penalty
from lexprop_kernels.solvers.heavy_ball import sweep_rows


class ExampleCubic(Penalty):
    """ψ(q) = Σ q³."""

    def evaluate(self, q, mass, label_count):
        return q * q * q, 3 * q * q, 6 * q


def test_new_penalty_with_only_class_and_table_entry_reaches_optimum(monkeypatch):
    monkeypatch.setattr(penalties, "ExampleCubic", ExampleCubic, raising=False)
    monkeypatch.setitem(MODELS, "ugf-cubic", PenalisedModel("Gaussian", "ExampleCubic"))
    monkeypatch.setitem(PENALTIES, "cubic", lambda q: ((q**3).sum(), 3 * q**2))  # the reference
    monkeypatch.setattr(sweep_rows, "_cache", NullCache())  # its key does not cover this file
    assert_reaches_optimum(create_random_case(0), "ugf-cubic", mu=0.3, lam=0.5)


def test_get_model_with_unknown_name_lists_models():
    with pytest.raises(InputError, match=r"no model is named 'ugf'; .*ugf-l1"):
        get_model("ugf")
