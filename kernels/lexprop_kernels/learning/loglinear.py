"""One AdaGrad epoch for a log-linear classifier.

score[label] = Σ_f pair_weight[f, label] + Σ_k candidate_weight[k] · candidate_feature[label, k]
"""

import numpy as np

from lexprop_kernels.jit import kernel

# Smaller residuals update no weight. That skips most of a thousand labels.
MIN_RESIDUAL = 1e-3


@kernel
def _update_weight(
    weights: np.ndarray, accumulators: np.ndarray, index: int, gradient: float, rate: float
) -> None:
    accumulators[index] += gradient * gradient
    weights[index] -= rate * gradient / np.sqrt(accumulators[index])


@kernel
def _apply_softmax(scores: np.ndarray) -> None:
    max_score, total = -np.inf, 0.0
    for score in scores:
        max_score = max(max_score, score)
    for label in range(len(scores)):
        scores[label] = np.exp(scores[label] - max_score) if scores[label] > -np.inf else 0
        total += scores[label]
    for label in range(len(scores)):
        scores[label] /= total


@kernel
def run_adagrad_epoch(
    order: np.ndarray,
    examples: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    candidates: tuple[np.ndarray, np.ndarray, np.ndarray],
    pairs: tuple[np.ndarray, np.ndarray],
    weights: tuple[np.ndarray, np.ndarray],
    accumulators: tuple[np.ndarray, np.ndarray],
    rate: float,
    label_count: int,
) -> None:
    """Update `weights` and their `accumulators` of squared gradients on each example of `order`."""
    feature_indptr, feature_ids, gold_labels, sample_weights = examples
    candidate_indptr, candidate_labels, candidate_features = candidates
    pair_indptr, pair_labels = pairs
    pair_weights, candidate_weights = weights
    scores = np.empty(label_count)
    for i in order:
        features = feature_ids[feature_indptr[i] : feature_indptr[i + 1]]
        start, stop = candidate_indptr[i], candidate_indptr[i + 1]
        for label in range(label_count):  # an example without candidates allows every label
            scores[label] = -np.inf if start < stop else 0
        for j in range(start, stop):
            scores[candidate_labels[j]] = 0
            for k in range(len(candidate_weights)):
                scores[candidate_labels[j]] += candidate_weights[k] * candidate_features[j, k]
        for feature in features:
            for pair in range(pair_indptr[feature], pair_indptr[feature + 1]):
                scores[pair_labels[pair]] += pair_weights[pair]

        _apply_softmax(scores)
        scores[gold_labels[i]] -= 1  # now the residuals: the loss's gradient in the scores
        for k in range(len(candidate_weights)):
            total = 0.0
            for j in range(start, stop):
                total += scores[candidate_labels[j]] * candidate_features[j, k]
            _update_weight(candidate_weights, accumulators[1], k, sample_weights[i] * total, rate)
        for feature in features:
            for pair in range(pair_indptr[feature], pair_indptr[feature + 1]):
                residual = scores[pair_labels[pair]]
                if abs(residual) > MIN_RESIDUAL:
                    gradient = sample_weights[i] * residual
                    _update_weight(pair_weights, accumulators[0], pair, gradient, rate)
