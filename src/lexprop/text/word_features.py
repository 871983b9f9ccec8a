"""Features of word types from unlabelled text: orthography, context, morphology and case."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import hstack
from threadpoolctl import threadpool_limits

from lexprop.core.arrow import match_pattern
from lexprop.core.encoding import encode_strings, encode_tuples
from lexprop.core.sparse import count_pairs, normalise_rows_l2
from lexprop.text.decompositions import compute_randomised_svd
from lexprop.text.trigrams import Trigrams

_CONTEXT_DIMENSION, _MORPHOLOGY_DIMENSION = 64, 32
_OFFSET_WEIGHTS = {-2: 0.5, -1: 1.0, 1: 1.0, 2: 0.5}
_MIN_CONTEXT_FREQUENCY = 10  # a rarer context word is replaced by its last two letters
_MAX_SUFFIX_LENGTH, _MIN_STEM_LENGTH, _ALTERNATION_COUNT = 3, 3, 300
_MAX_WORDS_PER_STEM = 24  # a prefix of more words is not a stem
_SHAPE_RULES = {r"[\p{Ll}\p{Lo}\p{Lm}\pM]+": "x", r"[\p{Lu}\p{Lt}]": "X", "XX+": "XX", r"\pN+": "0"}


@dataclass(frozen=True, repr=False)
class WordFeatures:
    """Each array has a row for each of `Trigrams.words`."""

    orthography: OrthographicFeatures
    counts: np.ndarray
    context_embedding: np.ndarray  # unit vectors
    morphology_embedding: np.ndarray  # unit vectors, or zero for a word with no suffix alternation
    case_features: np.ndarray

    @classmethod
    def from_trigrams(cls, trigrams: Trigrams) -> WordFeatures:
        orthography = OrthographicFeatures(trigrams.words)
        counts = np.bincount(trigrams.get_words_at(0), minlength=len(trigrams.words))
        with threadpool_limits(1):  # or rounding would depend on the number of threads
            context = _embed_contexts(trigrams, orthography, counts)[orthography.folded_ids]
            morphology = _embed_morphology(orthography.folded_words)[orthography.folded_ids]
        case_features = _compute_case_features(trigrams, orthography)
        return cls(orthography, counts, context, morphology, case_features)


def _embed_contexts(
    trigrams: Trigrams, orthography: OrthographicFeatures, counts: np.ndarray
) -> np.ndarray:
    """Embed each case-folded word by an SVD of its co-occurrence counts at offsets -2 to 2."""
    folded_ids, blocks = orthography.folded_ids, []
    frequencies = np.bincount(folded_ids, counts)
    is_rare = (counts > 0) & (frequencies[folded_ids] < _MIN_CONTEXT_FREQUENCY)
    columns = encode_tuples(is_rare, np.where(is_rare, orthography.encode_suffixes(2), folded_ids))
    rows, shape = folded_ids[trigrams.get_words_at(0)], (len(frequencies), int(columns.max()) + 1)
    for offset, weight in _OFFSET_WEIGHTS.items():
        block = count_pairs(rows, columns[trigrams.get_words_at(offset)], shape)
        block.data = np.sqrt(block.data / np.sqrt(block.sum(axis=0) + 5)[block.indices])
        blocks.append(normalise_rows_l2(block) * weight)
    row_weights = np.minimum(frequencies, 100) ** 0.25
    return compute_randomised_svd(hstack(blocks, format="csr"), _CONTEXT_DIMENSION, row_weights)


def _embed_morphology(words: pa.LargeStringArray) -> np.ndarray:
    """Embed each word by an SVD of its suffix alternations, of those most frequent in `words`.

    For example, `walked` has the alternation (ed, ing) if `walking` is also a word.
    """
    letter_counts = pc.utf8_length(words).to_numpy() * match_pattern(words, r"^[\pL\pM]+$")
    rows, stems, suffixes = [], [], []  # of each split of a word into a stem and a suffix
    for length in range(_MAX_SUFFIX_LENGTH + 1):
        rows.append(np.flatnonzero(letter_counts >= _MIN_STEM_LENGTH + length))
        selected = words.take(rows[-1])
        stems.append(pc.utf8_slice_codeunits(selected, 0, -length or None))
        suffixes.append(pc.utf8_slice_codeunits(selected, *((-length,) if length else (0, 0))))
    word_ids, stem_ids = np.concatenate(rows), encode_strings(pa.concat_arrays(stems))[0]
    suffix_ids, distinct = encode_strings(pa.concat_arrays(suffixes))
    initials = encode_strings(pc.utf8_slice_codeunits(distinct, 0, 1))[0][suffix_ids]

    splits = np.flatnonzero(np.bincount(stem_ids)[stem_ids] <= _MAX_WORDS_PER_STEM)
    by_stem = count_pairs(splits, stem_ids[splits], (len(stem_ids), len(stem_ids)))
    first, second = (by_stem @ by_stem.T).tocoo().coords
    is_longest_stem = initials[first] != initials[second]  # so each pair of words counts once
    first, second = first[is_longest_stem], second[is_longest_stem]
    alternations = encode_tuples(suffix_ids[first], suffix_ids[second])
    ranks = np.argsort(np.argsort(-np.bincount(alternations), kind="stable"))[alternations]
    is_frequent, shape = ranks < _ALTERNATION_COUNT, (len(words), _ALTERNATION_COUNT)
    matrix = normalise_rows_l2(count_pairs(word_ids[first[is_frequent]], ranks[is_frequent], shape))
    return compute_randomised_svd(matrix, _MORPHOLOGY_DIMENSION, np.ones(len(words)))


def _compute_case_features(trigrams: Trigrams, orthography: OrthographicFeatures) -> np.ndarray:
    """Describe each word's frequency: in total, capitalised in mid-sentence, and in lower case."""
    is_capitalised, tokens = match_pattern(trigrams.words, r"^\p{Lu}"), trigrams.get_words_at(0)
    folded_ids, is_upper = orthography.folded_ids, is_capitalised[tokens]
    total, upper, lower = (
        np.bincount(folded_ids[tokens], mask, len(orthography.folded_words))[folded_ids]
        for mask in (None, is_upper & ~trigrams.is_sentence_start, ~is_upper)
    )
    upper_fraction = (upper + 0.25) / (upper + lower + 0.5)
    log_counts = [np.minimum(np.log1p(count) / 2, 1) for count in (upper, lower)]
    columns = [np.log1p(total) / 4, upper_fraction, *log_counts, is_capitalised]
    return np.column_stack(columns).astype(np.float32)


class OrthographicFeatures:
    """Integer ids of each word's case-folded form, shape and affixes, in any script."""

    def __init__(self, words: pa.LargeStringArray) -> None:
        self._lower = pc.utf8_lower(words)
        self.folded_ids, self.folded_words = encode_strings(self._lower)
        for pattern, replacement in _SHAPE_RULES.items():
            words = pc.replace_substring_regex(words, pattern, replacement)
        self.shape_ids = encode_strings(words)[0]  # the shape of Mid-1990 is Xx-0

    def encode_suffixes(self, length: int) -> np.ndarray:
        return encode_strings(pc.utf8_slice_codeunits(self._lower, -length))[0]

    def encode_prefixes(self, length: int) -> np.ndarray:
        return encode_strings(pc.utf8_slice_codeunits(self._lower, 0, length))[0]
