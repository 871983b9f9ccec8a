import numpy as np
import pytest
from scipy.sparse import random_array
from toy_language import HELD_OUT, LABELLED, UNLABELLED

from lexprop import TaggerSettings, World, evaluate_tags, train_tagger
from lexprop.tagger.crf import Crf
from lexprop.tagger.design import FeatureBlock


@pytest.fixture(scope="session")
def tagger():
    return train_tagger(LABELLED, [UNLABELLED])


@pytest.fixture
def model_path(tagger, tmp_path):
    tagger.save(tmp_path / "model.h5")
    return tmp_path / "model.h5"


@pytest.fixture
def compute_error():
    """Return a tagger's error rate on a corpus, in per cent."""

    def compute(tagger, corpus=HELD_OUT, **options):
        return evaluate_tags(tagger.tag(corpus, **options).tags, corpus).error

    return compute


@pytest.fixture
def create_small_crf():
    """Return a CRF with 8 tokens, 3 tags and σ = 2, and random weights for it."""

    def create(order):
        rng = np.random.default_rng(order)
        blocks = [
            FeatureBlock(
                rng.integers(-1, 4, 8),
                random_array((4, 5), density=0.5, format="csr", rng=rng),
                rng.standard_normal((4, dense_count), np.float32),
            )
            for dense_count in (0, 2)
        ]
        settings = TaggerSettings(order=order, sigma=2.0)
        crf = Crf(blocks, np.array([0, 1, 5, 8]), 3, settings, World())
        return crf, 0.5 * rng.standard_normal(crf.weight_count, np.float32)

    return create


@pytest.fixture
def estimate_gradient():
    """Return the central finite differences of a function at `x`."""

    def estimate(function, x, step):
        offsets = step * np.eye(x.size, dtype=np.float32).reshape(-1, *x.shape)
        differences = [function(x + offset) - function(x - offset) for offset in offsets]
        return np.reshape(differences, x.shape) / (2 * step)

    return estimate
