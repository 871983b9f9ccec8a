import json

import numpy as np
import pytest
from scipy.sparse import csr_array

from lexprop import Solved
from lexprop.inspection.suggest import compute_uncertainties, select_max_coverage
from lexprop_kernels.graph.random_walks import accumulate_row_weights, advance_walks


@pytest.fixture(autouse=True)
def small_walk_count(monkeypatch):
    monkeypatch.setattr("lexprop.inspection.suggest.WALK_COUNT", 4000)


@pytest.fixture
def star_result(solve):
    """Three star graphs, of which only the largest has a seed."""
    leaf_counts = {"a": 30, "p": 20, "q": 9}
    edges = (f"{hub} {hub}{i} 1" for hub, count in leaf_counts.items() for i in range(count))
    return solve(";".join(edges), "a A")


def test_suggest_selects_hub_of_each_unlabelled_component(cli, star_result):
    suggestions = json.loads(cli("suggest", star_result, "-n", 2, "--json").out)["suggestions"]
    assert [(s["vertex"], round(s["gain"])) for s in suggestions] == [("p", 21), ("q", 10)]


def test_suggest_among_names_skips_seeds_and_unknown_names(cli, star_result, write_file, tmp_path):
    candidates, table = write_file("among.txt", "a\nq3\nunknown\n"), tmp_path / "next.csv"
    cli("suggest", star_result, "--among", candidates, "-o", table)
    rows = [line.split(",")[:2] for line in table.read_text().split()]
    assert rows == [["vertex", "guess"], ["q3", ""]]


def test_suggest_among_only_unknown_names_is_refused(cli, star_result, write_file):
    outcome = cli("suggest", star_result, "--among", write_file("among.txt", "z"), status=2)
    assert "none of the candidates" in outcome.err


def test_suggest_with_only_seeds_returns_nothing(cli, solve, tmp_path):
    outcome = cli("suggest", solve("a b 1"), "--json", "-o", tmp_path / "next.tsv")
    assert json.loads(outcome.out) == {"suggestions": []}


def test_suggest_escapes_terminal_control_characters(cli, solve):
    assert "'river\\x1b[2J'" in cli("suggest", solve("a river\x1b[2J 1;a b 1")).out


def test_uncertainties_of_float32_measures_are_float64(star_result):
    assert compute_uncertainties(Solved.load(star_result)).dtype == np.float64


def test_advance_walks_samples_by_weight_and_stops_at_absorbing_vertex():
    indptr, indices = np.array([0, 3, 3, 3, 3]), np.array([1, 2, 3], np.int32)
    accumulate_row_weights(indptr, weights := np.array([1.0, 7, 2]))
    positions, uniforms = np.array([0] * 100 + [1, -1], np.int32), (np.arange(102) + 0.5) / 100
    advance_walks(indptr, indices, weights, np.arange(4) == 3, uniforms, positions)
    assert positions.tolist() == [1] * 10 + [2] * 70 + [-1] * 22


@pytest.mark.parametrize("seed", range(3))
def test_select_max_coverage_matches_dense_reference(seed):
    rng = np.random.default_rng(seed)
    visits, is_candidate = rng.random((60, 25)) < 0.1, rng.random(25) < 0.7
    selected, covered_counts = select_max_coverage(csr_array(visits), is_candidate, 99)
    assert sorted(selected) == np.flatnonzero(is_candidate).tolist()
    for column, covered_count in zip(selected, covered_counts, strict=True):
        assert covered_count == visits[:, column].sum()
        assert covered_count == visits[:, is_candidate].sum(axis=0).max()
        visits = visits[~visits[:, column]]
