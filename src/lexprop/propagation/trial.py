"""The held-out scores of one setting, and the selection among several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from lexprop.errors import InputError
from lexprop.propagation.settings import (
    PARAMETERS,
    Settings,
    format_settings,
    parameters_from_json,
    parameters_to_json,
)

_TIE_TOLERANCE = 0.01  # relative to the minimum error
_DISPLAYED_SCORES = 0.0, 0.1, 0.3, 0.5, 0.7, 0.9


class CurvePoint(NamedTuple):
    """What remains of the held-out entries if scores under `min_score` are dropped."""

    min_score: float
    precision: float  # the fraction of those entries that are correct
    coverage: float  # the fraction of vertices that keep any


@dataclass(frozen=True)
class Trial:
    """A setting and its scores. Each parameter, such as `mu`, is also an attribute."""

    model: str
    parameters: dict[str, float]
    prauc: float
    accuracy: float
    entries_per_vertex: float
    held_out: int  # vertices
    curve: tuple[CurvePoint, ...]

    def __getattr__(self, name: str) -> float | None:
        if name not in PARAMETERS:
            raise AttributeError(name)
        return self.parameters.get(name)

    @property
    def error(self) -> float:
        return 1 - (self.prauc + self.accuracy) / 2

    @property
    def sort_key(self) -> tuple[float, ...]:
        return tuple(self.parameters.get(name, 0) for name in PARAMETERS)

    def apply_to(self, settings: Settings) -> Settings:
        values: dict[str, Any] = dict.fromkeys(PARAMETERS) | self.parameters
        return replace(settings, model=self.model, **values).resolve_parameters(settings.parameters)

    def find_min_score(self, precision: float) -> float:
        """Return the lowest score at which held-out entries reach `precision`."""
        for point in self.curve:
            if point.precision >= precision:
                return point.min_score
        best = max((point.precision for point in self.curve), default=0.0)
        raise InputError(
            f"no cut reaches a precision of {precision:g} on held-out seeds; the best is {best:.3f}"
        )

    def get_scores(self) -> dict[str, float]:
        scores = {"prauc": self.prauc, "accuracy": self.accuracy}
        return scores | {"entries_per_vertex": self.entries_per_vertex}

    def to_json(self) -> dict[str, Any]:
        setting = {"model": self.model} | parameters_to_json(self.parameters)
        return setting | self.get_scores() | {"held_out": self.held_out, "curve": self.curve}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Trial:
        scores = data["prauc"], data["accuracy"], data["entries_per_vertex"], data["held_out"]
        curve = tuple(CurvePoint(*point) for point in data["curve"])
        return cls(data["model"], parameters_from_json(data), *scores, curve)

    def format_settings(self) -> str:
        return format_settings(self.model, self.parameters)

    def format_curve(self) -> str:
        points = [point for point in self.curve if point.min_score in _DISPLAYED_SCORES]
        rows = {
            "scores from": [f"{point.min_score:7.1f}" for point in points],
            "precision": [f"{point.precision:7.3f}" for point in points],
            "coverage": [f"{point.coverage:7.3f}" for point in points],
        }
        return "\n".join(f"  {name:<11}{''.join(cells)}" for name, cells in rows.items())


def select_best_trial(trials: Sequence[Trial]) -> Trial:
    """Return the trial with the smallest lexicon, among those that tie for the lowest error."""
    min_error = min(trial.error for trial in trials)
    tied = [trial for trial in trials if trial.error <= min_error * (1 + _TIE_TOLERANCE) + 1e-9]
    # Rounded, so that the order of a summation cannot decide.
    return min(tied, key=lambda t: (round(t.entries_per_vertex, 2), round(t.error, 5), t.sort_key))


def format_trials(trials: Sequence[Trial]) -> str:
    """Return a table with a row for each trial, and a star on the best."""
    best = select_best_trial(trials)
    names = [name for name in PARAMETERS if any(name in trial.parameters for trial in trials)]
    heading = "".join(f"{PARAMETERS[name].key.split('_')[0]:>10}" for name in names)
    lines = [f"  {'model':<11}{heading}   prAUC  accuracy  entries"]
    for t in sorted(trials, key=lambda t: (t.model, t.mu or 0, -(t.prior_weight or 0), t.sort_key)):
        cells = "".join(f"{t.parameters[n]:>10g}" if n in t.parameters else " " * 10 for n in names)
        scores = f"{t.prauc:>8.4f}{t.accuracy:>10.4f}{t.entries_per_vertex:>9.2f}"
        lines.append(f"{'*' if t is best else ' '} {t.model:<11}{cells}{scores}")
    return "\n".join(lines)
