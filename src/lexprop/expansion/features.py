"""The features of tokens and of labels that the prior's MLPs use."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

from lexprop.core import sparse
from lexprop.core.encoding import encode_tuples, stack_id_columns
from lexprop.expansion.mlp import FeatureGroup
from lexprop.text.trigrams import Trigrams
from lexprop.text.word_features import WordFeatures

_SEEDS_PER_POSITION_BUCKET = 400, 60  # coarse, fine
_MAX_LABEL_POSITION_COUNT = 8
_SHARED_LABEL_FEATURE_NORM = 1.5  # relative to the label's own indicator


def _build_group(rows: np.ndarray, dense: np.ndarray | None, *ids: np.ndarray) -> FeatureGroup:
    dense = np.empty((len(ids[0]), 0)) if dense is None else dense
    table = stack_id_columns([*ids]) if ids else np.empty((len(dense), 0), np.int32)
    return FeatureGroup(np.asarray(rows, np.int32), np.ascontiguousarray(dense, np.float32), table)


class TokenFeatures:
    """The features of each token. `vectors` are a pretrained encoder's, with a row for each token.

    `all_groups` describe a token and its neighbours; `context_groups` omit the token's own word.
    """

    def __init__(
        self, trigrams: Trigrams, words: WordFeatures, seed_count: int, vectors: np.ndarray | None
    ) -> None:
        words_at, orthography = trigrams.get_words_at, words.orthography
        self._folded_ids, self._is_start = orthography.folded_ids, trigrams.is_sentence_start
        self._words = words_at(0)  # one array, so that the MLP sums its groups into one table
        context, case = 3 * words.context_embedding, 2 * words.case_features
        prefixes = [orthography.encode_prefixes(length) for length in (1, 2, 3)]
        suffixes = [orthography.encode_suffixes(length) for length in (1, 2, 3, 4)]

        neighbour_ids = self._folded_ids, suffixes[1], orthography.shape_ids
        common = [_build_group(words_at(offset), context, *neighbour_ids) for offset in (-1, 1)]
        shapes = encode_tuples(orthography.shape_ids[self._words], self._is_start)
        common.append(_build_group(shapes, None, np.arange(shapes.max() + 1)))
        distant = [_build_group(words_at(offset), context) for offset in (-2, 2)]
        self.context_groups = [_build_group(words_at(0), case, *suffixes[:3]), *common, *distant]

        dense = np.hstack([context, case, 2 * words.morphology_embedding])
        word_ids = np.arange(len(context)), self._folded_ids, *prefixes, *suffixes
        self.all_groups = [_build_group(self._words, dense, *word_ids), *common]
        for ids in suffixes[1:3]:  # a rare word's embedding is noisy, unlike its suffix's mean
            sums = sparse.build_membership_matrix(ids, ids.max() + 1) @ words.context_embedding
            means = sparse.normalise_rows_l2(sums)
            self.all_groups.append(_build_group(ids[self._words], 2 * means))
        self.all_groups.append(_build_position_group(len(self._words), seed_count))
        if vectors is not None:
            self.all_groups.append(_build_group(np.arange(len(vectors)), vectors))

    def pool_context_predictions(self, predictions: np.ndarray) -> FeatureGroup:
        """Average `predictions` (a row for each token, then a zero row) over each word's tokens."""
        tokens = sparse.build_membership_matrix(self._words, len(self._folded_ids))
        sums = tokens @ predictions[:-1] + 0.5 * predictions[:-1].mean(axis=0)  # pseudocount 0.5
        return _build_group(self._words, 3 * np.sqrt(sums / (tokens.sum(axis=1)[:, None] + 0.5)))

    def pool_neighbour_predictions(self, predictions: np.ndarray) -> list[FeatureGroup]:
        """Return the adjacent tokens' `predictions`, scaled in place, and their means by word."""
        words = self._folded_ids[self._words]
        tokens, zero_row = np.arange(len(words)), len(words)
        left = np.where(self._is_start, zero_row, tokens - 1)
        right = np.where(np.roll(self._is_start, -1), zero_row, tokens + 1)
        shape = int(self._folded_ids.max()) + 1, len(predictions)
        counts = (sparse.count_pairs(words, side, shape) for side in (left, right))
        means = np.hstack([sparse.normalise_rows(side) @ predictions for side in counts])
        predictions *= 2
        by_word = _build_group(self._words, 2 * np.sqrt(means)[self._folded_ids])
        return [by_word, _build_group(left, predictions), _build_group(right, predictions)]


def _build_position_group(token_count: int, seed_count: int) -> FeatureGroup:
    """Bucket the tokens by corpus position, since label usage differs between genres."""
    coarse, fine = (1 + min(seed_count, 4000) // size for size in _SEEDS_PER_POSITION_BUCKET)
    buckets, token_buckets = np.arange(fine), np.arange(token_count) * fine // token_count
    return _build_group(token_buckets, None, buckets, buckets * coarse // fine)


def build_label_features(labels: Sequence[str]) -> csr_array:
    """Return (labels, features): an indicator of each label, then the components that labels share.

    Large tag sets are compositional (Ncmsn, NOUN|Number=Sing), and most of their tags have few
    seeds. A component is trained on the seeds of all the tags that have it.
    """
    components = [sorted(_split_label(label), key=str) for label in labels]
    pairs = [(row, component) for row, own in enumerate(components) for component in own]
    counts = Counter(component for _, component in pairs)
    ids = {c: index for index, c in enumerate(c for c, count in counts.items() if count > 1)}
    rows, columns = np.array([(row, ids[c]) for row, c in pairs if c in ids], int).reshape(-1, 2).T
    shared = sparse.normalise_rows_l2(sparse.count_pairs(rows, columns, (len(labels), len(ids))))
    identity = eye_array(len(labels), dtype=np.float32)
    return hstack([identity, _SHARED_LABEL_FEATURE_NORM * shared], format="csr")


def _split_label(label: str) -> set[tuple]:
    """Return the label's fields or, if it has only one, its characters with their positions."""
    if len(fields := re.findall(r"[\w=]+", label)) > 1:
        return {(field,) for field in fields}
    leading = set(enumerate(label[:_MAX_LABEL_POSITION_COUNT]))
    trailing = {(-1 - index, character) for index, character in enumerate(label[::-1][:3])}
    return leading | trailing | {(label[:1], *pair) for pair in leading}
