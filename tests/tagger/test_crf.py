"""The CRF's gradient against finite differences, and its optimum against SciPy's."""

import numpy as np
import pytest
from scipy.optimize import minimize

TAG_IDS = np.array([2, 0, 1, 1, 2, 0, 0, 1])
PARTIAL_TAG_IDS = np.where(TAG_IDS == 1, -1, TAG_IDS)

pytestmark = [
    pytest.mark.parametrize("order", [1, 2]),
    pytest.mark.parametrize("tag_ids", [TAG_IDS, PARTIAL_TAG_IDS], ids=["full", "partial"]),
]


def create_loss(crf, tag_ids):
    target = crf.create_target(tag_ids)

    def evaluate_loss(weights):
        marginals, entropy = target(state := crf.compute_state(weights.astype(np.float32)))
        gradient = crf.compute_gradient(state, marginals)
        return crf.compute_loss(state, marginals) - entropy, gradient.astype(float)

    return evaluate_loss


def test_gradient_matches_finite_differences(create_small_crf, estimate_gradient, order, tag_ids):
    crf, weights = create_small_crf(order)
    loss = create_loss(crf, tag_ids)
    expected = estimate_gradient(lambda x: loss(x)[0], weights, 0.02)
    np.testing.assert_allclose(loss(weights)[1], expected, atol=2e-3)


def test_fit_reaches_scipy_optimum(create_small_crf, order, tag_ids):
    crf, weights = create_small_crf(order)
    loss = create_loss(crf, tag_ids)
    expected = minimize(loss, np.zeros_like(weights), jac=True).fun
    assert loss(crf.fit_tags(tag_ids, max_iter=100))[0] == pytest.approx(expected, abs=1e-3)
