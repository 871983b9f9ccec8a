import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from lexprop.frames.loglinear import AdaGrad, Candidates, Examples, compute_scores, fit_weights


@pytest.mark.parametrize("has_candidates", [False, True])
def test_fit_weights_reaches_maximum_likelihood(has_candidates):
    rng, example_count, labels = np.random.default_rng(1), 200, ("a", "b", "c")
    design = np.column_stack([np.ones(example_count), rng.random((example_count, 2)) < 0.5])
    candidate_features = rng.normal(size=(example_count, 3)) * has_candidates
    sample_weights = rng.uniform(0.5, 1, example_count)
    is_allowed = (np.arange(3) != rng.integers(6, size=(example_count, 1))) | (not has_candidates)

    def compute_logits(weights):
        logits = design @ weights[:9].reshape(3, 3) + weights[9] * candidate_features
        return np.where(is_allowed, logits, -1e9)

    def compute_loss(weights):
        return -sample_weights @ log_softmax(compute_logits(weights), 1)[range(example_count), gold]

    true_logits = compute_logits(rng.normal(size=10) / 2)
    gold = (true_logits + rng.gumbel(size=(example_count, 3))).argmax(axis=1)
    expected = softmax(compute_logits(minimize(compute_loss, [0] * 10).x), 1)

    features = [[f"f{k}" for k in np.flatnonzero(row)] for row in design]
    indptr = np.append(0, is_allowed.sum(axis=1).cumsum())
    candidates = Candidates(indptr, is_allowed.nonzero()[1], candidate_features[is_allowed, None])
    examples = Examples(features, [labels[index] for index in gold], sample_weights)
    weights, candidate_weights = fit_weights(
        examples, labels, AdaGrad(500, 0.2, 1.0), candidates if has_candidates else None
    )
    logits = compute_scores(weights, features) + candidate_weights.sum() * candidate_features
    assert np.allclose(softmax(np.where(is_allowed, logits, -1e9), 1), expected, atol=0.01)
