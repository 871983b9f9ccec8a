"""`lexprop export`, of result files and graph files."""

import subprocess
import sys

import numpy as np
import pytest

from lexprop.core import sparse
from lexprop.core.arrow import from_strings
from lexprop.core.graph import Graph
from lexprop.core.result import Cut
from lexprop.formats.graph_file import write_graph
from lexprop.formats.lexicon_file import read_lexicon
from lexprop.formats.result_file import write_result

SEED_ROWS = "vertex\tlabel\tscore\nseed\tA\t0.75\nseed\tB\t0.25\ndisagreeing\tA\t1\n"
AMBIGUOUS_NAMES = ["null", "NA", "007", "7", '"', "#x"]
EXPORT_AND_EVALUATE_SCRIPT = """
from lexprop.cli.main import run_command
for out in "out.tsv", "out.csv", "out.parquet":
    assert run_command(["export", "result.h5", "-o", out]) == 0
    assert run_command(["evaluate", "result.h5", out]) == 0
"""


@pytest.fixture
def graph_path(tmp_path):
    adjacency = np.array([0, 1, 3, 4, 4]), np.int32([1, 0, 2, 1]), np.float32([0.1, 0.1, 2, 2])
    write_graph(path := tmp_path / "graph.h5", Graph(from_strings("abcd"), *adjacency))
    return path


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], SEED_ROWS + "x é\tB\t0.75\nx é\tA\t0.25\nlow mass\tA\t1\n"),
        (["--top", 1, "--min-mass", 0.1], SEED_ROWS + "x é\tB\t1\n"),
        (["--threshold", 0.8], SEED_ROWS + "low mass\tA\t1\n"),
        (
            ["--raw", "--threshold", 0.4],
            "vertex\tlabel\tscore\nseed\tA\t0.5\nunreached\tA\t0.5\nunreached\tB\t0.5\n",
        ),
    ],
)
def test_export_with_cut_options_prunes_entries(cli, result_path, tmp_path, options, expected):
    cli("export", result_path, "-o", output := tmp_path / "out.tsv", *options)
    assert output.read_text() == expected


def test_export_on_two_ranks_reports_counts_once_and_lists_disagreements(
    cli, result_path, tmp_path
):
    output, disagreements = tmp_path / "out.tsv", tmp_path / "disagreements.tsv"
    outcome = cli("export", result_path, "-o", output, "--disagreements", disagreements, ranks=2)
    assert outcome.err.count("6 entries; vertices unreached: 1, zeroed: 1;") == 1
    assert read_lexicon(disagreements).to_dict() == {"disagreeing": {"B": 0.75, "A": 0.25}}


def test_export_without_options_uses_stored_cut(cli, result, tmp_path):
    stored, direct, output = (tmp_path / name for name in ("r.h5", "direct.tsv", "out.tsv"))
    for path in stored, direct:
        write_result(path, [result], {}, Cut(top=1))
    cli("export", stored, "-o", output)
    assert output.read_text() == direct.read_text() == SEED_ROWS + "x é\tB\t1\nlow mass\tA\t1\n"
    assert read_lexicon(stored).names == result.names[:4]
    cli("export", stored, "-o", output, "--top", 2)
    assert "x é\tA" in output.read_text()


def test_export_of_graph_writes_each_edge_once(cli, graph_path, tmp_path, monkeypatch):
    monkeypatch.setattr(sparse, "CHUNK_ENTRY_COUNT", 2)
    assert "no edge" in cli("export", graph_path, "-o", output := tmp_path / "edges.tsv").err
    assert output.read_text() == "source\ttarget\tweight\na\tb\t0.10000000149011612\nb\tc\t2\n"


def test_export_of_graph_with_cut_option_fails(cli, graph_path, tmp_path):
    outcome = cli("export", graph_path, "-o", tmp_path / "edges.tsv", "--top", 1, status=2)
    assert "--top is for a result" in outcome.err


@pytest.mark.parametrize(
    ("name", "message"), [("result.h5", "replace an input"), ("out.xlsx", "written as .tsv")]
)
def test_export_to_invalid_output_fails(cli, result_path, tmp_path, name, message):
    assert message in cli("export", result_path, "-o", tmp_path / name, status=2).err


@pytest.mark.parametrize("suffix", ["tsv", "csv", "parquet"])
def test_export_after_propagate_preserves_ambiguous_names(cli, write_file, tmp_path, suffix):
    edges = write_file("edges.tsv", "".join(f"{name}\thub\n" for name in AMBIGUOUS_NAMES))
    graph, result, table = (tmp_path / name for name in ("g.h5", "r.h5", f"lexicon.{suffix}"))
    cli("graph", "edges", edges, "-o", graph)
    cli("propagate", graph, write_file("seeds.tsv", "007\tNA\n"), "-o", result)
    cli("export", result, "-o", table)
    assert read_lexicon(table).to_dict() == {name: {"NA": 1} for name in [*AMBIGUOUS_NAMES, "hub"]}


def test_export_and_evaluate_do_not_import_pandas(result_path, write_file):
    write_file("pandas.py", "import os; os._exit(9)")
    command = [sys.executable, "-c", EXPORT_AND_EVALUATE_SCRIPT]
    process = subprocess.run(command, capture_output=True, text=True, cwd=result_path.parent)
    assert process.returncode == 0, process.stderr
