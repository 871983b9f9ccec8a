"""From a graph and seeds to the optimum: tune the unset parameters, then solve."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lexprop.core.graph import GraphSource
from lexprop.core.lexicon import Lexicon
from lexprop.core.result import Cut
from lexprop.errors import InputError, format_parameter
from lexprop.formats.atomic import StrPath
from lexprop.objective.models import MODELS
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop.propagation.checkpoint import Checkpoint, CheckpointState
from lexprop.propagation.class_priors import ClassPriors, fit_label_weights, get_class_proportions
from lexprop.propagation.driver import solve_all_labels
from lexprop.propagation.inputs import Inputs, Prior, prepare_inputs
from lexprop.propagation.measures import MeasureStore
from lexprop.propagation.settings import Settings, format_settings, parameters_from_json
from lexprop.propagation.solution import Solution
from lexprop.propagation.trial import Trial
from lexprop.propagation.tuning import Tuning, search_settings
from lexprop.propagation.validation import MIN_TUNING_SEED_COUNT
from lexprop.propagation.warm_start import WarmStart
from lexprop.solvers.base import IterationCallback


def propagate(
    graph: GraphSource,
    seeds: Lexicon | Mapping[Any, Any],
    settings: Settings = Settings(),
    *,
    prior: Prior = None,
    class_priors: ClassPriors | None = None,
    start: Solution | WarmStart | StrPath | None = None,
    cut: Cut = Cut(),
    min_precision: float | None = None,
    checkpoint: Checkpoint | None = None,
    scratch: Path | None = None,
    watch: IterationCallback | None = None,
    world: World | None = None,
) -> Solution:
    """Spread the seeds' labels over a graph. Under MPI, every rank must call this.

    Parameters
    ----------
    graph
        A `Graph`, or what `load_graph` returns.
    seeds
        A `Lexicon`, `{vertex: label}` or `{vertex: {label: score}}`.
    settings
        The model and the solver. Unset parameters are tuned.
    prior
        Weak evidence for the vertices that are not seeds, whole or in chunks.
    class_priors
        The proportion of vertices that each label should lead; or `seeds`, or `uniform`.
    start
        A solution or result file to start from. If its model is the same, it also supplies the
        unset parameters.
    cut
        Which entries make the lexicon.
    min_precision
        Also drop the scores at which held-out entries are less precise than this.
    checkpoint
        Where to save progress, and to resume from.
    scratch
        The directory for batches of labels that do not fit in memory.
    watch
        Called after each iteration, with the solver's `q`, `iterations`, `value` and `gap`.
    world
        The ranks and threads.

    Returns
    -------
    Solution
        The optimum, with the settings that were used.

    Raises
    ------
    InputError
        If no seed names a vertex, the arguments conflict, or the job does not fit in memory.
    """
    seeds = seeds if isinstance(seeds, Lexicon) else Lexicon.from_dict(seeds)
    if isinstance(start, Solution):
        start = WarmStart(start.summary, start.result().iter_chunks)
    elif start is not None and not isinstance(start, WarmStart):
        start = WarmStart.from_file(start)
    settings = _resolve_settings(settings, prior is not None, start)
    if start and not MODELS[settings.model].accepts_warm_start:
        log.warning("%s cannot start from a result's scores, and starts afresh", settings.model)
        start = None
    if class_priors is not None and settings.parameters.get("lam", 0) is None:
        settings = replace(settings, lam=0.0)  # no weight restores what a penalty has zeroed
    inputs = prepare_inputs(graph, seeds, settings, prior, world or World())
    proportions = (
        None if class_priors is None else get_class_proportions(class_priors, inputs.seeds)
    )
    sizes = graph.vertex_count, len(inputs.seeds.names), len(inputs.labels)
    log.info("{:,} vertices, {:,} seeds, {:,} labels".format(*sizes))
    progress = checkpoint.load(inputs, settings) if checkpoint else CheckpointState()

    tuning, needs_prior_weight = None, prior is not None and settings.prior_weight is None
    if None in settings.parameters.values() or needs_prior_weight or min_precision is not None:
        tuning = _tune_with_checkpoint(inputs, settings, progress, checkpoint)
        log.info(tuning.format_summary())
        settings = tuning.best
        if min_precision is not None:
            cut = apply_min_precision(cut, tuning, min_precision)

    if resumed_at := progress.iterations:
        log.info("resuming at iteration %d", resumed_at)
    # A result keeps at least what the default threshold does, so that it can be pruned again.
    threshold, local_graph = min(cut.threshold, Cut.threshold), inputs.local_graph
    store = MeasureStore(local_graph.owned_count, len(inputs.labels), threshold, scratch)
    optimum = solve_all_labels(inputs, settings, store, progress, checkpoint, start, watch)
    label_weights = None
    if proportions is not None:
        chunks, local_seeds = optimum.iter_chunks(), optimum.fidelity.seeds
        weights = fit_label_weights(local_graph, chunks, local_seeds, proportions)
        label_weights = dict(zip(inputs.labels, weights.tolist(), strict=True))
    solution = Solution(settings, tuning, cut, resumed_at, inputs, optimum, label_weights)
    if not (summary := solution.summary)["converged"]:
        log.warning(
            "not converged after %d iterations: F = %.7g may be up to %.2g above its optimum",
            *(summary[key] for key in ("iterations", "objective", "gap")),
        )
    return solution


def _resolve_settings(settings: Settings, has_prior: bool, start: WarmStart | None) -> Settings:
    """Fill in the parameters that need no tuning, and clear those of other models."""
    own_names = {*settings.parameters, "prior_weight"}
    for name in (name for name in settings.explicit_parameters if name not in own_names):
        owners = [model for model in MODELS if name in MODELS[model].defaults]
        if len(owners) == 1:  # more likely a forgotten model than a leftover parameter
            cause = f"is for the model {owners[0]}, not {settings.model}"
            raise InputError(f"{format_parameter(name)} {cause}")
        log.warning("%s has no %s, so that is ignored", settings.model, format_parameter(name))
    if start is None or start.summary.get("model") != settings.model:
        return settings.resolve_parameters()
    previous = parameters_from_json(start.summary)
    if has_prior and settings.prior_weight is None:
        settings = replace(settings, prior_weight=previous.get("prior_weight"))
    settings = settings.resolve_parameters(previous)
    arguments = format_settings(settings.model, settings.explicit_parameters)
    log.info("starting from the earlier result, with %s", arguments)
    return settings


def apply_min_precision(cut: Cut, tuning: Tuning, precision: float) -> Cut:
    """Add to `cut` the lowest score at which held-out entries reach `precision`."""
    if tuning.winner is None:
        cause = f"needs at least {MIN_TUNING_SEED_COUNT} seeds, to hold some out"
        raise InputError(f"{format_parameter('min_precision')} {cause}")
    min_score = tuning.winner.find_min_score(precision)
    log.info("keeping scores of %g and up, for a held-out precision of %g", min_score, precision)
    return replace(cut, min_score=min_score)


def _tune_with_checkpoint(
    inputs: Inputs, settings: Settings, progress: CheckpointState, checkpoint: Checkpoint | None
) -> Tuning:
    def save_trials(trials: list[Trial]) -> None:
        if checkpoint:
            progress.trials = trials
            # Once the solve has saved measures, a save without them would lose them.
            checkpoint.save_if_due(lambda: None if progress.labels else checkpoint.save(progress))

    tuning = search_settings(inputs, settings, None, progress.trials, save_trials)
    progress.trials = list(tuning.trials)
    return tuning
