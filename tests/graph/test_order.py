"""Vertex orders, and the partition of an order among ranks."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from lexprop.core import sparse
from lexprop.core.arrow import from_strings
from lexprop.core.graph import VERTEX_WORK
from lexprop.describe import describe_partition
from lexprop.graph.edges import from_edges
from lexprop.graph.order import DEGREE_OFFSET, Level, reorder, sort_vertices
from lexprop.parallel.local_graph import compute_rank_offsets
from lexprop_kernels.graph.ordering import BUCKET_COUNT, MAX_PRIORITY

GRID_WIDTH = 64
VERTEX_COUNT = GRID_WIDTH**2


def create_graph(topology):
    """Create a graph whose vertices are in random order."""
    rng = np.random.default_rng(0)
    ids = rng.permutation(VERTEX_COUNT)
    grid = ids.reshape(GRID_WIDTH, GRID_WIDTH)
    sources, targets = {
        "grid": (np.r_[grid[1:], grid.T[1:]].ravel(), np.r_[grid[:-1], grid.T[:-1]].ravel()),
        "path": (ids[1:], ids[:-1]),
        "star": (ids, np.zeros_like(ids)),
        "pairs": (ids[::2], ids[1::2]),
        "empty": (ids[:0], ids[:0]),
        "clique": np.triu_indices(300),
        "hubs": (np.tile(ids, 3), (VERTEX_COUNT * rng.random(3 * VERTEX_COUNT) ** 8).astype(int)),
    }[topology]
    names = from_strings(map(str, range(VERTEX_COUNT)))
    return from_edges(names, sources, targets, 1 + rng.random(len(sources)))


def convert_to_matrix(graph):
    return csr_array((graph.weights, graph.indices, graph.indptr), (VERTEX_COUNT, VERTEX_COUNT))


@pytest.mark.parametrize("topology", ["grid", "path", "star", "pairs", "empty", "clique", "hubs"])
@pytest.mark.parametrize("method", ["partition", "greedy"])
def test_reorder_permutes_graph_deterministically_and_silently(
    topology, method, capfd, monkeypatch
):
    monkeypatch.setattr(sparse, "CHUNK_ENTRY_COUNT", 8000)  # so that the rows take several tasks
    graph = create_graph(topology)
    reordered = reorder(graph, method)
    order = np.array(reordered.names.to_pylist(), int)
    assert sorted(order) == list(range(VERTEX_COUNT))
    assert (convert_to_matrix(reordered) != convert_to_matrix(graph)[order][:, order]).nnz == 0
    assert convert_to_matrix(reordered).has_sorted_indices
    assert reorder(graph, method).names == reordered.names
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("rank_count", "cut_count"), [(2, 1), (3, 2), (4, 2), (7, 4), (16, 6)])
def test_partition_order_of_grid_has_halo_near_straight_cuts(rank_count, cut_count):
    statistics = describe_partition(reorder(create_graph("grid")), rank_count)
    tolerance = 1.5 if rank_count.bit_count() == 1 else 2  # other counts split METIS's parts
    assert statistics["halo"] <= tolerance * 2 * GRID_WIDTH * cut_count
    assert statistics["balance"] < 1.01


@pytest.mark.parametrize("topology", ["grid", "star", "pairs", "hubs"])
def test_greedy_order_matches_linear_search(topology):
    graph = create_graph(topology)
    increments = MAX_PRIORITY // (np.diff(graph.indptr) + DEGREE_OFFSET)
    priorities, push_times = np.zeros((2, VERTEX_COUNT), int)
    is_visited, order = np.zeros(VERTEX_COUNT, bool), []
    for _ in range(VERTEX_COUNT):
        keys = priorities * BUCKET_COUNT // (MAX_PRIORITY + 1) * VERTEX_COUNT**2 + push_times
        order.append(i := np.where(is_visited, -1, keys).argmax())
        is_visited[i], neighbours = True, graph.indices[graph.indptr[i] : graph.indptr[i + 1]]
        priorities[neighbours] += increments[neighbours]
        push_times[neighbours] = push_times.max() + 1 + np.arange(len(neighbours))
    assert reorder(graph, "greedy").names.to_pylist() == list(map(str, order))


@pytest.mark.parametrize("method", ["partition", "greedy"])
def test_reorder_with_int64_indices_gives_same_order(method):
    graph = create_graph("hubs")
    expected = reorder(graph, method)
    reordered = reorder(replace(graph, indices=graph.indices.astype(np.int64)), method)
    assert reordered.names == expected.names
    np.testing.assert_array_equal(reordered.indices, expected.indices.astype(np.int64), strict=True)


def test_coarsening_respects_weight_limit_and_matches_matrix_product():
    graph = create_graph("hubs")
    level = Level.from_adjacency(graph.indptr, graph.indices)
    adjacency = convert_to_matrix(replace(graph, weights=np.ones_like(graph.indices)))
    for limit in (60, 500):
        clusters, vertices = level.find_clusters(limit), level.list_vertices()
        expected_order = np.argsort(clusters, kind="stable")
        np.testing.assert_array_equal(sort_vertices(vertices, clusters), expected_order)
        membership = csr_array((np.ones_like(clusters), (vertices, clusters)))
        expected = (membership.T @ adjacency @ membership).toarray()
        np.fill_diagonal(expected, 0)
        level = level.contract_clusters(clusters)
        adjacency = csr_array((level.edge_weights, level.indices, level.indptr), expected.shape)
        np.testing.assert_array_equal(adjacency.toarray(), expected)
        assert np.all((level.vertex_weights <= limit) | (np.bincount(clusters) == 1))
        assert len(level.vertex_weights) < len(clusters) / 2


@pytest.mark.parametrize("topology", ["grid", "star", "empty", "hubs"])
@pytest.mark.parametrize("rank_count", [1, 3, 7, VERTEX_COUNT + 5])
def test_rank_offsets_are_nearest_to_equal_work(topology, rank_count):
    graph = create_graph(topology)
    cumulative_work = graph.indptr + VERTEX_WORK * np.arange(VERTEX_COUNT + 1)
    offsets = compute_rank_offsets(graph, rank_count)
    assert len(offsets) == rank_count + 1
    assert offsets[[0, -1]].tolist() == [0, VERTEX_COUNT]
    assert np.all(np.diff(offsets) >= 0)
    for rank, offset in enumerate(offsets):
        errors = np.abs(cumulative_work - cumulative_work[-1] * rank // rank_count)
        assert errors[offset] == errors.min()
