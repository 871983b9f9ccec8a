"""The time of one sweep: against a copy of its bytes, and with sparse and dense measures."""

from dataclasses import replace
from itertools import product
from time import perf_counter

import numpy as np
from harness import Measurement, run_function, time_call
from inputs import LAMBDA, MU, prepare_lexicon_split, prepare_trigram_graph, write_random_seeds
from pages import format_ratio, write_table
from targets import record_ratios

import lexprop as lp
from lexprop.formats.graph_file import read_graph

# The penalty `l2` makes every entry positive, so a sweep can skip none.
DENSE_MODELS = {"Gaussian": "ugf-l2", "Jensen-Shannon": "ujsf-l2"}
GRAPHS = {"English": ("en", "paper", 3000), "Brown": ("brown", "default", 24000)}
REPEAT_COUNT = 20


def time_sweep(graph, seeds, model):
    """Return the median seconds of a solve's first sweeps, and the solution after them."""
    times, settings = [], lp.Settings(model, MU, LAMBDA, max_iter=REPEAT_COUNT)
    solution = lp.propagate(graph, seeds, settings, watch=lambda _: times.append(perf_counter()))
    return np.median(np.diff(times)), solution


def count_nonzeros(solution):
    return sum(chunk.measures.nnz for chunk in solution.iter_chunks())


def time_copy(byte_count):
    """Return the median seconds of a copy on all threads."""
    world, arrays = lp.World(), [np.ones(byte_count, np.uint8) for _ in range(2)]
    pairs = list(zip(*(np.array_split(array, world.threads) for array in arrays), strict=True))

    def copy_chunks():
        world.map(lambda pair: np.copyto(*pair), pairs)

    return np.median([time_call(copy_chunks)[0] for _ in range(REPEAT_COUNT)])


def compare_with_memory_copy(args):
    ratios = {divergence: [] for divergence in DENSE_MODELS}

    def iter_rows():
        for name, (corpus, features, seed_count) in GRAPHS.items():
            graph = read_graph(prepare_trigram_graph(args, corpus, features))
            seeds = lp.read_lexicon(prepare_lexicon_split(args, corpus, seed_count) / "seeds.tsv")
            entry_count = graph.vertex_count * len(seeds.labels)
            graph_bytes = graph.indptr.nbytes + graph.indices.nbytes + graph.weights.nbytes
            byte_count = 2 * 4 * entry_count + graph_bytes  # two float32 iterates
            for divergence, model in DENSE_MODELS.items():
                sweep_seconds, solution = time_sweep(graph, seeds, model)
                copy_seconds = time_copy(byte_count)
                ratios[divergence].append(sweep_seconds / copy_seconds)
                sizes = f"{count_nonzeros(solution) / entry_count:.0%}", f"{byte_count / 1e6:,.0f}"
                times = f"{1e3 * copy_seconds:.1f}", f"{1e3 * sweep_seconds:.1f}"
                yield name, f"`{model}`", *sizes, *times, format_ratio(ratios[divergence][-1])

    header = "graph", "model", "entries over 10⁻⁶", "MB", "copy, ms", "sweep, ms", "ratio"
    write_table(args.docs, "sweeps", header, iter_rows())
    for divergence, values in ratios.items():
        record_ratios(args.docs, divergence, values)


def time_solve(graph, seeds, model, lam):
    inputs, settings = (read_graph(graph), lp.read_lexicon(seeds)), lp.Settings(model, MU, lam)
    lp.propagate(*inputs, replace(settings, max_iter=1))  # load the kernels
    seconds, solution = time_call(lambda: lp.propagate(*inputs, settings))
    return seconds, solution.summary, count_nonzeros(solution)


def measure_sparse_sweeps(args):
    graph = prepare_trigram_graph(args, "brown", "paper", 1500 if args.quick else 20_000)
    seeds = write_random_seeds(graph, 1000, 1000)

    def iter_rows():
        for model, lam in product(("ugf-l1", "ujsf-l1"), (1e-8, 0.1)):
            run = run_function("speed.sweeps:time_solve", graph, seeds, model, lam)
            seconds, summary, entry_count = run.json
            sweep_count, solve = summary["iterations"], Measurement(seconds, run.peak_mb)
            entries_per_vertex = f"{entry_count / summary['vertices']:,.1f}"
            sweep_ms = f"{1e3 * seconds / max(sweep_count, 1):.1f}"
            yield f"`{model}`", f"{lam:g}", entries_per_vertex, sweep_count, solve, sweep_ms

    header = "model", "λ", "entries per vertex", "sweeps", "the solve", "ms for each sweep"
    write_table(args.docs, "sparsity", header, iter_rows())
