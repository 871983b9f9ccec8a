"""Convert an edge table that is larger than memory to a graph file, by an external merge sort.

Each run of rows is encoded and grouped by vertex in memory, and spilled. The runs are then merged
one range of names at a time: first to assign global vertex ids, and then to merge the rows.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import from_utf8, take_rows, to_utf8
from lexprop.core.encoding import encode_strings
from lexprop.core.graph import AdjacencyRows, select_index_dtype
from lexprop.errors import format_parameter
from lexprop.formats import graph_file, hdf5
from lexprop.formats.atomic import StrPath, replace_atomically
from lexprop.formats.spill import SpilledArray, SpillFile
from lexprop.graph.adjacency import (
    EdgeList,
    EdgeMergeCounts,
    build_signed_adjacency,
    merge_duplicates,
)
from lexprop.graph.order import reorder
from lexprop.parallel.world import World
from lexprop.progress import log, report_progress

# In addition to the copies of the names' text.
_MERGE_BYTES_PER_NAME, _MERGE_BYTES_PER_ENTRY = 120, 64
_REORDER_BYTES_PER_VERTEX, _REORDER_BYTES_PER_ENTRY = 100, 32
_SAMPLE_SIZE = 8192  # names from each run, from which the splitters are chosen


def write_graph_out_of_core(
    chunks: Iterable[EdgeList], output: StrPath, budget: int, order: str, world: World
) -> None:
    """Write the graph of all `chunks` in about `budget` bytes, spilling to the output directory."""
    directory = Path(output).resolve().parent
    log.info("the table does not fit in memory; sorting it in %s", directory)
    with replace_atomically(output) as temporary:
        merger = _RunMerger(chunks, SpillFile(directory), budget, world)
        with hdf5.overwrite_file(temporary, graph_file.KIND, {}) as file:
            graph_file.append_graph_chunks(file, merger.iter_names(), merger.iter_rows())
            hdf5.write_settings(file, merger.counts.report_settings() | {"order": "none"})
            required_bytes = _REORDER_BYTES_PER_VERTEX * len(file["indptr"])
            required_bytes += _REORDER_BYTES_PER_ENTRY * len(file["indices"])
            required_bytes += 2 * len(file["names/bytes"])
        del merger  # and with it the spill file
        if order != "none" and required_bytes > budget:
            log.warning(
                "the vertices are stored by name, which can make halos large: ordering them takes "
                f"{(required_bytes - budget >> 20) + 1:,} MiB more {format_parameter('memory')}"
            )
        elif order != "none":
            graph = reorder(graph_file.read_graph(temporary), order, world)
            with hdf5.overwrite_file(temporary, graph_file.KIND, graph.settings) as file:
                rows = graph.get_rows(0, graph.vertex_count)
                graph_file.append_graph_chunks(file, [graph.names], [rows])


class _Run:
    """A spilled chunk of the table: a signed adjacency over its own sorted names."""

    def __init__(
        self, file: SpillFile, counts: EdgeMergeCounts, world: World, edges: EdgeList
    ) -> None:
        counts.count_dropped(edges)
        rows, (offsets, text) = build_signed_adjacency(edges, world), to_utf8(edges.names)
        self.names, self.rows = file.append_rows(offsets, text), file.append_rows(*rows)
        self.range_offsets = [0, len(edges.names)]
        self.global_ids: list[SpilledArray] = []  # of the names in each range

        # Each sample represents an equal fraction of the memory that merging this run takes.
        cumulative_bytes = 4 * offsets + _MERGE_BYTES_PER_NAME * np.arange(len(offsets))
        cumulative_bytes += _MERGE_BYTES_PER_ENTRY * rows.indptr
        self.bytes_per_sample = cumulative_bytes[-1] / _SAMPLE_SIZE
        quantiles = np.arange(_SAMPLE_SIZE) * self.bytes_per_sample
        self.sample = take_rows(edges.names, cumulative_bytes.searchsorted(quantiles, "right") - 1)

    def read_names(self, range_index: int) -> pa.LargeStringArray:
        return from_utf8(*self.names.read(*self.range_offsets[range_index : range_index + 2]))

    def split_into_ranges(self, splitters: list[str]) -> None:
        # Python orders strings by code point, which is the order of their UTF-8 bytes.
        names = self.read_names(0)
        offsets = (bisect_left(names, name, key=pa.StringScalar.as_py) for name in splitters)
        self.range_offsets = [0, *offsets, len(names)]

    def convert_to_global_ids(self, file: SpillFile, vertex_count: int) -> None:
        dtype = select_index_dtype(vertex_count)
        global_ids = np.concatenate([ids.read() for ids in self.global_ids], dtype=dtype)
        self.rows.columns[0] = file.append(global_ids[self.rows.columns[0].read()])

    def read_entries(self, range_index: int) -> tuple[np.ndarray, ...]:
        """Return the row, the neighbour and the signed weight of each entry of a range."""
        indptr, *entries = self.rows.read(*self.range_offsets[range_index : range_index + 2])
        return np.repeat(self.global_ids[range_index].read(), np.diff(indptr)), *entries


class _RunMerger:
    """Merges runs in ranges of names that fit in `budget`. Read the names before the rows."""

    def __init__(
        self, chunks: Iterable[EdgeList], file: SpillFile, budget: int, world: World
    ) -> None:
        self.counts, self._file, self._world = EdgeMergeCounts(), file, world
        # Unlike a loop, `map` releases each chunk before the next is read.
        self._runs = runs = list(map(partial(_Run, file, self.counts, world), chunks))
        ids, sample = encode_strings(*(run.sample for run in runs))
        sizes = np.bincount(ids, np.repeat([run.bytes_per_sample for run in runs], _SAMPLE_SIZE))
        splitters = take_rows(sample, np.flatnonzero(np.diff(sizes.cumsum() // budget)) + 1)
        for run in runs:
            run.split_into_ranges(splitters.to_pylist())
        self._range_count, self._vertex_offsets = len(splitters) + 1, [0]

    def iter_names(self) -> Iterator[pa.LargeStringArray]:
        with report_progress("indexing vertices", self._range_count) as advance:
            for index in range(self._range_count):
                ids, names = encode_strings(*(run.read_names(index) for run in self._runs))
                start = self._vertex_offsets[index]
                for run in self._runs:
                    run_ids, ids = np.split(ids, np.diff(run.range_offsets[index : index + 2]))
                    run.global_ids.append(self._file.append(run_ids.astype(np.int64) + start))
                self._vertex_offsets.append(start + len(names))
                yield names
                advance()

    def iter_rows(self) -> Iterator[AdjacencyRows]:
        for run in self._runs:
            run.convert_to_global_ids(self._file, self._vertex_offsets[-1])
        with report_progress("merging edges", self._range_count) as advance:
            for index, start in enumerate(self._vertex_offsets[:-1]):
                yield merge_duplicates(self._read_rows(index), self.counts, self._world, start)
                advance()

    def _read_rows(self, range_index: int) -> AdjacencyRows:
        start, stop = self._vertex_offsets[range_index : range_index + 2]
        entries = (run.read_entries(range_index) for run in self._runs)
        rows, indices, weights = map(np.concatenate, zip(*entries, strict=True))
        rows -= start
        indptr = np.r_[0, np.cumsum(np.bincount(rows, minlength=stop - start))]
        order = np.argsort(rows, kind="stable")
        return AdjacencyRows(indptr, indices[order], weights[order])
