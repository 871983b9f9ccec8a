"""Convert columns between NumPy, Python and Arrow, and search string columns.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas where it is installed, which takes
longer than a whole small run. These conversions do not.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from lexprop.errors import InputError


def from_numpy(values: np.ndarray) -> pa.Array:
    """Return an Arrow view of a numeric array."""
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])


def to_numpy(column: pa.Array) -> np.ndarray:
    """Return a read-only view of a numeric column that has no nulls."""
    return np.from_dlpack(column)


def from_utf8(offsets: np.ndarray, data: np.ndarray | bytes) -> pa.LargeStringArray:
    """Return the strings that the int64 `offsets` delimit in `data`."""
    buffers = pa.py_buffer(offsets), pa.py_buffer(data)
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)


def to_utf8(names: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the zero-based int64 offsets and the bytes of a string column."""
    if len(names) == 0:
        return np.zeros(1, np.int64), np.frombuffer(b"", np.uint8)
    if names.type != pa.large_string():
        names = names.cast(pa.large_string())
    _, offset_buffer, data = names.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(names) + 1, 8 * names.offset)
    text = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    text.flags.writeable = False  # or kernels would be compiled for both values of the flag
    return offsets - offsets[0], text


def from_strings(names: Iterable[str]) -> pa.LargeStringArray:
    encoded = [name.encode() for name in names]
    return from_utf8(np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded))


def convert_to_names(keys: Iterable[Any], kind: str) -> list[str]:
    """Convert `keys` to strings, which must stay distinct: 7 and "7" do not."""
    names = [str(key) for key in keys]
    if len(set(names)) < len(names):
        raise InputError(f"two {kind} have the name {Counter(names).most_common(1)[0][0]!r}")
    return names


def take_rows(column: pa.Array, rows: np.ndarray) -> pa.Array:
    return column.take(from_numpy(rows))


def match_names(names: pa.Array, candidates: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices in `names` and in `candidates` of the strings that both have."""
    import pyarrow.compute as pc

    indices = pc.index_in(names, value_set=candidates)
    matched = to_numpy(pc.indices_nonzero(indices.is_valid())).astype(np.int64)
    return matched, to_numpy(indices.drop_null()).astype(np.int64)


def find_indices(names: pa.Array, candidates: pa.Array) -> np.ndarray:
    """Return the index in `candidates` of each of `names`, or -1."""
    indices = np.full(len(names), -1)
    matched, candidate_indices = match_names(names, candidates)
    indices[matched] = candidate_indices
    return indices


def match_pattern(strings: pa.Array, pattern: str) -> np.ndarray:
    """Return whether each string contains a match of the RE2 `pattern`."""
    import pyarrow.compute as pc

    return pc.match_substring_regex(strings, pattern).to_numpy(zero_copy_only=False)
