"""The eight unnormalised models on English, against the baseline and against PETSc TAO.

A trace is a list of (seconds, F) pairs, one for each iteration.
"""

import json
import math
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
from harness import (
    chain_rows,
    load_or_measure,
    run_command,
    run_function,
    run_lexprop,
    select_fastest,
)
from inputs import FIXED_OPTIONS, LAMBDA, MU, prepare_edge_table, prepare_english_problem
from matplotlib.lines import Line2D
from pages import format_ratio, write_table
from targets import record_ratios

import lexprop as lp
from lexprop.formats.graph_file import read_graph

MODELS = [f"{family}-{term}" for family in ("ugf", "ujsf") for term in ("l1", "l12", "l2", "ridge")]
TAO_HEADER = "model", "method", "peak MB", "TAO to the baseline's F, s", "lexprop, s", "faster"
LINE_STYLES = {
    "lexprop": {"color": "black"},
    "TAO": {"color": "tab:blue"},
    "scaled TAO": {"color": "tab:blue", "linestyle": ":"},
    "baseline": {"color": "tab:red", "marker": "o", "linestyle": ""},
}


def select_models(args):
    return MODELS[::5] if args.quick else MODELS


class TargetReached(Exception):
    """Stops a solve whose F has reached the target."""


def trace_solve(graph, seeds, settings, target=-math.inf):
    """Return the trace of `propagate`. Its times include the set-up."""
    trace, start = [], perf_counter()

    def record_iteration(state):
        trace.append((perf_counter() - start, state.value))
        if state.value <= target:
            raise TargetReached

    with suppress(TargetReached):
        solution = lp.propagate(graph, seeds, settings, watch=record_iteration)
        if not math.isclose(trace[-1][1], solution.summary["objective"], rel_tol=1e-4):
            raise RuntimeError("the labels were solved in batches, so the trace has a partial F")
    return trace


def find_time_to_target(trace, target):
    return next((seconds for seconds, value in trace if value <= target), math.inf)


def load_trace(args, solver, model):
    path = args.work / f"{solver}-{model}.json"
    return json.loads(path.read_text())["steps"] if path.exists() else []


class LexpropTimer:
    """Times one model's solves from Python. `trace` is that of a solve to convergence."""

    def __init__(self, args, model):
        graph, seeds = prepare_english_problem(args)
        self._trace_solve = partial(trace_solve, read_graph(graph), lp.read_lexicon(seeds))
        self._settings = lp.Settings(model, MU, LAMBDA)
        self._trace_solve(self._settings, math.inf)  # compile
        self.trace = self._trace_solve(self._settings)
        (args.work / f"lexprop-{model}.json").write_text(json.dumps({"steps": self.trace}))

    def measure_time_to_target(self, target):
        """Return the best of three. A target under the converged F needs a tighter tolerance."""
        settings = self._settings
        if target < self.trace[-1][1]:
            settings = replace(settings, tol=1e-8, max_iter=3 * len(self.trace))
        traces = (self._trace_solve(settings, target) for _ in range(3))
        return min(find_time_to_target(trace, target) for trace in traces)


def run_baseline(args, model):
    graph, seeds = prepare_english_problem(args)
    script = sys.executable, "-B", args.tools / "paper_solver.py"
    run = run_command(*script, prepare_edge_table(graph), seeds, "--model", model, *FIXED_OPTIONS)
    return {"steps": [(run.json["seconds"], run.json["objective"])], "peak_mb": run.peak_mb}


def load_baseline_value(args, model):
    return (load_trace(args, "baseline", model) or run_baseline(args, model)["steps"])[-1][1]


def run_tao(args, model, is_scaled, target=-math.inf):
    # Another environment's numba would overwrite this one's compiled kernels.
    env = {"NUMBA_CACHE_DIR": args.work / "tao-kernels"}
    run_in_petsc = partial(run_function, python=args.petsc, env=env)
    settings = model, MU, LAMBDA, is_scaled
    small_paths = prepare_english_problem(args, seed_count=60, token_count=4000)
    method = run_in_petsc("comparison.tao:select_faster_method", *small_paths, *settings).json
    paths = prepare_english_problem(args)
    run = run_in_petsc("comparison.tao:trace_solve", *paths, *settings, method, target)
    return {"steps": run.json, "peak_mb": run.peak_mb, "method": method}


def format_seconds(seconds):
    return f"{seconds:,.3g}" if seconds < 100 else f"{seconds:,.0f}".replace("inf", "never")


