"""The commands that solve on a given graph: `propagate`, `tune`, `pick` and `junto`."""

import json
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexprop.cli.options import (
    Commands,
    add_command,
    add_cut_options,
    add_json_option,
    add_output_option,
    apply_field_options,
    format_flag,
    parse_count,
    parse_fraction,
    parse_non_negative,
    parse_number,
    parse_positive,
    parse_size,
    print_json,
    run_on_root,
)
from lexprop.cli.results import warn_of_missing_predictions
from lexprop.errors import InputError, use_parameter_formatter
from lexprop.objective.models import MODELS
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop.propagation.settings import PARAMETERS, TUNING_TOL, Settings
from lexprop.propagation.trial import Trial, format_trials, select_best_trial
from lexprop.solvers.selection import DEVICES, SOLVER_NAMES, check_device

if TYPE_CHECKING:
    from lexprop.core.graph import GraphSource
    from lexprop.core.lexicon import Lexicon
    from lexprop.core.result import LexiconCounts
    from lexprop.propagation.solution import Solution


def add_model_options(group: Any, models: Collection[str], axes: Collection[str] = ()) -> None:
    """Add `--model` and the parameters of `models`. Those named in `axes` take several values."""

    def add_setting(name: str, **options: Any) -> None:
        axis = {"dest": name, "nargs": "+", "action": "extend", "default": []}
        storage = axis if name in axes else {"dest": f"settings.{name}"}
        group.add_argument(format_flag(name), **storage, **options)

    description = f"{', '.join(models)} (default: {Settings.model})"
    add_setting("model", type=str.lower, choices=models, metavar="M", help=description)
    for name, parameter in PARAMETERS.items():
        owners = {model for model in MODELS if name in MODELS[model].defaults}
        if not owners or owners.intersection(models):  # one with no owner is common to all models
            parse = partial(parse_number, parameter.domain)
            add_setting(name, type=parse, metavar="X", help=parameter.description)


def add_execution_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    description = "cuda solves on an NVIDIA GPU (default: cpu)"
    add("--device", dest="settings.device", choices=DEVICES, help=description)
    description = "for all the ranks of a node, such as 2G (default: what the job has)"
    add("--memory", dest="settings.memory", type=parse_size, metavar="SIZE", help=description)
    add_json_option(parser)


def add_result_options(parser: ArgumentParser) -> None:
    add_output_option(parser, "OUT", "an .h5 result or a lexicon table")
    description = "drop the low scores at which held-out entries are less precise than P"
    parser.add_argument("--min-precision", type=parse_fraction, metavar="P", help=description)
    add_cut_options(parser)


def _add_input_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("graph", metavar="GRAPH", help="an .h5 graph or an edge table")
    add("seeds", metavar="SEEDS", help="a table of vertex, label and score")
    description = "do not scale each seed's scores to sum to 1"
    add("--counts", dest="settings.counts", action="store_true", help=description)
    add("--prior", metavar="LEXICON", help="weak evidence for the vertices that are not seeds")


def create_settings(args: Namespace, world: World, defaults: Settings = Settings()) -> Settings:
    """Apply the options with the prefix `settings`, and refuse an absent device before any work."""
    settings = apply_field_options(args, "settings", defaults)
    check_device(settings.device, world)
    return settings


def _read_inputs(
    args: Namespace, world: World
) -> tuple[GraphSource, Lexicon, Iterator[Lexicon] | None]:
    """Return the graph, the seeds and the prior. Tables are read once, on rank 0."""
    from lexprop.formats.hdf5 import is_hdf5
    from lexprop.formats.lexicon_file import iter_lexicon_chunks, read_lexicon
    from lexprop.graph.edges import load_graph

    seeds = world.run_on_root(lambda: read_lexicon(args.seeds))
    if is_hdf5(args.graph):
        graph = load_graph(args.graph)  # each rank reads only its own slice
    else:
        graph = world.run_on_root(lambda: load_graph(args.graph, world))
    prior = args.prior and world.stream_from_root(lambda: iter_lexicon_chunks(args.prior))
    return graph, seeds, prior


