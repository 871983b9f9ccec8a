"""Temporary storage for arrays that do not fit in memory."""

import tempfile
import weakref
from pathlib import Path
from typing import NamedTuple

import numpy as np


class SpillFile:
    """An unnamed temporary file in `directory`, so that even a killed run leaves nothing."""

    def __init__(self, directory: Path | None = None) -> None:
        self.file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
        weakref.finalize(self, self.file.raw.close)  # with no flush, which fails on a full disk

    def append(self, array: np.ndarray) -> SpilledArray:
        """Write a one-dimensional array."""
        offset = self.file.seek(0, 2)
        self.file.write(np.ascontiguousarray(array).data)
        return SpilledArray(self, offset, len(array), array.dtype)

    def append_rows(self, indptr: np.ndarray, *columns: np.ndarray) -> SpilledRows:
        """Write variable-length rows: a CSR matrix, or the offsets and bytes of strings."""
        return SpilledRows(self.append(indptr), list(map(self.append, columns)))


class SpilledArray(NamedTuple):
    spill_file: SpillFile
    offset: int
    length: int
    dtype: np.dtype

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        values = np.empty((self.length if stop is None else stop) - start, self.dtype)
        self.spill_file.file.seek(self.offset + int(start) * self.dtype.itemsize)
        self.spill_file.file.readinto(values.data)
        return values


class SpilledRows(NamedTuple):
    indptr: SpilledArray
    columns: list[SpilledArray]

    def read(self, start: int, stop: int) -> tuple[np.ndarray, ...]:
        """Return the zero-based `indptr` and the entries of the rows from `start` to `stop`."""
        indptr = self.indptr.read(start, stop + 1)
        return indptr - indptr[0], *(column.read(indptr[0], indptr[-1]) for column in self.columns)
