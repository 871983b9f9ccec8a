"""An open-addressing hash table of strings, which are read eight bytes at a time.

`strings` is (offsets, words), where `words[i]` is the eight bytes from byte i of the text, as a
little-endian integer. Indices are unsigned, since numba checks each signed one for being negative.
"""

import numpy as np
from numpy import uint64

from lexprop_kernels.graph.assemble import Arrays
from lexprop_kernels.jit import inline, kernel
from lexprop_kernels.simd.prefetch import prefetch

_MULTIPLIER = uint64(0x9E3779B97F4A7C15)
_WORD_BYTES, _ID_BITS, _ID_MASK = uint64(8), uint64(32), uint64(2**32 - 1)
_BLOCK_SIZE = 256


@inline
def _drop_last_bytes(word: np.uint64, byte_count: np.uint64) -> np.uint64:
    half = uint64(4) * byte_count  # one shift by 64 bits, for an empty string, is undefined
    return word << half << half


@kernel
def compute_hashes(strings: Arrays, hashes: np.ndarray) -> None:
    """Compute a 32-bit hash of each string."""
    offsets, words = strings
    for row in range(len(hashes)):
        i, stop = offsets[row], offsets[row + 1]
        state = (stop - i) * _MULTIPLIER
        while i + _WORD_BYTES < stop:
            state = (state ^ words[i]) * _MULTIPLIER
            state ^= state >> _ID_BITS
            i += _WORD_BYTES
        state = (state ^ _drop_last_bytes(words[i], i + _WORD_BYTES - stop)) * _MULTIPLIER
        hashes[row] = (state ^ state >> _ID_BITS) * _MULTIPLIER >> _ID_BITS


@kernel
def insert_strings(
    strings: Arrays, hashes: np.ndarray, table: Arrays, key_count: int, ids: np.ndarray
) -> int:
    """Write each string's id to `ids`, inserting the new ones, and return the new `key_count`.

    `table` is the slots and the keys. A slot is 0, or a hash in the high half and id + 1 in the
    low. The number of slots is a power of two, and more than all the strings could fill.
    """
    (offsets, words), (slots, key_offsets, key_words) = strings, table
    mask = uint64(len(slots) - 1)
    for first in range(0, len(ids), _BLOCK_SIZE):
        last = min(first + _BLOCK_SIZE, len(ids))
        # A lookup has three dependent cache misses, but those of a block can overlap.
        for row in range(first, last):
            prefetch(slots, hashes[row] & mask)
        for row in range(first, last):
            ids[row] = max(np.int64(slots[hashes[row] & mask] & _ID_MASK) - 1, 0)
            prefetch(key_offsets, uint64(ids[row]))
        for row in range(first, last):
            prefetch(key_words, key_offsets[uint64(ids[row])] // _WORD_BYTES)

        for row in range(first, last):
            start, size = offsets[row], offsets[row + 1] - offsets[row]
            slot = hashes[row] & mask
            while slots[slot]:
                key = (slots[slot] & _ID_MASK) - uint64(1)
                if slots[slot] >> _ID_BITS == hashes[row]:
                    offset, i = key_offsets[key], uint64(0)
                    if key_offsets[key + uint64(1)] - offset == size:
                        while i + _WORD_BYTES < size and words[start + i] == key_words[offset + i]:
                            i += _WORD_BYTES
                        difference = words[start + i] ^ key_words[offset + i]
                        if not _drop_last_bytes(difference, max(i + _WORD_BYTES, size) - size):
                            break
                slot = (slot + uint64(1)) & mask
            else:
                key, offset = uint64(key_count), key_offsets[key_count]
                for j in range(uint64(0), size, _WORD_BYTES):
                    key_words[offset + j] = words[start + j]
                key_count += 1
                key_offsets[key_count] = offset + size
                slots[slot] = hashes[row] << _ID_BITS | uint64(key_count)
            ids[row] = key
    return key_count
