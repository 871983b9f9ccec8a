"""Order the vertices for locality, which determines both the halos and the cache misses.

In a good order, most edges of any range of consecutive vertices stay inside that range.
"""

from typing import NamedTuple

import numpy as np

from lexprop.core.arrow import take_rows
from lexprop.core.encoding import invert_permutation
from lexprop.core.graph import VERTEX_WORK, AdjacencyRows, Graph, select_index_dtype
from lexprop.errors import InputError
from lexprop.graph.adjacency import permute_adjacency
from lexprop.parallel.world import World
from lexprop_kernels.graph import ordering

_MIN_VERTEX_COUNT = 256  # a smaller graph is not worth ordering
DEGREE_OFFSET = 3  # so that low-degree vertices do not dominate the greedy order
_MAX_PART_COUNT, _MIN_PART_SIZE = 256, 128
_MIN_CLUSTERS_PER_PART = 16  # on the coarsest level
_COARSENING_FACTOR = 8  # of the cluster weight, from one level to the next
_REFINEMENT_PASS_COUNT = 2  # more hardly change the halos
_MAX_IMBALANCE = 1.03
_MAX_BISECTION_TRIAL_COUNT = 20


def reorder(graph: Graph, method: str = "partition", world: World | None = None) -> Graph:
    """Return the same graph in another order, or with `none` in the same. It is not collective.

    `partition` gives the smallest halos. `greedy` is several times cheaper, and sweeps as fast.
    """
    methods = {"partition": _compute_partition_order, "greedy": _compute_greedy_order}
    if method not in (*methods, "none"):
        raise InputError(f"unknown order {method!r}; choose partition, greedy or none")
    names, rows = graph.names, AdjacencyRows(graph.indptr, graph.indices, graph.weights)
    if method in methods and graph.vertex_count >= _MIN_VERTEX_COUNT:
        order = methods[method](graph.indptr, graph.indices)
        names, rows = take_rows(names, order), permute_adjacency(rows, order, world or World())
    return Graph(names, *rows, graph.settings | {"order": method})


