"""The partition of a graph among ranks, and operations over all of its rows."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from lexprop.core.graph import VERTEX_WORK, GraphSource, select_index_dtype
from lexprop.core.sparse import build_csr
from lexprop.parallel.halo import Halo
from lexprop.parallel.world import World, are_requests_complete
from lexprop_kernels.graph.inspect import compress_paths, union_edges

_MIN_BLOCK_WORK = 50_000  # edges; waking a thread costs more than a smaller block
_BLOCKS_PER_THREAD = 8


def compute_rank_offsets(graph: GraphSource, rank_count: int) -> np.ndarray:
    """Split the vertices into consecutive ranges of even work, some of which may be empty.

    It reads O(rank_count · log vertex_count) entries of `indptr`, so no rank needs all of it.
    """
    indptr, vertex_count = graph.indptr, graph.vertex_count

    def get_work_before(vertex: int) -> int:
        return int(indptr[vertex]) + VERTEX_WORK * vertex

    total_work, offsets = get_work_before(vertex_count), [0]
    for rank in range(1, rank_count):
        target = total_work * rank // rank_count
        offset = bisect_left(range(vertex_count), target, offsets[-1], key=get_work_before)
        # A hub goes to the rank that it overloads less.
        excess = get_work_before(offset) - target
        if offset > offsets[-1] and target - get_work_before(offset - 1) < excess:
            offset -= 1
        offsets.append(offset)
    return np.array([*offsets, vertex_count], np.int64)


class LocalGraph:
    """One rank's vertices of `graph`, indexed from 0, followed by their ghosts.

    A ghost is a neighbour that another rank owns. `weights` are divided by `max_weight`, so that
    any scale fits in float32.
    """

    def __init__(self, graph: GraphSource, world: World) -> None:
        self.graph, self.world = graph, world
        self.rank_offsets = compute_rank_offsets(graph, world.size)
        self.start, self.stop = map(int, self.rank_offsets[world.rank : world.rank + 2])
        self.owned_count = self.stop - self.start
        self.indptr, indices, weights = graph.get_rows(self.start, self.stop)

        cut_entries = np.flatnonzero((indices < self.start) | (indices >= self.stop))
        ghosts, ghost_indices = np.unique(indices[cut_entries], return_inverse=True)
        self.ghost_count = len(ghosts)
        self.local_row_count = self.owned_count + self.ghost_count
        self.indices: np.ndarray = np.empty(len(indices), select_index_dtype(self.local_row_count))
        np.subtract(indices, self.start, out=self.indices, casting="unsafe")
        self.indices[cut_entries] = self.owned_count + ghost_indices
        del indices
        self.halo = Halo(self.rank_offsets, ghosts, world)

        is_boundary = np.zeros(self.owned_count, bool)
        is_boundary[np.searchsorted(self.indptr, cut_entries, side="right") - 1] = True
        self._blocks = self._split_rows()
        self._interior = [rows[~is_boundary[rows]] for rows in self._blocks if self.ghost_count]
        self._boundary = [rows[is_boundary[rows]] for rows in self._blocks if self.ghost_count]

        ranges = world.allgather((weights.min(initial=np.inf), weights.max(initial=0)))
        self.max_weight = float(max(high for _, high in ranges)) or 1.0
        self.min_weight = float(min(self.max_weight, *(low for low, _ in ranges)))
        dtype = np.float64 if self.min_weight < 1e-20 * self.max_weight else np.float32
        self.weights: np.ndarray = np.empty(len(weights), dtype)
        np.divide(weights, weights.dtype.type(self.max_weight), out=self.weights)
        local_sums = self.weights.sum(dtype=float), np.count_nonzero(np.diff(self.indptr))
        weight_sum, non_isolated_count = world.allreduce_sum(np.array(local_sums))
        self.total_weight = float(weight_sum * self.max_weight)  # with each edge counted twice
        self.mean_degree = float(self.total_weight / max(non_isolated_count, 1)) or 1.0

    @cached_property
    def names(self) -> pa.LargeStringArray:
        return self.graph.get_names(self.start, self.stop)

    def gather_rows(self, local_rows: np.ndarray) -> np.ndarray:
        """Return every rank's rows in order on rank 0, and no rows on the others."""
        chunks = self.world.alltoall([local_rows] + [local_rows[:0]] * (self.world.size - 1))
        return local_rows if self.world.size == 1 else np.concatenate(chunks)

    def scatter_rows(self, global_rows: np.ndarray) -> np.ndarray:
        """Return this rank's slice of rank 0's `global_rows`, which has a row for each vertex."""
        return self.world.alltoall(np.split(global_rows, self.rank_offsets[1:-1]))[0]

    def compute_row_sums(self, edge_values: np.ndarray) -> np.ndarray:
        """Sum `edge_values`, which is aligned with `indices`, over each owned vertex's edges."""
        matrix = build_csr(self.indptr, self.indices, edge_values, self.local_row_count)
        return (matrix @ np.ones(self.local_row_count, edge_values.dtype)).astype(float)

    def _split_rows(self) -> list[np.ndarray]:
        work = self.indptr + VERTEX_WORK * np.arange(self.owned_count + 1)
        count = min(_BLOCKS_PER_THREAD * self.world.threads, 1 + work[-1] // _MIN_BLOCK_WORK)
        boundaries = np.searchsorted(work, work[-1] * np.arange(1, count) / count)
        return np.split(np.arange(self.owned_count), boundaries)

    def sum_over_rows(self, function: Callable[[np.ndarray], Any], q: np.ndarray, size: int) -> Any:
        """Sum the `size` values that `function(rows)` returns, over every rank's vertices.

        `function` may read any row of `q`. Interior rows overlap the halo exchange, but only until
        it completes: skipping the boundary rows among them causes cache misses.
        """
        world, sums, block_index = self.world, [np.zeros(size)], 0
        with self.halo.begin_exchange(q) as receives:
            while block_index < len(self._blocks) and not are_requests_complete(receives):
                stop = block_index + world.threads
                sums += world.map(function, self._interior[block_index:stop])
                block_index = stop
        sums += world.map(function, self._blocks[block_index:] + self._boundary[:block_index])
        return world.allreduce_sum(np.sum(sums, axis=0))

    def compute_component_minimum(self, values: np.ndarray) -> np.ndarray:
        """Return, for each owned vertex, the minimum of the integer `values` in its component."""
        roots = np.arange(self.local_row_count, dtype=self.indices.dtype)
        with self.world.run_on_node_root_first():
            union_edges(self.indptr[:1], self.indices, 0, roots)
            compress_paths(roots[:0])
        union_edges(self.indptr, self.indices, 0, roots)
        compress_paths(roots)

        values = np.append(values, np.zeros(self.ghost_count, values.dtype))
        while True:  # one round for each rank boundary on the path to a component's minimum
            self.halo.exchange(values)
            minima = values.copy()
            np.minimum.at(minima, roots, values)
            minima = minima[roots[: self.owned_count]]
            changed_count = np.array([np.count_nonzero(minima != values[: self.owned_count])])
            if self.world.size == 1 or not self.world.allreduce_sum(changed_count)[0]:
                return minima
            values[: self.owned_count] = minima
