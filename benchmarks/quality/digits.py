"""The default `LabelPropagator` against the best `LabelSpreading`, on the digits with 50 labels.

`LabelSpreading`'s parameters are chosen on the test labels, over a grid. At a high α its iteration
would take minutes for each sample, so its fixed point is solved for directly, from its own matrix.
"""

import numpy as np
from pages import write_table
from scipy.linalg import solve
from scipy.sparse import issparse
from sklearn.datasets import load_digits
from sklearn.semi_supervised import LabelSpreading

from lexprop import LabelPropagator

KERNELS = [{"kernel": "knn", "n_neighbors": k} for k in (5, 7, 10, 15)] + [
    {"kernel": "rbf", "gamma": gamma} for gamma in (0.01, 0.02, 0.03, 0.05, 0.1)
]
ALPHAS = (0.2, 0.9, 0.99, 0.999)
SAMPLE_COUNT = 50
FIRST_RANDOM_SEED = 100  # the estimator was designed, and is tested, on other samples


def sample_labels(y, random_seed, is_stratified):
    """Return `y` with all but 50 labels replaced by −1."""
    order = np.random.default_rng(random_seed).permutation(len(y))
    stratified = np.concatenate([order[y[order] == digit][:5] for digit in range(10)])
    labelled = stratified if is_stratified else order[:50]
    return np.where(np.isin(np.arange(len(y)), labelled), y, -1)


def iter_spreading_predictions(X, samples):
    """Yield each setting of `LabelSpreading`, and its predictions for every sample."""
    one_hot = np.hstack([sample[:, None] == np.arange(10) for sample in samples]).astype(float)
    for kernel in KERNELS:
        estimator = LabelSpreading(**kernel)
        estimator.X_ = X
        graph = estimator._build_graph()
        graph = graph.toarray() if issparse(graph) else graph
        for alpha in ALPHAS:
            scores = solve(np.eye(len(X)) - alpha * graph, one_hot)
            yield kernel | {"alpha": alpha}, scores.reshape(len(X), -1, 10).argmax(axis=2).T


def format_setting(kernel, alpha, n_neighbors=None, gamma=None):
    return f"{kernel}, {f'γ = {gamma}' if gamma else f'k = {n_neighbors}'}, α = {alpha}"


def compare_with_label_spreading(args):
    X, y = load_digits(return_X_y=True)
    X, y, sample_count = (X[:300], y[:300], 2) if args.quick else (X, y, SAMPLE_COUNT)
    random_seeds = range(FIRST_RANDOM_SEED, FIRST_RANDOM_SEED + sample_count)

    def measure_row(name, is_stratified):
        samples = np.array([sample_labels(y, seed, is_stratified) for seed in random_seeds])

        def compute_accuracies(predictions):
            return np.mean(np.equal(predictions, y), axis=1, where=samples < 0)

        accuracies = compute_accuracies(
            [LabelPropagator().fit(X, s).transduction_ for s in samples]
        )
        candidates = [
            (setting, compute_accuracies(predictions))
            for setting, predictions in iter_spreading_predictions(X, samples)
        ]
        setting, spreading_accuracies = max(candidates, key=lambda pair: pair[1].mean())
        differences = accuracies - spreading_accuracies
        margin = f"{differences.mean():.4f} ± {differences.std(ddof=1) / np.sqrt(sample_count):.4f}"
        means = f"{accuracies.mean():.4f}", f"{spreading_accuracies.mean():.4f}"
        return name, *means, format_setting(**setting), margin

    header = "labels", "`LabelPropagator()`", "`LabelSpreading`", "its best setting"
    rows = measure_row("at random", False), measure_row("5 of each digit", True)
    write_table(args.docs, "digits", [*header, "difference ± standard error"], rows)
