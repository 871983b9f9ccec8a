import sys

import numpy as np
import pytest
from conftest import launch_ranks, wait_for_process
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.semi_supervised import LabelSpreading
from sklearn.utils.estimator_checks import check_estimator

from lexprop import InputError, LabelPropagator
from lexprop.interop import estimator


def mask_labels(y, labelled_rows):
    return np.where(np.isin(np.arange(len(y)), labelled_rows), y, -1)


def create_blobs():
    X, y = make_blobs(240, n_features=4, cluster_std=2.5, random_state=1)
    return X, y, mask_labels(y, range(30))


@pytest.mark.filterwarnings("ignore:y has only -1 and 1", "ignore:Skipping check")
def test_estimator_passes_scikit_learn_checks():
    check_estimator(LabelPropagator())


def test_fit_default_on_digits_beats_label_spreading():
    X, y = load_digits(return_X_y=True)
    # LabelSpreading's best setting in the benchmark, solved exactly by one factorisation.
    weights = rbf_kernel(X, gamma=0.03) - np.eye(len(y))
    roots = np.sqrt(weights.sum(axis=1))
    samples = [np.random.default_rng(seed).choice(len(y), 50, replace=False) for seed in range(5)]
    one_hot = np.hstack(
        [mask_labels(y, labelled_rows)[:, None] == np.arange(10) for labelled_rows in samples]
    )
    scores = np.linalg.solve(np.eye(len(y)) - 0.99 * weights / np.outer(roots, roots), one_hot)
    reference = np.mean(scores.reshape(len(y), -1, 10).argmax(axis=2) == y[:, None])
    actual = np.mean(
        [
            LabelPropagator().fit(X, mask_labels(y, labelled_rows)).transduction_ == y
            for labelled_rows in samples
        ]
    )
    assert reference > 0.9
    assert actual > reference


def test_fit_balanced_labels_of_imbalanced_classes_is_accurate():
    X, y = make_moons((600, 40), noise=0.08, random_state=0)
    labelled_rows = np.r_[np.flatnonzero(y == 0)[:5], np.flatnonzero(y == 1)[:5]]
    assert (
        np.mean(LabelPropagator().fit(X, mask_labels(y, labelled_rows)).transduction_ == y) > 0.99
    )


def test_fit_precomputed_spreading_matches_scikit_learn():
    X, _, masked_y = create_blobs()
    options = {"alpha": 0.8, "tol": 1e-6, "max_iter": 1000}
    reference = LabelSpreading(gamma=0.2, **options).fit(X[:200], masked_y[:200])
    actual = LabelPropagator("spreading", kernel="precomputed", **options)
    actual.fit(csr_array(rbf_kernel(X[:200], gamma=0.2)), masked_y[:200])
    np.testing.assert_allclose(
        actual.label_distributions_, reference.label_distributions_, atol=1e-4
    )
    test_weights = rbf_kernel(X[200:], X[:200], gamma=0.2)
    np.testing.assert_allclose(
        actual.predict_proba(test_weights), reference.predict_proba(X[200:]), atol=1e-4
    )


def test_fit_precomputed_unreached_samples_get_no_class():
    pairs = np.kron(np.eye(3), [[0, 1], [1, 0]])
    y = np.array(["b", -1, "a", -1, -1, -1], object)
    classifier = LabelPropagator("ugf-l2", kernel="precomputed").fit(pairs, y)
    assert classifier.transduction_.tolist() == ["b", "b", "a", "a", -1, -1]
    assert not classifier.label_distributions_[4:].any()


def test_fit_knn_unreached_samples_get_nearest_class():
    X, y = np.array([[0], [1], [50], [51], [70], [71]]), ["b", -1, "a", -1, -1, -1]
    assert LabelPropagator(n_neighbors=1).fit(X, y).transduction_.tolist() == [*"bbaaaa"]


def test_fit_sparse_features_with_reordering_matches_dense(monkeypatch):
    X, y = make_blobs(1200, n_features=4, cluster_std=2.5, random_state=1)
    expected = LabelPropagator().fit(X, mask_labels(y, range(60))).label_distributions_
    reorder, reordered = estimator.reorder, []
    monkeypatch.setattr(estimator, "_MIN_REORDER_SAMPLE_COUNT", 0)
    monkeypatch.setattr(
        estimator, "reorder", lambda g, world: reordered.append(reorder(g)) or reordered[0]
    )
    classifier = LabelPropagator().fit(csr_array(X), mask_labels(y, range(60)))
    assert reordered[0].names.to_pylist() != [str(i) for i in range(1200)]
    np.testing.assert_allclose(classifier.label_distributions_, expected, atol=1e-3)


def test_fit_tuned_model_predicts_new_samples():
    X, y, masked_y = create_blobs()
    classifier = LabelPropagator("ugf-l1").fit(X[:200], masked_y[:200])
    assert classifier.settings_.mu > 0
    assert classifier.score(X[200:], y[200:]) > 0.85


def test_fit_class_priors_sets_class_proportions():
    X, _, masked_y = create_blobs()
    classifier = LabelPropagator(class_priors=[5, 3, 2]).fit(X, masked_y)
    proportions = np.bincount(classifier.transduction_) / 240
    np.testing.assert_allclose(proportions, [0.5, 0.3, 0.2], atol=0.005)


def test_fit_unconverged_warns():
    X, _, masked_y = create_blobs()
    with pytest.warns(ConvergenceWarning):
        LabelPropagator(max_iter=2).fit(X, masked_y)


def test_fit_invalid_input_raises():
    X, _, masked_y = create_blobs()
    for options, y, message in [
        ({}, masked_y * 0 - 1, "every sample is unlabelled"),
        ({"kernel": "rbf"}, masked_y, "'knn' or 'precomputed'"),
        ({"kernel": "precomputed"}, masked_y, "must be square"),
        ({"class_priors": [1, 1]}, masked_y, "each of 3 classes"),
    ]:
        with pytest.raises(InputError, match=message):
            LabelPropagator(**options).fit(abs(X), y)


def test_fit_on_two_ranks_matches_serial():
    script = """
import numpy as np
from mpi4py import MPI
from sklearn.base import clone
from lexprop import LabelPropagator
X = np.random.default_rng(0).normal(size=(300, 3))
y = np.where(np.arange(300) < 20, X[:, 0] > 0, -1)
serial, parallel = (clone(LabelPropagator(comm=c)).fit(X, y) for c in (None, MPI.COMM_WORLD))
print(abs(serial.label_distributions_ - parallel.label_distributions_).max() < 1e-4, end="")
"""
    outcome = wait_for_process(launch_ranks(2, sys.executable, "-c", script))
    assert outcome.status == 0, outcome.err
    assert outcome.out == "TrueTrue"
