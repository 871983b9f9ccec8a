"""Score a lexicon against gold labels."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lexprop.core.arrow import match_names, take_rows
from lexprop.core.lexicon import Lexicon, find_label_indices
from lexprop.core.sparse import get_csr_arrays
from lexprop.errors import InputError
from lexprop_kernels.lexicon.metrics import count_hits

THRESHOLD_COUNT = 1000
DEFAULT_PRECISION_RANKS = (1, 3, 5)
_EXAMPLE_COUNT = 3

type Partitions = Iterable[tuple[Lexicon | Iterable[Lexicon], Lexicon]]
"""Disjoint subsets of the gold vertices, as pairs of the predictions and the gold labels."""


@dataclass(frozen=True)
class LabelScores:
    """The scores of one label as a vertex's argmax."""

    precision: float
    recall: float
    f1: float
    vertices: int  # that have the label in gold

    def to_json(self) -> dict[str, float]:
        scores = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        return scores | {"vertices": self.vertices}


@dataclass(frozen=True)
class Scores:
    """A lexicon's scores over the gold vertices. One with no prediction counts as wrong.

    Parameters
    ----------
    prauc
        The area under the precision-recall curve of all (vertex, label) pairs, at the thresholds
        1, 0.999, ..., 0, with each vertex's scores scaled to sum to 1.
    accuracy
        The fraction of vertices whose best label is a gold label.
    entries_per_vertex
        The mean number of predicted labels.
    vertices, missing, missing_examples
        The number of gold vertices; the number with no prediction; and three of those.
    shared_labels
        The number of labels that both lexicons have.
    mrr
        The mean reciprocal rank of a vertex's first gold label.
    precision_at
        For each k, the mean fraction of a vertex's first k ranks that hold a gold label.
    per_label
        Each label's `precision`, `recall`, `f1` and gold `vertices`.
    """

    prauc: float
    accuracy: float
    entries_per_vertex: float
    vertices: int
    missing: int
    missing_examples: tuple[str, ...]
    shared_labels: int
    mrr: float
    precision_at: dict[int, float]
    per_label: dict[str, LabelScores] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """Return the object that `evaluate --json` prints."""
        return {
            "prauc": self.prauc,
            "accuracy": self.accuracy,
            "entries_per_vertex": self.entries_per_vertex,
            "vertices": self.vertices,
            "missing": self.missing,
            "missing_examples": self.missing_examples,
            "shared_labels": self.shared_labels,
            "mrr": self.mrr,
            "precision_at": self.precision_at,
            "per_label": {label: scores.to_json() for label, scores in self.per_label.items()},
        }


def evaluate(
    lexicon: Lexicon | Iterable[Lexicon], gold: Lexicon, at: Sequence[int] = DEFAULT_PRECISION_RANKS
) -> Scores:
    """Score a lexicon against gold labels.

    Parameters
    ----------
    lexicon
        The predictions, whole or in chunks.
    gold
        The correct labels. Their scores are ignored.
    at
        The ranks of `Scores.precision_at`.

    Returns
    -------
    Scores
        The scores over the gold vertices.

    Raises
    ------
    InputError
        If `gold` has no entries, or a rank is under 1.
    """
    return evaluate_partitions([(lexicon, gold)], at)


def evaluate_partitions(
    partitions: Partitions, at: Sequence[int] = DEFAULT_PRECISION_RANKS
) -> Scores:
    if min(at, default=1) < 1:
        raise InputError(f"precision is taken at a rank of 1 or more, not {min(at)}")
    return count_matches(partitions).compute_scores(at)


def count_matches(partitions: Partitions) -> MatchCounts:
    counts = MatchCounts()
    for chunks, gold in partitions:
        counts.add_partition([chunks] if isinstance(chunks, Lexicon) else chunks, gold)
    if counts.vertex_count == 0:
        raise InputError("there are no gold labels to score against")
    return counts


