"""Assemble a symmetric CSR adjacency from an edge list, and permute it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lexprop.core.encoding import invert_permutation
from lexprop.core.graph import AdjacencyRows, select_index_dtype
from lexprop.core.sparse import iter_row_ranges
from lexprop.errors import InputError
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop_kernels.graph import assemble

_TASKS_PER_CHUNK = 8  # so that a thread takes about 2¹⁷ entries at a time


class EdgeList(NamedTuple):
    """Directed edges, with endpoints that index `names`."""

    names: pa.LargeStringArray
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


@dataclass
class EdgeMergeCounts:
    """The input edges that were dropped, or merged into another."""

    self_loop_count: int = 0
    zero_weight_count: int = 0
    duplicate_count: int = 0  # in the same direction
    bidirectional_count: int = 0

    def count_dropped(self, edges: EdgeList) -> None:
        is_self_loop = edges.sources == edges.targets
        self.self_loop_count += int(np.count_nonzero(is_self_loop))
        self.zero_weight_count += int(np.count_nonzero(~is_self_loop[edges.weights == 0]))

    def report_settings(self) -> dict[str, Any]:
        """Log the counts, and return them as a graph's stored settings."""
        counts = [
            ("self_loops", "self-loops dropped", self.self_loop_count),
            ("zero_weights", "zero weights dropped", self.zero_weight_count),
            ("repeats", "duplicate rows summed", self.duplicate_count),
            ("two_way", "bidirectional edges given the larger weight", self.bidirectional_count),
        ]
        if messages := [f"{outcome}: {count:,}" for _, outcome, count in counts if count]:
            log.info("; ".join(messages))
        return {"builder": "edges"} | {key: count for key, _, count in counts}


def build_signed_adjacency(edges: EdgeList, world: World) -> AdjacencyRows:
    """Store each edge in both of its rows, unsorted, with the direction in the weight's sign."""
    names, sources, targets, weights = edges
    index_dtype = select_index_dtype(len(names))
    if len(sources) and not (sources.min() >= 0 and max(sources.max(), targets.max()) < len(names)):
        raise InputError(f"an edge has a vertex index outside 0 to {len(names) - 1}")
    if not len(sources) == len(targets) == len(weights):
        raise InputError("sources, targets and weights differ in length")
    sources, targets = (np.require(ids, index_dtype, ["C", "W"]) for ids in (sources, targets))
    weights = np.require(weights, None, ["C", "W"])
    indptr = np.zeros(len(names) + 1, np.int64)
    assemble.count_degrees((sources, targets, weights), indptr[1:])
    np.cumsum(indptr, out=indptr)
    entries = np.empty(indptr[-1], index_dtype), np.empty(indptr[-1], weights.dtype)
    outgoing = (sources, targets, weights), 1, indptr[:-1].copy()
    incoming = (targets, sources, weights), -1, indptr[1:] - 1
    world.map(lambda direction: assemble.scatter_edges(*direction, entries), (outgoing, incoming))
    return AdjacencyRows(indptr, *entries)


def merge_duplicates(
    rows: AdjacencyRows, counts: EdgeMergeCounts, world: World, start: int = 0, mutual: bool = False
) -> AdjacencyRows:
    """Merge the signed `rows` of the vertices from `start` on, in place, and update `counts`."""
    indptr, indices, weights = rows
    _map_row_ranges(lambda _, offsets: assemble.sort_rows(offsets, indices, weights), indptr, world)
    duplicate_count, bidirectional_count = assemble.merge_rows(*rows, start, mutual)
    counts.duplicate_count += duplicate_count
    counts.bidirectional_count += bidirectional_count
    if weights[: indptr[-1]].max(initial=0) == np.inf:
        raise InputError("the sum of an edge's weights overflows")
    return AdjacencyRows(indptr, indices[: indptr[-1]], weights[: indptr[-1]])


def permute_adjacency(rows: AdjacencyRows, order: np.ndarray, world: World) -> AdjacencyRows:
    """Return the same graph with vertex `order[i]` as vertex i, and sorted rows."""
    order = order.astype(rows.indices.dtype, copy=False)
    indptr, new_ids = np.r_[0, np.cumsum(np.diff(rows.indptr)[order])], invert_permutation(order)
    entries = np.empty_like(rows.indices), np.empty_like(rows.weights)

    def fill_rows(row_range: slice, offsets: np.ndarray) -> None:
        assemble.gather_rows(tuple(rows), new_ids, order[row_range], (offsets, *entries))
        assemble.sort_rows(offsets, *entries)

    _map_row_ranges(fill_rows, indptr, world)
    return AdjacencyRows(indptr, *entries)


def _map_row_ranges(function: Callable[..., None], indptr: np.ndarray, world: World) -> None:
    """Call `function` on threads, with each row range and its slice of `indptr`."""
    row_ranges = iter_row_ranges(indptr, _TASKS_PER_CHUNK)
    world.map(lambda rows: function(rows, indptr[rows.start : rows.stop + 1]), row_ranges)
