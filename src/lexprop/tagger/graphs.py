"""The tagger's graph over trigram types, and the `gp` baseline, which propagates tags on it."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import hstack

from lexprop.core.arrow import from_strings, match_pattern, take_rows
from lexprop.core.encoding import encode_tuples
from lexprop.core.graph import Graph
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import count_pairs, normalise_rows, scale_rows
from lexprop.graph.neighbours import find_nearest_rows, from_neighbours
from lexprop.graph.trigrams import trigram_graph
from lexprop.graph.vectors import from_vectors
from lexprop.parallel.world import World
from lexprop.propagation.propagate import propagate
from lexprop.propagation.settings import Settings
from lexprop.tagger.features import TrainingText
from lexprop.tagger.model import ScoreTables, Tagger, WindowPosition
from lexprop.text.decompositions import project_pca
from lexprop.text.trigram_features import PAPER_SUFFIX_LENGTH, compute_pmi
from lexprop.text.trigrams import Trigrams
from lexprop.text.word_features import OrthographicFeatures

_NEIGHBOUR_COUNT, _PAPER_NEIGHBOUR_COUNT, _PCA_DIMENSION = 8, 60, 64
# Each template lists positions in the five-word window 01234, whose centre is the token.
_PAPER_TEMPLATES = "12 13 23 2 01 34 02 24 012 234 023 024 124 0134"
_DEGREE_SMOOTHING = 0.05  # this fraction of the mean degree is added to every degree
_EPSILON = 1e-6  # keeps a logarithm finite


def build_graph(
    text: TrainingText, feature_set: str, vectors: np.ndarray | None, world: World
) -> Graph:
    """Build the graph from an encoder's centred `vectors` or, without any, from `feature_set`."""
    trigrams = text.trigrams
    if vectors is not None:
        averaging = trigrams.occurrence_matrix
        points = world.run_on_root(lambda: averaging @ project_pca(vectors, _PCA_DIMENSION))
        return from_vectors(trigrams.names, points, _NEIGHBOUR_COUNT, world=world)
    if feature_set == "paper":
        return build_paper_graph(trigrams, world)
    words = world.run_on_root(lambda: text.word_features)
    return trigram_graph(trigrams, _NEIGHBOUR_COUNT, world=world, words=words)


def build_paper_graph(trigrams: Trigrams, world: World) -> Graph:
    """Join mutual nearest neighbours by the cosine of PMI vectors. Punctuation has no edges."""
    words = OrthographicFeatures(trigrams.words)
    window, suffixes = (
        words.folded_ids[trigrams.windows],
        words.encode_suffixes(PAPER_SUFFIX_LENGTH),
    )
    features = [encode_tuples(*(window[int(i)] for i in each)) for each in _PAPER_TEMPLATES.split()]
    features += [encode_tuples(window[2], suffixes[trigrams.get_words_at(i)]) for i in (-1, 1)]
    rows = hstack([compute_pmi(trigrams, feature) for feature in features], format="csr")
    rows = scale_rows(rows, ~match_pattern(trigrams.words, r"^\pP+$")[trigrams.types[1]])
    rows.eliminate_zeros()
    nearest = find_nearest_rows(rows, _PAPER_NEIGHBOUR_COUNT, world)
    return from_neighbours(trigrams.names, *nearest, mutual=True, world=world)


def normalise_by_degree(graph: Graph) -> Graph:
    """Divide each weight by the geometric mean of its endpoints' degrees, to down-weight hubs."""
    sources = np.repeat(np.arange(graph.vertex_count), np.diff(graph.indptr))
    degrees = np.bincount(sources, graph.weights, graph.vertex_count)
    degrees += _DEGREE_SMOOTHING * degrees.mean()
    weights = graph.weights / np.sqrt(degrees[sources] * degrees[graph.indices])
    return replace(graph, weights=weights.astype(np.float32))


def propagate_tags(
    text: TrainingText, graph: Graph, metadata: dict[str, Any], world: World
) -> Tagger:
    """Return a tagger of the harmonic solution, with `metadata` as its settings.

    An unreached trigram backs off to its centre word's mean, and then to the tag frequencies.
    """
    trigrams, tag_count, tokens = text.trigrams, len(text.tags), np.flatnonzero(text.tag_ids >= 0)
    shape = graph.vertex_count, tag_count
    counts = count_pairs(trigrams.token_vertices[tokens], text.tag_ids[tokens], shape)
    seeds = Lexicon(graph.names, tuple(text.tags.to_pylist()), counts.astype(np.float64))
    solution = propagate(graph, seeds.drop_empty_rows(), Settings("harmonic"), world=world)
    measures = solution.result().measures
    reached = np.flatnonzero(np.diff(measures.indptr))
    word_ids, inverse = np.unique(trigrams.types[1, reached], return_inverse=True)
    word_sums = count_pairs(inverse, reached, (len(word_ids), graph.vertex_count)) @ measures

    def convert_to_scores(probabilities: np.ndarray) -> np.ndarray:
        return np.log(probabilities + _EPSILON).astype(np.float32)

    words = take_rows(trigrams.words, word_ids)
    word_scores = convert_to_scores(normalise_rows(word_sums).toarray()[:, None])
    bias = convert_to_scores(counts.sum(axis=0)[None, None] / len(tokens))
    backoff = ["bias"], from_strings(["bias="]), bias
    tables = ScoreTables([WindowPosition(0)], words, word_scores, *backoff)
    transitions = np.zeros((tag_count, 1, tag_count), np.float32)
    tagger = Tagger(metadata, text.tags, text.labelled_words, tables, transitions)
    scores = convert_to_scores(measures[reached].toarray())
    return replace(tagger, trigrams=take_rows(graph.names, reached), trigram_scores=scores)
