"""The settings that tuning tries. They are relative, so the unit of the weights has no effect."""

from dataclasses import dataclass, replace
from itertools import product

from lexprop.objective.models import MODELS
from lexprop.propagation.inputs import Inputs
from lexprop.propagation.settings import PARAMETERS, Settings

# μ × the mean degree. At 0.5, a seed's edges weigh as much as its fidelity term.
RELATIVE_MUS, DEFAULT_RELATIVE_MU = (0.003, 0.02, 0.1, 0.5, 2.5), 0.02
# The prior's weight, over that of a vertex's edges.
RELATIVE_PRIOR_WEIGHTS, DEFAULT_RELATIVE_PRIOR_WEIGHT = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.003), 0.3
# λ, over the mean fidelity weight of a vertex.
RELATIVE_LAMBDAS = 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0
# A classifier gives every label some probability. A relative λ of p zeroes those under p / 2:
# 0.75% here or, past 50 labels, three eighths of the uniform probability.
MIN_RELATIVE_LAMBDA_WITH_PRIOR, PRIOR_LABEL_COUNT = 0.015, 50


def _round_for_display(value: float) -> float:
    """Round to three digits, so that the printed settings repeat the run."""
    return float(f"{value:.3g}")


@dataclass(frozen=True)
class Grid:
    """Candidates for the parameters that `settings` leaves unset, in a linear model."""

    inputs: Inputs
    settings: Settings

    def list_smoothings(self) -> list[Settings]:
        """Return the settings of everything but λ, from the weakest smoothing to the strongest."""
        axes = {name: PARAMETERS[name].grid or (None,) for name in self.settings.parameters}
        points = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
        return list(dict.fromkeys(map(self.settings.resolve_parameters, points)))

    def get_default(self) -> Settings:
        return self.settings.resolve_parameters({n: p.fallback for n, p in PARAMETERS.items()})

    def apply_penalty(self, smoothing: Settings, relative_lambda: float) -> Settings:
        return smoothing

    def list_penalties(self, smoothing: Settings) -> list[Settings]:
        return list(dict.fromkeys(self.apply_penalty(smoothing, x) for x in RELATIVE_LAMBDAS))


class PenalisedGrid(Grid):
    def list_smoothings(self) -> list[Settings]:
        if self.inputs.prior is None:
            points = [(mu, DEFAULT_RELATIVE_PRIOR_WEIGHT) for mu in RELATIVE_MUS]
        else:
            points = [(DEFAULT_RELATIVE_MU, weight) for weight in RELATIVE_PRIOR_WEIGHTS]
        return list(dict.fromkeys(self._apply_smoothing(*point) for point in points))

    def get_default(self) -> Settings:
        smoothing = self._apply_smoothing(DEFAULT_RELATIVE_MU, DEFAULT_RELATIVE_PRIOR_WEIGHT)
        return self.apply_penalty(smoothing, RELATIVE_LAMBDAS[0])

    def _apply_smoothing(self, relative_mu: float, relative_prior_weight: float) -> Settings:
        settings, degree = self.settings, self.inputs.local_graph.mean_degree
        if settings.prior_weight is not None:
            relative_mu = settings.prior_weight / (2 * relative_prior_weight)
        mu = settings.mu or _round_for_display(relative_mu / degree)
        if self.inputs.prior is None or settings.prior_weight is not None:
            return replace(settings, mu=mu)
        prior_weight = _round_for_display(2 * mu * degree * relative_prior_weight)
        return replace(settings, mu=mu, prior_weight=prior_weight)

    def apply_penalty(self, smoothing: Settings, relative_lambda: float) -> Settings:
        if self.settings.lam is not None:
            return smoothing
        assert smoothing.mu is not None
        inputs, graph = self.inputs, self.inputs.local_graph
        if inputs.prior is not None:
            minimum = MIN_RELATIVE_LAMBDA_WITH_PRIOR * min(
                1, PRIOR_LABEL_COUNT / len(inputs.labels)
            )
            relative_lambda = max(relative_lambda, minimum)
        # A seed's fidelity term and its edges are conductances in series.
        conductance = 2 * smoothing.mu * graph.mean_degree
        seed_fraction = len(inputs.seeds.names) / graph.graph.vertex_count
        mean_weight = seed_fraction * conductance / (1 + conductance) + (
            smoothing.prior_weight or 0
        )
        return replace(smoothing, lam=_round_for_display(relative_lambda * mean_weight))


def create_grid(inputs: Inputs, settings: Settings) -> Grid:
    grid_type = Grid if MODELS[settings.model].is_linear else PenalisedGrid
    return grid_type(inputs, settings.resolve_parameters())
