"""How a result finds its graph and its vertices."""

import json
import shutil

import h5py
import pytest


@pytest.fixture
def linked_result(cli, solve, tmp_path):
    """A result that links to the graph file g.h5, and has no copy of it."""
    result, graph = solve(), tmp_path / "g.h5"
    cli("graph", "edges", tmp_path / "edges.tsv", "-o", graph)
    cli("propagate", graph, tmp_path / "seeds.tsv", "-o", result, "--mu", 0.01, "--lambda", 0)
    return result


def test_load_linked_graph_matches_embedded_copy(cli, solve, linked_result):
    assert cli("explain", linked_result, "x").out == cli("explain", solve(), "x").out


def test_load_after_moving_both_files_finds_graph(cli, linked_result, tmp_path):
    expected, directory = cli("explain", linked_result, "x").out, tmp_path / "moved"
    assert str(tmp_path).encode() not in linked_result.read_bytes()
    directory.mkdir()
    shutil.move(tmp_path / "g.h5", directory)
    assert cli("explain", shutil.move(linked_result, directory), "x").out == expected


def test_load_after_moving_graph_needs_its_path(cli, linked_result, tmp_path):
    expected = cli("explain", linked_result, "x").out
    graph = shutil.move(tmp_path / "g.h5", tmp_path / "other.h5")
    assert "g.h5 does not exist; give its graph" in cli("explain", linked_result, "x", status=2).err
    assert cli("explain", linked_result, "x", "--graph", graph).out == expected


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [("9", "8", "weights"), ("e", "f", "vertices"), ("9", "8\nc\te\t1", "edges")],
)
def test_load_changed_graph_is_refused(cli, linked_result, tmp_path, old, new, difference):
    edges = tmp_path / "edges.tsv"
    edges.write_text(edges.read_text().replace(old, new))
    cli("graph", "edges", edges, "-o", tmp_path / "g.h5")
    assert f"solved on other {difference}" in cli("explain", linked_result, "x", status=2).err


def test_load_graph_file_as_result_is_refused(cli, linked_result, tmp_path):
    assert "expected a result file" in cli("explain", tmp_path / "g.h5", "x", status=2).err


def test_load_result_without_graph_link_is_refused(cli, linked_result):
    with h5py.File(linked_result, "r+") as file:
        del file["graph"]
    assert "does not name a graph" in cli("suggest", linked_result, status=2).err


def test_load_reordered_result_from_two_ranks_aligns_graph_and_prior(cli, write_file, tmp_path):
    edges = write_file("edges.tsv", "".join(f"v{i}\tv{i + 1}\n" for i in range(300)))
    seeds, prior = (
        write_file("seeds.tsv", "v0\tA\nv300\tB\n"),
        write_file("prior.tsv", "v5\tA\nv290\tB\n"),
    )
    options = "--prior", prior, "--prior-weight", 1, "--mu", 0.01, "--lambda", 0
    cli("propagate", edges, seeds, "-o", tmp_path / "r.h5", *options, ranks=2)
    for vertex, label in (5, "A"), (290, "B"):
        explanation = json.loads(cli("explain", tmp_path / "r.h5", f"v{vertex}", "--json").out)
        neighbours = {neighbour["vertex"] for neighbour in explanation["neighbours"]}
        assert neighbours == {f"v{vertex - 1}", f"v{vertex + 1}"}
        assert explanation["prior"] == {label: 1}


def test_find_vertex_unknown_name_lists_similar_names(cli, solve):
    result = solve("a river\x1b[2J 1;a b 1")
    assert "names like 'river\\x1b[2J'" in cli("explain", result, "River", status=2).err
