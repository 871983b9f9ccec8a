"""Solve at fixed settings, a batch of labels at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from lexprop.formats.checkpoint_file import read_current_iterate, read_finished_measures
from lexprop.objective.fidelity import FidelityTerm
from lexprop.objective.models import MODELS
from lexprop.progress import report_progress
from lexprop.propagation.checkpoint import BatchOutcome, Checkpoint, CheckpointState
from lexprop.propagation.inputs import Inputs, plan_label_batches
from lexprop.propagation.measures import MeasureStore
from lexprop.propagation.memory_budget import estimate_node_bytes
from lexprop.propagation.settings import Settings
from lexprop.propagation.warm_start import WarmStart
from lexprop.solvers.base import IterationCallback, Problem, SolverOptions, SolverState
from lexprop.solvers.problems import create_problem
from lexprop.solvers.selection import select_solver


@dataclass(frozen=True, repr=False)
class Optimum:
    """One rank's measures, and how the solve ended."""

    fidelity: FidelityTerm
    iter_chunks: Callable[[], Iterator[tuple[slice, csr_array]]]  # row ranges and their measures
    outcomes: list[BatchOutcome]
    history: list[tuple[int, float, float]]  # iteration, F and gap


def build_problem(
    inputs: Inputs, fidelity: FidelityTerm, settings: Settings, labels: range
) -> Problem:
    model, parameters = MODELS[settings.model], settings.explicit_parameters
    return create_problem(inputs.local_graph, fidelity, labels, model, parameters)


def solve_problem(
    inputs: Inputs,
    problem: Problem,
    state: SolverState,
    settings: Settings,
    callback: IterationCallback,
) -> None:
    free_bytes = inputs.budget.node_bytes - estimate_node_bytes(problem.graph, len(problem.labels))
    options = SolverOptions(settings.tol, settings.max_iter, callback, free_bytes)
    select_solver(settings.solver, settings.model, settings.device).solve(problem, state, options)


def solve_all_labels(
    inputs: Inputs,
    settings: Settings,
    store: MeasureStore,
    progress: CheckpointState,
    checkpoint: Checkpoint | None,
    warm_start: WarmStart | None,
    callback: IterationCallback | None,
) -> Optimum:
    """Continue from `progress`, which is updated, until every label is solved."""
    graph, history = inputs.local_graph, []
    fidelity = FidelityTerm(graph, inputs.seeds, inputs.prior)
    solver = select_solver(settings.solver, settings.model, settings.device)
    vertex_ranges = [range(graph.start, graph.stop)[rows] for rows in store.row_ranges]
    resumed = progress.labels

    def create_state(problem: Problem) -> SolverState:
        if checkpoint and problem.labels is resumed:
            q, count = problem.allocate_iterate(np.dtype(progress.dtype_name).type), len(resumed)
            chunks = read_current_iterate(checkpoint.path, vertex_ranges, count, problem.is_signed)
            for rows, chunk in zip(store.row_ranges, chunks, strict=True):
                q[rows, :count] = chunk
            return SolverState(q, progress.iterations)
        if warm_start:
            return SolverState(warm_start.create_iterate(problem, inputs.labels))
        return SolverState(solver.create_initial_iterate(problem))

    def save_state(checkpoint: Checkpoint, labels: range, state: SolverState) -> None:
        q = np.asarray(state.q)
        progress.labels, progress.iterations = labels, state.iterations
        progress.dtype_name = q.dtype.name
        current = (q[rows, : len(labels)] for rows in store.row_ranges)
        checkpoint.save(progress, zip(store.iter_spilled(), current, strict=True))

    def record_iteration(labels: range, advance: Callable[..., None], state: SolverState) -> None:
        advance(1, f"F = {state.value:.6g}, gap {state.relative_gap:.1e}")
        history.append((state.iterations, state.value, state.gap))
        if callback:
            callback(state)
        if checkpoint:
            checkpoint.save_if_due(partial(save_state, checkpoint, labels, state))

    batches = ([resumed] if resumed else []) + plan_label_batches(inputs, settings, resumed.stop)
    if checkpoint and resumed.start:
        store.spill(read_finished_measures(checkpoint.path, vertex_ranges, resumed.start))
    for labels in batches:
        problem = build_problem(inputs, fidelity, settings, labels)
        state = create_state(problem)
        task = "solving" if len(batches) == 1 else f"solving labels {labels.start + 1} and up"
        with report_progress(task) as advance:
            solve_problem(
                inputs, problem, state, settings, partial(record_iteration, labels, advance)
            )
        outcome = BatchOutcome(state.value, state.gap, state.iterations, state.converged)
        if labels is not batches[-1]:
            store.spill(store.sparsify(problem.convert_to_scores(state.q), len(labels)))
            progress.finished.append(outcome)
            del state  # before the next batch is allocated
    if checkpoint:
        save_state(checkpoint, labels, state)
    iter_chunks = partial(store.iter_chunks, problem.convert_to_scores(state.q), len(labels))
    return Optimum(fidelity, iter_chunks, [*progress.finished, outcome], history)
