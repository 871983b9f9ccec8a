"""Junto's files and configurations. test_linear_models has its algorithms."""

import json

import numpy as np
import pytest

from lexprop import Settings, World, graph_to_matrix
from lexprop.interop.junto import convert_to_settings, read_config, read_graph, read_seeds

CONFIG = """# A comment, as Junto's own examples have
graph_file = edges,more_edges
data_format = edge_factored
seed_file = seeds
gold_labels_file = gold
test_file = gold
iters = 10
verbose = false
prune_threshold = 0
#algo = mad
algo = lp_zgl
mu2 = 1e-2
output_file = out
"""


@pytest.fixture(autouse=True)
def input_files(write_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_file("edges", "a\tb\t9\nb\tc\t1\nx\ty\t1\n")
    write_file("more_edges", "c\td\t4\nb\ta\t4\n")
    write_file("seeds", "nobody\tL1\t1\na\tL1\t1.0\nd\tL2\t0.5\na\tL1\t7\nc\tL1\t0\n")
    write_file("gold", "b\tL1\t1.0\nc\tL1\t1.0\nx\tL2\t1.0\n")
    write_file("config", CONFIG)


def test_junto_prints_scores_and_writes_six_columns(cli, tmp_path):
    outcome = cli("junto", "config")
    assert outcome.out == "PRECISION 0.333333 (1 correct out of 3)\nMRR 0.5\n"
    assert "'nobody'" in outcome.err
    assert "such as 'x'" in outcome.err
    rows = {line[0]: line.split("\t")[1:] for line in (tmp_path / "out").read_text().splitlines()}
    assert rows["d"] == ["L2 0.5", "L2 0.5", "L2 1", "false", "1.0"]
    assert rows["x"] == ["L2 1", "", "", "true", "0.0"]
    estimate = rows["c"].pop(2).split()
    assert rows["c"] == ["L1 1", "", "true", "0.5"]
    assert estimate[::2] == ["L2", "L1"]
    assert float(estimate[1]) == pytest.approx(5 / 6, abs=1e-4)


def test_junto_overrides_apply_on_two_ranks(cli, tmp_path):
    overrides = "algo=mad", "mu1=2", "output_file=", "output_base=run", "keep_top_k_labels=1"
    summary = json.loads(cli("junto", "config", *overrides, "--json", ranks=2).out)
    assert [summary[name] for name in ("model", "mu", "lambda")] == ["mad", 0.005, 0.5]
    lines = (tmp_path / "run.mu2_0.01.mu3_1.0").read_text().splitlines()
    assert sorted(len(line.split("\t")[3].split()) for line in lines) == [0, 0, 2, 2, 2, 2]


def test_convert_to_settings_defaults_to_adsorption():
    settings = convert_to_settings(read_config("config", ["algo=", "mu1=4"]))
    assert settings == Settings("adsorption", 0.25, 0.25, counts=True, beta=2)


def test_read_graph_applies_options():
    def read_edges(*overrides):
        graph = read_graph(read_config("config", overrides), World())
        names, entries = graph.names.to_pylist(), graph_to_matrix(graph).todok().items()
        return {names[i] + names[k]: weight for (i, k), weight in entries if i < k}

    assert read_edges() == {"ab": 4, "bc": 1, "cd": 4, "xy": 1}
    assert read_edges("is_directed=true")["ab"] == 9
    assert read_edges("top_k_neighbors=1") == {"ab": 4, "cd": 4, "xy": 1}
    assert read_edges("prune_threshold=1") == {"bc": 1}
    gaussian = read_edges("set_gaussian_kernel_weights=true", "gauss_sigma_factor=2")
    assert gaussian["ab"] == pytest.approx(np.exp(-4 / (2 * 3**2)))


def test_read_seeds_limit_counts_only_vertices():
    config = read_config("config", ["max_seeds_per_class=1"])
    assert read_seeds(config, read_graph(config, World())).to_dict().keys() == {"nobody", "a", "d"}


def test_read_config_unknown_key_warns(caplog):
    read_config("config", ["colour=red"])
    assert "the key colour is unknown" in caplog.text


def test_read_config_accepts_bom_and_crlf(write_file):
    windows_config = write_file(
        "windows_config", "\ufeff" + CONFIG.replace(" = ", "=").replace("\n", "  \r\n")
    )
    assert read_config(windows_config) == read_config("config")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("algo = magic", "line 14: algo must be adsorption or mad or lp_zgl, not 'magic'"),
        ("mu2 = 0,01", "line 14: mu2 must be a number above 0"),
        ("top_k_neighbors = 1.5", "must be an integer above 0"),
        ("is_directed = yes", "is_directed must be true or false"),
        ("just text", "line 14: expected key = value"),
        ("seed_file =", "there is no seed_file"),
        ("graph_file = ,", "there is no graph_file"),
        ("graph_file = nowhere", "nowhere: No such file"),
        ("output_file = seeds", "would replace an input"),
        ("prune_threshold = 9", "prune_threshold = 9 leaves no vertex"),
    ],
)
def test_junto_invalid_config_is_refused(cli, write_file, line, message):
    assert message in cli("junto", write_file("bad", CONFIG + line), status=2).err
