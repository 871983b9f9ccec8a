"""Score lexicons on held-out targets, and tune μ, λ and the pruning by those scores."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import shortest_path

from lexprop.core.graph import Graph
from lexprop.core.lexicon import Lexicon, find_label_indices
from lexprop.core.result import Cut, Result, prune_result
from lexprop.core.sparse import count_pairs
from lexprop.frames.annotations import Annotation
from lexprop.frames.corpora import Corpora
from lexprop.frames.graph import target_graph
from lexprop.frames.model import ContextScores, FrameModel
from lexprop.frames.settings import FrameSettings
from lexprop.frames.similarity import WordVectors
from lexprop.graph.order import reorder
from lexprop.objective.models import get_model
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop.propagation.propagate import propagate
from lexprop.propagation.settings import TUNING_TOL, Settings

FOLD_COUNT = 7  # so that each holds out over a thousand of FrameNet's targets
_CREDIT_DECAY = 0.8  # per relation on the shortest path between two frames
_MUS_AND_RATIOS = (1e-4, 1), (1e-4, 10), (1e-4, 100), (1e-3, 30)  # λ is μ times the ratio
_TOPS_AND_THRESHOLDS = (1, 1e-6), (1, 0.3), (1, 0.5), (2, 0.2), (3, 0.1), (3, 0.2), (5, 0.1)
_SIZE_FRACTIONS = 1.0, 0.75, 0.5  # of `max_entries`
_TUNING_MAX_ITER = 100
_TIE_TOLERANCE = 0.003  # in the mean of exact and partial credit


class CreditScorer:
    """Scores frames by their shortest undirected path over FrameNet's `relations`."""

    def __init__(self, relations: Sequence[tuple[str, str]]) -> None:
        endpoints = [frame for pair in relations for frame in pair]
        self._frames = sorted(set(endpoints))
        indices = find_label_indices(endpoints, self._frames)
        size = len(self._frames) + 1  # index -1 stands for any frame with no relation
        adjacency = count_pairs(indices[::2], indices[1::2], (size, size))
        self._partial = _CREDIT_DECAY ** shortest_path(adjacency, directed=False, unweighted=True)
        self._partial[-1, -1] = 0

    def __call__(self, predicted: Sequence[str], gold: Sequence[str]) -> np.ndarray:
        """Return a row of exact credit and a row of partial credit, each from 0 to 1."""
        exact = np.array([p == g for p, g in zip(predicted, gold, strict=True)], float)
        rows, columns = (find_label_indices(frames, self._frames) for frames in (predicted, gold))
        return np.stack([exact, np.maximum(exact, self._partial[rows, columns])])


class Fold(NamedTuple):
    """A graph and a classifier from training annotations, and the gold frames of held-out ones."""

    graph: Graph
    context_scores: ContextScores
    gold_frames: list[str]
    scorer: CreditScorer

    def propagate_seeds(self, settings: Settings, world: World) -> Result:
        return propagate(self.graph, self.context_scores.counts, settings, world=world).result()

    def compute_credit(self, lexicon: Lexicon | None) -> np.ndarray:
        predictions = self.context_scores.predict_frames(lexicon)
        return self.scorer([prediction.frame for prediction in predictions], self.gold_frames)


def hold_out_targets(
    annotations: Sequence[Annotation], fold_index: int
) -> tuple[list[Annotation], list[Annotation]]:
    """Return the annotations of other folds' targets, and a random one of each of this fold's."""
    rng = np.random.default_rng(0)
    sample = {annotations[i].target: annotations[i] for i in rng.permutation(len(annotations))}
    targets = rng.permutation(sorted(sample))[fold_index::FOLD_COUNT].tolist()
    held_out = {target: sample[target] for target in targets}
    return [a for a in annotations if a.target not in held_out], list(held_out.values())


def build_fold(
    corpora: Corpora, index: int | None, vectors: WordVectors | None, world: World
) -> Fold:
    """Hold out one fold of the training targets, or the test documents if `index` is None."""

    def train_classifier() -> tuple[ContextScores, list[str], CreditScorer]:
        training, held_out = corpora.training, corpora.test
        if index is not None:
            training, held_out = hold_out_targets(training, index)
        kind = "test" if index is None else "held-out"
        log.info(f"training on {len(training):,} annotations, for {len(held_out):,} {kind} targets")
        scores = FrameModel.train(training).score_contexts(held_out)
        return scores, [a.frame for a in held_out], CreditScorer(corpora.relations)

    scores, gold_frames, scorer = world.run_on_root(train_classifier)
    graph = target_graph(corpora, scores.counts, vectors=vectors, world=world)
    return Fold(world.run_on_root(lambda: reorder(graph)), scores, gold_frames, scorer)


