"""Top-k neighbour search: dense points by squared Euclidean distance, sparse rows by dot product.

A dense `result` is (neighbours, distances). Its row r is for the point `queries[r]`, nearest first,
padded with -1 and infinity. Distances are recomputed in float64, so that they do not depend on
which search proposed a pair.
"""

import numpy as np

from lexprop_kernels.graph.assemble import Arrays
from lexprop_kernels.jit import kernel

_STRIDE = 64  # bounds compared at once, in vector registers
_TIE_FACTOR = 1 + 1e-6  # dot products that differ by less than float32 rounding are ties


@kernel
def _compute_tie_rank(i: int, j: int, point_count: int) -> int:
    """Break ties by the cyclic distance from i. Preferring the lowest index would create hubs."""
    offset = j - i if j > i else j - i + point_count
    return min(2 * offset - 1, 2 * (point_count - offset))


@kernel
def _insert_point(
    points: np.ndarray, i: int, j: int, row: int, indices: np.ndarray, distances: np.ndarray
) -> None:
    a = b = c = d = 0.0  # independent accumulators hide the latency of addition
    dimension = points.shape[1]
    for t in range(0, dimension - 3, 4):
        a += (np.float64(points[i, t]) - points[j, t]) ** 2
        b += (np.float64(points[i, t + 1]) - points[j, t + 1]) ** 2
        c += (np.float64(points[i, t + 2]) - points[j, t + 2]) ** 2
        d += (np.float64(points[i, t + 3]) - points[j, t + 3]) ** 2
    for t in range(dimension - dimension % 4, dimension):
        a += (np.float64(points[i, t]) - points[j, t]) ** 2
    distance = np.float32(a + b + c + d)  # so that equal distances tie, whatever the terms' order
    rank = _compute_tie_rank(i, j, len(points))
    slot = k = indices.shape[1]
    while slot > 0:
        other, other_distance = indices[row, slot - 1], distances[row, slot - 1]
        if distance > other_distance or (
            distance == other_distance and rank >= _compute_tie_rank(i, other, len(points))
        ):
            break
        if slot < k:
            indices[row, slot], distances[row, slot] = other, other_distance
        slot -= 1
    if slot < k:
        indices[row, slot], distances[row, slot] = j, distance


@kernel
def insert_candidates(
    points: np.ndarray, queries: np.ndarray, candidates: np.ndarray, result: Arrays
) -> None:
    """Update `result` with each query's row of distinct `candidates`, ignoring -1."""
    neighbours, distances = result
    for row in range(len(queries)):
        for column in range(candidates.shape[1]):
            j = candidates[row, column]
            if j >= 0 and j != queries[row]:
                _insert_point(points, queries[row], j, row, neighbours, distances)


@kernel
def insert_block(
    points: np.ndarray, queries: np.ndarray, start: int, bounds: np.ndarray, result: Arrays
) -> None:
    """Update `result` with the points from `start` on, given lower `bounds` on their distances."""
    (neighbours, distances), width = result, bounds.shape[1]
    for row in range(len(queries)):
        i, max_distance = queries[row], distances[row, -1]
        for first in range(0, width, _STRIDE):
            last = min(first + _STRIDE, width)
            hit_count = 0
            for column in range(np.uint64(first), np.uint64(last)):
                hit_count += bounds[row, column] <= max_distance
            if hit_count:
                for column in range(first, last):
                    if bounds[row, column] <= max_distance and start + column != i:
                        _insert_point(points, i, start + column, row, neighbours, distances)
                        max_distance = distances[row, -1]


