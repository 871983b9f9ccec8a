"""Graphs that lexprop was not tuned on: power-law hubs, a long chain and a grid."""

from dataclasses import replace
from functools import partial
from itertools import product
from time import perf_counter

import numpy as np
from comparison.harmonic import solve_by_conjugate_gradients, solve_by_lu, solve_harmonic
from harness import Measurement, chain_rows, run_function, time_call
from inputs import LAMBDA, MU, prepare_synthetic_problem
from pages import format_ratio, write_table
from topologies import TOPOLOGIES

import lexprop as lp
from lexprop.core.arrow import match_names
from lexprop.formats.graph_file import read_graph

# Counts of labels, vertices and seeds.
SIZES = [(2, 10_000, 20), (2, 100_000, 200), (1000, 10_000, 1000)]
QUICK_SIZES = [(2, 400, 4), (1000, 1225, 1000)]
SETTINGS = {
    "ugf-l1": lp.Settings("ugf-l1", MU, LAMBDA),
    "ujsf-l12": lp.Settings("ujsf-l12", MU, LAMBDA),
    "harmonic": lp.Settings("harmonic"),  # last, since its result is compared with SciPy's
}
TIMEOUT_SECONDS = 10
COMPARED_ROWS = np.s_[::97]
# Hubs cause fill-in in a factorisation, and conjugate gradients converge slowly on the others.
SCIPY_SOLVERS = dict.fromkeys(TOPOLOGIES, solve_by_lu) | {"hubs": solve_by_conjugate_gradients}


def time_lexprop(model, graph_path, seed_path):
    """Return the seconds, the iterations as text and, for `harmonic`, the compared rows."""
    graph, seeds = read_graph(graph_path), lp.read_lexicon(seed_path)
    lp.propagate(graph, seeds, replace(SETTINGS[model], max_iter=1))  # load the kernels

    def check_timeout(state):
        if perf_counter() - start > TIMEOUT_SECONDS:
            raise TimeoutError(f"stopped at {state.iterations:,}")

    start = perf_counter()
    try:
        solution = lp.propagate(graph, seeds, SETTINGS[model], watch=check_timeout)
    except TimeoutError as error:
        return perf_counter() - start, str(error), None
    seconds, summary = perf_counter() - start, solution.summary
    status = f"{summary['iterations']:,}" + ("" if summary["converged"] else ", not converged")
    if model != "harmonic":
        return seconds, status, None
    return seconds, status, solution.result().measures[COMPARED_ROWS].toarray().tolist()


def time_scipy(topology, graph_path, seed_path):
    graph, seeds = read_graph(graph_path), lp.read_lexicon(seed_path)
    rows, seed_ids = match_names(graph.names, seeds.names)
    arguments = lp.graph_to_matrix(graph), rows, seeds.scores[seed_ids], SCIPY_SOLVERS[topology]
    seconds, measures = time_call(lambda: solve_harmonic(*arguments))
    return seconds, measures[COMPARED_ROWS].tolist()


def iter_case_rows(args, case):
    topology, counts = case
    paths, cells = prepare_synthetic_problem(args, topology, *counts), []
    for model in SETTINGS:
        run = run_function("speed.topologies:time_lexprop", model, *paths)
        seconds, status, measures = run.json
        cells.append(f"{Measurement(seconds, run.peak_mb)} ({status})")
    run = run_function("speed.topologies:time_scipy", topology, *paths)
    scipy_seconds, expected = run.json
    cells.append(Measurement(scipy_seconds, run.peak_mb))
    speedup = format_ratio(scipy_seconds / seconds) if measures else ""
    error = f"{np.abs(np.subtract(measures, expected)).max():.0e}" if measures else ""
    yield topology, *(f"{count:,}" for count in counts), *cells, speedup, error


def compare_with_scipy(args):
    cases = product(TOPOLOGIES, QUICK_SIZES if args.quick else SIZES)
    header = ["graph", "labels", "vertices", "seeds", *(f"`{model}`" for model in SETTINGS)]
    header += ["SciPy's `harmonic`", "faster", "difference"]
    write_table(args.docs, "shapes", header, chain_rows(partial(iter_case_rows, args), cases))
