from collections import Counter

import numpy as np
import pytest

from lexprop import Corpus, Lexicon, Trigrams
from lexprop.expansion.seeds import MatchedSeeds


@pytest.fixture
def seeds():
    trigrams = Trigrams.of([Corpus.from_sentences([["we", "run"], ["a", "run"]])])
    return MatchedSeeds.from_lexicon(trigrams, Lexicon.from_dict({"run": "V", "a run </s>": "N"}))


def test_vertex_lexicon_prefers_trigram_seed_to_word_seed(seeds):
    expected = {"we run </s>": {"V": 1}, "a run </s>": {"N": 1}}
    assert seeds.to_vertex_lexicon().to_dict() == expected


def test_sample_tokens_samples_seeds_equally_among_their_own_tokens(seeds):
    tokens, targets = seeds.sample_tokens(40, np.random.default_rng(0))
    labels = [seeds.lexicon.labels[index] for index in targets.argmax(axis=1)]
    assert Counter(labels) == {"N": 20, "V": 20}
    assert set(zip(labels, tokens.tolist(), strict=True)) == {("V", 1), ("V", 3), ("N", 3)}