def report_solution(
    solution: Solution, counts: LexiconCounts, args: Namespace, world: World
) -> None:
    if (summary := solution.summary)["converged"]:
        log.info("converged in {iterations:,} iterations: F = {objective:.7g}".format_map(summary))
    log.info("wrote %s: %s", args.output, counts)
    if args.json:
        run = {"ranks": world.size, "resumed_at": solution.resumed_at}
        print_json(summary | counts.to_json() | run | {"min_score": solution.cut.min_score}, world)


def add_propagate_command(commands: Commands) -> None:
    summary = "spread the seeds' labels over a graph"
    example = "mpiexec -n 4 lexprop propagate graph.h5 seeds.tsv -o result.h5"
    parser = add_command(commands, "propagate", summary, example, _run_propagate)
    _add_input_arguments(parser)
    add_execution_options(parser)
    group = parser.add_argument_group("objective (parameters are tuned by default)")
    add_model_options(group, MODELS)
    description = "the proportion of vertices with each best label; or 'seeds' or 'uniform'"
    group.add_argument("--class-priors", nargs="+", metavar="LABEL=P", help=description)
    add = parser.add_argument_group("solver").add_argument
    description = "warm-start from an .h5 result, with its model and tuned parameters"
    add("--start", metavar="RESULT", help=description)
    description = "lbfgsb is the paper's, and far slower"
    add("--solver", dest="settings.solver", choices=SOLVER_NAMES, help=description)
    description = f"stop once F is within this fraction of its optimum (default: {Settings.tol})"
    add("--tol", dest="settings.tol", type=parse_positive, metavar="X", help=description)
    description = f"(default: {Settings.max_iter})"
    add("--max-iter", dest="settings.max_iter", type=parse_count, metavar="N", help=description)
    description = "save here periodically, and on SIGUSR1 or SIGTERM; resume from it if it exists"
    add("--checkpoint", metavar="PATH", help=description)
    description = "between saves (default: %(default)s)"
    add(
        "--checkpoint-every",
        type=parse_non_negative,
        default=600,
        metavar="SECONDS",
        help=description,
    )
    add_result_options(parser)


def _parse_class_priors(arguments: list[str] | None) -> Any:
    if not arguments or arguments in (["seeds"], ["uniform"]):
        return arguments and arguments[0]
    proportions = {}
    for argument in arguments:
        label, _, proportion = argument.rpartition("=")
        try:
            proportions[label] = parse_non_negative(proportion if label else "")
        except ArgumentTypeError:
            expected = "'seeds', 'uniform' or words like NOUN=0.3"
            raise InputError(f"--class-priors takes {expected}, not {argument!r}") from None
    return proportions


def _run_propagate(args: Namespace, world: World) -> None:
    from lexprop.core.result import Cut
    from lexprop.formats.result_file import check_result_output
    from lexprop.propagation.checkpoint import Checkpoint
    from lexprop.propagation.propagate import propagate
    from lexprop.propagation.warm_start import WarmStart

    start = WarmStart.from_file(args.start) if args.start else None
    default_model = (start and start.summary.get("model")) or Settings.model
    settings = create_settings(args, world, Settings(default_model))
    class_priors, output = _parse_class_priors(args.class_priors), Path(args.output).resolve()
    if args.checkpoint and Path(args.checkpoint).resolve() == output:
        raise InputError("the checkpoint and the output need different paths")
    checkpoint = args.checkpoint and Checkpoint(args.checkpoint, args.checkpoint_every)
    with checkpoint or nullcontext():
        input_paths = args.graph, args.seeds, args.prior
        world.run_on_root(lambda: check_result_output(args.output, *input_paths))
        graph, seeds, prior = _read_inputs(args, world)
        solution = propagate(
            graph,
            seeds,
            settings,
            prior=prior,
            class_priors=class_priors,
            start=start,
            cut=apply_field_options(args, "cut", Cut()),
            min_precision=args.min_precision,
            checkpoint=checkpoint,
            scratch=output.parent,
            world=world,
        )
        report_solution(solution, solution.save(args.output), args, world)


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise ArgumentTypeError(f"expected K/N with K from 1 to N, not {text!r}")
    return int(match[1]) - 1, int(match[2])


