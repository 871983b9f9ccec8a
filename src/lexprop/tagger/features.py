"""The training text, its tokens' features, and the conversion of their weights to score tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from lexprop.core.arrow import find_indices
from lexprop.core.corpus import Corpus
from lexprop.core.encoding import encode_strings
from lexprop.core.sparse import count_pairs
from lexprop.errors import InputError
from lexprop.parallel.world import World
from lexprop.tagger.design import FeatureBlock, convert_to_csr32, zip_weights
from lexprop.tagger.model import TEMPLATES, ScoreTables, WindowPosition, extract_feature_names
from lexprop.text.trigrams import Trigrams
from lexprop.text.word_features import WordFeatures

_BACKOFF_PSEUDOCOUNT = 2.0  # shrinks the mean over the words that have a feature towards zero


class TrainingText:
    """The labelled sentences, followed by the unlabelled ones, whose tags are ignored."""

    def __init__(self, labelled: Corpus, unlabelled: Sequence[Corpus]) -> None:
        if labelled.tags is None or labelled.tags.null_count == len(labelled.tags):
            raise InputError("the labelled corpus has no tags")
        self.corpus = Corpus.concatenate([labelled, *unlabelled])
        self.trigrams = Trigrams.of([self.corpus])
        self.labelled_starts = self.corpus.starts[: labelled.sentence_count + 1]
        self.tags = encode_strings(labelled.tags.drop_null())[1]  # distinct and sorted
        self.tag_ids = np.full(len(self.corpus.forms), -1)  # -1 for an unlabelled token
        self.tag_ids[: len(labelled.tags)] = find_indices(labelled.tags, self.tags)
        self.labelled_words = pc.unique(labelled.forms.filter(labelled.tags.is_valid()))

    @cached_property
    def word_features(self) -> WordFeatures:
        return WordFeatures.from_trigrams(self.trigrams)


class FeatureGroup(NamedTuple):
    """The features of the word at one position. A larger value has a weaker L2 penalty."""

    position: WindowPosition
    template_values: dict[str, float]  # the value of each orthographic template's features
    dense: np.ndarray  # a row for each word


def _build_default_groups(text: TrainingText, marginals: np.ndarray | None) -> list[FeatureGroup]:
    """Return orthographic and distributional features. `marginals` are a first-pass CRF's."""
    words = text.word_features
    context = words.context_embedding
    dense = [2 * context, 1.5 * words.morphology_embedding, 1.5 * words.case_features]
    if marginals is not None:
        dense += [1.5 * _average_adjacent_tags(text, marginals, offset) for offset in (-1, 1)]
    centre = dict.fromkeys(["bias", "shape", "lower", *(f"suffix{n}" for n in (1, 2, 3, 4))], 1.0)
    centre |= {f"prefix{n}": 0.5 for n in (1, 2, 3)}
    adjacent = dict.fromkeys(["shape", "suffix2", "lower"], 0.5)
    return [
        FeatureGroup(WindowPosition(0), centre, np.hstack(dense)),
        *(FeatureGroup(WindowPosition(offset), adjacent, context) for offset in (-1, 1)),
        FeatureGroup(WindowPosition(0, sentence_start_only=True), {"shape": 1.0}, context[:, :0]),
    ]


def _average_adjacent_tags(text: TrainingText, marginals: np.ndarray, offset: int) -> np.ndarray:
    """Return the square root of the smoothed mean of the marginals at `offset` from each word."""
    folded_ids, is_start = (
        text.word_features.orthography.folded_ids,
        text.trigrams.is_sentence_start,
    )
    token_words, word_count = folded_ids[text.trigrams.get_words_at(0)], folded_ids.max() + 1
    tokens = np.flatnonzero(~(is_start if offset < 0 else np.roll(is_start, -1)))
    adjacency = count_pairs(token_words[tokens], tokens + offset, (word_count, len(token_words)))
    sums = adjacency @ marginals + 0.5 * marginals.mean(axis=0)
    return np.sqrt(sums / (np.bincount(token_words)[:, None] + 0.5))[folded_ids]


