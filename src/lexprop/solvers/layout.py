"""The memory layout of measures: rows of whole SIMD vectors, aligned to cache lines."""

import numpy as np

from lexprop_kernels.objective.rows import Objective, Scratch

_CACHE_LINE_BYTES = 64


def get_lane_count(label_count: int) -> int:
    """Return the width of the SIMD vectors. It is narrow for few labels, to save memory."""
    return 4 if label_count <= 8 else 16


def get_padded_width(label_count: int) -> int:
    return label_count + -label_count % get_lane_count(label_count)


def get_block_starts(label_count: int) -> np.ndarray:
    """Return the first label of each SIMD vector in a row."""
    return np.arange(0, label_count, get_lane_count(label_count), dtype=np.uint32)


def allocate_aligned(row_count: int, column_count: int, dtype: type) -> np.ndarray:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = row_count * column_count * np.dtype(dtype).itemsize
    buffer = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[offset : offset + size].view(dtype).reshape(row_count, column_count)


def copy_aligned(q: np.ndarray, dtype: type) -> np.ndarray:
    copy = allocate_aligned(len(q), q.shape[1], dtype)
    copy[:] = q
    return copy


def create_lane_mask(label_count: int, dtype: type) -> np.ndarray:
    mask = allocate_aligned(1, get_padded_width(label_count), dtype)
    mask[0, :label_count] = 1
    return mask


def allocate_scratch(f: Objective) -> Scratch:
    rows = allocate_aligned(4, f.lane_mask.shape[1], f.lane_mask.dtype.type)[:, None]
    return Scratch(rows[0], rows[1], rows[2], rows[3], f.blocks.copy())
