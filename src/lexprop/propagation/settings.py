"""The settings of a solve. The declarations in `Settings` are the one table of parameters."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from lexprop.errors import InputError, format_parameter
from lexprop.objective.models import MODELS
from lexprop.solvers.selection import find_solver_entry

TUNING_TOL = 1e-2  # the gap overstates the error: held-out scores are stable at this one


class Domain(NamedTuple):
    description: str
    contains: Callable[[float], bool]


POSITIVE = Domain("a number above 0", lambda x: 0 < x < math.inf)
NON_NEGATIVE = Domain("a number, 0 or more", lambda x: 0 <= x < math.inf)
OPEN_UNIT_INTERVAL = Domain("a number above 0 and under 1", lambda x: 0 < x < 1)
ABOVE_ONE = Domain("a number above 1", lambda x: 1 < x < math.inf)


class Parameter(NamedTuple):
    """A model parameter. Its flag, JSON key, validation and tuning all follow from this."""

    key: str  # in JSON and stored files
    domain: Domain
    description: str
    grid: tuple[float, ...] = ()  # the values that tuning tries, in a linear model
    fallback: float | None = None  # used in place of `grid` when there are too few seeds

    @property
    def flag(self) -> str:
        return f"--{self.key.replace('_', '-')}"


def _declare(*description: Any) -> Any:
    return field(default=None, metadata={"parameter": Parameter(*description)})


_ALPHA_GRID = 0.2, 0.5, 0.8, 0.9, 0.95, 0.99


@dataclass(frozen=True)
class Settings:
    """A model, its parameters and its solver.

    A parameter that is None is tuned on held-out seeds, except that `mad` and `adsorption` have
    fixed defaults.

    Parameters
    ----------
    model
        The name of a model in docs/models.md.
    mu, lam, prior_weight
        The weights of the edges, of the penalty and of the prior. A seed's weight is 1.
    solver
        `auto`, or the paper's `lbfgsb`.
    tol
        Stop once the optimality gap is at most this fraction of the objective.
    max_iter
        Stop after this many iterations, without converging.
    counts
        Use the seeds' scores as they are, and do not scale them to sum to 1.
    memory
        The bytes for all the ranks of a node. By default, what the job has.
    alpha
        For `spreading`: the fraction of a measure that comes from the neighbours.
    beta
        For `mad` and `adsorption`: a higher value makes walks longer.
    device
        `cpu` or `cuda`.

    Raises
    ------
    InputError
        If a value is out of range, or the solver does not support the model or the device.
    """

    model: str = "ugf-l1"
    mu: float | None = _declare("mu", POSITIVE, "the edges' weight")
    lam: float | None = _declare("lambda", NON_NEGATIVE, "the penalty's weight")
    prior_weight: float | None = _declare(
        "prior_weight", POSITIVE, "the prior's weight; a seed's is 1"
    )
    solver: str = "auto"
    tol: float = 1e-4
    max_iter: int = 100_000
    counts: bool = False
    memory: int | None = None
    alpha: float | None = _declare(
        "alpha",
        OPEN_UNIT_INTERVAL,
        "for spreading: the fraction of a measure that comes from the neighbours",
        _ALPHA_GRID,
        0.9,
    )
    beta: float | None = _declare("beta", ABOVE_ONE, "for mad and adsorption (default: 2)")
    device: str = "cpu"

    def __post_init__(self) -> None:
        find_solver_entry(self.solver, self.model, self.device)
        domains = {name: parameter.domain for name, parameter in PARAMETERS.items()}
        domains |= {"tol": POSITIVE, "memory": POSITIVE, "max_iter": NON_NEGATIVE}
        for name, (description, contains) in domains.items():
            if (value := getattr(self, name)) is not None and not contains(value):
                raise InputError(f"{format_parameter(name)} must be {description}, not {value}")

    @property
    def parameters(self) -> dict[str, Any]:
        """The values of the model's own parameters. They do not include `prior_weight`."""
        return {name: getattr(self, name) for name in MODELS[self.model].defaults}

    @property
    def explicit_parameters(self) -> dict[str, float]:
        """The values of all the parameters that are not None."""
        return {name: value for name in PARAMETERS if (value := getattr(self, name)) is not None}

    def resolve_parameters(self, fallbacks: Mapping[str, Any] | None = None) -> Self:
        """Fill unset parameters from `fallbacks` or the model's defaults, and clear the others."""
        resolved: dict[str, Any] = dict.fromkeys(PARAMETERS.keys() - {"prior_weight"})
        for name, default in MODELS[self.model].defaults.items():
            options = getattr(self, name), (fallbacks or {}).get(name), default
            resolved[name] = next((value for value in options if value is not None), None)
        return replace(self, **resolved)


PARAMETERS: dict[str, Parameter] = {
    each.name: each.metadata["parameter"] for each in fields(Settings) if each.metadata
}


def parameters_to_json(values: Mapping[str, Any]) -> dict[str, Any]:
    return {parameter.key: values.get(name) for name, parameter in PARAMETERS.items()}


def parameters_from_json(data: Mapping[str, Any]) -> dict[str, Any]:
    return {name: data[p.key] for name, p in PARAMETERS.items() if data.get(p.key) is not None}


def format_settings(model: str, parameters: Mapping[str, float]) -> str:
    """Return the arguments that repeat a run, as the caller's interface spells them."""
    return " ".join(format_parameter(*item) for item in {"model": model, **parameters}.items())