class TokenFeatures:
    """A block for each group, with a row for each word. Score tables omit any appended blocks."""

    def __init__(self, text: TrainingText, groups: Sequence[FeatureGroup]) -> None:
        self._words, self._positions = text.trigrams.words, [group.position for group in groups]
        self._templates = [t for t in TEMPLATES if any(t in g.template_values for g in groups)]
        names = extract_feature_names(self._words, self._templates)
        self._names = pc.unique(names.drop_null())
        self._feature_ids = find_indices(names, self._names).reshape(-1, len(self._words))
        template_ids, word_ids = np.nonzero(self._feature_ids >= 0)
        feature_ids = self._feature_ids[template_ids, word_ids]
        self.blocks: list[FeatureBlock] = []
        # The value of each named feature in each group, or 0 if it has no column there.
        self._values = np.zeros((len(groups), len(self._names)), np.float32)
        for (position, by_template, dense), values in zip(groups, self._values, strict=True):
            data = np.array([by_template.get(t, 0) for t in self._templates], "f4")[template_ids]
            values[feature_ids] = data
            columns = (np.cumsum(values > 0) - 1)[feature_ids[data > 0]]
            shape = len(self._words), np.count_nonzero(values)
            sparse = csr_array((data[data > 0], (word_ids[data > 0], columns)), shape)
            matrices = convert_to_csr32(sparse), dense.astype(np.float32)
            self.blocks.append(FeatureBlock(position.get_word_ids(text.trigrams), *matrices))

    @classmethod
    def create_default(cls, text: TrainingText, marginals: np.ndarray | None, world: World) -> Self:
        return cls(text, world.run_on_root(lambda: _build_default_groups(text, marginals)))

    @classmethod
    def create_paper(cls, text: TrainingText) -> Self:
        names = "word lower suffix2 suffix3 suffix4 capital digit punctuation hyphen period"
        values, dense = dict.fromkeys(names.split(), 1.0), np.zeros((len(text.trigrams.words), 0))
        return cls(text, [FeatureGroup(WindowPosition(i), values, dense) for i in (-1, 0, 1)])

    def build_score_tables(self, weights: np.ndarray) -> ScoreTables:
        """Tabulate the scores that `weights` give to each word and each orthographic feature."""
        shape = len(self._positions), weights.shape[1]
        blocks = self.blocks[: len(self._positions)]
        word_scores, dense_scores = (np.zeros((len(self._words), *shape), "f4") for _ in range(2))
        backoff_scores = np.zeros((len(self._names), *shape), np.float32)
        for group, (block, block_weights) in enumerate(zip_weights(blocks, weights)):
            sparse_weights, dense_weights = np.split(block_weights, [block.sparse.shape[1]])
            word_scores[:, group] = block.compute_row_scores(block_weights)
            dense_scores[:, group] = block.dense @ dense_weights
            values = self._values[group]
            backoff_scores[values > 0, group] = values[values > 0, None] * sparse_weights
        self._fit_backoff(*(each.reshape(len(each), -1) for each in (backoff_scores, dense_scores)))
        is_used = backoff_scores.any(axis=(1, 2))
        backoff = self._templates, self._names.filter(is_used), backoff_scores[is_used]
        return ScoreTables(self._positions, self._words, word_scores, *backoff)

    def _fit_backoff(self, scores: np.ndarray, residuals: np.ndarray) -> None:
        """Fit `scores` stagewise to the dense features' scores, which an unknown word lacks."""
        for template, feature_ids in zip(self._templates, self._feature_ids, strict=True):
            words = np.flatnonzero(feature_ids >= 0)
            features, inverse = np.unique(feature_ids[words], return_inverse=True)
            membership = count_pairs(inverse, words, (len(features), len(feature_ids)))
            counts = membership.sum(axis=1) + _BACKOFF_PSEUDOCOUNT * (template != "lower")
            means = membership @ residuals / counts[:, None]
            scores[features] += means
            residuals[words] -= means[inverse]
