"""The table of models, with their parameters and capabilities.

Terms and equations are imported on use, so that `--help` can list the models without numba.
"""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, ClassVar

from lexprop.errors import InputError

type ParameterDefaults = dict[str, float | None]
"""A model's fields of `Settings`, and their defaults. A default of None is tuned."""


@dataclass(frozen=True)
class PenalisedModel:
    """A divergence and a penalty, minimised over measures or, with `is_simplex`, distributions."""

    divergence_name: str
    penalty_name: str
    is_simplex: bool = False
    defaults: ClassVar[ParameterDefaults] = {"mu": None, "lam": None}
    is_linear: ClassVar[bool] = False
    accepts_prior: ClassVar[bool] = True
    accepts_warm_start: ClassVar[bool] = True
    damping_key: ClassVar[None] = None

    @property
    def divergence(self) -> Any:
        return resolve_name(f"lexprop_kernels.objective.divergences:{self.divergence_name}")()

    @property
    def penalty(self) -> Any:
        return resolve_name(f"lexprop_kernels.objective.penalties:{self.penalty_name}")()

    @property
    def is_separable(self) -> bool:
        """Whether the labels are independent, and so can be solved in batches."""
        return not (self.is_simplex or self.penalty.get_coupling())


@dataclass(frozen=True)
class LinearModel:
    """One sparse linear system for each label, from a function of `linear_models`."""

    builder_name: str
    defaults: ParameterDefaults = field(default_factory=dict)
    is_separable: bool = True
    accepts_warm_start: bool = True
    damping_key: str | None = None  # the stored key of α, if q = α D^-½ W D^-½ q + (1 − α) r
    is_linear: ClassVar[bool] = True
    is_simplex: ClassVar[bool] = False
    accepts_prior: ClassVar[bool] = False

    @property
    def build_equations(self) -> Any:
        return resolve_name(f"lexprop.objective.linear_models:{self.builder_name}")


type Model = PenalisedModel | LinearModel

_DIVERGENCES = {"ugf": "Gaussian", "ujsf": "JensenShannon"}
_PENALTIES = {"l2": "L2", "l1": "L1", "l12": "L12", "ridge": "Ridge"}
PENALISED_MODELS = {
    f"{prefix}-{suffix}": PenalisedModel(divergence, penalty)
    for prefix, divergence in _DIVERGENCES.items()
    for suffix, penalty in _PENALTIES.items()
} | {
    "ngf-l2": PenalisedModel("Gaussian", "L2", is_simplex=True),
    "nklf-me": PenalisedModel("KullbackLeibler", "NegativeEntropy", is_simplex=True),
}
LINEAR_MODELS = {
    "harmonic": LinearModel("build_harmonic"),
    "spreading": LinearModel("build_spreading", {"alpha": None}, damping_key="alpha"),
    "mad": LinearModel("build_modified_adsorption", {"mu": 0.01, "lam": 0.01, "beta": 2.0}),
    "adsorption": LinearModel("build_adsorption", {"mu": 1.0, "lam": 0.01, "beta": 2.0}),
    "poisson": LinearModel("build_poisson", is_separable=False, accepts_warm_start=False),
}
MODELS: dict[str, Model] = {**PENALISED_MODELS, **LINEAR_MODELS}


def get_model(name: str) -> Model:
    if name not in MODELS:
        raise InputError(f"no model is named {name!r}; the models are {', '.join(MODELS)}")
    return MODELS[name]
