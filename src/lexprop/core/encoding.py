"""Encode strings, and tuples of ids, as consecutive integer ids."""

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import from_utf8, take_rows, to_utf8
from lexprop_kernels.graph.string_index import compute_hashes, insert_strings

_PADDING_BYTES = 16  # so that a word starts at every byte, and there are always two
_CHUNK_SIZE = 1 << 18  # strings; the table reserves capacity for a whole chunk of new ones


class StringIndex:
    """Ids for up to 2³¹ distinct strings, in order of appearance.

    Arrow's dictionary encoding needs all the strings at once, and is slower.
    """

    def __init__(self) -> None:
        self._key_count = 0
        self._slots, self._offsets = np.zeros((2, 1), np.uint64)
        self._text = np.empty(_PADDING_BYTES, np.uint8)

    @property
    def keys(self) -> pa.LargeStringArray:
        offsets = self._offsets[: self._key_count + 1].view(np.int64)
        return from_utf8(offsets, self._text[: offsets[-1]])

    def encode(self, strings: pa.Array) -> np.ndarray:
        """Return the id of each of `strings`, adding the new ones."""
        used_bytes = int(self._offsets[self._key_count])
        if (required_bytes := used_bytes + strings.nbytes + _PADDING_BYTES) > len(self._text):
            old_text, self._text = self._text, np.empty(2 * required_bytes, np.uint8)
            self._text[:used_bytes] = old_text[:used_bytes]
        if (max_key_count := self._key_count + len(strings)) >= len(self._offsets):
            keys, self._key_count = self.keys, 0
            self._slots = np.zeros(2 << max_key_count.bit_length(), np.uint64)
            self._offsets = np.zeros(len(self._slots) // 2 + 1, np.uint64)
            self._insert(keys)
        return self._insert(strings)

    def sort_keys(self) -> tuple[np.ndarray, pa.LargeStringArray]:
        """Return each id's index among the sorted keys, and the sorted keys."""
        order = _argsort_distinct(self.keys)
        return invert_permutation(order), take_rows(self.keys, order)

    def _insert(self, strings: pa.Array) -> np.ndarray:
        table = self._slots, self._offsets, _view_as_words(self._text)
        words, ids = _convert_to_words(strings), np.empty(len(strings), np.int32)
        self._key_count = insert_strings(words, _hash_words(words), table, self._key_count, ids)
        return ids


def encode_strings(*columns: pa.Array) -> tuple[np.ndarray, pa.LargeStringArray]:
    """Return each string's index among the sorted distinct strings, and those strings."""
    index = StringIndex()
    ids = [
        index.encode(column[start : start + _CHUNK_SIZE])
        for column in columns
        for start in range(0, max(len(column), 1), _CHUNK_SIZE)
    ]
    sorted_ids, keys = index.sort_keys()
    return sorted_ids.take(np.concatenate(ids)), keys


def hash_strings(strings: pa.Array) -> np.ndarray:
    """Return a 32-bit hash of each of `strings`."""
    return _hash_words(_convert_to_words(strings))


def invert_permutation(order: np.ndarray) -> np.ndarray:
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order), dtype=order.dtype)
    return positions


def encode_tuples(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Return each row's index among the sorted distinct rows of these id columns."""
    for other in others:
        keys = first.astype(np.int64) * (int(other.max(initial=0)) + 1) + other
        first = np.unique(keys, return_inverse=True)[1]
    return first


def stack_id_columns(columns: list[np.ndarray]) -> np.ndarray:
    """Stack id columns into a matrix, with offsets that make their id ranges disjoint."""
    table = np.empty((len(columns[0]), len(columns)), np.int32)
    offset = 0
    for index, column in enumerate(columns):
        table[:, index] = column + offset
        offset += int(column.max()) + 1
    return table


def _argsort_distinct(strings: pa.Array) -> np.ndarray:
    """Order distinct `strings` by their bytes, at a third of the cost of Arrow's sort.

    Each pass sorts the strings that are still tied by one integer key: their group of ties, their
    next `width` bytes, and in three bits how many of those bytes they have.
    """
    offsets, words = _convert_to_words(strings)
    order, tied = np.arange(len(strings), dtype=np.int32), np.arange(len(strings))
    groups, depth = np.zeros(len(strings), np.uint64), 0
    while len(tied):
        width, rows = (61 - int(groups[-1]).bit_length()) // 8, order[tied]
        starts = offsets[rows] + depth
        sizes = np.minimum(offsets[rows + 1] - starts, width)
        text = words[starts].byteswap() >> 64 - 8 * sizes << 8 * (width - sizes)
        keys = (groups << 8 * width | text) << 3 | sizes
        key_order = np.argsort(keys)
        order[tied] = rows[key_order]
        equals_previous = np.r_[False, np.diff(keys[key_order]) == 0, False]
        is_tied = equals_previous[:-1] | equals_previous[1:]
        tied, groups = tied[is_tied], np.cumsum(~equals_previous[:-1][is_tied], dtype=np.uint64)
        depth += width
    return order


def _hash_words(words: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    compute_hashes(words, hashes := np.empty(len(words[0]) - 1, np.uint64))
    return hashes


def _convert_to_words(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    offsets, text = to_utf8(strings)
    padded_text = np.append(text, np.zeros(_PADDING_BYTES, np.uint8))
    return offsets.view(np.uint64), _view_as_words(padded_text)


def _view_as_words(text: np.ndarray) -> np.ndarray:
    return np.ndarray(len(text) - 7, np.uint64, text, strides=(1,))
