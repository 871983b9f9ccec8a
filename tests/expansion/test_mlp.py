import numpy as np
import pytest
from scipy.sparse import coo_array, csr_array
from scipy.special import log_softmax

from lexprop.expansion.features import build_label_features
from lexprop.expansion.mlp import HIDDEN_SIZE, MLP, FeatureGroup
from lexprop_kernels.learning.optimisers import add_rows, apply_adagrad, apply_adam, copy_rows

LABEL_FEATURES = build_label_features(["Ncms", "Ncfs", "Vb"])
TOKEN_COUNT = 12
WORDS = np.arange(TOKEN_COUNT, dtype=np.int32) % 4
IDS = np.array([[0, 3], [-1, 2], [5, -1], [-1, -1], [4, 1], [-1, -1]], np.int32)


def create_mlp(rng, step_count=1):
    """Return an MLP and each token's dense inputs. Word w has the embeddings w and 4 + w % 2."""
    first, second, per_token = (
        rng.standard_normal((n, 2), np.float32) for n in (4, 4, TOKEN_COUNT)
    )
    word_ids, tokens = np.arange(4, dtype=np.int32)[:, None], np.arange(TOKEN_COUNT, dtype=np.int32)
    groups = [
        FeatureGroup(WORDS, first, word_ids),
        FeatureGroup(WORDS, second, word_ids % 2),
        FeatureGroup(tokens, per_token, np.empty((TOKEN_COUNT, 0), np.int32)),
    ]
    mlp = MLP(groups, LABEL_FEATURES, np.tile(np.arange(TOKEN_COUNT), (step_count, 1)), rng)
    for parameters in mlp.output_weights, mlp.embeddings:  # initialised with zero rows
        parameters += 0.1 * rng.standard_normal(parameters.shape, np.float32)
    bias = np.ones((TOKEN_COUNT, 1), np.float32)
    return mlp, np.hstack([first[WORDS], second[WORDS], per_token, bias])


def compute_reference_logits(parameters, dense, ids, hidden_mask=1):
    input_weights, output_weights, embeddings = parameters
    hidden = dense @ input_weights + (embeddings[ids] * (ids >= 0)[..., None]).sum(axis=1)
    return (np.maximum(hidden, 0) * hidden_mask) @ (LABEL_FEATURES @ output_weights).T


def copy_parameters(mlp):
    return [p.astype(np.float64) for p in (mlp.input_weights, mlp.output_weights, mlp.embeddings)]


@pytest.mark.parametrize("seed", range(2))
def test_mlp_gradients_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    mlp, dense = create_mlp(rng)
    ids = rng.integers(-1, len(mlp.embeddings), (TOKEN_COUNT, 2), np.int32)
    hidden_mask = (rng.random((TOKEN_COUNT, HIDDEN_SIZE)) > 0.4) / np.float32(0.6)
    targets = rng.dirichlet(np.ones(3), TOKEN_COUNT).astype(np.float32)
    coo, parameters = coo_array(targets), copy_parameters(mlp)
    *gradients, hidden_gradient = mlp.compute_gradients(
        dense, ids, hidden_mask, (coo.data, coo.coords)
    )
    lookup_counts = (ids[..., None] == np.arange(len(mlp.embeddings))).sum(axis=1)
    gradients.append(lookup_counts.T @ hidden_gradient)

    def compute_loss(parameter, index, step):
        original, parameter[index] = parameter[index], parameter[index] + step
        logits = compute_reference_logits(parameters, dense, ids, hidden_mask)
        parameter[index] = original
        return -(targets * log_softmax(logits, axis=1)).sum()

    for parameter, gradient in zip(parameters, gradients, strict=True):
        columns = rng.integers(HIDDEN_SIZE, size=8)
        expected = [
            [
                compute_loss(parameter, (i, j), 1e-6) - compute_loss(parameter, (i, j), -1e-6)
                for j in columns
            ]
            for i in range(len(parameter))
        ]
        np.testing.assert_allclose(gradient[:, columns], np.divide(expected, 2e-6), atol=1e-5)


def test_mlp_predictor_matches_reference_forward_pass():
    mlp, dense = create_mlp(np.random.default_rng(0))
    ids = np.column_stack([WORDS, 4 + WORDS % 2])
    expected = compute_reference_logits(copy_parameters(mlp), dense, ids)
    np.testing.assert_allclose(mlp.build_predictor()(np.arange(TOKEN_COUNT)), expected, atol=1e-5)


def test_mlp_fit_learns_separable_labels():
    mlp, _ = create_mlp(np.random.default_rng(0), step_count=100)
    labels = WORDS % 3
    mlp.fit(csr_array(np.eye(3)[np.tile(labels, 100)]))
    logits = mlp.build_predictor()(np.arange(TOKEN_COUNT))
    np.testing.assert_array_equal(logits.argmax(axis=1), labels)


@pytest.fixture
def table():
    return np.random.default_rng(0).standard_normal((6, 5), np.float32)


def test_add_rows_matches_numpy(table):
    sums = np.zeros_like(table)
    add_rows(table, IDS, sums)
    np.testing.assert_allclose(sums, (table[IDS] * (IDS >= 0)[..., None]).sum(axis=1))


def test_copy_rows_matches_numpy(table):
    copies, rows = np.zeros((2, 7), np.float32), np.array([5, 0, 2], np.int32)
    copy_rows(table, rows, np.array([2, 0]), 1, copies)
    np.testing.assert_array_equal(copies, np.pad(table[[2, 5]], [(0, 0), (1, 1)]))


def test_adagrad_matches_numpy(table):
    gradients = np.random.default_rng(1).standard_normal(table.shape, np.float32)
    squared_norms = (gradients**2).sum(axis=1)
    tokens = np.array([0, 4, 1, 0, 4, 2])  # the row of IDS that has each id
    expected = table - 0.5 * gradients[tokens] / np.sqrt(1 + squared_norms[tokens, None])
    apply_adagrad(table, np.ones(6, np.float32), IDS, gradients, squared_norms, 0.5)
    np.testing.assert_allclose(table, expected, atol=1e-6)


def test_adam_matches_numpy(table):
    weights, gradient = table[:2]
    expected = 0.999 * weights - 0.01 * 0.1 * gradient / np.sqrt(0.01 * gradient**2 + 1e-8)
    apply_adam(weights, np.zeros((2, 5), np.float32), gradient, 0.01, 0.1)
    np.testing.assert_allclose(weights, expected, atol=1e-6)
