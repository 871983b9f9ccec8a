"""Line charts in per cent of the plot's width and height, for a template to draw."""

import math
from typing import NamedTuple

import numpy as np

_MAX_POINT_COUNT = 500


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: dict[float, str]

    def to_percent(self, values: np.ndarray | float) -> np.ndarray:
        return np.round(np.clip(100 * (values - self.low) / (self.high - self.low), 0, 100), 2)


class Chart(NamedTuple):
    x: Axis
    y: Axis
    lines: list[np.ndarray]  # each of shape (points, 2), in per cent
    reference_y: float | None = None  # of a dashed horizontal line


def _create_fraction_axis(title: str, minimum: float = 0.0) -> Axis:
    """Span from a round fraction under `minimum` up to 1."""
    step = next(step for step in (0.02, 0.05, 0.1, 0.2) if 1 - 5 * step <= minimum + 1e-9)
    return Axis(title, 1 - 5 * step, 1, {1 - i * step: f"{1 - i * step:.0%}" for i in range(6)})


def _create_count_axis(title: str, maximum: int) -> Axis:
    unit = 10 ** max(0, math.floor(math.log10(maximum / 6)))
    step = next(unit * factor for factor in (1, 2, 5, 10) if 6 * unit * factor >= maximum)
    return Axis(title, 0, maximum, {tick: f"{tick:,}" for tick in range(0, maximum + 1, step)})


def _create_log_axis(title: str, log10_values: np.ndarray) -> Axis:
    low = math.floor(log10_values.min())
    high = max(math.ceil(log10_values.max()), low + 1)
    powers = range(high, low - 1, -math.ceil((high - low) / 6))
    return Axis(title, low, high, {p: f"{10.0**p:g}" if -3 < p < 4 else f"1e{p}" for p in powers})


def _create_line(x: Axis, y: Axis, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    sample = np.linspace(0, len(xs) - 1, min(len(xs), _MAX_POINT_COUNT)).round().astype(int)
    return np.c_[x.to_percent(xs[sample]), y.to_percent(ys[sample])]


def create_convergence_chart(history: np.ndarray, tol: float | None) -> Chart | None:
    """Plot gap / |F| from rows of iteration, F and gap, with a line for each batch of labels."""
    if not len(history := history[np.isfinite(history).all(axis=1)]):
        return None
    iterations, values, gaps = history.T
    log_gaps = np.log10(np.clip(gaps / np.where(values == 0, 1, abs(values)), 1e-12, 1e12))
    log_tol = math.log10(tol) if tol else None
    x = _create_count_axis("iteration", max(int(iterations.max()), 1))
    y = _create_log_axis("gap ÷ objective", np.append(log_gaps, [] if log_tol is None else log_tol))
    batches = np.split(np.arange(len(history)), np.flatnonzero(np.diff(iterations) < 0) + 1)
    return Chart(x, y, [_create_line(x, y, iterations[b], log_gaps[b]) for b in batches], log_tol)


def create_precision_chart(x_title: str, xs: np.ndarray, precisions: np.ndarray) -> Chart | None:
    """Plot precision against `xs`, which are recalls or coverages."""
    if not len(xs):
        return None
    x, y = _create_fraction_axis(x_title), _create_fraction_axis("precision", precisions.min())
    return Chart(x, y, [_create_line(x, y, xs, precisions)])
