"""Exact nearest-neighbour search, and the graph of each vertex's neighbours."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from lexprop.core.graph import Graph, select_index_dtype
from lexprop.graph.adjacency import (
    EdgeList,
    EdgeMergeCounts,
    build_signed_adjacency,
    merge_duplicates,
)
from lexprop.parallel.world import World
from lexprop.progress import report_progress
from lexprop_kernels.graph.neighbours import (
    compute_suffix_norms,
    insert_block,
    search_inverted_index,
)

_BLOCK_QUERY_COUNT, _BLOCK_POINT_COUNT = 256, 512  # so that their products fit in a core's cache
_SPARSE_BATCH_SIZE = 4096


def from_neighbours(
    names: pa.LargeStringArray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    *,
    mutual: bool = False,
    settings: dict[str, Any] | None = None,
    world: World | None = None,
) -> Graph:
    """Join vertex i to each of `neighbours[i]` or, with `mutual`, to those that also list i.

    Both arrays are (vertices, k). A neighbour of -1, the vertex itself, and a weight that is not
    positive give no edge. An edge has the larger of its two directions' weights, as float32.
    """
    (vertex_count, k), world = neighbours.shape, world or World()
    sources = np.repeat(np.arange(vertex_count, dtype=select_index_dtype(vertex_count)), k)
    edges = EdgeList(names, sources, neighbours.ravel(), np.asarray(weights, np.float32).ravel())
    rows = build_signed_adjacency(edges, world)
    rows = merge_duplicates(rows, EdgeMergeCounts(), world, mutual=mutual)
    return Graph(names, *rows, settings or {})


class NeighbourResult(NamedTuple):
    """Each query's neighbours, nearest first and padded with -1, and their squared distances."""

    neighbours: np.ndarray
    distances: np.ndarray

    @classmethod
    def create_empty(cls, query_count: int, k: int, point_count: int) -> NeighbourResult:
        neighbours = np.full((query_count, k), -1, select_index_dtype(point_count))
        return cls(neighbours, np.full((query_count, k), np.inf, np.float32))


def distribute_search(
    search: Callable[..., NeighbourResult], queries: np.ndarray, batch_size: int, world: World
) -> NeighbourResult:
    """Run `search` on batches of `queries`, and give every rank all the results.

    The batches, and hence the results, are the same on any number of ranks and threads. Adjacent
    batches cost about the same, so they are assigned round-robin.
    """
    batches = np.split(queries, range(batch_size, len(queries), batch_size))
    local_batches = batches[world.rank :: world.size]
    with report_progress("finding neighbours", len(local_batches)) as advance:

        def search_batch(batch: np.ndarray) -> NeighbourResult:
            result = search(batch)
            advance()
            return result

        local_results = world.map(search_batch, local_batches)
    world.barrier()
    by_rank = world.allgather(local_results)
    results = [by_rank[b % world.size][b // world.size] for b in range(len(batches))]
    return NeighbourResult(*map(np.concatenate, zip(*results, strict=True)))


def search_exactly(
    points: np.ndarray, queries: np.ndarray, k: int, world: World
) -> NeighbourResult:
    """Find the `k` nearest other points to each of `points[queries]`.

    A float32 matrix product gives a lower bound: ‖x‖² + ‖y‖² − 2x·y, minus its maximum rounding
    error. Exact distances are computed only for the few pairs that this bound does not exclude.
    """
    relative_error = 2 * (points.shape[1] + 4) * np.finfo(np.float32).eps
    squared_norms = np.einsum("ij,ij->i", points, points) * (1 - relative_error)
    ones = np.ones_like(squared_norms)
    right = np.column_stack([points, ones, squared_norms])

    def search_batch(batch: np.ndarray) -> NeighbourResult:
        result = NeighbourResult.create_empty(len(batch), k, len(points))
        left = np.column_stack([-2 * points[batch], squared_norms[batch], ones[batch]])
        for start in range(0, len(points), _BLOCK_POINT_COUNT):
            block = right[start : start + _BLOCK_POINT_COUNT]
            insert_block(points, batch, start, left @ block.T, tuple(result))
        return result

    return distribute_search(search_batch, queries, _BLOCK_QUERY_COUNT, world)


def find_nearest_rows(features: csr_array, k: int, world: World) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's `k` nearest rows and their cosines, best first, on every rank.

    Only positive cosines count; missing neighbours are -1. `features` has no stored zeros.
    """
    matrix = _select_shared_features(features)
    row_count, k = matrix.shape[0], max(1, min(k, matrix.shape[0] - 1))
    suffix_norms = np.empty_like(matrix.data)
    with world.run_on_node_root_first():
        compute_suffix_norms(matrix.indptr, matrix.data, suffix_norms)
    rows = matrix.indptr, matrix.indices, matrix.data, suffix_norms
    postings = _build_inverted_index(matrix, suffix_norms)

    def search_batch(batch: np.ndarray) -> NeighbourResult:
        neighbours = np.full((len(batch), k), -1, matrix.indices.dtype)
        cosines, scratch = (np.zeros(n, np.float32) for n in (neighbours.shape, matrix.shape[1]))
        search_inverted_index(rows, postings, batch, scratch, (neighbours, cosines))
        return NeighbourResult(neighbours, -cosines)

    with world.run_on_node_root_first():
        search_batch(np.arange(0))  # compile the kernel once for each node
    result = distribute_search(search_batch, np.arange(row_count), _SPARSE_BATCH_SIZE, world)
    return result.neighbours, -result.distances


def _select_shared_features(features: csr_array) -> csr_array:
    """Normalise the rows, drop the columns that only one row has, and sort the rarest first."""
    norms = np.sqrt(features.power(2).sum(axis=1, dtype=np.float64))
    frequencies = np.bincount(features.indices, minlength=features.shape[1])
    shared = np.flatnonzero(frequencies > 1)
    matrix = features[:, shared[np.argsort(frequencies[shared], kind="stable")]]
    matrix.sort_indices()
    matrix.data = (matrix.data / np.repeat(norms, np.diff(matrix.indptr))).astype(np.float32)
    return matrix


def _build_inverted_index(matrix: csr_array, suffix_norms: np.ndarray) -> tuple[np.ndarray, ...]:
    indptr, indices, values = matrix.indptr, matrix.indices, matrix.data
    # Positive floats sort as their bits do, so one key orders by feature, then by descending norm.
    keys = (indices.astype(np.int64) << 32) - np.hypot(values, suffix_norms).view(np.int32)
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    ends = np.append(np.flatnonzero(keys[1:] != keys[:-1]) + 1, len(keys))
    rows = np.repeat(np.arange(matrix.shape[0], dtype=indices.dtype), np.diff(indptr))
    offsets = np.append(0, np.cumsum(np.bincount(indices, minlength=matrix.shape[1])))
    run_ends = np.repeat(ends, np.diff(ends, prepend=0))
    return offsets, rows[order], values[order], suffix_norms[order], run_ends
