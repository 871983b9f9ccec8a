"""One rank's measures, converted to sparse rows a chunk at a time so that no copy is held."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, hstack

from lexprop.core.sparse import build_csr
from lexprop.formats.spill import SpilledArray, SpillFile
from lexprop_kernels.lexicon.rows import convert_dense_to_csr
from lexprop_kernels.objective.parameterisations import ZERO

CHUNK_ENTRY_COUNT = 1 << 22


def sparsify_measures(
    q: np.ndarray, label_count: int, threshold: float, other_masses: np.ndarray
) -> csr_array:
    """Keep the entries that reach `threshold`, by value or as a fraction of their row's mass."""
    size = len(q) * label_count + 1
    csr = np.empty(len(q) + 1, np.int64), np.empty(size, np.int32), np.empty(size, np.float32)
    convert_dense_to_csr(q, label_count, other_masses, threshold, 2 * ZERO, *csr)
    return build_csr(*csr, label_count)


class MeasureStore:
    """Consecutive batches of labels. The finished ones are spilled to `scratch_directory`."""

    def __init__(
        self, row_count: int, label_count: int, threshold: float, scratch_directory: Path | None
    ) -> None:
        size = max(1, CHUNK_ENTRY_COUNT // label_count)
        starts = range(0, max(row_count, 1), size)
        self.row_ranges = [slice(start, min(start + size, row_count)) for start in starts]
        self._threshold, self._scratch_directory = threshold, scratch_directory
        self._spilled_masses = np.zeros(row_count)
        self._spilled: list[list[tuple[list[SpilledArray], int]]] = [[] for _ in starts]

    @cached_property
    def _file(self) -> SpillFile:
        return SpillFile(self._scratch_directory)

    def sparsify(self, q: np.ndarray, label_count: int) -> Iterator[csr_array]:
        """Yield each row range of the dense batch `q`."""
        for rows in self.row_ranges:
            yield sparsify_measures(
                q[rows], label_count, self._threshold, self._spilled_masses[rows]
            )

    def spill(self, chunks: Iterable[csr_array]) -> None:
        """Add a finished batch, given as one chunk for each row range."""
        for rows, spilled, chunk in zip(self.row_ranges, self._spilled, chunks, strict=True):
            self._spilled_masses[rows] += chunk.sum(axis=1)
            arrays = [self._file.append(a) for a in (chunk.indptr, chunk.indices, chunk.data)]
            spilled.append((arrays, chunk.shape[1]))

    def iter_spilled(self) -> Iterator[csr_array]:
        """Yield each row range of the finished batches."""
        for rows, spilled in zip(self.row_ranges, self._spilled, strict=True):
            batches = [csr_array((rows.stop - rows.start, 0), dtype=np.float32)]
            for (indptr, indices, data), label_count in spilled:
                batches.append(build_csr(indptr.read(), indices.read(), data.read(), label_count))
            yield hstack(batches, format="csr") if spilled else batches[0]

    def iter_chunks(self, q: np.ndarray, label_count: int) -> Iterator[tuple[slice, csr_array]]:
        """Yield each row range, with its finished batches and the dense last batch `q`."""
        chunks = zip(
            self.row_ranges, self.iter_spilled(), self.sparsify(q, label_count), strict=True
        )
        for rows, spilled, last in chunks:
            yield rows, hstack([spilled, last], format="csr") if spilled.shape[1] else last