class MatchCounts:
    """The sufficient statistics of `Scores`. A hit is an entry whose label is in gold."""

    def __init__(self) -> None:
        self.vertex_count = self.missing_count = 0
        self.entries_by_score, self.hits_by_score = np.zeros((2, THRESHOLD_COUNT + 1), np.int64)
        self.hits_by_rank, self.first_hits_by_rank = Counter[int](), Counter[int]()
        self.gold_counts, self.predicted_counts = Counter[str](), Counter[str]()
        self.true_positive_counts = Counter[str]()
        self.missing_examples: list[str] = []
        self.shared_labels: set[str] = set()

    def add_partition(self, chunks: Iterable[Lexicon], gold: Lexicon) -> None:
        gold_indptr, gold_labels, _ = get_csr_arrays(gold.scores)
        is_missing = np.diff(gold_indptr) > 0
        self.vertex_count += int(is_missing.sum())
        self.gold_counts.update(_to_counts(gold.labels, np.bincount(gold_labels)))
        for chunk in chunks:
            self.shared_labels |= set(gold.labels).intersection(chunk.labels)
            if len(gold.names) <= len(chunk.names):  # hash the shorter column
                rows, gold_rows = match_names(chunk.names, gold.names)
            else:
                gold_rows, rows = match_names(gold.names, chunk.names)
            is_scored = is_missing[gold_rows] & (chunk.scores.sum(axis=1)[rows] > 0)
            rows, gold_rows = rows[is_scored], gold_rows[is_scored]
            is_missing[gold_rows] = False
            label_map = find_label_indices(chunk.labels, gold.labels)
            self._add_rows(chunk, rows, (gold_indptr, gold_labels, gold_rows, label_map))
        self.missing_count += int(is_missing.sum())
        if is_missing.any():
            example_rows = np.flatnonzero(is_missing)[:_EXAMPLE_COUNT]
            self.missing_examples += take_rows(gold.names, example_rows).to_pylist()

    def _add_rows(self, chunk: Lexicon, rows: np.ndarray, gold: tuple[Any, Any, Any, Any]) -> None:
        ranks = range(np.diff(chunk.scores.indptr).max(initial=0) + 1)
        histograms = self.entries_by_score, self.hits_by_score, np.zeros(len(ranks), np.int64)
        first_hit_ranks, argmax = np.empty((2, len(rows)), np.int64)
        count_hits(*get_csr_arrays(chunk.scores), rows, *gold, *histograms, first_hit_ranks, argmax)
        self.hits_by_rank.update(_to_counts(ranks, histograms[2]))
        first_hits = np.bincount(first_hit_ranks[first_hit_ranks > 0])
        self.first_hits_by_rank.update(_to_counts(ranks, first_hits))
        self.predicted_counts.update(_to_counts(chunk.labels, np.bincount(argmax)))
        true_positives = np.bincount(argmax[first_hit_ranks == 1])
        self.true_positive_counts.update(_to_counts(chunk.labels, true_positives))

    def compute_precision_recall_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the recall and the precision at each threshold that adds entries."""
        has_entries = self.entries_by_score > 0
        hits = self.hits_by_score.cumsum()[has_entries]
        return hits / self.gold_counts.total(), hits / self.entries_by_score.cumsum()[has_entries]

    def compute_scores(self, at: Sequence[int] = DEFAULT_PRECISION_RANKS) -> Scores:
        count, precision = self.vertex_count, self.compute_precision_recall_curve()[1]
        hits = self.hits_by_score[self.entries_by_score > 0]
        hits_up_to = {k: sum(n for rank, n in self.hits_by_rank.items() if rank <= k) for k in at}
        labels = sorted(self.gold_counts | self.predicted_counts)
        return Scores(
            prauc=float(hits @ precision / self.gold_counts.total()),
            accuracy=self.first_hits_by_rank[1] / count,
            entries_per_vertex=float(self.entries_by_score.sum() / count),
            vertices=count,
            missing=self.missing_count,
            missing_examples=tuple(self.missing_examples[:_EXAMPLE_COUNT]),
            shared_labels=len(self.shared_labels),
            mrr=math.fsum(n / rank for rank, n in self.first_hits_by_rank.items()) / count,
            precision_at={k: n / (k * count) for k, n in hits_up_to.items()},
            per_label={label: self._score_label(label) for label in labels},
        )

    def _score_label(self, label: str) -> LabelScores:
        hits = self.true_positive_counts[label]
        predicted, gold = self.predicted_counts[label], self.gold_counts[label]
        f1 = 2 * hits / (predicted + gold)
        return LabelScores(hits / (predicted or 1), hits / (gold or 1), f1, gold)


def _to_counts(keys: Sequence[Any], counts: np.ndarray) -> dict[Any, int]:
    return {keys[i]: int(counts[i]) for i in np.flatnonzero(counts).tolist()}