def compare_with_baseline(args):
    solve_speedups, command_speedups = [], []

    def iter_rows(model):
        baseline = load_or_measure(args, f"baseline-{model}", partial(run_baseline, args, model))
        ((baseline_seconds, target),) = baseline["steps"]
        timer = LexpropTimer(args, model)
        seconds = timer.measure_time_to_target(target)
        options = "-o", args.work / "out.h5", "--model", model, *FIXED_OPTIONS, "--json"
        run = select_fastest(3, run_lexprop, "propagate", *prepare_english_problem(args), *options)
        is_close = math.isclose(run.json["objective"], timer.trace[-1][1], rel_tol=1e-3)
        if not (is_close and run.json["converged"]):
            raise RuntimeError(f"the command did not converge to the F of the call: {run.stdout}")
        solve_speedups.append(baseline_seconds / seconds)
        command_speedups.append(baseline_seconds / run.seconds)
        yield (
            *(f"`{model}`", f"{baseline_seconds:,.0f} s, {baseline['peak_mb']:,.0f} MB"),
            *(f"{target:.2f}", format_seconds(seconds), format_ratio(solve_speedups[-1])),
            *(run, f"{run.json['objective']:.2f}", format_ratio(command_speedups[-1])),
        )
        plot_traces(args)

    header = "model", "the baseline", "its F", "to pass it, s", "faster"
    header += "whole command", "F", "faster"
    write_table(args.docs, "baseline", header, chain_rows(iter_rows, select_models(args)))
    record_ratios(args.docs, "baseline", solve_speedups)
    record_ratios(args.docs, "propagate", command_speedups)


def compare_time_to_target(trace, timer, target, speedups):
    """Return cells for TAO's and lexprop's seconds and their ratio, which `speedups` also gets."""
    tao_seconds, seconds = find_time_to_target(trace, target), timer.measure_time_to_target(target)
    # If TAO never reaches the target, its total time is a lower bound.
    speedups.append(min(tao_seconds, trace[-1][0]) / seconds)
    speedup = "> " * math.isinf(tao_seconds) + format_ratio(speedups[-1])
    return format_seconds(tao_seconds), format_seconds(seconds), speedup


def compare_with_tao(args):
    baseline_speedups, final_speedups = [], []

    def iter_rows(model):
        tao = load_or_measure(args, f"TAO-{model}", partial(run_tao, args, model, False))
        compare = partial(compare_time_to_target, tao["steps"], LexpropTimer(args, model))
        final_value = tao["steps"][-1][1]
        yield (
            *(f"`{model}`", tao["method"].upper(), f"{tao['peak_mb']:,.0f}"),
            *compare(load_baseline_value(args, model), baseline_speedups),
            f"{final_value:.2f}",
            *compare(final_value, final_speedups),
        )
        plot_traces(args)

    header = *TAO_HEADER, "TAO's last F", "TAO to that, s", "lexprop, s", "faster"
    write_table(args.docs, "tao", header, chain_rows(iter_rows, select_models(args)))
    record_ratios(args.docs, "tao", baseline_speedups)
    record_ratios(args.docs, "tao's F", final_speedups)


def compare_with_scaled_tao(args):
    speedups = []

    def iter_rows(model):
        target = load_baseline_value(args, model)
        measure = partial(run_tao, args, model, True, target)
        tao = load_or_measure(args, f"scaled TAO-{model}", measure)
        cells = compare_time_to_target(tao["steps"], LexpropTimer(args, model), target, speedups)
        yield f"`{model}`", tao["method"].upper(), f"{tao['peak_mb']:,.0f}", *cells
        plot_traces(args)

    write_table(args.docs, "scaled-tao", TAO_HEADER, chain_rows(iter_rows, select_models(args)))
    record_ratios(args.docs, "scaled tao", speedups)


def plot_traces(args):
    """Plot F against time, for the traces that the work directory holds so far."""
    figure, grid = plt.subplots(
        2, 4, figsize=(11, 5), sharex=True, sharey=True, layout="constrained"
    )
    for model, axes in zip(MODELS, grid.flat, strict=True):
        traces = {solver: load_trace(args, solver, model) for solver in LINE_STYLES}
        curves = {solver: np.transpose(trace) for solver, trace in traces.items() if trace}
        for solver, (seconds, values) in curves.items():
            min_value = min(curve[1].min() for curve in curves.values())
            axes.plot(seconds, np.maximum(values / min_value - 1, 1e-6), **LINE_STYLES[solver])
        axes.set(title=model, xscale="log", yscale="log")
        axes.grid(alpha=0.3)
    figure.supxlabel("seconds")
    figure.supylabel("F / min F − 1")
    handles = [Line2D([], [], label=solver, **style) for solver, style in LINE_STYLES.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(args.docs / "solvers.png", dpi=90)
    plt.close(figure)
