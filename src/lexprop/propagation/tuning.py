"""Choose a model's parameters on held-out seeds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from lexprop.core.graph import GraphSource
from lexprop.core.lexicon import Lexicon
from lexprop.errors import InputError
from lexprop.parallel.world import World
from lexprop.progress import report_progress
from lexprop.propagation.grid import create_grid
from lexprop.propagation.inputs import (
    Inputs,
    Prior,
    check_accepts_prior,
    plan_label_batches,
    prepare_inputs,
)
from lexprop.propagation.settings import TUNING_TOL, Settings, format_settings
from lexprop.propagation.trial import Trial, select_best_trial
from lexprop.propagation.validation import MIN_TUNING_SEED_COUNT, Validation

_RELATIVE_LAMBDA_WHILE_SMOOTHING = 0.003
_MAX_TRIAL_ITERATIONS = 500
_STOPPING_ERROR_RATIO = 1.1  # to the minimum so far, which ends the search along an axis


@dataclass(frozen=True)
class Tuning:
    """The outcome of `tune`.

    Parameters
    ----------
    best
        The settings, with every parameter set.
    trials
        Each setting that was tried, with its held-out scores. With too few seeds there are none,
        and `best` has the defaults.
    """

    best: Settings
    trials: tuple[Trial, ...]

    @property
    def winner(self) -> Trial | None:
        """The trial of `best`, if there is one."""
        return select_best_trial(self.trials) if self.trials else None

    def format_summary(self) -> str:
        """Return the choice and its held-out scores, for the log."""
        if (trial := self.winner) is None:
            arguments = format_settings(self.best.model, self.best.explicit_parameters)
            return f"under {MIN_TUNING_SEED_COUNT} seeds, so none are held out; using {arguments}"
        return (
            f"tuned on {trial.held_out:,} held-out seeds: {trial.format_settings()}\n"
            f"  prAUC {trial.prauc:.3f}, accuracy {trial.accuracy:.3f}, "
            f"{trial.entries_per_vertex:.1f} entries per vertex\n{trial.format_curve()}"
        )


def search_settings(
    inputs: Inputs,
    settings: Settings,
    development: Lexicon | None = None,
    finished: Sequence[Trial] = (),
    callback: Callable[[list[Trial]], None] = lambda trials: None,
) -> Tuning:
    """Choose the smoothing, then λ. `finished` trials are not run again."""
    grid = create_grid(inputs, settings)
    if development is None and len(inputs.seeds.names) < MIN_TUNING_SEED_COUNT:
        return Tuning(grid.get_default(), ())
    settings, validation = grid.settings, Validation(inputs, development)
    trials = {trial.apply_to(settings): trial for trial in finished}

    def search_until_worse(candidates: Iterable[Settings]) -> list[Trial]:
        tried: list[Trial] = []
        for candidate in candidates:
            if candidate not in trials:
                inexact = replace(candidate, tol=TUNING_TOL, max_iter=_MAX_TRIAL_ITERATIONS)
                trial = validation.run_trial(inexact, lambda _: callback(list(trials.values())))
                trials[candidate] = trial
                advance(1, trial.format_settings())
            tried.append(trials[candidate])
            if tried[-1].error > _STOPPING_ERROR_RATIO * min(t.error for t in tried) + 1e-9:
                break
        return tried

    with report_progress("tuning") as advance:
        smoothings = grid.list_smoothings()
        tried = search_until_worse(
            grid.apply_penalty(s, _RELATIVE_LAMBDA_WHILE_SMOOTHING) for s in smoothings
        )
        smoothing = min(tried, key=lambda trial: round(trial.error, 5)).apply_to(settings)
        search_until_worse(grid.list_penalties(smoothing))
    all_trials = tuple(trials.values())
    return Tuning(select_best_trial(all_trials).apply_to(settings), all_trials)


def tune(
    graph: GraphSource,
    seeds: Lexicon,
    settings: Settings = Settings(),
    *,
    development: Lexicon | None = None,
    prior: Prior = None,
    world: World | None = None,
) -> Tuning:
    """Choose the parameters that `settings` leaves unset, as `propagate` does.

    Parameters
    ----------
    graph, seeds, settings, prior, world
        As for `propagate`.
    development
        Gold labels to score on, in place of held-out seeds.

    Returns
    -------
    Tuning
        The best settings, and every trial.

    Raises
    ------
    InputError
        As for `propagate`, or if `development` names only seeds and unknown vertices.
    """
    inputs = prepare_inputs(graph, seeds, settings, prior, world or World())
    return search_settings(inputs, settings, development)


def tune_grid(
    graph: GraphSource,
    seeds: Lexicon,
    settings: Settings = Settings(tol=TUNING_TOL),
    *,
    models: Sequence[str] = (),
    mus: Sequence[float] = (),
    lams: Sequence[float] = (),
    alphas: Sequence[float] = (),
    share: tuple[int, int] = (0, 1),
    development: Lexicon | None = None,
    prior: Prior = None,
    world: World | None = None,
) -> list[Trial]:
    """Score every combination of some models and parameter values.

    Parameters
    ----------
    graph, seeds, settings, development, prior, world
        As for `tune`.
    models, mus, lams, alphas
        The axes. An empty one takes the value in `settings`, or else the default grid.
    share
        (k, n): run only shard k of n consecutive shards, counted from 0.

    Returns
    -------
    list of Trial
        Each has `model`, the parameters, `prauc`, `accuracy` and `entries_per_vertex`.

    Raises
    ------
    InputError
        As for `tune`, or if there are too few seeds to hold any out.
    """
    inputs = prepare_inputs(graph, seeds, settings, prior, world or World())
    if development is None and len(inputs.seeds.names) < MIN_TUNING_SEED_COUNT:
        raise InputError(
            f"{len(inputs.seeds.names)} seeds are too few to hold any out: give at least "
            f"{MIN_TUNING_SEED_COUNT}, or a development file"
        )
    axes: dict[str, Sequence[Any]] = {"model": models, "mu": mus, "lam": lams, "alpha": alphas}
    axes, candidates = {name: values for name, values in axes.items() if len(values)}, []
    for values in product(*axes.values()):
        grid = create_grid(inputs, replace(settings, **dict(zip(axes, values, strict=True))))
        check_accepts_prior(grid.settings.model, prior)
        plan_label_batches(inputs, grid.settings)  # refuse at once a model that cannot fit
        for index, smoothing in enumerate(grid.list_smoothings()):
            # Alternate the direction, so that each solve starts from an adjacent optimum.
            candidates += grid.list_penalties(smoothing)[:: -1 if index % 2 else 1]

    candidates = list(dict.fromkeys(candidates))  # a model repeats along an axis that it lacks
    start, stop = (len(candidates) * (share[0] + i) // share[1] for i in (0, 1))
    validation, trials = Validation(inputs, development), []
    with report_progress("tuning", stop - start) as advance:
        for candidate in candidates[start:stop]:
            trials.append(validation.run_trial(candidate))
            advance()
    return trials
