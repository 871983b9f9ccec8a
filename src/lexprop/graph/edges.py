"""Build a graph from an edge list: in arrays, a table or a matrix file."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import to_numpy
from lexprop.core.encoding import StringIndex, encode_strings
from lexprop.core.graph import Graph, GraphSource
from lexprop.errors import InputError, format_parameter
from lexprop.formats.atomic import StrPath, check_writable
from lexprop.formats.edge_file import has_matrix_suffix, iter_edge_batches, read_matrix
from lexprop.formats.graph_file import GraphFile, write_graph
from lexprop.formats.hdf5 import is_hdf5
from lexprop.graph.adjacency import (
    EdgeList,
    EdgeMergeCounts,
    build_signed_adjacency,
    merge_duplicates,
)
from lexprop.graph.large_edges import write_graph_out_of_core
from lexprop.graph.order import reorder
from lexprop.parallel.memory import get_available_bytes
from lexprop.parallel.threads import map_with_prefetch
from lexprop.parallel.world import World
from lexprop.progress import report_progress

_RESERVED_BYTES = 400 << 20  # for the interpreter, its libraries and the table reader
_MIN_BUDGET_BYTES = 128 << 20
_BYTES_PER_ROW = 100  # at the peak of an in-memory build, in addition to three copies of the row
_MAX_ROW_COUNT = 2**29  # vertex ids have 32 bits
_PREFETCH_BATCH_COUNT = 4


def from_edges(
    names: pa.LargeStringArray,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    world: World | None = None,
) -> Graph:
    """Build the graph that joins `names[sources[e]]` to `names[targets[e]]` with `weights[e]`."""
    # Duplicates in one direction are summed, and of two directions the larger weight is kept.
    # Self-loops and zero weights are dropped. The graph's settings count all four.
    edges, world = EdgeList(names, sources, targets, np.asarray(weights, float)), world or World()
    if not 0 <= edges.weights.min(initial=0) <= edges.weights.max(initial=0) < np.inf:
        raise InputError("an edge's weight is negative, infinite or NaN")
    if targets.min(initial=0) < 0:
        raise InputError("an edge's target index is negative")
    counts = EdgeMergeCounts()
    rows = merge_duplicates(build_signed_adjacency(edges, world), counts, world)
    counts.count_dropped(edges)
    return Graph(names, *rows, counts.report_settings())


def load_graph(path: StrPath, world: World | None = None) -> GraphSource:
    """Open a graph file, or read an edge table or a matrix into memory.

    Parameters
    ----------
    path
        An HDF5 graph, a table of source, target and optional weight, or a `.mtx` or `.npz` matrix.
    world
        The threads that build a graph. The call is not collective.

    Returns
    -------
    GraphSource
        An open graph file, which is read in slices; or a `Graph` in the `greedy` order.

    Raises
    ------
    InputError
        If the file is invalid, or a table or matrix does not fit in memory.
    """
    return GraphFile(path) if is_hdf5(path) else read_edges(path, world=world)


def read_edges(path: StrPath, order: str = "greedy", world: World | None = None) -> Graph:
    """Read an edge table, or a `.mtx` or `.npz` matrix, into a graph in memory."""
    world = world or World()
    return reorder(from_edges(*_read_edge_list(path, world), world), order, world)


def _read_edge_list(path: StrPath, world: World) -> EdgeList:
    if has_matrix_suffix(path):
        return EdgeList(*read_matrix(path, get_available_bytes()))
    reader = _EdgeTableReader(path, get_available_bytes(), world)
    edges = reader.read_chunk()
    if reader.has_rows:  # the total size is unknown, so `check_memory` would have no estimate
        cause = "the table does not fit in memory; first convert it with `lexprop graph edges`"
        raise InputError.at(path, None, cause)
    return edges


def convert_edges(
    path: StrPath,
    output: StrPath,
    memory: int,
    order: str = "partition",
    names: StrPath | None = None,
    world: World | None = None,
) -> None:
    """Write the graph file of a table, or of a matrix with row `names`, within `memory` bytes."""
    check_writable(output, path, names)
    budget, world = max(memory - _RESERVED_BYTES, _MIN_BUDGET_BYTES), world or World()
    # The first chunk is in a list so that it can be freed as soon as it has been used.
    if has_matrix_suffix(path):
        first_chunk = [EdgeList(*read_matrix(path, budget, names))]
    elif names is not None:
        cause = f"a table has its own names; {format_parameter('names')} is for a matrix"
        raise InputError.at(path, None, cause)
    else:
        reader = _EdgeTableReader(path, budget, world)
        first_chunk = [reader.read_chunk()]

        def iter_chunks() -> Iterator[EdgeList]:
            yield first_chunk.pop()
            while reader.has_rows:
                yield reader.read_chunk()

        if reader.has_rows:
            write_graph_out_of_core(iter_chunks(), output, budget, order, world)
            return
    write_graph(output, reorder(from_edges(*first_chunk.pop(), world), order, world))


class _EdgeTableReader:
    """Reads an edge table in chunks, each of which can be assembled in about `budget` bytes."""

    def __init__(self, path: StrPath, budget: int, world: World) -> None:
        self._batches, self._budget, self._world = _iter_with_progress(path), budget, world
        self._next_batch = next(self._batches)

    @property
    def has_rows(self) -> bool:
        return self._next_batch is not None

    def read_chunk(self) -> EdgeList:
        """Read the next rows. Names are sorted, so ids depend on neither order nor direction."""
        index = StringIndex()

        def encode_batch(batch: pa.RecordBatch) -> tuple[np.ndarray, ...]:
            weights = to_numpy(batch.column(2)).copy()  # a view would keep the text alive
            return *map(index.encode, batch.columns[:2]), weights

        batches = map_with_prefetch(encode_batch, self._iter_batches(), 1, _PREFETCH_BATCH_COUNT)
        *endpoints, weights = zip(*batches, strict=True)
        sorted_ids, names = index.sort_keys()
        sources, targets = self._world.map(
            lambda ids: np.concatenate([*map(sorted_ids.take, ids)]), endpoints
        )
        return EdgeList(names, sources, targets, np.concatenate(weights))

    def _iter_batches(self) -> Iterator[pa.RecordBatch]:
        required_bytes = row_count = 0
        while self.has_rows and required_bytes <= self._budget and row_count <= _MAX_ROW_COUNT:
            yield (batch := self._next_batch)
            required_bytes += 3 * batch.nbytes + _BYTES_PER_ROW * len(batch)
            row_count += len(batch)
            self._next_batch = next(self._batches, None)


def _iter_with_progress(path: StrPath) -> Iterator[pa.RecordBatch]:
    with report_progress("reading edges") as advance:
        for batch in iter_edge_batches(path):
            advance(len(batch))
            yield batch


def encode_edge_batches(batches: list[pa.RecordBatch]) -> EdgeList:
    """Encode the names of `batches`, and clear the list to free their text before assembly."""
    weights = np.concatenate([to_numpy(batch["weight"]) for batch in batches])
    ids, names = encode_strings(*(batch[key] for key in ("source", "target") for batch in batches))
    batches.clear()
    return EdgeList(names, ids[: len(weights)], ids[len(weights) :], weights)
