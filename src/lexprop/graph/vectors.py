"""Build a nearest-neighbour graph over dense vectors."""

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from lexprop.core.graph import Graph
from lexprop.errors import InputError, format_parameter
from lexprop.graph.neighbours import NeighbourResult, from_neighbours, search_exactly
from lexprop.parallel.memory import check_memory, get_available_bytes
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop_kernels.graph.neighbours import expand_duplicates

METRICS = ("cosine", "euclidean")
MAX_EXACT_POINT_COUNT = 50_000  # distinct vectors
_BYTES_PER_COORDINATE, _BYTES_PER_NEIGHBOUR = 16, 64
_BLOCK_SIZE = 1 << 20  # coordinates converted to float64 at a time
_MIN_COSINE = 1e-6  # a smaller cosine is float32 rounding error


def from_vectors(
    names: pa.LargeStringArray,
    vectors: np.ndarray,
    k: int = 10,
    metric: str = "cosine",
    world: World | None = None,
    *,
    mutual: bool = False,
    exact: bool = False,
) -> Graph:
    """Join each vector to its `k` nearest or, with `mutual`, to its mutual nearest neighbours."""
    neighbours, weights = nearest(vectors, k, metric, world, exact=exact)
    if zero_count := np.count_nonzero(~vectors.any(axis=1)):
        outcome = "no edges" if metric == "cosine" else "edges only to their own nearest neighbours"
        log.warning("%s of the vectors are all zero; they have %s", f"{zero_count:,}", outcome)
    config = {"builder": "vectors", "k": k, "metric": metric, "mutual": mutual, "exact": exact}
    return from_neighbours(names, neighbours, weights, mutual=mutual, settings=config, world=world)


def nearest(
    vectors: np.ndarray,
    k: int,
    metric: str = "cosine",
    world: World | None = None,
    *,
    exact: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each vector's `k` nearest others, nearest first, and their weights. Collective.

    Both arrays are (vectors, min(k, vectors − 1)), and the same on every rank. A weight is the
    cosine, or exp(−4 d²/D²) for a Euclidean distance d and the last neighbour's D. Where there is
    no neighbour, or no positive cosine, the neighbour is -1 and the weight 0.
    """
    if metric not in METRICS:
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
    if k < 1:
        raise InputError(f"{format_parameter('k')} must be 1 or more, not {k}")
    if vectors.ndim != 2 or not np.isfinite(vectors).all():
        raise InputError("the vectors must be the rows of a matrix of finite numbers")
    k, world = min(k, max(len(vectors) - 1, 0)), world or World()
    rank_bytes = _BYTES_PER_COORDINATE * vectors.size + _BYTES_PER_NEIGHBOUR * len(vectors) * k
    subject = f"{k:,} neighbours for each of {len(vectors):,} vectors"
    remedy = f"lower {format_parameter('k')}, or use threads: every rank holds all the vectors"
    check_memory(subject, world.node_size * rank_bytes, get_available_bytes(), remedy)
    result = NeighbourResult.create_empty(len(vectors), k, len(vectors))
    is_zero = np.asarray(~vectors.any(axis=1))
    rows = np.flatnonzero(~is_zero) if metric == "cosine" else np.arange(len(vectors))
    if len(rows) > 1:
        points, point_ids = _deduplicate_points(_convert_to_points(vectors, rows, metric))
        origin = point_ids[is_zero[rows]][:1]
        neighbours, distances = _search_points(points, k + len(origin), world, exact)
        if len(origin):
            # In high dimensions the origin is near every point: only its own neighbours keep it.
            is_excluded = ~np.isin(np.arange(len(points)), neighbours[origin, :k])
            neighbours[(neighbours == origin) & is_excluded[:, None]] = -1
        starts = np.r_[0, np.cumsum(np.bincount(point_ids))]
        members = rows[np.argsort(point_ids, kind="stable")]
        expand_duplicates(starts, members, (neighbours, distances), tuple(result))
    weights = _compute_weights(result, metric)
    return np.where(weights > 0, result.neighbours, -1), weights


def _convert_to_points(vectors: np.ndarray, rows: np.ndarray, metric: str) -> np.ndarray:
    """Return centred float32 points whose Euclidean distances rank pairs as `metric` does."""

    def scale_block(block_rows: np.ndarray) -> np.ndarray:
        values = vectors[block_rows].astype(np.float64)
        if metric == "cosine":
            values /= np.abs(values).max(axis=1, keepdims=True)  # or squares could overflow
            return values / np.sqrt(np.einsum("ij,ij->i", values, values))[:, None]
        return np.ldexp(values, -exponent)

    # Scaling by a power of 2, and centring on values that occur, keep ties among integers exact.
    exponent = np.frexp(max(float(vectors.max()), -float(vectors.min())))[1] - 32
    centre = np.quantile(scale_block(rows[:: len(rows) // 1024 + 1]), 0.5, axis=0, method="lower")
    points = np.empty((len(rows), vectors.shape[1]), np.float32)
    step = _BLOCK_SIZE // vectors.shape[1] + 1
    for start in range(0, len(rows), step):
        points[start : start + step] = scale_block(rows[start : start + step]) - centre
    points += 0  # -0.0 becomes 0.0, so equal points have equal bytes
    return points


def _deduplicate_points(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct points, and each point's index among them."""
    row_type = pa.binary(points.itemsize * points.shape[1])
    rows = pa.Array.from_buffers(row_type, len(points), [None, pa.py_buffer(points)])
    point_ids = np.from_dlpack(rows.dictionary_encode().indices)
    _, first_rows = np.unique(point_ids, return_index=True)
    return points if len(first_rows) == len(points) else points[first_rows], point_ids


def _search_points(points: np.ndarray, k: int, world: World, exact: bool) -> NeighbourResult:
    k = min(k, len(points))
    with threadpool_limits(1, "blas"):  # each of the world's threads runs its own products
        if exact or len(points) <= MAX_EXACT_POINT_COUNT:
            return search_exactly(points, np.arange(len(points)), k, world)
        from lexprop.graph.approximate import search_approximately

        return search_approximately(points, k, world)


def _compute_weights(result: NeighbourResult, metric: str) -> np.ndarray:
    neighbours, distances = result
    if metric == "cosine":
        cosines = 1 - distances / 2
        return np.where(cosines > _MIN_COSINE, cosines, 0)
    tiny = np.finfo(np.float32).tiny
    max_distances = distances.max(axis=1, keepdims=True, where=neighbours >= 0, initial=tiny)
    return np.exp(-4 * (distances / max_distances))
