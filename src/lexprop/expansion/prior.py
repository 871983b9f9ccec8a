"""A prior over each trigram's labels, from MLPs that are trained on the seeds.

Two first-stage MLPs predict every token's label, one with the token's word and one without it. The
second stage adds those predictions, pooled over the corpus, and so learns from unlabelled text.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack
from threadpoolctl import threadpool_limits

from lexprop.core.arrow import match_names
from lexprop.core.graph import Graph
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import build_csr, get_csr_arrays, normalise_rows_l2
from lexprop.expansion.features import TokenFeatures, build_label_features
from lexprop.expansion.mlp import MLP, FeatureGroup, apply_softmax
from lexprop.expansion.seeds import MatchedSeeds
from lexprop.parallel.world import World
from lexprop_kernels.graph.edge_products import compute_edge_products

_FIRST_STAGE_LABEL_COUNT = 48  # each rarer label is merged with the most similar of these
_CHUNK_SIZE = 1024  # tokens, so that their hidden layer stays in the cache
_MIN_PROBABILITY = 1e-3  # relative to the token's maximum
_TEMPERATURES, _DEFAULT_TEMPERATURE = np.arange(1.0, 2.6, 0.1), 1.5
_AGREEMENT_EXPONENT, _MIN_AGREEMENT = 8, 0.3  # the minimum keeps every weight positive


class StackedClassifier:
    """Both stages of MLPs, trained on `seeds`. `random_seed` determines every random choice."""

    def __init__(self, features: TokenFeatures, seeds: MatchedSeeds, random_seed: int) -> None:
        self._seeds, self._rng = seeds, np.random.default_rng(random_seed)
        self._label_features = build_label_features(seeds.lexicon.labels)
        groups = [
            *features.all_groups,
            features.pool_context_predictions(self._run_first_stage(features.context_groups)),
            *features.pool_neighbour_predictions(self._run_first_stage(features.all_groups)),
        ]
        # With few seeds, an MLP has a higher variance and is cheaper to train.
        ensemble_size = int(np.clip(30_000 // len(seeds), 1, 3))
        self._ensemble = [self._train_mlp(groups).build_predictor() for _ in range(ensemble_size)]

    def _train_mlp(self, groups: list[FeatureGroup], step_multiplier: float = 1.0) -> MLP:
        batch_size = int(np.clip(len(self._seeds) // 200, 64, 256))
        # 20 epochs for 3,000 seeds, and fewer epochs for more.
        sample_count = step_multiplier * 60_000 * (len(self._seeds) / 3000) ** 0.7
        step_count = max(150, int(sample_count / batch_size))
        tokens, targets = self._seeds.sample_tokens(step_count * batch_size, self._rng)
        mlp = MLP(groups, self._label_features, tokens.reshape(step_count, -1), self._rng)
        mlp.fit(targets)
        return mlp

    def _run_first_stage(self, groups: list[FeatureGroup]) -> np.ndarray:
        """Train an MLP, and return its probabilities for each token, followed by a zero row."""
        mlp, token_count = self._train_mlp(groups, 0.7), len(self._seeds.trigrams.token_vertices)
        frequencies, weights = self._seeds.lexicon.scores.sum(axis=0), mlp.compute_label_weights()
        common = np.argsort(-frequencies, kind="stable")[:_FIRST_STAGE_LABEL_COUNT]
        vectors = normalise_rows_l2(weights - weights.mean(axis=0))
        merge = np.eye(len(common), dtype=np.float32)[(vectors @ vectors[common].T).argmax(axis=1)]
        predictions = np.zeros((token_count + 1, len(common)), np.float32)
        predict_logits = mlp.build_predictor()
        for tokens in _split_into_chunks(np.arange(token_count)):
            predictions[tokens] = apply_softmax(predict_logits(tokens)) @ merge
        return predictions

    def _predict_logits(self, tokens: np.ndarray) -> np.ndarray:
        return np.mean([predict_logits(tokens) for predict_logits in self._ensemble], axis=0)

    def fit_temperature(self, held_out: MatchedSeeds) -> float:
        """Return the softmax temperature with the lowest cross-entropy on `held_out`."""
        sample_count = min(3 * len(held_out), 10_000)
        tokens, targets = held_out.sample_tokens(sample_count, np.random.default_rng(0))
        logits, coords = self._predict_logits(tokens), targets.tocoo().coords
        likelihoods = (apply_softmax(logits / np.float32(t))[coords] for t in _TEMPERATURES)
        losses = [-targets.data @ np.log(values + _MIN_PROBABILITY) for values in likelihoods]
        return float(_TEMPERATURES[np.argmin(losses)])

    def predict_vertices(self, temperature: float) -> csr_array:
        """Return each vertex's probabilities: the mean of its tokens'."""
        occurrences, chunks = self._seeds.trigrams.occurrence_matrix, []
        for tokens in _split_into_chunks(occurrences.indices):
            scores = apply_softmax(self._predict_logits(tokens) / temperature)
            kept = np.flatnonzero(scores >= _MIN_PROBABILITY * scores.max(axis=1, keepdims=True))
            label_count = scores.shape[1]
            indptr = np.searchsorted(kept, np.arange(0, scores.size + 1, label_count))
            indices = (kept % label_count).astype(np.int32)
            chunks.append(build_csr(indptr, indices, scores.ravel()[kept], label_count))
        columns = np.arange(occurrences.nnz, dtype=occurrences.indices.dtype)
        return csr_array((occurrences.data, columns, occurrences.indptr)) @ vstack(chunks, "csr")


def _split_into_chunks(tokens: np.ndarray) -> list[np.ndarray]:
    return np.split(tokens, range(_CHUNK_SIZE, len(tokens), _CHUNK_SIZE))


def train_priors(
    features: TokenFeatures, seeds: MatchedSeeds, world: World
) -> tuple[Lexicon, Lexicon]:
    """Return a prior to tune with, trained without the held-out seeds, and the final prior.

    The final prior is the mean of the first and one that is trained on all seeds. Two ranks, or
    two threads, train one classifier each.
    """
    training, held_out = seeds.validation_split
    training_sets = [training, seeds] if held_out else [seeds]
    indices = range(world.rank, len(training_sets), world.size)
    with threadpool_limits(1):  # or rounding would depend on the number of threads
        trained = world.map(lambda i: StackedClassifier(features, training_sets[i], i), indices)
        temperature = _DEFAULT_TEMPERATURE
        if held_out:
            temperature = world.run_on_root(lambda: trained[0].fit_temperature(held_out))
        local_scores = world.map(lambda model: model.predict_vertices(temperature), trained)
    world.barrier()
    scores = [matrix for rank in world.allgather(local_scores) for matrix in rank]
    mean = sum(scores[1:], scores[0]) / np.float32(len(scores))
    names, labels = seeds.trigrams.names, seeds.lexicon.labels
    return Lexicon(names, labels, scores[0]), Lexicon(names, labels, mean)


def drop_unseeded_labels(prior: Lexicon, seeds: Lexicon) -> Lexicon:
    """Remove from `prior` the labels that no seed has. Both have the same `labels`."""
    used = np.flatnonzero(seeds.scores.sum(axis=0))
    if len(used) == len(prior.labels):
        return prior
    return Lexicon(prior.names, tuple(prior.labels[y] for y in used), prior.scores[:, used])


def reweight_edges(graph: Graph, prior: Lexicon) -> Graph:
    """Scale each weight by a power of the Bhattacharyya coefficient of its endpoints' priors.

    `prior` has every vertex. Uniform smoothing would mix the uses of a word that it distinguishes.
    """
    roots = prior.scores[match_names(graph.names, prior.names)[1]].sorted_indices().sqrt()
    rows = get_csr_arrays(roots, np.float32)
    agreement = compute_edge_products(graph.indptr, graph.indices, rows, len(prior.labels))
    factors = np.maximum(agreement, _MIN_AGREEMENT) ** _AGREEMENT_EXPONENT
    return replace(graph, weights=graph.weights * factors)
