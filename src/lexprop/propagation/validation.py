"""Score a setting on vertices whose labels the solve did not see."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack, vstack

from lexprop.core.arrow import match_names, to_numpy
from lexprop.core.lexicon import Lexicon, find_label_indices
from lexprop.core.metrics import evaluate
from lexprop.core.result import Cut, Result, prune_result
from lexprop.core.sparse import scatter_rows
from lexprop.errors import InputError
from lexprop.objective.fidelity import FidelityTerm
from lexprop.propagation.driver import build_problem, solve_problem
from lexprop.propagation.inputs import Inputs, plan_label_batches
from lexprop.propagation.measures import sparsify_measures
from lexprop.propagation.settings import Settings
from lexprop.propagation.trial import CurvePoint, Trial
from lexprop.solvers.base import IterationCallback, SolverState

FOLD_COUNT = 5
MIN_TUNING_SEED_COUNT = 20  # with fewer, the default is more reliable than a held-out score
_TARGET_HELD_OUT_COUNT = 1000
_MAX_FOLD_ENTRY_COUNT = 4e7  # each fold keeps its iterate, as the next setting's warm start


def split_seeds(seeds: Lexicon, fold: int = 0) -> tuple[Lexicon, Lexicon]:
    """Return one fold's training and held-out seeds, stratified and independent of row order."""
    by_name = to_numpy(pc.sort_indices(seeds.names)).astype(np.int64)
    shuffled = np.random.default_rng(0).permutation(by_name)
    labels = seeds.scores.sorted_indices().argmax(axis=1)
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    is_held_out = np.arange(len(order)) % FOLD_COUNT == fold
    training, held_out = np.sort(order[~is_held_out]), np.sort(order[is_held_out])
    return seeds.select_rows(training), seeds.select_rows(held_out)


@dataclass
class _Fold:
    fidelity: FidelityTerm
    rows: np.ndarray  # the owned vertices to score
    gold_rows: np.ndarray
    warm_start: tuple[str, SolverState] | None = None  # with its model


class Validation:
    """Folds of the seeds, or else all the seeds against `development`."""

    def __init__(self, inputs: Inputs, development: Lexicon | None) -> None:
        self.inputs, graph, source = inputs, inputs.local_graph, inputs.seeds
        if development is None:
            required = math.ceil(FOLD_COUNT * _TARGET_HELD_OUT_COUNT / len(source.names))
            affordable = int(
                _MAX_FOLD_ENTRY_COUNT / (graph.graph.vertex_count * len(source.labels))
            )
            fold_count = max(1, min(FOLD_COUNT, required, affordable))
            splits = [split_seeds(source, fold) for fold in range(fold_count)]
        else:
            is_unseen = np.ones(len(development.names), bool)
            is_unseen[match_names(development.names, inputs.seeds.names)[0]] = False
            source = development.select_rows(np.flatnonzero(is_unseen))
            splits = [(inputs.seeds, source)]

        scored = [match_names(source.names, held_out.names)[0] for _, held_out in splits]
        self.gold, self._folds = source.select_rows(np.concatenate(scored)), []
        for training, held_out in splits:
            rows, held_out_rows = match_names(graph.names, held_out.names)
            gold_rows = match_names(held_out.names, self.gold.names)[1][held_out_rows]
            self._folds.append(_Fold(FidelityTerm(graph, training, inputs.prior), rows, gold_rows))
        if not inputs.world.allreduce_sum(np.array([len(self._folds[0].rows)]))[0]:
            raise InputError("the development file names no vertex of the graph that is not a seed")

    def run_trial(self, settings: Settings, callback: IterationCallback = lambda _: None) -> Trial:
        return score_trial(settings, self.predict(settings, callback), self.gold)

    def predict(self, settings: Settings, callback: IterationCallback = lambda _: None) -> Lexicon:
        """Return the lexicon of the held-out vertices, in the order of `gold`."""
        settings = replace(settings, solver="auto")
        local = [(self._solve_fold(f, settings, callback), f.gold_rows) for f in self._folds]
        pairs = [pair for rank in self.inputs.world.allgather(local) for pair in rank]
        matrices, gold_rows = zip(*pairs, strict=True)
        names = self.gold.names
        measures = scatter_rows(
            vstack(matrices, format="csr"), np.concatenate(gold_rows), len(names)
        )
        no_seeds, reached = csr_array(measures.shape), np.ones(len(names), bool)
        return prune_result(Result(names, self.inputs.labels, measures, no_seeds, reached), Cut())

    def _solve_fold(
        self, fold: _Fold, settings: Settings, callback: IterationCallback
    ) -> csr_array:
        batches, columns = plan_label_batches(self.inputs, settings), []
        for labels in batches:
            problem = build_problem(self.inputs, fold.fidelity, settings, labels)
            (model, state), fold.warm_start = fold.warm_start or (None, None), None
            if state is None or model != settings.model or state.q.dtype != problem.dtype:
                state = SolverState(problem.create_initial_iterate())
            state.iterations = 0
            solve_problem(self.inputs, problem, state, settings, callback)
            q = (
                problem.convert_to_scores(state.q)[fold.rows]
                * fold.fidelity.reached[fold.rows, None]
            )
            columns.append(sparsify_measures(q, len(labels), Cut.threshold, np.zeros(len(q))))
            if len(batches) == 1:
                fold.warm_start = settings.model, state
        return hstack(columns, format="csr")


def score_trial(settings: Settings, lexicon: Lexicon, gold: Lexicon) -> Trial:
    """Score the `lexicon` that `settings` gave. It has the names of `gold`, in that order."""
    scores, curve = evaluate(lexicon, gold), compute_precision_curve(lexicon, gold)
    values = scores.prauc, scores.accuracy, scores.entries_per_vertex
    return Trial(settings.model, settings.explicit_parameters, *values, len(gold.names), curve)


def compute_precision_curve(lexicon: Lexicon, gold: Lexicon) -> tuple[CurvePoint, ...]:
    """Return precision and coverage at scores of 0, 0.01, ... 0.99. Both have the same names."""
    entries = lexicon.scores.tocoo()
    if not entries.nnz:
        return ()
    gold_columns = find_label_indices(lexicon.labels, gold.labels)[entries.col]
    is_hit = (gold_columns >= 0) & (gold.scores[entries.row, gold_columns] > 0)
    maxima = lexicon.scores.max(axis=1).toarray()

    def count_at_least(scores: np.ndarray) -> np.ndarray:
        bins = np.minimum(100 * scores[scores > 0], 99).astype(int)
        return np.bincount(bins, minlength=100)[::-1].cumsum()[::-1]

    kept, hits, covered = map(count_at_least, (entries.data, entries.data[is_hit], maxima))
    return tuple(
        CurvePoint(i / 100, round(hits[i] / kept[i], 4), round(covered[i] / len(maxima), 4))
        for i in np.flatnonzero(kept).tolist()
    )
