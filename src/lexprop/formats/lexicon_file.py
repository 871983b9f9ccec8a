"""Read a lexicon from a table, or from a result file pruned by its stored cut."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lexprop.core.arrow import from_utf8, to_utf8
from lexprop.core.encoding import hash_strings
from lexprop.core.lexicon import Lexicon, merge_lexicons
from lexprop.core.metrics import DEFAULT_PRECISION_RANKS, Scores, evaluate_partitions
from lexprop.core.result import prune_result
from lexprop.core.sparse import build_csr, get_csr_arrays
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.hdf5 import is_hdf5
from lexprop.formats.lexicon_table import iter_table_chunks
from lexprop.formats.result_file import iter_result_chunks, read_cut
from lexprop.formats.spill import SpilledRows, SpillFile

MAX_BUFFERED_ENTRIES = 1 << 22  # in memory at a time, and so in each partition
_BUCKET_COUNT = 1 << 10


def read_lexicon(path: StrPath) -> Lexicon:
    """Read a whole lexicon into memory.

    Parameters
    ----------
    path
        A table of vertex, label and optional score; or a result file, pruned by its stored cut.

    Returns
    -------
    Lexicon
        The vertices that have entries, with sorted labels. Duplicate rows are summed.

    Raises
    ------
    InputError
        If the file is invalid, or every score is 0.
    """
    return merge_lexicons(list(_iter_unmerged_chunks(path)))


def iter_lexicon_chunks(path: StrPath) -> Iterator[Lexicon]:
    """Stream a lexicon in bounded memory. Each vertex is in one chunk; all have the same labels."""
    if is_hdf5(path):
        return _iter_unmerged_chunks(path)
    return (chunk for (chunk,) in partition_by_vertex(iter_table_chunks(path)))


def evaluate_files(
    lexicon: StrPath, gold: StrPath, at: Sequence[int] = DEFAULT_PRECISION_RANKS
) -> Scores:
    """Score one file against another, in bounded memory and whatever the order of their rows."""
    partitions = partition_by_vertex(_iter_gold_chunks(gold), _iter_unmerged_chunks(lexicon))
    return evaluate_partitions(((predicted, expected) for expected, predicted in partitions), at)


def _iter_gold_chunks(path: StrPath) -> Iterator[Lexicon]:
    entry_count = 0
    for chunk in _iter_unmerged_chunks(path):
        entry_count += chunk.scores.nnz
        yield chunk
    if entry_count == 0:
        raise InputError.at(path, None, "there are no gold labels")


def _iter_unmerged_chunks(path: StrPath) -> Iterator[Lexicon]:
    if not is_hdf5(path):
        return iter_table_chunks(path)
    cut = read_cut(path)
    return (prune_result(chunk, cut).drop_empty_rows() for chunk in iter_result_chunks(path))


def partition_by_vertex(*streams: Iterable[Lexicon]) -> Iterator[tuple[Lexicon, ...]]:
    """Yield each stream's entries for disjoint sets of vertices, with all of its labels."""
    stores = list(map(_BucketStore, streams))
    if not any(store.spilled for store in stores):
        yield tuple(merge_lexicons(store.buffered) for store in stores)
        return
    for store in stores:
        store.spill()
    partitions = (
        np.sum([store.entry_counts for store in stores], axis=0).cumsum() // MAX_BUFFERED_ENTRIES
    )
    for buckets in np.split(np.arange(_BUCKET_COUNT), np.flatnonzero(np.diff(partitions)) + 1):
        yield tuple(store.read_buckets(buckets[0], buckets[-1] + 1) for store in stores)


class _BucketStore:
    """Chunks in memory or, once there are too many, spilled and sorted by their names' hashes."""

    def __init__(self, chunks: Iterable[Lexicon]) -> None:
        self.buffered: list[Lexicon] = []
        # Each chunk's labels, the first row of each bucket, its names and its scores.
        self.spilled: list[tuple[tuple[str, ...], np.ndarray, SpilledRows, SpilledRows]] = []
        self.entry_counts = np.zeros(_BUCKET_COUNT, np.int64)
        self._file, self._labels = SpillFile(), set[str]()
        for chunk in chunks:
            self.buffered.append(chunk)
            self._labels.update(chunk.labels)
            if sum(max(c.scores.nnz, len(c.names)) for c in self.buffered) > MAX_BUFFERED_ENTRIES:
                self.spill()

    def spill(self) -> None:
        for chunk in map(Lexicon.drop_empty_rows, self.buffered):
            buckets = (hash_strings(chunk.names) * _BUCKET_COUNT >> 32).astype(np.uint16)
            chunk = chunk.select_rows(order := np.argsort(buckets, kind="stable"))
            offsets = np.searchsorted(buckets[order], np.arange(_BUCKET_COUNT + 1))
            names = self._file.append_rows(*to_utf8(chunk.names))
            scores = self._file.append_rows(*get_csr_arrays(chunk.scores))
            self.spilled.append((chunk.labels, offsets, names, scores))
            self.entry_counts += np.diff(chunk.scores.indptr[offsets])
        self.buffered = []

    def read_buckets(self, start: int, stop: int) -> Lexicon:
        chunks = []
        for labels, offsets, names, scores in self.spilled:
            indptr, indices, data = scores.read(offsets[start], offsets[stop])
            vertices = from_utf8(*names.read(offsets[start], offsets[stop]))
            chunks.append(Lexicon(vertices, labels, build_csr(indptr, indices, data, len(labels))))
        return merge_lexicons(chunks, sorted(self._labels))
