"""Feature vectors of words, whose dot product is a weighted sum of cosine similarities.

The features come from the thesaurus, WordNet, stems and word vectors, and not from annotations.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack

from lexprop.core.arrow import from_strings, match_names
from lexprop.core.sparse import normalise_rows, normalise_rows_l2
from lexprop.errors import InputError
from lexprop.frames.annotations import get_lemma, get_pos
from lexprop.frames.resources import Thesaurus, WordNet

type WordVectors = tuple[pa.LargeStringArray, np.ndarray]
type _Row = Iterable[tuple[Hashable, float]]  # (column key, value) pairs

_STEM_WEIGHT, _SUPERSENSE_WEIGHT, _POS_WEIGHT = 0.25, 0.15, 0.1  # other cosines have weight 1
_MIN_COMPONENT = 0.03  # smaller components of a unit row slow the search and change no neighbour
_SUFFIX = re.compile(r"(?<=...)(ing|ed|es|s|ly|ness|ment|ation|ion|er|ity|ive|al|e|y)$")
# WordNet's pointers: to hypernyms, across parts of speech, and to similar or opposite synsets.
_HYPERNYM, _CROSS_POS, _LATERAL = {"@", "@i"}, {"+", "\\", "=", "<"}, {"&", "^", "$", "*", ">", "!"}


class FeatureVectors(NamedTuple):
    """The sparse and the dense columns of a matrix with a row for each word."""

    sparse: csr_array
    dense: np.ndarray


def build_feature_vectors(
    words: Sequence[str], thesaurus: Thesaurus, wordnet: WordNet, vectors: WordVectors | None
) -> FeatureVectors:
    synsets, definitions, supersenses = _build_wordnet_features(words, wordnet)
    neighbours = _build_matrix(_get_thesaurus_row(word, thesaurus) for word in words).power(2)
    stems = _build_matrix(_get_stem_row(get_lemma(word)) for word in words)
    sparse = [_normalise_and_prune(rows) for rows in (neighbours, _apply_idf(synsets), definitions)]
    sparse.append(_STEM_WEIGHT**0.5 * _normalise_and_prune(_apply_idf(stems)))
    dense = [
        _SUPERSENSE_WEIGHT**0.5 * normalise_rows_l2(supersenses).toarray(),
        _POS_WEIGHT**0.5 * _build_matrix([(get_pos(word), 1)] for word in words).toarray(),
    ]
    if vectors is not None:
        dense.append(_select_word_vectors(words, vectors))
    return FeatureVectors(hstack(sparse, format="csr"), np.hstack(dense))


def get_thesaurus_key(target: str, thesaurus: Thesaurus) -> str:
    """Map adverbs to adjectives, numbers to nouns and finnish to Finnish, as the thesaurus does."""
    lemma, _, pos = target.rpartition(".")
    key = lemma + {"adv": ".a", "num": ".n"}.get(pos, f".{pos}")
    return key if key in thesaurus else key.capitalize()


def find_senses(target: str, wordnet: WordNet) -> list[str]:
    """Return the synsets of the closest spelling and part of speech that WordNet has."""
    lemma, _, pos = target.rpartition(".")
    pos = {"num": "n", "prep": "adv"}.get(pos, pos)
    spellings = lemma, lemma.replace("-", " "), lemma.replace("-", ""), lemma.removesuffix("s")
    return next(filter(None, (wordnet.senses.get(f"{s}.{pos}") for s in spellings)), [])


def _build_matrix(rows: Iterable[_Row], column_indices: dict | None = None) -> csr_array:
    """Build a float32 matrix, giving each new column key the next index."""
    column_indices = {} if column_indices is None else column_indices
    indptr, indices, values = [0], [], []
    for row in rows:
        for key, value in row:
            indices.append(column_indices.setdefault(key, len(column_indices)))
            values.append(value)
        indptr.append(len(values))
    arrays = np.array(values, np.float32), np.array(indices, np.int32), np.array(indptr, np.int32)
    matrix = csr_array(arrays, (len(indptr) - 1, len(column_indices)))
    matrix.sum_duplicates()
    return matrix


def _apply_idf(rows: csr_array, power: float = 1) -> csr_array:
    document_frequency = np.bincount(rows.indices, minlength=rows.shape[1])
    idf = np.log((1 + rows.shape[0]) / (1 + document_frequency), dtype=np.float32) ** power
    return csr_array((rows.data * idf[rows.indices], rows.indices, rows.indptr), rows.shape)


def _normalise_and_prune(rows: csr_array) -> csr_array:
    rows = normalise_rows_l2(rows)
    rows.data[rows.data < _MIN_COMPONENT] = 0
    rows.eliminate_zeros()
    return rows


@cache
def _stem_word(word: str) -> str:
    return re.sub(r"(.)\1$", r"\1", _SUFFIX.sub("", word))


def _get_stem_row(*texts: str) -> _Row:
    words = (word for text in texts for word in dict.fromkeys(re.findall(r"\w+", text.lower())))
    return [(_stem_word(word), 1) for word in words]


def _get_thesaurus_row(word: str, thesaurus: Thesaurus) -> _Row:
    if (key := get_thesaurus_key(word, thesaurus)) not in thesaurus:
        return ()
    (lemma, _, pos), (_, neighbours, similarities) = key.rpartition("."), thesaurus[key]
    columns = [pos + neighbour for neighbour in (lemma, *neighbours)]
    return zip(columns, [max(similarities, default=1), *similarities], strict=True)


def _build_wordnet_features(words: Sequence[str], wordnet: WordNet) -> tuple[csr_array, ...]:
    """Return each word's related synsets, the stems of their definitions, and their supersenses."""
    synsets, indices = wordnet.synsets.values(), {key: i for i, key in enumerate(wordnet.synsets)}

    def build_adjacency(symbols: set[str]) -> csr_array:
        rows = ([(key, 1) for symbol, key in s.pointers if symbol in symbols] for s in synsets)
        return _build_matrix(rows, indices)

    hypernyms, cross_pos, lateral = map(build_adjacency, (_HYPERNYM, _CROSS_POS, _LATERAL))
    cross_pos, lateral = (cross_pos + cross_pos.T).sign(), (lateral + lateral.T).sign()
    ranked = ([(s, 1 / rank) for rank, s in enumerate(find_senses(w, wordnet), 1)] for w in words)
    senses = normalise_rows(_build_matrix(ranked, indices)).sqrt()
    derived = senses + 0.7 * senses @ normalise_rows(cross_pos)
    adjacent = derived + 0.7 * derived @ normalise_rows(hypernyms + lateral)
    related = adjacent + 0.5 * adjacent @ normalise_rows(hypernyms + cross_pos)
    for _ in range(2):
        related = related + 0.6 * related @ hypernyms

    terms = _build_matrix(_get_stem_row(s.definition, *map(get_lemma, s.words)) for s in synsets)
    supersenses = _build_matrix([(synset.supersense, 1)] for synset in synsets)
    return related, adjacent @ normalise_rows_l2(_apply_idf(terms, 1.5)), derived @ supersenses


def _select_word_vectors(words: Sequence[str], vectors: WordVectors) -> np.ndarray:
    """Return the centred unit vector of each word's lemma, or zeros if it has none."""
    names, values = vectors
    matched, rows = match_names(from_strings(get_lemma(w).replace(" ", "_") for w in words), names)
    if not len(matched):
        raise InputError("no vector is named for a lemma such as mislead or give_up")
    selected = np.zeros((len(words), values.shape[1]), np.float32)
    selected[matched] = normalise_rows_l2(values[rows] - values[rows].mean(axis=0))
    return selected
