"""A multilayer perceptron (MLP) that classifies tokens by dense and categorical features."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lexprop_kernels.learning.optimisers import add_rows, apply_adagrad, apply_adam, copy_rows

HIDDEN_SIZE = 128
_ADAM_RATE, _ADAGRAD_RATE, _WEIGHT_DECAY, _WARMUP_STEP_COUNT = 0.004, 0.5, 0.3, 20
_DENSE_DROPOUT, _CATEGORY_DROPOUT, _HIDDEN_DROPOUT = 0.25, 0.3, 0.4
_MASK_COUNT = 4096  # dropout masks are drawn once, and each batch uses a slice of them


class FeatureGroup(NamedTuple):
    """Features that tokens share: token t has row `rows[t]` of `dense` and of `categories`."""

    rows: np.ndarray  # int32
    dense: np.ndarray  # float32
    categories: np.ndarray  # int32 ids, disjoint between columns


def apply_softmax(logits: np.ndarray) -> np.ndarray:
    """Convert each row to probabilities, in place."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(np.maximum(logits, -40, out=logits), out=logits)  # denormals are slow
    logits /= logits.sum(axis=1, keepdims=True)
    return logits


class MLP:
    """logits = label_features @ output_weights @ relu([dense, 1] @ input_weights + Σ embeddings).

    Each row of `batches` lists the tokens of one training step.
    """

    def __init__(
        self,
        groups: list[FeatureGroup],
        label_features: csr_array,
        batches: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._groups, self._batches, self._rng = groups, batches, rng
        self._label_features, self._label_features_t = label_features, label_features.T.tocsr()
        self._offsets = np.cumsum([0, *(group.dense.shape[1] for group in groups)]).tolist()
        self.input_weights, self.output_weights = (
            0.1 * rng.standard_normal((row_count, HIDDEN_SIZE), np.float32)
            for row_count in (self._offsets[-1] + 1, label_features.shape[1])
        )
        self.output_weights[label_features.shape[0] :] = 0  # the features that labels share
        self._embedding_ids, embedding_count = _assign_embedding_ids(groups, batches)
        self.embeddings = np.zeros((embedding_count, HIDDEN_SIZE), np.float32)

    def compute_gradients(
        self, dense: np.ndarray, ids: np.ndarray, hidden_mask: np.ndarray, targets: tuple
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Differentiate a batch's total cross-entropy. `targets` is (data, (rows, columns)).

        The gradients are with respect to `input_weights`, `output_weights` and the hidden layer's
        pre-activation, whose row i is also the gradient of each of the embeddings `ids[i]`.
        """
        hidden, label_weights = dense @ self.input_weights, self.compute_label_weights()
        add_rows(self.embeddings, ids, hidden)
        relu_derivative = (hidden > 0) * hidden_mask
        hidden *= relu_derivative
        logit_gradient = apply_softmax(hidden @ label_weights.T)
        logit_gradient[targets[1]] -= targets[0]
        hidden_gradient = (logit_gradient @ label_weights) * relu_derivative
        output_gradient = self._label_features_t @ (logit_gradient.T @ hidden)
        return dense.T @ hidden_gradient, output_gradient, hidden_gradient

    def fit(self, targets: csr_array) -> None:
        """Train with dropout. `targets` has a distribution for each token of `batches.ravel()`."""
        (step_count, batch_size), rng = self._batches.shape, self._rng
        pairs = zip(self._groups, self._embedding_ids, strict=True)
        batch_ids = np.dstack([ids[group.rows[self._batches]] for group, ids in pairs])
        inputs = np.ones((batch_size, len(self.input_weights)), np.float32)  # bias column last
        dense_masks = _draw_dropout_masks(len(self.input_weights), _DENSE_DROPOUT, rng)
        hidden_masks = _draw_dropout_masks(HIDDEN_SIZE, _HIDDEN_DROPOUT, rng)
        is_dropped = rng.random((_MASK_COUNT, batch_ids.shape[2])) < _CATEGORY_DROPOUT
        layers = self.input_weights.ravel(), self.output_weights.ravel()
        moments = [np.zeros((2, len(layer)), np.float32) for layer in layers]
        accumulators = np.full(len(self.embeddings), 0.01, np.float32)
        coo = targets.astype(np.float32).tocoo()
        rows, indptr = coo.row % batch_size, targets.indptr[::batch_size]

        for step, start in enumerate(rng.integers(_MASK_COUNT - batch_size, size=step_count)):
            masks, entries = slice(start, start + batch_size), slice(*indptr[step : step + 2])
            for group, offset in zip(self._groups, self._offsets, strict=False):
                copy_rows(group.dense, group.rows, self._batches[step], offset, inputs)
            ids = np.where(is_dropped[masks], -1, batch_ids[step])
            batch_targets = coo.data[entries], (rows[entries], coo.col[entries])
            *layer_gradients, hidden_gradient = self.compute_gradients(
                inputs * dense_masks[masks], ids, hidden_masks[masks], batch_targets
            )
            schedule = min(1, (step + 1) / _WARMUP_STEP_COUNT) * (1 - step / step_count)
            for layer, moment, gradient in zip(layers, moments, layer_gradients, strict=True):
                apply_adam(layer, moment, gradient.ravel(), schedule * _ADAM_RATE, _WEIGHT_DECAY)
            squared_norms = np.einsum("ij,ij->i", hidden_gradient, hidden_gradient)
            rate = schedule * _ADAGRAD_RATE
            apply_adagrad(self.embeddings, accumulators, ids, hidden_gradient, squared_norms, rate)
        self.embeddings *= 1 - _CATEGORY_DROPOUT

    def compute_label_weights(self) -> np.ndarray:
        """Return the output layer, of shape (labels, `HIDDEN_SIZE`)."""
        return self._label_features @ self.output_weights

    def build_predictor(self) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function from token indices to their logits."""
        # Precompute each row's contribution to the hidden layer, except in groups with a row for
        # each token: their tables would be large, and no row would be reused.
        bias, label_weights, per_token = self.input_weights[-1], self.compute_label_weights(), []
        tables: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # one sum for each `rows` array
        for index, group in enumerate(self._groups):
            weights = self.input_weights[self._offsets[index] : self._offsets[index + 1]]
            if len(group.dense) >= len(group.rows) and not group.categories.size:
                per_token.append((group, weights))
                continue
            table = group.dense @ weights
            add_rows(self.embeddings, self._embedding_ids[index], table)
            if id(group.rows) in tables:
                table += tables[id(group.rows)][1]
            tables[id(group.rows)] = group.rows, table

        def predict_logits(tokens: np.ndarray) -> np.ndarray:
            hidden = np.tile(bias, (len(tokens), 1))
            for group, weights in per_token:
                hidden += group.dense.take(group.rows[tokens], axis=0) @ weights
            for rows, table in tables.values():
                add_rows(table, rows[tokens, None], hidden)
            return np.maximum(hidden, 0, out=hidden) @ label_weights.T

        return predict_logits


def _assign_embedding_ids(
    groups: list[FeatureGroup], tokens: np.ndarray
) -> tuple[list[np.ndarray], int]:
    """Map each group's `categories` to rows of one embedding table, and count those rows.

    Training `tokens` have only a small subset of the categories. The others map to -1.
    """
    tables, embedding_count = [], 0
    for group in groups:
        used = np.unique(group.categories[np.unique(group.rows[tokens])])
        ids = np.full(group.categories.max(initial=0) + 1, -1, np.int32)
        ids[used] = embedding_count + np.arange(len(used))
        tables.append(ids[group.categories])
        embedding_count += len(used)
    return tables, embedding_count


def _draw_dropout_masks(width: int, dropout: float, rng: np.random.Generator) -> np.ndarray:
    return (rng.random((_MASK_COUNT, width), np.float32) >= dropout) / np.float32(1 - dropout)