@kernel
def expand_duplicates(starts: np.ndarray, members: np.ndarray, unique: Arrays, out: Arrays) -> None:
    """Convert the result `unique`, over distinct points, to the result `out` over all vectors.

    Point p's vectors are `members[starts[p]:starts[p + 1]]`. A vector takes its own duplicates
    first, by cyclic distance, and then its neighbours' duplicates, round-robin with other vectors.
    """
    (point_neighbours, point_distances), (neighbours, distances) = unique, out
    k = neighbours.shape[1]
    for p in range(len(starts) - 1):
        copy_count = starts[p + 1] - starts[p]
        for copy in range(copy_count):
            i, slot = members[starts[p] + copy], 0
            while slot < min(k, copy_count - 1):
                step = slot // 2 + 1
                other = (copy + (copy_count - step if slot % 2 else step)) % copy_count
                neighbours[i, slot], distances[i, slot] = members[starts[p] + other], 0.0
                slot += 1
            for column in range(point_neighbours.shape[1]):
                q = point_neighbours[p, column]
                if q >= 0:
                    size = starts[q + 1] - starts[q]
                    for step in range(min(k - slot, size)):
                        neighbours[i, slot] = members[starts[q] + (starts[p] + copy + step) % size]
                        distances[i, slot] = point_distances[p, column]
                        slot += 1


@kernel
def compute_suffix_norms(indptr: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """For each entry, compute the norm of the entries after it in its row."""
    for row in range(len(indptr) - 1):
        total = 0.0
        for entry in range(indptr[row + 1] - 1, indptr[row] - 1, -1):
            out[entry] = np.sqrt(total)
            total += values[entry] * values[entry]


@kernel
def _insert_row(neighbours: np.ndarray, scores: np.ndarray, row: int, score: float) -> None:
    """Insert `row` into a best-first list and drop the last, unless `row` is already in it."""
    for neighbour in neighbours:
        if neighbour == row:
            return
    slot = len(neighbours) - 1
    while slot > 0 and scores[slot - 1] < score:
        neighbours[slot], scores[slot] = neighbours[slot - 1], scores[slot - 1]
        slot -= 1
    neighbours[slot], scores[slot] = row, score


@kernel
def search_inverted_index(
    rows: Arrays, postings: Arrays, queries: np.ndarray, dense_row: np.ndarray, result: Arrays
) -> None:
    """Fill `result`, of neighbours (all -1) and scores (all 0), with the largest dot products.

    Features are sorted from rare to frequent, so a pair of rows is first seen at their rarest
    shared feature f, and their product is at most ‖a[f:]‖ · ‖b[f:]‖. A feature's postings are
    sorted by ‖b[f:]‖, so a scan stops once that bound is under the k-th best score.

    `rows` is CSR with suffix norms. `postings` is its transpose, with the end of each posting's
    run of equal norms. `dense_row` is scratch, with a zero for each feature.
    """
    (indptr, features, values, suffix_norms), (neighbours, scores) = rows, result
    posting_offsets, posting_rows, posting_values, posting_norms, run_ends = postings
    for i, row in enumerate(queries):
        for entry in range(indptr[row], indptr[row + 1]):
            dense_row[features[entry]] = values[entry]
        # Of tied rows the first is kept. Scanning each run from a hashed offset avoids hubs.
        row_hash = (row * 2654435761 >> 8) & 0xFFFFFFF
        threshold = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            value, suffix_norm = values[entry], suffix_norms[entry]
            norm_squared = value * value + suffix_norm * suffix_norm
            run, end = posting_offsets[features[entry]], posting_offsets[features[entry] + 1]
            while run < end:
                bound_squared = norm_squared * (posting_values[run] ** 2 + posting_norms[run] ** 2)
                if bound_squared <= threshold * threshold:
                    break
                length = run_ends[run] - run
                posting = run if length == 1 else run + row_hash % length
                for _ in range(length):
                    other = posting_rows[posting]
                    bound = value * posting_values[posting] + suffix_norm * posting_norms[posting]
                    if bound > threshold and other != row:
                        score = 0.0
                        for e in range(indptr[other], indptr[other + 1]):
                            score += dense_row[features[e]] * values[e]
                        if score > threshold:
                            _insert_row(neighbours[i], scores[i], other, score)
                            threshold = scores[i, -1] * _TIE_FACTOR
                            if bound_squared <= threshold * threshold:
                                break
                    posting = posting + 1 if posting + 1 < run + length else run
                run += length
        for entry in range(indptr[row], indptr[row + 1]):
            dense_row[features[entry]] = 0
