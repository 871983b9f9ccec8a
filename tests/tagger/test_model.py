"""Tagging with a trained model, and its file."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
from toy_language import HELD_OUT, UNLABELLED, generate_corpus

from lexprop import Corpus, InputError, Tagger, TaggerSettings, train_tagger


@pytest.mark.parametrize("method", ["joint", "crf", "gp", "gp-crf"])
def test_loaded_model_tags_like_trained_model(method, compute_error, tmp_path):
    trained = train_tagger(generate_corpus(25, 1), [UNLABELLED], TaggerSettings(method))
    trained.save(tmp_path / "model.h5")
    loaded = Tagger.load(tmp_path / "model.h5")
    assert loaded.settings == trained.settings
    assert np.array_equal(loaded.tag(HELD_OUT).confidences, trained.tag(HELD_OUT).confidences)
    assert compute_error(loaded) < 20
    assert compute_error(loaded, decode="viterbi") < 20
    assert len(loaded.tag(Corpus.from_sentences([["Unseen", "10 000", "<s>"]])).tags) == 3


def test_tag_with_unknown_words_uses_suffixes_and_context(tagger, compute_error):
    pairs = zip(HELD_OUT.forms.to_pylist(), HELD_OUT.tags.to_pylist(), strict=True)
    words = [f"zz{form}" if tag in ("NOUN", "VERB") else form for form, tag in pairs]
    assert compute_error(tagger, replace(HELD_OUT, forms=Corpus.from_sentences([words]).forms)) < 20


def test_tag_with_unknown_decoder_raises(tagger):
    with pytest.raises(InputError, match="decode must be one of posterior, viterbi, not 'beam'"):
        tagger.tag(HELD_OUT, "beam")


@pytest.mark.parametrize("dataset", ["transitions", "of_words"])
@pytest.mark.parametrize("shape", [None, (9, 1, 9)], ids=["missing", "wrong-shape"])
def test_load_with_damaged_dataset_raises(model_path, dataset, shape):
    with h5py.File(model_path, "r+") as file:
        del file[dataset]
        if shape:
            file[dataset] = np.zeros(shape, np.float32)
    with pytest.raises(InputError, match="damaged"):
        Tagger.load(model_path)
