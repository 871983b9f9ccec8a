"""Kernels for ordering vertices: multilevel coarsening, and greedy graph growing.

A `level` is (indptr, indices, edge_weights, vertex_weights). Empty `edge_weights` are all 1.
"""

import numpy as np
from numpy import uint64

from lexprop_kernels.graph.assemble import Arrays
from lexprop_kernels.jit import kernel
from lexprop_kernels.simd.prefetch import prefetch

MAX_PRIORITY = (1 << 14) - 1  # 1.0 in int16 fixed point
BUCKET_COUNT = 32
_BUCKET_SHIFT = 9  # from a priority to its bucket
_VISITED = -2 * MAX_PRIORITY  # stays negative after all increments


@kernel
def reassign_vertices(level: Arrays, limit: int, clustering: Arrays, scratch: np.ndarray) -> None:
    """Move each vertex to its most strongly connected cluster whose weight stays within `limit`.

    `clustering` is each vertex's cluster, each cluster's weight, and each vertex's preferred
    cluster regardless of `limit`. `scratch` has a zero for each cluster.
    """
    indptr, indices, edge_weights, vertex_weights = level
    clusters, cluster_weights, preferred = clustering
    for i in range(len(vertex_weights)):
        for e in range(indptr[i], indptr[i + 1]):
            scratch[clusters[indices[e]]] += edge_weights[e] if len(edge_weights) else 1
        current = best = clusters[i]
        best_connectivity, max_connectivity = scratch[current], 0
        for e in range(indptr[i], indptr[i + 1]):
            c = clusters[indices[e]]
            connectivity, scratch[c] = scratch[c], 0
            if connectivity > max_connectivity:
                max_connectivity, preferred[i] = connectivity, c
            if connectivity > best_connectivity and cluster_weights[c] + vertex_weights[i] <= limit:
                best, best_connectivity = c, connectivity
        clusters[i] = best
        cluster_weights[current] -= vertex_weights[i]
        cluster_weights[best] += vertex_weights[i]


@kernel
def merge_singletons(level: Arrays, limit: int, clustering: Arrays, scratch: np.ndarray) -> None:
    """Merge singletons that prefer the same cluster, or none: a hub's leaves, isolated vertices.

    `scratch` has a -1 for each cluster and one more. It holds the merged cluster being filled.
    """
    vertex_weights, (clusters, cluster_weights, preferred) = level[3], clustering
    for i in range(len(vertex_weights)):
        if cluster_weights[clusters[i]] == vertex_weights[i]:
            c = scratch[preferred[i]]
            if c >= 0 and cluster_weights[c] + vertex_weights[i] <= limit:
                cluster_weights[clusters[i]] = 0
                cluster_weights[c] += vertex_weights[i]
                clusters[i] = c
            else:
                scratch[preferred[i]] = clusters[i]


@kernel
def contract_edges(
    level: Arrays, clusters: np.ndarray, members: np.ndarray, slots: np.ndarray, out: Arrays
) -> None:
    """Fill the CSR matrix `out`, whose `indptr` is zeroed, with the edges between clusters.

    `members` is the vertices sorted by cluster. `slots` is scratch, with a -1 for each cluster.
    """
    (indptr, indices, edge_weights, _), (new_indptr, new_indices, new_weights) = level, out
    entry_count = 0
    for i in members:
        row = clusters[i]
        row_start = new_indptr[row]
        for e in range(indptr[i], indptr[i + 1]):
            c = clusters[indices[e]]
            if c != row:
                if slots[c] < row_start:
                    slots[c], new_indices[entry_count], new_weights[entry_count] = entry_count, c, 0
                    entry_count += 1
                new_weights[slots[c]] += edge_weights[e] if len(edge_weights) else 1
        new_indptr[row + 1] = entry_count


@kernel
def sort_by_key(keys: np.ndarray, items: np.ndarray, cursors: np.ndarray, out: np.ndarray) -> None:
    """Counting-sort `items` by `keys[item]`, stably. `cursors` has each key's offset in `out`."""
    for item in items:
        out[cursors[keys[item]]] = item
        cursors[keys[item]] += 1


@kernel
def grow_region(indptr: np.ndarray, indices: np.ndarray, queue: Arrays, order: np.ndarray) -> None:
    """Visit next the vertex in the highest priority bucket, and of those the latest pushed.

    A row of `priorities` is a vertex's priority, initially 0, and its increment for each visited
    neighbour. A vertex is pushed again at each increment. A bucket is a linked list of rows
    (vertex, next row) of `nodes`. `nodes` has a row for each edge, and `heads` an entry for each
    bucket; both have one dummy more.
    """
    priorities, heads, nodes = queue
    bucket, first_unvisited, node_count, cut_size = 0, 0, 0, 0
    for position in range(len(order)):
        if cut_size == 0:  # no edge leaves the region, so a component is finished
            bucket, node_count, heads[:] = 0, 0, -1
            while priorities[first_unvisited, 0] < 0:
                first_unvisited += 1
        i = first_unvisited
        while cut_size > 0:
            head = heads[bucket]
            if head < 0:
                bucket -= 1
                continue
            i, heads[bucket] = nodes[uint64(head), 0], nodes[uint64(head), 1]
            if priorities[uint64(i), 0] >= 0:
                break
        order[position], priorities[i, 0] = i, _VISITED
        entries = range(uint64(indptr[i]), uint64(indptr[i + 1]))
        for e in entries:  # separate from the next loop, so that the cache misses overlap
            k = uint64(indices[e])
            prefetch(indices, indptr[k])
            priorities[k, 0] += priorities[k, 1]
        for e in entries:
            k = uint64(indices[e])
            priority = priorities[k, 0]
            # A visited vertex goes to the dummies: a branch here would be unpredictable.
            target = uint64(priority >> _BUCKET_SHIFT if priority >= 0 else BUCKET_COUNT)
            nodes[uint64(node_count), 0], nodes[uint64(node_count), 1] = k, heads[target]
            heads[target] = node_count
            bucket = max(bucket, priority >> _BUCKET_SHIFT)
            node_count += priority >= 0
            cut_size += 1 if priority >= 0 else -1
