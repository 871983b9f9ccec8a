"""The graph file: a CSR matrix and its vertices' names, which any rank can read in slices."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, Self

import h5py
import numpy as np
import pyarrow as pa

from lexprop.core.graph import AdjacencyRows, Graph, select_index_dtype
from lexprop.core.sparse import CHUNK_ENTRY_COUNT
from lexprop.formats import hdf5
from lexprop.formats.atomic import StrPath
from lexprop_kernels.graph.inspect import find_invalid_row

KIND = "graph"


def write_graph(path: StrPath, graph: Graph) -> None:
    """Write a graph to an HDF5 file.

    Parameters
    ----------
    path
        The output, which is replaced atomically.
    graph
        The graph, which is stored in its present order and with its settings.

    Raises
    ------
    InputError
        If `path` is not a regular file in an existing directory.
    """
    with hdf5.create_file(path, KIND, graph.settings) as file:
        append_graph_chunks(file, [graph.names], [graph.get_rows(0, graph.vertex_count)])


def append_graph_chunks(
    file: h5py.File, name_chunks: Iterable[pa.Array], row_chunks: Iterable[AdjacencyRows]
) -> None:
    """Fill a new graph file from consecutive chunks of its names, and then of its rows."""
    for names in name_chunks:
        hdf5.append_names(file, "names", names)
    for rows in row_chunks:
        hdf5.append_offsets(file, "indptr", rows.indptr)
        hdf5.append_values(file, "indices", rows.indices)
        hdf5.append_values(file, "weights", rows.weights)


def read_graph(path: StrPath) -> Graph:
    """Read a whole graph file into memory."""
    with GraphFile(path) as file:
        count = file.vertex_count
        return Graph(file.get_names(0, count), *file.get_rows(0, count), file.settings)


class GraphFile:
    """An open graph file. Each slice is validated as it is read, since kernels check no bounds.

    It closes at the end of a `with` block, or when it is garbage-collected.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = path
        with ExitStack() as stack:
            self._file = stack.enter_context(hdf5.open_file(path, KIND))
            with hdf5.translate_read_errors(path):
                self.settings = hdf5.read_settings(self._file)
                self.vertex_count = hdf5.count_names(self._file, "names")
                self._indptr = self._get_dataset("indptr", "i", self.vertex_count + 1)
                _require(self._indptr[0] == 0, "indptr does not start at 0")
                self._entry_count = int(self._indptr[-1])
                self._indices = self._get_dataset("indices", "i", self._entry_count)
                self._weights = self._get_dataset("weights", "f", self._entry_count)
            self.edge_count, self.close = self._entry_count // 2, stack.pop_all().close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def indptr(self) -> _LazyIndptr:
        return _LazyIndptr(self)

    def get_rows(self, start: int, stop: int) -> AdjacencyRows:
        indptr = self.indptr[start : stop + 1]
        with hdf5.translate_read_errors(self.path):
            entries = slice(indptr[0], indptr[-1])
            indices, weights = self._indices[entries], self._weights[entries]
        indptr -= indptr[0]
        vertex, is_symmetric = find_invalid_row(indptr, indices, start, self.vertex_count)
        with hdf5.translate_read_errors(self.path):
            _require(vertex < 0, f"vertex {vertex} has a loop, or unsorted or unknown neighbours")
            _require(is_symmetric, "an edge is stored at only one of its endpoints")
            is_positive = weights.min(initial=1) > 0 and weights.max(initial=1) < np.inf
            _require(is_positive, "a weight is not a positive number")
        indices = indices.astype(select_index_dtype(self.vertex_count), copy=False)
        return AdjacencyRows(indptr, indices, weights)

    def get_names(self, start: int, stop: int) -> pa.LargeStringArray:
        with hdf5.translate_read_errors(self.path):
            return hdf5.read_names(self._file, "names", start, stop)

    def compute_total_weight(self) -> float:
        """Sum the weights, counting each edge at both endpoints."""
        with hdf5.translate_read_errors(self.path), np.errstate(over="ignore"):
            starts = range(0, self._entry_count, size := CHUNK_ENTRY_COUNT)
            return float(sum(self._weights[i : i + size].sum(dtype=float) for i in starts))

    def _get_dataset(self, name: str, dtype_kind: str, length: int) -> h5py.Dataset:
        dataset, dtypes = self._file[name], [np.dtype(f"{dtype_kind}{size}") for size in (4, 8)]
        _require(dataset.shape == (length,), f"{name} does not have {length:,} entries")
        _require(dataset.dtype in dtypes, f"{name} is not of {dtypes[0]} or {dtypes[1]}")
        return dataset


class _LazyIndptr:
    """A graph file's `indptr`, read on demand by integer or slice."""

    def __init__(self, graph: GraphFile) -> None:
        self._graph = graph

    def __getitem__(self, key: int | slice) -> Any:
        with hdf5.translate_read_errors(self._graph.path):
            offsets = self._graph._indptr[key].astype(np.int64, copy=False)
            increments = np.diff(np.r_[0, offsets, self._graph._entry_count])
            _require(increments.min() >= 0, "indptr is not monotonic")
        return offsets


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise ValueError(cause)
