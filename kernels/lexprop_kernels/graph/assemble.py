"""Assemble a symmetric CSR matrix from a directed edge list.

An edge is stored in both of its rows: with its weight in the source's, and with the weight
negated in the target's, so that `merge_rows` can distinguish the two directions. Indices are
unsigned, since numba checks each signed index for being negative.
"""

import numpy as np
from numpy import uint64

from lexprop_kernels.jit import kernel
from lexprop_kernels.simd.prefetch import prefetch

type Arrays = tuple[np.ndarray, ...]

_PREFETCH_DISTANCE = 12  # rows


@kernel
def _is_edge(source: int, target: int, weight: float) -> bool:
    return source != target and min(source, target) >= 0 and weight > 0


@kernel
def count_degrees(edges: Arrays, degrees: np.ndarray) -> None:
    """Add each valid (source, target, weight) of `edges` to the `degrees` of both endpoints."""
    sources, targets, weights = edges
    for e in range(len(sources)):
        if _is_edge(sources[e], targets[e], weights[e]):
            degrees[uint64(sources[e])] += 1
            degrees[uint64(targets[e])] += 1


@kernel
def scatter_edges(edges: Arrays, sign: int, cursors: np.ndarray, entries: Arrays) -> None:
    """Store each edge in its source's row, at that row's cursor, which advances by `sign`.

    One thread can therefore fill the rows from the front while another fills them from the back.
    """
    (sources, targets, edge_weights), (indices, weights) = edges, entries
    for e in range(len(sources)):
        next_slot = cursors[uint64(max(sources[min(e + _PREFETCH_DISTANCE, len(sources) - 1)], 0))]
        prefetch(indices, next_slot)
        prefetch(weights, next_slot)
        if _is_edge(sources[e], targets[e], edge_weights[e]):
            slot = uint64(cursors[uint64(sources[e])])
            indices[slot], weights[slot] = targets[e], sign * edge_weights[e]
            cursors[uint64(sources[e])] += sign


@kernel
def gather_rows(csr: Arrays, new_ids: np.ndarray, rows: np.ndarray, out: Arrays) -> None:
    """Copy `rows` of `csr` to consecutive rows of `out`, mapping each neighbour by `new_ids`."""
    (indptr, indices, weights), (new_indptr, new_indices, new_weights) = csr, out
    slot = uint64(new_indptr[0])
    for index, i in enumerate(rows):
        next_entry = indptr[rows[min(index + _PREFETCH_DISTANCE, len(rows) - 1)]]
        prefetch(indices, next_entry)
        prefetch(weights, next_entry)
        for e in range(uint64(indptr[i]), uint64(indptr[i + 1])):
            new_indices[slot], new_weights[slot] = new_ids[uint64(indices[e])], weights[e]
            slot += uint64(1)


@kernel
def sort_rows(indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray) -> None:
    """Shell-sort each row by neighbour, and then by the magnitude of the weight.

    The second key fixes the order in which duplicates are summed, and hence their rounding.
    """
    for i in range(len(indptr) - 1):
        start, stop, gap = uint64(indptr[i]), uint64(indptr[i + 1]), uint64(1)
        while gap < (stop - start) // uint64(24):
            gap = uint64(3) * gap + uint64(1)
        while gap:
            for e in range(start + gap, stop):
                k, weight, slot = indices[e], weights[e], uint64(e)
                while slot >= start + gap:
                    other = indices[slot - gap]
                    if other < k or (other == k and abs(weights[slot - gap]) <= abs(weight)):
                        break
                    indices[slot], weights[slot] = other, weights[slot - gap]
                    slot -= gap
                indices[slot], weights[slot] = k, weight
            gap //= uint64(3)


@kernel
def merge_rows(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, start: int, mutual: bool
) -> tuple[int, int]:
    """Merge the duplicates in sorted rows, in place: sum each direction, and keep the larger sum.

    The first row is vertex `start`. With `mutual`, an edge needs both directions. Return the
    numbers of duplicates and of bidirectional edges, each counted at its lower endpoint.
    """
    e = entry_count = duplicate_count = bidirectional_count = 0
    for i in range(len(indptr) - 1):
        stop = indptr[i + 1]
        while e < stop:
            end = e + 1
            while end < stop and indices[end] == indices[e]:
                end += 1
            outgoing = incoming = 0.0
            for duplicate in range(e, end):
                outgoing += max(weights[duplicate], 0.0)
                incoming -= min(weights[duplicate], 0.0)
            is_bidirectional = outgoing > 0 and incoming > 0
            if start + i < indices[e]:
                duplicate_count += end - e - 1 - is_bidirectional
                bidirectional_count += is_bidirectional
            if is_bidirectional or not mutual:
                indices[entry_count], weights[entry_count] = indices[e], max(outgoing, incoming)
                entry_count += 1
            e = end
        indptr[i + 1] = entry_count
    return duplicate_count, bidirectional_count