class Hyperparameters(NamedTuple):
    settings: Settings
    cut: Cut
    # If set, this determines `min_mass`. More seeds give every vertex more mass, so a lexicon size
    # transfers between folds, and a mass does not.
    max_entries: int | None = None

    def resolve_cut(self, result: Result) -> Cut:
        if self.max_entries is None:
            return self.cut
        lexicon, masses = prune_result(result, self.cut), _compute_masses(result)
        return replace(self.cut, min_mass=_find_min_mass(lexicon, masses, self.max_entries))


def tune_hyperparameters(
    requested: FrameSettings, get_folds: Callable[[], Sequence[Fold]], world: World
) -> Hyperparameters:
    """Select the smallest of the best lexicons within `max_entries`, or else the smallest."""
    objectives, cuts, sizes = _build_grids(requested)
    if len(objectives) == len(cuts) == len(sizes) == 1:
        return Hyperparameters(objectives[0], cuts[0])
    trials = defaultdict(list)
    for settings, fold in product(objectives, get_folds()):
        log.info("trying μ = %g, λ = %g", settings.mu, settings.lam)
        approximate = replace(settings, tol=TUNING_TOL, max_iter=_TUNING_MAX_ITER)
        result = fold.propagate_seeds(approximate, world)
        masses, lexicons = _compute_masses(result), {cut: prune_result(result, cut) for cut in cuts}
        del result  # free it before the next solve
        for cut, size in product(cuts, sizes):
            min_mass = 0 if size is None else _find_min_mass(lexicons[cut], masses, size)
            lexicon = lexicons[cut].select_rows(np.flatnonzero(masses >= min_mass))
            scores = fold.compute_credit(lexicon).mean(), lexicon.scores.nnz
            trials[Hyperparameters(settings, cut, size)].append(scores)
    means = {candidate: np.mean(scores, axis=0) for candidate, scores in trials.items()}
    size_limit = max(requested.max_entries, min(size for _, size in means.values()))
    feasible = {key: credit for key, (credit, size) in means.items() if size <= size_limit}
    tied = [key for key in feasible if feasible[key] >= max(feasible.values()) - _TIE_TOLERANCE]
    return min(tied, key=lambda key: (round(means[key][1], -3), -feasible[key]))


def _build_grids(requested: FrameSettings) -> tuple[list[Settings], list[Cut], list[int | None]]:
    objectives = []
    for default_mu, ratio in _MUS_AND_RATIOS:
        mu = requested.mu or default_mu
        lam = float(f"{ratio * mu:.3g}") if requested.lam is None else requested.lam
        objectives.append(Settings(requested.model, mu, lam))
    pairs = _TOPS_AND_THRESHOLDS if requested.top is None else [(requested.top, Cut.threshold)]
    threshold, min_mass = requested.threshold, requested.min_mass or 0.0
    cuts = [Cut(top, value if threshold is None else threshold, min_mass) for top, value in pairs]
    sizes: list[int | None] = [None]
    if requested.min_mass is None and not get_model(requested.model).is_simplex:  # masses are all 1
        sizes = [int(fraction * requested.max_entries) for fraction in _SIZE_FRACTIONS]
    return list(dict.fromkeys(objectives)), list(dict.fromkeys(cuts)), sizes


def _compute_masses(result: Result) -> np.ndarray:
    return np.where(result.is_seed, np.inf, result.measures.sum(axis=1))  # seeds are never pruned


def _find_min_mass(lexicon: Lexicon, masses: np.ndarray, max_entries: int) -> float:
    """Return the `min_mass` that leaves at most `max_entries` of `lexicon`."""
    order = np.argsort(-masses)
    excluded = masses[order][np.diff(lexicon.scores.indptr)[order].cumsum() > max_entries]
    if not (bound := excluded[excluded < np.inf].max(initial=0)):
        return 0.0
    # Round up to three digits, so that the printed settings reproduce the run.
    unit = 10.0 ** (math.floor(math.log10(bound)) - 2)
    return float(f"{(math.floor(bound / unit + 0.01) + 1) * unit:.3g}")