def add_tune_command(commands: Commands) -> None:
    summary = "score a grid of settings on held-out seeds"
    example = "lexprop tune graph.h5 seeds.tsv --model ugf-l1 ujsf-l12"
    parser = add_command(commands, "tune", summary, example, _run_tune)
    _add_input_arguments(parser)
    add_execution_options(parser)
    group = parser.add_argument_group("grid (by default, μ and λ scale with the graph's weights)")
    add_model_options(group, MODELS, axes=("model", "mu", "lam", "alpha"))  # those of `tune_grid`
    add = group.add_argument
    add("--development", metavar="GOLD", help="score on these labels, and hold out no seeds")
    description = f"as for propagate (default: {TUNING_TOL})"
    add("--tol", dest="settings.tol", type=parse_positive, metavar="X", help=description)
    add("--share", type=_parse_shard, default=(0, 1), metavar="K/N", help="run shard K of N")


def _run_tune(args: Namespace, world: World) -> None:
    from lexprop.formats.lexicon_file import read_lexicon
    from lexprop.propagation.tuning import tune_grid

    settings = create_settings(args, world, Settings(tol=TUNING_TOL))
    development = args.development and world.run_on_root(lambda: read_lexicon(args.development))
    graph, seeds, prior = _read_inputs(args, world)
    grid = {"models": args.model, "mus": args.mu, "lams": args.lam, "alphas": args.alpha}
    options = {"share": args.share, "development": development, "prior": prior, "world": world}
    trials = tune_grid(graph, seeds, settings, **grid, **options)
    best = select_best_trial(trials) if trials else None
    if args.json:
        trial_objects = [trial.to_json() for trial in trials]
        print_json({"best": best and best.to_json(), "trials": trial_objects}, world)
    elif best and world.rank == 0:
        print(format_trials(trials), end="\n\n")
        print(f"best on {best.held_out:,} held-out vertices: {best.format_settings()}")
        print(best.format_curve())


def add_pick_command(commands: Commands) -> None:
    summary = "print the options of the best setting in the outputs of tune --json"
    example = "lexprop propagate graph.h5 seeds.tsv -o result.h5 $(lexprop pick grid/*.json)"
    parser = add_command(commands, "pick", summary, example, _run_pick)
    parser.add_argument("grids", nargs="+", metavar="GRID.json")


@run_on_root
def _run_pick(args: Namespace, world: World) -> None:
    trials: list[Trial] = []
    for path in args.grids:
        try:
            trials += map(Trial.from_json, json.loads(Path(path).read_bytes())["trials"])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError.at(path, None, "not the whole output of tune --json") from error
    if not trials:
        raise InputError("these grids hold no trials")
    log.info(format_trials(trials))
    with use_parameter_formatter(format_flag):  # the flags are those of `propagate`
        print(select_best_trial(trials).format_settings())


def add_junto_command(commands: Commands) -> None:
    summary = "run a Junto configuration, and write Junto's output"
    example = "lexprop junto simple_config algo=mad mu2=0.01"
    parser = add_command(commands, "junto", summary, example, _run_junto)
    parser.add_argument("config", metavar="CONFIG", help="a file of key = value lines")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="replaces the file's")
    add_json_option(parser)


def _run_junto(args: Namespace, world: World) -> None:
    from lexprop.interop.junto import run_junto

    solution, scores = run_junto(args.config, args.overrides, world)
    if scores:
        warn_of_missing_predictions(scores, "the seeds and the test file")
    if args.json:
        print_json(solution.summary | {"test": scores and scores.to_json()}, world)
    elif scores and world.rank == 0:
        correct_count = round(scores.accuracy * scores.vertices)
        print(f"PRECISION {scores.accuracy:.6g} ({correct_count} correct out of {scores.vertices})")
        print(f"MRR {scores.mrr:.6g}")
