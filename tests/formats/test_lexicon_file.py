"""`lexprop evaluate`, which streams two lexicon files."""

import json

import pytest


def test_evaluate_with_missing_predictions_counts_them_as_wrong(cli, result_path, write_file):
    gold = write_file("gold.tsv", "x é\tB\nlow mass\tB\nunreached\tA\nunknown\tA\n")
    outcome = cli("evaluate", result_path, gold, "--json")
    expected = {"accuracy": 0.25, "prauc": 0.125, "missing": 2}
    assert {key: json.loads(outcome.out)[key] for key in expected} == expected
    assert "2 of 4, such as 'unreached', 'unknown'" in outcome.err
    assert "0.2500" in cli("evaluate", result_path, gold).out


@pytest.mark.parametrize(
    ("gold", "status", "message"),
    [("seed\tZ\n", 0, "no label in common"), ("word\ttag", 2, "g.tsv: there are no")],
)
def test_evaluate_with_unusable_gold_reports_cause(
    cli, result_path, write_file, gold, status, message
):
    assert message in cli("evaluate", result_path, write_file("g.tsv", gold), status=status).err


def test_evaluate_of_graph_file_fails(cli, write_file, tmp_path):
    cli(
        "graph",
        "edges",
        table := write_file("edges.tsv", "a\tb\n"),
        "-o",
        graph := tmp_path / "g.h5",
    )
    assert "holds a graph" in cli("evaluate", graph, table, status=2).err
