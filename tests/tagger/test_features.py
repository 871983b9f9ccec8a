"""The score tables of a model against the design matrix that it was trained with."""

import numpy as np
import pytest
from toy_language import LABELLED, generate_corpus

from lexprop import TaggerSettings, World
from lexprop.tagger.design import DesignMatrix
from lexprop.tagger.features import TrainingText
from lexprop.tagger.training import build_features

TEXT = TrainingText(LABELLED, [generate_corpus(30, 2)])


def generate_tables_and_scores(feature_set):
    features = build_features(TEXT, TaggerSettings(features=feature_set, sigma=1.0), World())
    design = DesignMatrix(features.blocks)
    weights = np.random.default_rng(0).standard_normal((design.feature_count, 4), np.float32)
    return features.build_score_tables(weights), design.multiply(weights)


@pytest.mark.parametrize("feature_set", ["default", "paper"])
def test_score_tables_for_known_words_match_design_matrix(feature_set):
    tables, expected = generate_tables_and_scores(feature_set)
    np.testing.assert_allclose(tables.compute_token_scores(TEXT.trigrams), expected, atol=1e-4)


def test_backoff_with_only_orthographic_features_matches_design_matrix():
    tables, expected = generate_tables_and_scores("paper")
    actual = tables._replace(words=tables.words[:1]).compute_token_scores(TEXT.trigrams)
    np.testing.assert_allclose(actual, expected, atol=1e-4)
