"""`--device cuda` against the same solver in PyTorch, the CPU, and a copy of the same bytes."""

import math
from itertools import product
from time import perf_counter
from typing import NamedTuple

import numpy as np
from comparison.pytorch import TorchDevice, time_gpu_copy
from harness import chain_rows, select_fastest
from inputs import prepare_english_problem, prepare_synthetic_problem
from pages import format_ratio, write_table

from lexprop import Settings, World, load_graph, read_lexicon
from lexprop.objective.fidelity import FidelityTerm
from lexprop.propagation.driver import build_problem
from lexprop.propagation.grid import create_grid
from lexprop.propagation.inputs import prepare_inputs
from lexprop.solvers.base import SolverOptions, SolverState
from lexprop.solvers.heavy_ball import HeavyBallSolver
from lexprop.solvers.selection import create_device

MODELS = "ugf-l1", "ujsf-l12"
# Topology, label count and vertex count. One vertex in fifty is a seed.
SYNTHETIC_GRAPHS = [
    ("grid", 45, 2_000_000),
    ("hubs", 45, 200_000),
    ("hubs", 1000, 50_000),
    ("grid", 2, 2_000_000),
]
RELATIVE_MU, RELATIVE_LAMBDA = 0.5, 0.01  # a point of the tuning grid


class TimedSolve(NamedTuple):
    seconds: float  # including the transfers to and from the device
    sweep_seconds: float
    state: SolverState


def iter_graphs(args):
    """Yield each graph's name, and the paths of the graph and its seeds."""
    yield "English", prepare_english_problem(args)
    for topology, label_count, vertex_count in [] if args.quick else SYNTHETIC_GRAPHS:
        sizes = label_count, vertex_count, vertex_count // 50
        name = f"{topology}, {vertex_count:,} × {label_count:,}"
        yield name, prepare_synthetic_problem(args, topology, *sizes)


def load_problem(graph, seeds, model):
    inputs = prepare_inputs(load_graph(graph), read_lexicon(seeds), Settings(), None, World())
    grid = create_grid(inputs, Settings(model, mu=RELATIVE_MU / inputs.local_graph.mean_degree))
    settings = grid.apply_penalty(grid.settings, RELATIVE_LAMBDA)
    fidelity = FidelityTerm(inputs.local_graph, inputs.seeds)
    return build_problem(inputs, fidelity, settings, range(len(inputs.labels)))


def time_solve(device, problem):
    state, times = SolverState(problem.create_initial_iterate()), []
    options = SolverOptions(Settings.tol, Settings.max_iter, lambda _: times.append(perf_counter()))
    start = perf_counter()
    HeavyBallSolver(device).solve(problem, state, options)
    return TimedSolve(perf_counter() - start, float(np.mean(np.diff(times[1:]))), state)


def iter_case_rows(case):
    (name, paths), model = case
    problem = load_problem(*paths, model)
    devices = create_device("cuda"), TorchDevice(), create_device("cpu")
    cuda, pytorch, cpu = (select_fastest(3, time_solve, device, problem) for device in devices)
    for solve in (cuda, pytorch, cpu):
        is_close = math.isclose(solve.state.value, cuda.state.value, rel_tol=Settings.tol)
        if not (is_close and solve.state.converged):
            raise RuntimeError("the devices did not converge to the same F")
    # A sweep reads two iterates and the edges, and writes one iterate.
    edge_bytes = problem.graph.indices.nbytes + problem.graph.weights.nbytes
    copy_seconds = time_gpu_copy(3 * cuda.state.q.nbytes + edge_bytes)
    yield (
        *(name, f"`{model}`", f"{cuda.state.iterations} / {pytorch.state.iterations}"),
        *(f"{1e3 * cuda.sweep_seconds:.2f}", format_ratio(cuda.sweep_seconds / copy_seconds)),
        *(format_ratio(other.sweep_seconds / cuda.sweep_seconds) for other in (pytorch, cpu)),
        f"{1e3 * cuda.seconds:,.0f}",
        *(format_ratio(other.seconds / cuda.seconds) for other in (pytorch, cpu)),
    )


def compare_with_pytorch(args):
    header = "graph", "model", "sweeps, ours / PyTorch's", "a sweep, ms", "over a copy"
    speedups = "faster than PyTorch", "than the CPU"
    rows = chain_rows(iter_case_rows, product(iter_graphs(args), MODELS))
    write_table(args.docs, "gpu", [*header, *speedups, "the solve, ms", *speedups], rows)
