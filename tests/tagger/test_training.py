"""`train_tagger` and its checkpoints."""

import json
import signal
from dataclasses import replace

import h5py
import numpy as np
import pytest
from threadpoolctl import threadpool_info
from toy_language import HELD_OUT, LABELLED, UNLABELLED, replace_tags

from lexprop import InputError, TaggerCheckpoint, TaggerSettings, train_tagger
from lexprop.errors import StoppedBySignal


def test_joint_model_has_lower_error_than_crf(compute_error):
    crf, joint = (
        train_tagger(LABELLED, [UNLABELLED], TaggerSettings.paper(method=method, rounds=5))
        for method in ("crf", "joint")
    )
    assert compute_error(joint) < 0.8 * compute_error(crf)


def test_training_ignores_tags_of_unlabelled_corpus(tagger):
    actual = train_tagger(LABELLED, [replace(UNLABELLED, tags=None)])
    assert np.array_equal(actual.tables.word_scores, tagger.tables.word_scores)


def test_training_with_one_tag_predicts_that_tag():
    tagger = train_tagger(replace_tags(LABELLED, ["X"] * len(LABELLED.forms)), [HELD_OUT])
    assert set(tagger.tag(HELD_OUT).tags.to_pylist()) == {"X"}


def test_training_with_fifty_tags_fits_labels(compute_error):
    word_ids = np.unique(UNLABELLED.forms.to_pylist(), return_inverse=True)[1]
    labelled = replace_tags(UNLABELLED, [str(word_id % 50) for word_id in word_ids])
    tagger = train_tagger(labelled, [HELD_OUT], TaggerSettings(sigma=0.5, rounds=1))
    assert len(tagger.tags) == 50
    assert compute_error(tagger, labelled) < 5


def test_training_on_partly_labelled_sentences_has_low_error(compute_error):
    tags = [tag if token % 2 else None for token, tag in enumerate(HELD_OUT.tags.to_pylist())]
    tagger = train_tagger(replace_tags(HELD_OUT, tags), [], TaggerSettings("crf"))
    assert compute_error(tagger, UNLABELLED) < 5


def test_custom_regulariser_suppresses_penalised_tag():
    def penalise_verbs(marginals):
        gradient = np.zeros_like(marginals)
        gradient[:, 3] = 20
        return 20 * float(marginals[:, 3].sum()), gradient

    tagger = train_tagger(LABELLED, [UNLABELLED], regulariser=penalise_verbs)
    assert tagger.tag(HELD_OUT).tags.to_pylist().count("VERB") < 10


def test_custom_regulariser_with_wrong_gradient_shape_raises():
    with pytest.raises(ArithmeticError, match="a finite gradient in the shape"):
        train_tagger(LABELLED, [HELD_OUT], regulariser=lambda marginals: (0.0, marginals[0]))


def test_training_limits_blas_to_one_thread():
    thread_counts = set()

    def record_thread_counts(marginals):
        pools = threadpool_info()
        thread_counts.update(pool["num_threads"] for pool in pools if pool["user_api"] == "blas")
        return 0.0, np.zeros_like(marginals)

    train_tagger(LABELLED, [HELD_OUT], regulariser=record_thread_counts)
    assert thread_counts == {1}


def generate_vectors(*corpora):
    """Return a noisy one-hot encoding of each token's tag, with a large mean."""
    tags = [tag for corpus in corpora for tag in corpus.tags.to_pylist()]
    noise = np.random.default_rng(0).normal(0, 0.1, (len(tags), 6))
    return (50 + np.eye(6)[np.unique(tags, return_inverse=True)[1]] + noise).astype(np.float32)


def test_training_with_informative_vectors_has_no_errors(compute_error):
    settings, vectors = TaggerSettings(encoder="toy"), generate_vectors(LABELLED, UNLABELLED)
    tagger = train_tagger(LABELLED, [UNLABELLED], settings, vectors=vectors)
    assert compute_error(tagger, vectors=generate_vectors(HELD_OUT)) == 0


def test_training_with_missing_vector_raises():
    settings, vectors = TaggerSettings(encoder="toy"), generate_vectors(LABELLED, UNLABELLED)
    with pytest.raises(InputError, match="a row for each token"):
        train_tagger(LABELLED, [UNLABELLED], settings, vectors=vectors[1:])


def test_training_with_too_many_tags_raises_with_memory_estimate():
    labelled = replace_tags(UNLABELLED, list(map(str, range(len(UNLABELLED.forms)))))
    with pytest.raises(InputError, match=r"tags at order 2.* GiB"):
        train_tagger(labelled, [], TaggerSettings(order=2))


@pytest.fixture
def checkpoint_path(tmp_path):
    """The checkpoint of a run that a signal stopped after its first round."""
    with TaggerCheckpoint(tmp_path / "saved.h5") as checkpoint, pytest.raises(StoppedBySignal):
        signal.raise_signal(signal.SIGUSR1)
        train_tagger(LABELLED, [UNLABELLED], checkpoint=checkpoint)
    return checkpoint.path


def test_checkpoint_after_signal_resumes_to_uninterrupted_result(tagger, checkpoint_path):
    with h5py.File(checkpoint_path, "r+") as file:
        metadata = json.loads(file.attrs["settings"])
        metadata["objective"][0] = 1e9  # a sentinel that only a resumed run can report
        file.attrs["settings"] = json.dumps(metadata)
    resumed = train_tagger(LABELLED, [UNLABELLED], checkpoint=TaggerCheckpoint(checkpoint_path))
    assert resumed.settings["objective"] == [1e9, *tagger.settings["objective"][1:]]
    assert np.array_equal(resumed.tables.word_scores, tagger.tables.word_scores)


def test_checkpoint_of_another_job_raises(checkpoint_path):
    checkpoint = TaggerCheckpoint(checkpoint_path)
    with pytest.raises(InputError, match="differs in: lam, text"):
        train_tagger(LABELLED, [HELD_OUT], TaggerSettings(lam=2), checkpoint=checkpoint)


def test_checkpoint_with_baseline_method_restores_signal_handlers(tmp_path):
    original_handler = signal.getsignal(signal.SIGTERM)
    with TaggerCheckpoint(tmp_path / "saved.h5") as checkpoint:
        train_tagger(LABELLED, [], TaggerSettings.paper(method="crf"), checkpoint=checkpoint)
        assert signal.getsignal(signal.SIGTERM) == original_handler
