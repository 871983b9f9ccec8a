"""Graphs from edge lists: the rules for rows, in memory and out of core."""

import errno
import math
from collections import defaultdict

import numpy as np
import pytest

from lexprop.core.arrow import from_strings
from lexprop.errors import InputError
from lexprop.formats.graph_file import read_graph
from lexprop.formats.spill import SpillFile
from lexprop.formats.tables import table
from lexprop.graph import edges
from lexprop.parallel import world


def get_edge_weights(graph):
    names = graph.names.to_pylist()
    rows = np.repeat(np.arange(graph.vertex_count), np.diff(graph.indptr))
    entries = zip(rows, graph.indices, graph.weights, strict=True)
    return {(names[i], names[k]): weight for i, k, weight in entries}


def assert_graphs_equal(a, b):
    assert a.names == b.names
    np.testing.assert_equal(a.get_rows(0, a.vertex_count), b.get_rows(0, b.vertex_count))


def create_random_rows(seed, vertex_count, row_count):
    rng = np.random.default_rng(seed)
    pairs = (vertex_count * rng.random((row_count, 2)) ** 3).astype(int)  # hubs and duplicates
    weights = rng.random(row_count) * rng.choice([0, 1e-9, 1, 1, 1e6], row_count)
    names = [f"{'zéĀ😀￮'[i % 5]} {i}" for i in range(vertex_count)]
    return [(names[s], names[t], w) for (s, t), w in zip(pairs, weights.tolist(), strict=True)]


def format_tsv(rows):
    return "".join(f"{source}\t{target}\t{weight}\n" for source, target, weight in rows)


@pytest.fixture
def small_memory_limit(monkeypatch):
    """Allow a tiny memory budget, so that a small table is sorted in many runs."""
    monkeypatch.setattr(edges, "_RESERVED_BYTES", 0)
    monkeypatch.setattr(edges, "_MIN_BUDGET_BYTES", 0)
    monkeypatch.setattr(table, "BATCH_CELL_COUNT", 900)


@pytest.mark.parametrize(("source", "target", "weight"), [(2, 0, 1), (0, -1, 1), (0, 1, -1)])
def test_from_edges_with_invalid_index_or_weight_raises(source, target, weight):
    with pytest.raises(InputError):
        edges.from_edges(from_strings("ab"), *np.array([[source], [target], [weight]]))


@pytest.mark.usefixtures("small_memory_limit")
def test_load_graph_with_table_larger_than_memory_raises(write_file, monkeypatch):
    monkeypatch.setattr(edges, "get_available_bytes", lambda: 1000)
    with pytest.raises(InputError, match="does not fit in memory; first convert it"):
        edges.load_graph(write_file("edges.tsv", "a\tb\n" * 2000))


@pytest.mark.parametrize("seed", range(3))
def test_load_graph_with_random_rows_matches_reference_merge(write_file, seed):
    rows = create_random_rows(seed, 40, 600)
    directed = defaultdict(list)
    for source, target, weight in rows:
        if source != target and weight:
            directed[source, target].append(weight)
    expected = {}
    for (a, b), weights in directed.items():
        expected[a, b] = expected[b, a] = max(math.fsum(weights), expected.get((a, b), 0))

    graph = edges.load_graph(write_file("edges.tsv", format_tsv(rows)))
    assert get_edge_weights(graph) == pytest.approx(expected, rel=1e-14)
    assert set(graph.names.to_pylist()) == {name for row in rows for name in row[:2]}
    assert graph.settings["self_loops"] == sum(s == t for s, t, _ in rows)
    assert graph.settings["zero_weights"] == sum(s != t and not w for s, t, w in rows)
    assert graph.settings["repeats"] == sum(len(weights) - 1 for weights in directed.values())
    assert graph.settings["two_way"] == len(directed) - len(expected) // 2


def test_load_graph_with_reversed_rows_and_directions_is_identical(write_file):
    rows = create_random_rows(0, 700, 6000)
    reversed_rows = [(target, source, weight) for source, target, weight in rows[::-1]]
    graphs = (
        edges.load_graph(write_file("edges.tsv", format_tsv(r))) for r in (rows, reversed_rows)
    )
    assert_graphs_equal(*graphs)


def test_load_graph_with_redundant_rows_equals_minimal_table(write_file):
    expected = edges.load_graph(write_file("minimal.tsv", "a\tb\t2\nb\tc\t1\n"))
    text = "c\tb\t1\na\ta\t9\nb\ta\t2\na\tb\t2\na\tc\t0\n"
    assert_graphs_equal(edges.load_graph(write_file("redundant.tsv", text)), expected)


