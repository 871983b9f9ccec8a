"""Approximate nearest neighbours, from a Faiss inverted-file index tuned for recall on a sample.

The points are clustered into cells, and a query scans the nearest cells. Unlike a graph index,
this is built in seconds, and is deterministic.
"""

from functools import partial
from math import isqrt
from typing import cast

import faiss
import numpy as np

from lexprop.core.encoding import invert_permutation
from lexprop.graph.neighbours import NeighbourResult, distribute_search, search_exactly
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop_kernels.graph.neighbours import insert_candidates

_MIN_RECALL = 0.965  # on the sample: 95% and a margin for the sampling error
_MIN_CELL_RECALL = 0.975  # of true neighbours in the scanned cells; quantisation loses the rest
_SAMPLE_SIZE, _BATCH_SIZE = 1024, 4096
_TRAINING_POINTS_PER_CELL = 40
_EXACT_SPEEDUP = 3  # of a matrix product over a scan of uncompressed cells, for each pair


def search_approximately(points: np.ndarray, k: int, world: World) -> NeighbourResult:
    """Find nearly all of each point's `k` nearest other points."""
    sample = np.random.default_rng(0).permutation(len(points))[:_SAMPLE_SIZE]
    expected = search_exactly(points, sample, k, world)
    tuned = world.run_on_root(lambda: _tune_index(points, sample, expected))
    if tuned is None:
        log.info("no index is both accurate and faster on these vectors; searching exactly")
        return search_exactly(points, np.arange(len(points)), k, world)
    index, candidate_count, cell_ids = tuned
    queries = np.argsort(cell_ids, kind="stable")  # so that a batch's queries share cells
    search = partial(_search_index, index, candidate_count, points, k)
    result = distribute_search(search, queries, _BATCH_SIZE, world)
    positions = invert_permutation(queries)
    return NeighbourResult(result.neighbours[positions], result.distances[positions])


def _search_index(
    index: faiss.Index, candidate_count: int, points: np.ndarray, k: int, queries: np.ndarray
) -> NeighbourResult:
    """Rerank the index's `candidate_count` candidates for each query by their exact distances."""
    faiss.omp_set_num_threads(1)  # for this thread alone
    result = NeighbourResult.create_empty(len(queries), k, len(points))
    _, candidates = index.search(points[queries], candidate_count)
    insert_candidates(points, queries, candidates, tuple(result))
    return result


def _tune_index(
    points: np.ndarray, sample: np.ndarray, expected: NeighbourResult
) -> tuple[faiss.Index, int, np.ndarray] | None:
    """Return the cheapest accurate index, its candidate count and each point's cell, if any."""
    thread_count = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)  # k-means would round differently on other numbers of threads
    try:
        point_count, dimension = points.shape
        cell_count, k = 2 * isqrt(point_count), expected.neighbours.shape[1]
        shuffled = np.random.default_rng(1).permutation(point_count)
        training_points = points[shuffled[: cell_count * _TRAINING_POINTS_PER_CELL]]
        kmeans = faiss.Kmeans(dimension, cell_count, niter=8, min_points_per_centroid=1)
        kmeans.train(training_points)
        cell_ids = kmeans.assign(points)[1]
        nearest_cells = kmeans.index.search(points[sample], cell_count)[1]
        probe_count, scanned_fraction = _count_probes(nearest_cells, cell_ids, expected.neighbours)
        # Oversampling factors by encoding. 4-bit product quantisation is scanned in registers.
        oversampling = {f"PQ{dimension}x4fs": [3, 6, 12, 24]}
        if scanned_fraction * _EXACT_SPEEDUP < 1:
            oversampling["Flat"] = [1]
        for codec, factors in oversampling.items():
            index = cast(faiss.IndexIVF, faiss.index_factory(dimension, f"IVF{cell_count},{codec}"))
            index.quantizer.add(kmeans.centroids)
            index.train(training_points[:8192])
            index.add(points)
            index.nprobe = probe_count
            for candidate_count in (factor * k + 1 for factor in factors):
                distances = _search_index(index, candidate_count, points, k, sample).distances
                recall = np.mean(distances <= expected.distances[:, -1:])  # ties count as found
                if recall >= _MIN_RECALL:
                    message = "scanning %d of %d cells finds %.1f%% of a sample's true neighbours"
                    log.info(message, probe_count, cell_count, 100 * recall)
                    return index, candidate_count, cell_ids
        return None
    finally:
        faiss.omp_set_num_threads(thread_count)


def _count_probes(
    nearest_cells: np.ndarray, cell_ids: np.ndarray, neighbours: np.ndarray
) -> tuple[int, float]:
    """Return how many cells to scan for `_MIN_CELL_RECALL`, and their fraction of the points."""
    ranks = np.take_along_axis(np.argsort(nearest_cells), cell_ids[neighbours], axis=1)
    probe_count = int(np.quantile(ranks, _MIN_CELL_RECALL, method="higher")) + 1
    sizes = np.bincount(cell_ids, minlength=nearest_cells.shape[1])
    return probe_count, sizes[nearest_cells[:, :probe_count]].sum(axis=1).mean() / len(cell_ids)