def _compute_greedy_order(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Visit next the vertex with the largest fraction of its neighbours already visited."""
    priorities = np.zeros((len(indptr) - 1, 2), np.int16)
    priorities[:, 1] = ordering.MAX_PRIORITY // (np.diff(indptr) + DEGREE_OFFSET)
    dtype = select_index_dtype(len(indices) + len(priorities))
    heads = np.empty(ordering.BUCKET_COUNT + 1, dtype)
    queue = priorities, heads, np.empty((len(indices) // 2 + 1, 2), dtype)
    ordering.grow_region(indptr, indices, queue, order := np.empty(len(priorities), indices.dtype))
    return order


class Level(NamedTuple):
    """One level of a multilevel coarsening. Each vertex is a cluster of the finer level."""

    indptr: np.ndarray
    indices: np.ndarray
    edge_weights: np.ndarray  # counts of original edges; empty on the finest level, for all 1
    vertex_weights: np.ndarray  # work in a sweep

    @classmethod
    def from_adjacency(cls, indptr: np.ndarray, indices: np.ndarray) -> Level:
        edge_weights = np.empty(0, select_index_dtype(len(indices)))
        return cls(indptr, indices, edge_weights, np.diff(indptr) + VERTEX_WORK)

    def list_vertices(self) -> np.ndarray:
        return np.arange(len(self.vertex_weights), dtype=self.indices.dtype)

    def refine_clusters(self, clusters: np.ndarray, limit: int) -> tuple[np.ndarray, ...]:
        """Improve `clusters` in place, within a weight `limit`. Return the kernels' clustering."""
        weights = np.bincount(clusters, self.vertex_weights).astype(np.int64)
        clustering = clusters, weights, np.full_like(clusters, -1)
        scratch = np.zeros(len(weights), self.edge_weights.dtype)
        for _ in range(_REFINEMENT_PASS_COUNT):
            ordering.reassign_vertices(tuple(self), limit, clustering, scratch)
        return clustering

    def find_clusters(self, limit: int) -> np.ndarray:
        """Return consecutive cluster ids. Only a singleton's weight can exceed `limit`."""
        clusters, weights, _ = clustering = self.refine_clusters(self.list_vertices(), limit)
        ordering.merge_singletons(tuple(self), limit, clustering, np.full(len(weights) + 1, -1))
        return np.cumsum(weights > 0, dtype=clusters.dtype)[clusters] - 1

    def contract_clusters(self, clusters: np.ndarray) -> Level:
        weights = np.bincount(clusters, self.vertex_weights).astype(np.int64)
        indptr, slots = np.zeros(len(weights) + 1, np.int64), np.full(len(weights), -1)
        # These have capacity for every entry, but only the pages that are written take memory.
        indices = np.empty_like(self.indices)
        counts = np.empty(len(indices), self.edge_weights.dtype)
        members = sort_vertices(self.list_vertices(), clusters)
        ordering.contract_edges(tuple(self), clusters, members, slots, (indptr, indices, counts))
        return Level(indptr, indices[: indptr[-1]], counts[: indptr[-1]], weights)


def sort_vertices(vertices: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Sort a permutation of all vertices by `keys[vertex]`, stably."""
    output = np.empty_like(vertices)
    ordering.sort_by_key(keys, vertices, np.r_[0, np.cumsum(np.bincount(keys))], output)
    return output


def _compute_partition_order(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Coarsen the graph and bisect it recursively; order by part, and then by nested cluster."""
    level = Level.from_adjacency(indptr, indices)
    vertex_count, total_weight = len(indptr) - 1, int(level.vertex_weights.sum())
    part_count = min(_MAX_PART_COUNT, 2 ** (vertex_count // _MIN_PART_SIZE).bit_length() // 2)
    limits = [total_weight // (part_count * _MIN_CLUSTERS_PER_PART)]
    while limits[-1] // _COARSENING_FACTOR >= 4 * total_weight / vertex_count:
        limits.append(limits[-1] // _COARSENING_FACTOR)
    hierarchy = []
    for limit in reversed(limits):
        clusters = level.find_clusters(limit)
        hierarchy.append((level, clusters))
        level = level.contract_clusters(clusters)

    parts = _bisect_recursively(level, part_count)
    parts = invert_permutation(_order_parts(level, parts, part_count))[parts]
    order = sort_vertices(level.list_vertices(), parts)
    for level, clusters in reversed(hierarchy):
        parts = parts[clusters]
        level.refine_clusters(parts, int(_MAX_IMBALANCE * total_weight / part_count))
        order = sort_vertices(level.list_vertices(), invert_permutation(order)[clusters])
        order = sort_vertices(order, parts)
    return order


def _bisect_recursively(level: Level, part_count: int) -> np.ndarray:
    """Return each vertex's part from METIS. The halves of each bisection have consecutive ids."""
    import pymetis

    dtype, total_weight = pymetis.zero_copy_dtype(), level.vertex_weights.sum()
    # A hub heavier than a part would leave some halves empty, and METIS would print a warning.
    weights = np.minimum(level.vertex_weights, total_weight // (8 * part_count))
    # With few edges between clusters, one bad bisection can double the halo, and trials are cheap.
    trial_count = int(total_weight // (5 * (len(level.indices) + len(weights))))
    _, parts = pymetis.part_graph(
        part_count,
        pymetis.CSRAdjacency(level.indptr.astype(dtype), level.indices.astype(dtype)),
        vweights=weights.astype(dtype),
        eweights=level.edge_weights.astype(dtype),
        recursive=True,
        options=pymetis.Options(seed=0, ncuts=min(max(trial_count, 1), _MAX_BISECTION_TRIAL_COUNT)),
    )
    return np.array(parts, level.indices.dtype)


def _order_parts(level: Level, parts: np.ndarray, part_count: int) -> np.ndarray:
    """Swap the halves of each bisection where that moves them closer to their neighbours.

    A rank boundary inside a half, as on three ranks, then gives a rank parts that are adjacent.
    """
    pairs = np.repeat(parts, np.diff(level.indptr)) * part_count + parts[level.indices]
    cuts = np.bincount(pairs, level.edge_weights, part_count**2).reshape(part_count, part_count)
    order = np.arange(part_count, dtype=parts.dtype)
    for _ in range(2):  # a swap changes the best choice for those before it
        for half_size in part_count >> np.arange(2, part_count.bit_length()):
            for start in range(0, part_count, 2 * half_size):
                stop = start + 2 * half_size
                first, second = cuts[order[start:stop]].reshape(2, half_size, -1).sum(axis=1)
                difference = (second - first)[order]
                if difference[:start].sum() > difference[stop:].sum():
                    order[start:stop] = np.roll(order[start:stop], half_size)
    return order