@pytest.mark.usefixtures("small_memory_limit")
@pytest.mark.parametrize("memory", [500_000, 10**9])
def test_convert_edges_uses_only_threads_of_given_world(write_file, tmp_path, monkeypatch, memory):
    thread_counts, map_on_threads = set(), world.map_on_threads

    def record_thread_count(function, items, thread_count):
        thread_counts.add(thread_count)
        return map_on_threads(function, items, thread_count)

    monkeypatch.setattr(world, "map_on_threads", record_thread_count)
    path = write_file("edges.tsv", format_tsv(create_random_rows(1, 700, 6000)))
    edges.convert_edges(path, tmp_path / "g.h5", memory, world=world.World(threads=7))
    assert thread_counts == {7}


def test_convert_edges_keeps_ambiguous_names_and_isolated_vertices(cli, write_file, tmp_path):
    path = write_file("edges.tsv", 'null\tNA\t1\n007\t7\t0\n"\t"\t1\n#x\tNA\t1\n')
    outcome = cli("graph", "edges", path, "-o", tmp_path / "g.h5")
    assert "self-loops dropped: 1; zero weights dropped: 1" in outcome.err
    graph = read_graph(tmp_path / "g.h5")
    assert set(graph.names.to_pylist()) == {"null", "NA", "007", "7", '"', "#x"}
    assert graph.edge_count == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tb\t1\nb\tc\t-0.3\n", "edges.tsv, line 2"),
        ("a\tb\t1e308\na\tb\t1e308\n", "overflows"),
        ("", "no rows"),
    ],
)
def test_convert_edges_with_invalid_table_keeps_old_output(cli, write_file, text, message):
    output = write_file("g.h5", "old")
    assert (
        message in cli("graph", "edges", write_file("edges.tsv", text), "-o", output, status=2).err
    )
    assert output.read_text() == "old"


def test_convert_edges_on_two_ranks_writes_one_graph(cli, write_file, tmp_path):
    path = write_file("edges.tsv", "a\tb\nb\tc\n")
    assert cli("graph", "edges", path, "-o", tmp_path / "g.h5", ranks=2).err.count("wrote") == 1
    assert read_graph(tmp_path / "g.h5").edge_count == 2


@pytest.mark.usefixtures("small_memory_limit")
@pytest.mark.parametrize(("memory", "order"), [("40K", "none"), ("500K", "partition")])
def test_convert_edges_out_of_core_equals_in_memory_graph(cli, write_file, tmp_path, memory, order):
    path = write_file("edges.tsv", format_tsv(create_random_rows(1, 700, 6000)))
    outcome = cli("graph", "edges", path, "-o", tmp_path / "g.h5", "--memory", memory)
    assert "does not fit in memory" in outcome.err
    assert ("MiB more --memory" in outcome.err) == (order == "none")
    graph, expected = read_graph(tmp_path / "g.h5"), edges.read_edges(path, order)
    assert_graphs_equal(graph, expected)
    assert graph.settings == expected.settings
    assert {file.name for file in tmp_path.iterdir()} == {"edges.tsv", "g.h5"}


@pytest.mark.usefixtures("small_memory_limit")
@pytest.mark.parametrize("row", ["a\tb\t1\n", "a\ta\t1\n"])
def test_convert_edges_out_of_core_merges_one_row_across_runs(write_file, tmp_path, row):
    path = write_file("edges.tsv", row * 2000)
    edges.convert_edges(path, tmp_path / "g.h5", 20_000)
    assert_graphs_equal(read_graph(tmp_path / "g.h5"), edges.read_edges(path))


@pytest.mark.usefixtures("small_memory_limit")
def test_convert_edges_out_of_core_after_failure_leaves_no_files(
    cli, write_file, tmp_path, monkeypatch
):
    output = write_file("g.h5", "old")
    path = write_file(
        "edges.tsv", format_tsv([*create_random_rows(2, 100, 3000), ("a", "b", "nan")])
    )
    command = "graph", "edges", path, "-o", output, "--memory", "40K"
    assert "line 3001" in cli(*command, status=2).err

    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(SpillFile, "append", raise_disk_full)
    assert f"{output}: No space left" in cli(*command, status=1).err
    assert output.read_text() == "old"
    assert {file.name for file in tmp_path.iterdir()} == {"edges.tsv", "g.h5"}
