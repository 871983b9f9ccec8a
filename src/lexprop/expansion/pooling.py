"""Pool a lexicon or a graph of trigrams by centre word. The words are sorted."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, triu, vstack

from lexprop.core.encoding import encode_strings
from lexprop.core.graph import Graph, GraphSource
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import build_csr, build_membership_matrix, get_csr_arrays, normalise_rows

# Each context adds some noise, so without a threshold a frequent word would have every label.
_MIN_RELATIVE_SCORE = 0.01


def average_by_word(chunks: Iterable[Lexicon]) -> Lexicon:
    """Return each word's mean over the trigrams that have it as their centre."""
    words = sum_by_word(chunks)
    return Lexicon(words.names, words.labels, drop_small_scores(words.scores))


def sum_by_word(chunks: Iterable[Lexicon]) -> Lexicon:
    sums = [_sum_by_name(_get_centres(c.names), c.labels, c.scores) for c in chunks]
    names, scores = pa.concat_arrays([s.names for s in sums]), vstack([s.scores for s in sums])
    return _sum_by_name(names, sums[0].labels, scores)


def build_word_graph(graph: GraphSource) -> Graph:
    """Weight each pair of words by the sum of the edges between their trigrams."""
    count = graph.vertex_count
    ids, words = encode_strings(_get_centres(graph.get_names(0, count)))
    pooling = build_membership_matrix(ids, len(words))
    upper = triu(pooling @ build_csr(*graph.get_rows(0, count), count) @ pooling.T, 1, "csr")
    return Graph(words, *get_csr_arrays(upper + upper.T, np.float32))


def drop_small_scores(scores: csr_array) -> csr_array:
    """Drop the entries under `_MIN_RELATIVE_SCORE` times their row's maximum, and normalise."""
    maxima, kept = np.repeat(scores.max(axis=1).toarray(), np.diff(scores.indptr)), scores.copy()
    kept.data[scores.data < _MIN_RELATIVE_SCORE * maxima] = 0
    kept.eliminate_zeros()
    return normalise_rows(kept)


def _get_centres(trigrams: pa.Array) -> pa.Array:
    return pc.list_element(pc.split_pattern(trigrams, " "), 1)


def _sum_by_name(names: pa.Array, labels: tuple[str, ...], scores: csr_array) -> Lexicon:
    ids, distinct = encode_strings(names)
    return Lexicon(distinct, labels, build_membership_matrix(ids, len(distinct)) @ scores)
