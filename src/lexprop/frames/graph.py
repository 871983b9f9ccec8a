"""The graph over targets, in which each word has edges to its most similar seeds."""

import math

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from lexprop.core.arrow import from_strings, match_names
from lexprop.core.graph import Graph
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import normalise_rows, scatter_rows
from lexprop.frames import similarity
from lexprop.frames.corpora import Corpora
from lexprop.frames.resources import Thesaurus, WordNet
from lexprop.frames.similarity import FeatureVectors, WordVectors, find_senses
from lexprop.graph.neighbours import NeighbourResult, distribute_search, from_neighbours
from lexprop.parallel.world import World

_BATCH_SIZE = 512
_RARE_WORD_INFORMATION = 500  # roughly that of the thesaurus's rarest words
_INSTANCE_POINTER = "@i"
_RELATED_POINTERS = {"+", "&", "$", "!"}  # derived forms, similar adjectives and verbs, antonyms


def target_graph(
    corpora: Corpora,
    seeds: Lexicon,
    k: int = 10,
    vectors: WordVectors | None = None,
    world: World | None = None,
) -> Graph:
    """Connect each word to its most similar seeds. Under MPI, every rank must call this.

    Parameters
    ----------
    corpora
        Supplies the thesaurus and WordNet.
    seeds
        What `frame_counts` returns.
    k
        The number of seeds to connect each word to.
    vectors
        Names such as `give_up`, and their vectors, whose cosine is added to the similarity.
    world
        The ranks and threads.

    Returns
    -------
    Graph
        Its vertices are named `lemma.pos`.

    Raises
    ------
    InputError
        If a corpus is missing or damaged, or no vector is named for a lemma.
    """
    world = world or World()

    def build_vertices() -> tuple[dict[str, float], FeatureVectors]:
        thesaurus, wordnet = corpora.thesaurus, corpora.wordnet
        words = _build_vocabulary(list(seeds), thesaurus, wordnet)
        return words, similarity.build_feature_vectors(list(words), thesaurus, wordnet, vectors)

    vocabulary, features = world.run_on_root(build_vertices)
    names, frequency_weights = from_strings(vocabulary), np.array([*vocabulary.values()])
    seed_rows = match_names(seeds.names, names)[1]
    distributions = scatter_rows(normalise_rows(seeds.scores), seed_rows, len(names))
    with threadpool_limits(1, "blas"):  # each of the world's threads runs its own products
        neighbours, distances = find_nearest_seeds(features, seed_rows, k, world)
        frame_similarities = compute_frame_similarities(features, distributions, neighbours, world)
    # Scaling all of a word's edges preserves the order of its frames, but a penalty then removes
    # more of a rare word's mass. So a small lexicon keeps the words that text is likely to use.
    weights = np.maximum(-distances, 0) ** 2 * frame_similarities**3 * frequency_weights[:, None]
    settings = {"builder": "frames", "k": k, "vectors": vectors is not None}
    return from_neighbours(names, neighbours, weights, settings=settings, world=world)


def _build_vocabulary(seeds: list[str], thesaurus: Thesaurus, wordnet: WordNet) -> dict[str, float]:
    """Map each vertex to a weight that grows with its frequency, and is 1 for a seed."""
    senses = [wordnet.synsets[key] for seed in seeds for key in find_senses(seed, wordnet)]
    synonyms = {word for sense in senses for word in sense.words}
    related = (key for s in senses for symbol, key in s.pointers if symbol in _RELATED_POINTERS)
    words = {*seeds, *synonyms, *wordnet.attested_words}
    words.update(word for key in related for word in wordnet.synsets[key].words)
    words.update(target for key in thesaurus for target in _convert_to_targets(key, wordnet))

    def compute_weight(word: str) -> float:
        entry = thesaurus.get(similarity.get_thesaurus_key(word, thesaurus))
        frequency = math.log1p(entry.information / _RARE_WORD_INFORMATION) if entry else 0
        return (1 + frequency + (word in wordnet.attested_words) + (word in synonyms)) / 3

    return {word: compute_weight(word) for word in sorted(words)} | dict.fromkeys(seeds, 1.0)


def _convert_to_targets(thesaurus_key: str, wordnet: WordNet) -> list[str]:
    """Use WordNet to separate adverbs from the thesaurus's adjectives, and to drop proper names."""
    word = thesaurus_key.lower()
    targets = [target for target in (word, f"{word}dv") if target in wordnet.senses]
    if thesaurus_key == word:
        return targets or [word]
    first_senses = {target: wordnet.synsets[wordnet.senses[target][0]] for target in targets}
    return [t for t, sense in first_senses.items() if _INSTANCE_POINTER not in dict(sense.pointers)]


def find_nearest_seeds(
    features: FeatureVectors, seed_rows: np.ndarray, k: int, world: World
) -> NeighbourResult:
    """Find each row's `k` most similar other `seed_rows`. Distances are negated similarities."""
    sparse, dense = features.sparse[seed_rows].T.tocsr(), features.dense[seed_rows].T
    k = min(k, len(seed_rows))

    def search_batch(rows: np.ndarray) -> NeighbourResult:
        similarities = (features.sparse[rows] @ sparse).toarray()
        similarities += features.dense[rows] @ dense
        similarities[rows[:, None] == seed_rows] = 0
        best = np.argpartition(similarities, -k, axis=1)[:, -k:]
        return NeighbourResult(seed_rows[best], -np.take_along_axis(similarities, best, axis=1))

    return distribute_search(search_batch, np.arange(len(features.dense)), _BATCH_SIZE, world)


def compute_frame_similarities(
    features: FeatureVectors, distributions: csr_array, neighbours: np.ndarray, world: World
) -> np.ndarray:
    """Return each word's similarity to each neighbour's frame centroids, over the row's maximum."""
    # Nearest neighbours alone favour frames with many seeds, and a seed's atypical features.
    distributions = distributions.astype(np.float32)
    sparse, dense = (features.sparse.T @ distributions).tocsr(), features.dense.T @ distributions
    norms = np.sqrt((sparse**2).sum(axis=0) + (dense**2).sum(axis=0))

    def compute_batch(start: int) -> np.ndarray:
        rows = slice(start, start + _BATCH_SIZE)
        scores = ((features.sparse[rows] @ sparse).toarray() + features.dense[rows] @ dense) / norms
        seed_rows = neighbours[rows]
        entries = distributions[seed_rows.ravel()].tocoo()
        terms = entries.data * scores[entries.row // seed_rows.shape[1], entries.col]
        return np.bincount(entries.row, terms, seed_rows.size).reshape(seed_rows.shape)

    batches = world.map(compute_batch, range(0, len(neighbours), _BATCH_SIZE))
    similarities = np.maximum(np.vstack(batches), 1e-9)
    return similarities / similarities.max(axis=1, keepdims=True)
