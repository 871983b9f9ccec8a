"""A log-linear classifier over string features of examples and dense features of candidates."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import from_strings, match_names, to_numpy
from lexprop.core.lexicon import Lexicon, find_label_indices
from lexprop.core.sparse import build_csr, count_pairs, get_csr_arrays
from lexprop_kernels.learning.loglinear import run_adagrad_epoch


class Examples(NamedTuple):
    features: Sequence[Sequence[str]]
    gold_labels: Sequence[str]
    sample_weights: np.ndarray


class Candidates(NamedTuple):
    """Each example's candidate labels in CSR form, with a row of features for each candidate."""

    indptr: np.ndarray
    labels: np.ndarray
    features: np.ndarray


class AdaGrad(NamedTuple):
    epoch_count: int
    learning_rate: float
    initial_accumulator: float  # limits the first steps of a rare feature


def fit_weights(
    examples: Examples,
    labels: tuple[str, ...],
    optimiser: AdaGrad,
    candidates: Candidates | None = None,
) -> tuple[Lexicon, np.ndarray]:
    """Return the weights of the observed (feature, label) pairs, and of the candidate features.

    Without `candidates`, every label is a candidate for every example.
    """
    features, indptr = _flatten_features(examples.features)
    encoded, gold = features.dictionary_encode(), find_label_indices(examples.gold_labels, labels)
    feature_ids, shape = to_numpy(encoded.indices), (len(encoded.dictionary), len(labels))
    observed = count_pairs(feature_ids, np.repeat(gold, np.diff(indptr)), shape)
    pairs = get_csr_arrays(observed)[:2]
    starts, columns, values = candidates or (np.zeros(len(indptr)), np.zeros(0), np.zeros((0, 0)))
    pair_weights, candidate_weights = np.zeros(observed.nnz), np.zeros(values.shape[1])
    weights, rng = (pair_weights, candidate_weights), np.random.default_rng(0)
    initial = optimiser.initial_accumulator
    accumulators = np.full_like(pair_weights, initial), np.full_like(candidate_weights, initial)
    for _ in range(optimiser.epoch_count):
        run_adagrad_epoch(
            order=rng.permutation(len(gold)),
            examples=(indptr, feature_ids, gold, examples.sample_weights),
            candidates=(starts.astype(np.int64), columns.astype(np.int32), values),
            pairs=pairs,
            weights=weights,
            accumulators=accumulators,
            rate=optimiser.learning_rate,
            label_count=len(labels),
        )
    matrix = build_csr(*pairs, pair_weights, len(labels)).astype(np.float32)
    return Lexicon(encoded.dictionary, labels, matrix), candidate_weights


def compute_scores(weights: Lexicon, features: Sequence[Sequence[str]]) -> np.ndarray:
    """Sum each example's feature weights for each label, ignoring unknown features."""
    flattened, indptr = _flatten_features(features)
    matched, feature_ids = match_names(flattened, weights.names)
    rows = np.searchsorted(indptr, matched, side="right") - 1
    design_matrix = count_pairs(rows, feature_ids, (len(features), len(weights.names)))
    return (design_matrix @ weights.scores).toarray()


def _flatten_features(features: Sequence[Sequence[str]]) -> tuple[pa.LargeStringArray, np.ndarray]:
    return from_strings(chain.from_iterable(features)), np.cumsum([0, *map(len, features)])
