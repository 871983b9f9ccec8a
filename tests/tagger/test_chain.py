"""Chain inference against enumeration, and against the forward recursion in log space."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import logsumexp

from lexprop.parallel.world import World
from lexprop.tagger.chain import ChainInference, Factors


def generate_factors(token_count, tag_count, order, scale=1.0):
    rng = np.random.default_rng(token_count + tag_count)
    shapes = (token_count, tag_count), (tag_count, tag_count ** (order - 1), tag_count)
    return Factors(*(scale * rng.standard_normal(shape, np.float32) for shape in shapes))


def get_transition_indices(path, order):
    padded = [0, 0, *path]
    return [
        (*(padded[t : t + 2] if order == 2 else (padded[t + 1], 0)), k) for t, k in enumerate(path)
    ]


def infer_by_enumeration(factors, starts, order):
    marginals, counts = np.zeros(factors.scores.shape), np.zeros(factors.transitions.shape)
    log_z, best_path = 0.0, []
    for start, stop in pairwise(starts):
        tokens = np.arange(start, stop)
        paths = list(product(range(marginals.shape[1]), repeat=len(tokens)))
        scores = np.array([
            factors.scores[tokens, path].sum(dtype=float)
            + sum(float(factors.transitions[i]) for i in get_transition_indices(path, order))
            for path in paths
        ])  # fmt: skip
        log_z += logsumexp(scores)
        best_path += paths[scores.argmax()]
        for path, probability in zip(paths, np.exp(scores - logsumexp(scores)), strict=True):
            marginals[tokens, path] += probability
            for index in get_transition_indices(path, order):
                counts[index] += probability
    return marginals, counts, log_z, best_path


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(("tag_count", "max_length"), [(1, 4), (3, 5), (7, 3)])
def test_inference_on_short_sentences_matches_enumeration(order, tag_count, max_length):
    starts = np.cumsum([0, *np.random.default_rng(0).integers(1, max_length + 1, 21)])
    factors = generate_factors(starts[-1], tag_count, order)
    marginals, counts, log_z, best_path = infer_by_enumeration(factors, starts, order)
    inference = ChainInference(starts, World())
    actual = inference.compute_marginals(factors)
    np.testing.assert_allclose(actual.tags, marginals, atol=2e-5)
    np.testing.assert_allclose(actual.transitions, counts, atol=1e-4)
    assert actual.log_z == pytest.approx(log_z, abs=1e-3)
    assert inference.decode_viterbi(factors).tolist() == best_path


@pytest.mark.parametrize(("order", "tag_count"), [(1, 50), (2, 9)])
def test_inference_on_long_sentence_with_large_scores_matches_log_space(order, tag_count):
    factors = generate_factors(2003, tag_count, order, scale=3.0)
    factors.scores[:] = 3 * factors.scores + 500
    log_z = 0.0
    for sentence in np.split(factors.scores.astype(float), [3]):
        message = np.full(factors.transitions.shape[:2], -np.inf)
        message[0, 0] = 0
        for scores in sentence:
            updated = np.logaddexp.reduce(message[:, :, None] + factors.transitions) + scores
            message = updated.reshape(message.shape)
        log_z += logsumexp(message)
    inference = ChainInference(np.array([0, 3, 2003]), World())
    actual = inference.compute_marginals(factors)
    assert actual.log_z == pytest.approx(log_z, abs=0.05)
    np.testing.assert_allclose(actual.tags.sum(axis=1), 1, atol=1e-4)
    assert actual.transitions.sum() == pytest.approx(2003, abs=0.1)
    assert np.mean(inference.decode_viterbi(factors) == actual.tags.argmax(axis=1)) > 0.9


def test_marginals_on_three_threads_equal_those_on_one():
    starts, factors = np.arange(0, 40_001, 10), generate_factors(40_000, 4, 2)
    expected, actual = (
        ChainInference(starts, World(threads=count)).compute_marginals(factors) for count in (1, 3)
    )
    assert np.array_equal(actual.tags, expected.tags)
    assert np.array_equal(actual.transitions, expected.transitions)
