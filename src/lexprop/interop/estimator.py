"""lexprop as a scikit-learn classifier."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from lexprop.core.arrow import take_rows, to_numpy
from lexprop.core.graph import Graph
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import build_csr
from lexprop.errors import InputError
from lexprop.formats.plain_text import create_index_names
from lexprop.graph.neighbours import from_neighbours
from lexprop.graph.order import reorder
from lexprop.graph.vectors import nearest
from lexprop.interop.conversion import graph_from_matrix
from lexprop.parallel.threads import get_usable_cores
from lexprop.parallel.world import World
from lexprop.propagation.propagate import propagate
from lexprop.propagation.settings import Settings

_WEIGHT_EXPONENT = 4  # on `nearest`'s weights: with few labels, only the closest are reliable
_MIN_REORDER_SAMPLE_COUNT = 50_000  # fewer fit in the cache in any order
# Wrong class proportions move a decision boundary into a dense region, which raises the edge cut.
_MAX_EDGE_CUT_RATIO = 1.25


class LabelPropagator(ClassifierMixin, BaseEstimator):
    """Semi-supervised classification on a graph. In `y`, -1 marks an unlabelled sample.

    Parameters
    ----------
    model
        The name of any model; or "auto", which is "harmonic" with class mass normalisation.
    kernel
        "knn"; or "precomputed", with which `fit` takes a square matrix of weights, and `predict`
        takes each new sample's weights to the training samples.
    n_neighbors
        For "knn". At a distance d, and D for the last neighbour, the weight is exp(-16 d²/D²).
    mu, lam, alpha, tol, max_iter
        As in `Settings`. The model's unset parameters are tuned on held-out labels.
    class_priors
        The proportion of the training samples in each of `classes_`; or "seeds", or "uniform".
    n_jobs
        The number of threads. With None or -1, the node's cores are divided among its ranks.
    comm
        An mpi4py communicator. Each rank must call `fit` with the same data, and gets all results.

    Attributes
    ----------
    classes_, label_distributions_
        The classes, and each sample's distribution over them. A row is zero if no label reaches
        the sample in a precomputed graph.
    transduction_
        Each sample's best class, or -1 for a row of zeros.
    settings_, n_iter_
        The `Settings` with the tuned values, and the number of sweeps over the graph.

    Raises
    ------
    InputError
        From `fit`, if a parameter is invalid or every sample is unlabelled.
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        kernel: str = "knn",
        n_neighbors: int = 20,
        mu: float | None = None,
        lam: float | None = None,
        alpha: float | None = None,
        class_priors: Any = None,
        tol: float = Settings.tol,
        max_iter: int = Settings.max_iter,
        n_jobs: int | None = None,
        comm: Any = None,
    ) -> None:
        self.model, self.kernel, self.n_neighbors = model, kernel, n_neighbors
        self.mu, self.lam, self.alpha, self.class_priors = mu, lam, alpha, class_priors
        self.tol, self.max_iter, self.n_jobs, self.comm = tol, max_iter, n_jobs, comm

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.kernel == "precomputed"
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Label every sample. If `y` has only -1 and 1, those are two classes."""
        settings = self._create_settings()
        X, y = validate_data(self, X, y, accept_sparse="csr")
        rows = np.flatnonzero(_find_labelled(y))
        self.classes_, class_ids = np.unique(y[rows], return_inverse=True)
        world = World(self.comm, _convert_to_thread_count(self.n_jobs))
        try:
            graph = self._build_graph(X, world)
            one_hot = csr_array((np.ones(len(rows)), class_ids, np.arange(len(rows) + 1)))
            seeds = Lexicon(take_rows(graph.names, rows), tuple(map(str, self.classes_)), one_hot)
            scores = self._compute_scores(graph, seeds, settings, world)
        finally:
            if world.comm is not None:
                world.comm.Free()  # the world's duplicate: MPI limits the number of communicators
        if self.model == "auto" and self.class_priors is None:
            scores = _normalise_class_mass(scores, np.bincount(class_ids), graph)

        self._scores = scores
        if self.kernel == "knn":  # a component with no label is treated like new samples
            reached = scores.any(axis=1)
            k = min(self.n_neighbors, int(reached.sum()))
            self._index = NearestNeighbors(n_neighbors=k, n_jobs=self.n_jobs).fit(X[reached])
            self._scores = scores[reached]
            if not reached.all():
                scores[~reached] = self._average_neighbours(X[~reached])
        self.label_distributions_, self.transduction_ = scores, self._select_classes(scores)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the weighted mean of the distributions of each sample's neighbours."""
        check_is_fitted(self)
        return self._average_neighbours(validate_data(self, X, accept_sparse="csr", reset=False))

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each sample, or -1 if all have probability 0."""
        return self._select_classes(self.predict_proba(X))

    def _create_settings(self) -> Settings:
        if self.kernel not in ("knn", "precomputed"):
            raise InputError(f"kernel must be 'knn' or 'precomputed', not {self.kernel!r}")
        if not isinstance(self.n_neighbors, Integral) or self.n_neighbors < 1:
            raise InputError(f"n_neighbors must be an integer, 1 or more, not {self.n_neighbors}")
        model = "harmonic" if self.model == "auto" else self.model
        return Settings(
            model, self.mu, self.lam, tol=self.tol, max_iter=self.max_iter, alpha=self.alpha
        )

    def _build_graph(self, X: Any, world: World) -> Graph:
        if self.kernel == "precomputed":
            check_non_negative(X, "LabelPropagator")
            return graph_from_matrix(X, world=world)
        names, k = create_index_names(X.shape[0]), min(self.n_neighbors, X.shape[0] - 1)
        if issparse(X) and k:
            distances, neighbours = NearestNeighbors(n_neighbors=k).fit(X).kneighbors()
            return from_neighbours(names, neighbours, _convert_to_weights(distances), world=world)
        dense = X.toarray() if issparse(X) else X
        return from_neighbours(names, *nearest(dense, max(k, 1), "euclidean", world), world=world)

    def _compute_scores(
        self, graph: Graph, seeds: Lexicon, settings: Settings, world: World
    ) -> np.ndarray:
        priors, class_count = self.class_priors, len(seeds.labels)
        if not (priors is None or isinstance(priors, str)):
            if np.shape(priors) != (class_count,):
                raise InputError(f"class_priors needs a value for each of {class_count} classes")
            priors = dict(zip(seeds.labels, priors, strict=True))
        if self.kernel == "knn":
            graph = replace(graph, weights=graph.weights**_WEIGHT_EXPONENT)
        if graph.vertex_count >= _MIN_REORDER_SAMPLE_COUNT:
            graph = reorder(graph, world=world)
        solution = propagate(graph, seeds, settings, class_priors=priors, world=world)
        self.settings_, self.n_iter_ = solution.settings, solution.summary["iterations"] + 1
        if not solution.summary["converged"]:
            message = f"max_iter={self.max_iter} was reached without convergence"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        result, scores = solution.result(), np.zeros((graph.vertex_count, class_count))
        sample_indices = to_numpy(result.names.cast("int64"))
        scores[sample_indices] = result.measures.toarray() * result.reached[:, None]
        return _normalise_dense_rows(scores)

    def _average_neighbours(self, X: Any) -> np.ndarray:
        if self.kernel == "precomputed":
            check_non_negative(X, "LabelPropagator")
            return _normalise_dense_rows(X @ self._scores)
        distances, neighbours = self._index.kneighbors(X)
        weights = _convert_to_weights(distances) ** _WEIGHT_EXPONENT
        indptr = np.arange(0, weights.size + 1, weights.shape[1])
        adjacency = build_csr(indptr, neighbours.ravel(), weights.ravel(), len(self._scores))
        return _normalise_dense_rows(adjacency @ self._scores)

    def _select_classes(self, scores: np.ndarray) -> np.ndarray:
        classes, is_unreached = self.classes_[scores.argmax(axis=1)], ~scores.any(axis=1)
        if is_unreached.any():
            classes = classes if classes.dtype.kind in "if" else classes.astype(object)
            classes[is_unreached] = -1
        return classes


def _convert_to_thread_count(n_jobs: int | None) -> int | None:
    if n_jobs is None or n_jobs == -1:
        return None
    return n_jobs if n_jobs > 0 else max(1, len(get_usable_cores()) + 1 + n_jobs)  # as in joblib


def _find_labelled(y: np.ndarray) -> np.ndarray:
    is_labelled = y != ("-1" if y.dtype.kind == "U" else -1)  # NumPy casts a mixed list to strings
    if not is_labelled.any():
        raise InputError("every sample is unlabelled: y has only -1")
    check_classification_targets(y[is_labelled])
    if not is_labelled.all() and np.all(y[is_labelled] == 1):
        warnings.warn("y has only -1 and 1, so -1 is taken for a class", stacklevel=3)
        return np.ones(len(y), bool)
    return is_labelled


def _convert_to_weights(distances: np.ndarray) -> np.ndarray:
    """Return the weights that `nearest` gives to Euclidean neighbours."""
    return np.exp(-4 * (distances / np.maximum(distances[:, -1:], 1e-300)) ** 2)


def _normalise_dense_rows(scores: np.ndarray) -> np.ndarray:
    totals = scores.sum(axis=1, keepdims=True)
    return scores / np.where(totals > 0, totals, 1)


def _normalise_class_mass(scores: np.ndarray, seed_counts: np.ndarray, graph: Graph) -> np.ndarray:
    """Correct the bias towards classes with more seeds (Zhu and Ghahramani), if the cut allows."""
    # The seeds' proportions are shrunk to uniform, fully if χ² is under twice its expected value.
    chi_squared = ((seed_counts - seed_counts.mean()) ** 2).sum() / seed_counts.mean()
    threshold = 2 * (len(seed_counts) - 1)
    shrinkage = threshold / max(chi_squared, threshold, 1)
    proportions = (1 - shrinkage) * seed_counts / seed_counts.sum() + shrinkage / len(seed_counts)
    scaled = _normalise_dense_rows(scores * proportions / scores.sum(axis=0))
    max_edge_cut = _MAX_EDGE_CUT_RATIO * _compute_edge_cut(scores, graph)
    return scaled if _compute_edge_cut(scaled, graph) <= max_edge_cut else scores


def _compute_edge_cut(scores: np.ndarray, graph: Graph) -> float:
    best = scores.argmax(axis=1)
    return graph.weights[np.repeat(best, np.diff(graph.indptr)) != best[graph.indices]].sum()
