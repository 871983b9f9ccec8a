"""The features whose cosine defines a trigram graph: word classes, or Das and Smith's PMI."""

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack
from threadpoolctl import threadpool_limits

from lexprop.core.encoding import encode_strings, encode_tuples, stack_id_columns
from lexprop.core.sparse import build_csr, normalise_rows_l2, scale_rows
from lexprop.text.decompositions import fit_spherical_kmeans
from lexprop.text.trigrams import Trigrams
from lexprop.text.word_features import WordFeatures

_CLUSTER_COUNTS = 32, 64, 512
_RANDOM_EMBEDDING_DIMENSION = 24  # of each word shape and suffix
PAPER_SUFFIX_LENGTH = 3


def _cluster_words(words: WordFeatures) -> list[np.ndarray]:
    """Return clusterings from coarse to fine. Orthography has more weight for rarer words."""
    orthography, rng = words.orthography, np.random.default_rng(0)
    blocks = [words.context_embedding, 0.5 * words.morphology_embedding]
    categories = [orthography.shape_ids, *map(orthography.encode_suffixes, (1, 2, 3))]
    for ids, weight in zip(categories, (0.6, 0.4, 0.5, 0.4), strict=True):
        table = rng.standard_normal((ids.max() + 1, _RANDOM_EMBEDDING_DIMENSION), np.float32)
        blocks.append(scale_rows(normalise_rows_l2(table)[ids], weight * 10 / (10 + words.counts)))
    vectors = normalise_rows_l2(np.hstack(blocks))
    weights = np.sqrt(np.clip(words.counts + 1, 1, 400))
    with threadpool_limits(1):  # or rounding would depend on the number of threads
        return [fit_spherical_kmeans(vectors, count, weights) for count in _CLUSTER_COUNTS]


def compute_class_features(trigrams: Trigrams, words: WordFeatures | None = None) -> csr_array:
    """Return one indicator for each template, so a cosine is the fraction that match."""
    words = words or WordFeatures.from_trigrams(trigrams)
    orthography, (left, centre, right) = words.orthography, trigrams.types
    shapes, folded_ids = orthography.shape_ids, orthography.folded_ids
    coarse_clusters, medium_clusters, fine_clusters = _cluster_words(words)
    coarse = encode_tuples(coarse_clusters, shapes, orthography.encode_suffixes(1))[centre]
    medium = encode_tuples(medium_clusters, shapes, orthography.encode_suffixes(2))[centre]
    fine = encode_tuples(fine_clusters, shapes)[centre]
    templates = [folded_ids[centre], fine, medium, coarse]
    templates += [encode_tuples(fine, coarse_clusters[side]) for side in (left, right)]
    templates += [encode_tuples(coarse, coarse_clusters[left], coarse_clusters[right])]
    templates += [encode_tuples(coarse, folded_ids[side]) for side in (left, right)]
    indices = stack_id_columns(templates).ravel()
    indptr = np.arange(0, len(indices) + 1, len(templates))
    return build_csr(indptr, indices, np.ones(len(indices), np.float32), int(indices.max()) + 1)


def compute_pmi(trigrams: Trigrams, features: np.ndarray) -> csr_array:
    """Return ln(P(vertex, feature) / (P(vertex) P(feature))), from each token's feature id."""
    has_vertex = trigrams.token_vertices >= 0
    vertices, feature_counts = trigrams.token_vertices[has_vertex], np.bincount(features)
    coords = vertices.astype(np.int32), features[has_vertex].astype(np.int32)
    pmi = csr_array((np.ones(len(vertices)), coords), (trigrams.vertex_count, len(feature_counts)))
    vertex_counts = np.repeat(np.bincount(vertices), np.diff(pmi.indptr))
    ratios = pmi.data * len(features) / (vertex_counts * feature_counts[pmi.indices])
    pmi.data = np.log(ratios).astype(np.float32)
    pmi.eliminate_zeros()
    return pmi


def compute_paper_features(trigrams: Trigrams) -> csr_array:
    """Return Das and Smith's (2012) PMI of each trigram x2 x3 x4 with templates over x1 ... x5."""
    x1, x2, x3, x4, x5 = trigrams.windows
    suffixes, _ = encode_strings(pc.utf8_slice_codeunits(trigrams.words, -PAPER_SUFFIX_LENGTH))
    x1x2, x4x5, x2x4 = encode_tuples(x1, x2), encode_tuples(x4, x5), encode_tuples(x2, x4)
    five_gram, x2x3x4 = encode_tuples(x1x2, x3, x4x5), encode_tuples(x2x4, x3)
    x2x4x5, x1x2x4 = encode_tuples(x2, x4x5), encode_tuples(x1x2, x4)
    templates = five_gram, x2x3x4, x1x2, x4x5, x3, x2x4, x2x4x5, x1x2x4, suffixes[x3]
    return hstack([compute_pmi(trigrams, features) for features in templates], format="csr")
