"""`lexprop info`, and the statistics behind it."""

import json
import os
import signal
import subprocess
import sys
from itertools import pairwise

import h5py
import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from lexprop.core import sparse
from lexprop.core.arrow import from_strings
from lexprop.core.graph import VERTEX_WORK
from lexprop.describe import describe_graph, describe_partition
from lexprop.graph.edges import from_edges
from lexprop.parallel.local_graph import compute_rank_offsets

EDGES = "a\tb\t2\nb\tc\t1\nc\td\t1\ne\tf\t0.5\ng\tg\t1\n"


@pytest.mark.parametrize("seed", range(5))
def test_streamed_statistics_match_whole_matrix(monkeypatch, seed):
    monkeypatch.setattr(sparse, "CHUNK_ENTRY_COUNT", 5)
    pairs = np.random.default_rng(seed).integers(200, size=(2, 60 + 40 * seed))
    graph = from_edges(from_strings(map(str, range(200))), *pairs, np.ones(pairs.shape[1]))
    matrix = csr_array((graph.weights, graph.indices, graph.indptr), shape=(200, 200))
    component_count, component_ids = connected_components(matrix)
    statistics = describe_graph(graph) | describe_partition(graph, 3)
    assert statistics["components"] == component_count
    assert statistics["largest_component"] == np.bincount(component_ids).max()
    assert statistics["degree"]["most"] == np.diff(graph.indptr).max()
    row_ranges = list(pairwise(compute_rank_offsets(graph, 3)))
    remote = [[k for k in matrix[a:b].indices if not a <= k < b] for a, b in row_ranges]
    work = [matrix[a:b].nnz + VERTEX_WORK * (b - a) for a, b in row_ranges]
    assert statistics["cut_edges"] == sum(map(len, remote)) / 2
    assert statistics["halo"] == sum(len(set(ids)) for ids in remote)
    assert statistics["largest_halo"] == max(len(set(ids)) for ids in remote)
    assert statistics["balance"] == pytest.approx(max(work) / np.mean(work))


def test_info_of_graph_reports_statistics(cli, write_file, tmp_path):
    cli("graph", "edges", write_file("edges.tsv", EDGES), "-o", tmp_path / "g.h5")
    labels = write_file("labels.tsv", "a\tX\t1\nb\tY\t1\nb\tX\t3\nc\tY\t1\nzzz\tX\t1\n")
    command = "info", tmp_path / "g.h5", "--labels", labels, "--ranks", 2
    statistics = json.loads(cli(*command, "--json", ranks=2).out)
    expected = {"vertices": 7, "edges": 4, "components": 3, "isolated": 1, "unmatched_names": 1}
    expected |= {"labelled_edges": 2, "equal_labels": 0.5, "cut_edges": 1, "halo": 2, "labels": 2}
    assert {key: statistics[key] for key in expected} == expected
    assert statistics["weight"] == {"least": 0.5, "most": 2}
    with_more_labels = json.loads(cli(*command, "--label-count", 5000, "--json").out)
    assert with_more_labels["bytes_per_rank"] > statistics["bytes_per_rank"]
    assert "memory per rank" in cli(*command).out


def test_info_with_labels_of_no_vertex_fails(cli, write_file):
    command = (
        "info",
        write_file("edges.tsv", EDGES),
        "--labels",
        write_file("labels.tsv", "zzz\tX\n"),
    )
    assert "none of its names" in cli(*command, status=2).err


def test_info_of_result_reports_counts_and_rejects_invalid_input(cli, write_file, tmp_path):
    result, seeds = tmp_path / "r.h5", write_file("seeds.tsv", "a\tX\n")
    cli("propagate", write_file("edges.tsv", EDGES), seeds, "-o", result, "--mu", 1, "--lambda", 0)
    statistics = json.loads(cli("info", result, "--json").out)
    expected = {"kind": "result", "vertices": 7, "seeds": 1, "entries": 4, "unreached": 3}
    assert {key: statistics[key] for key in expected} == expected
    assert "settings" in cli("info", result).out
    assert "--ranks is for a graph" in cli("info", result, "--ranks", 2, status=2).err
    with h5py.File(result, "r+") as file:
        file.attrs["settings"] = "{"
    assert "r.h5: the file is damaged" in cli("info", result, status=2).err


def test_info_with_closed_stdout_exits_silently(write_file):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "lexprop", "info", write_file("edges.tsv", "a\tb\n")]
    process = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert process.returncode == -signal.SIGPIPE
    assert process.stderr == b""
