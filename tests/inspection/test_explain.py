import json

import numpy as np
import pytest
from reference import create_random_case

from lexprop import Settings, Solved, explain, propagate


def test_explain_json_lists_neighbours_and_seeds(cli, solve):
    explanation = json.loads(cli("explain", solve(), "x", "--json").out)
    neighbours = [(n["vertex"], n["share"], n["is_seed"]) for n in explanation["neighbours"]]
    assert neighbours == [("a", 0.9, True), ("m", 0.1, False)]
    seeds = [(seed["vertex"], seed["steps"], seed["labels"]) for seed in explanation["seeds"]]
    assert seeds == [("a", 1, {"A": 1}), ("b", 2, {"B": 1})]
    assert explanation["seeds"][0]["share"] == pytest.approx(explanation["labels"]["A"], abs=1e-3)


def test_explain_text_shows_labels_and_marks_seeds(cli, solve):
    text = cli("explain", solve(), "x").out
    assert "labels  A 0.94, B 0.06" in text
    assert "A 1.00 (seed)" in text


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize(
    "model", [{"mu": 0.3, "lam": 0}, {"model": "harmonic"}, {"model": "spreading", "alpha": 0.8}]
)
def test_explain_seed_contributions_reproduce_labels(tmp_path, model, counts):
    case, settings = create_random_case(int(counts)), Settings(**model, tol=1e-7, counts=counts)
    propagate(case.graph, case.seeds, settings).save(tmp_path / "result.h5")
    solved = Solved.load(tmp_path / "result.h5")  # the graph was in memory, so the file has a copy
    for row in np.flatnonzero(solved.result.reached & ~solved.result.is_seed)[:4]:
        explanation = explain(solved, solved.result.names[row].as_py(), 100)
        mixture = {
            label: sum(seed.share * seed.labels.get(label, 0) for seed in explanation.seeds)
            for label in explanation.labels
        }
        assert mixture == pytest.approx(explanation.labels, abs=1e-3)


def test_explain_with_prior_reports_its_contribution(cli, solve, write_file):
    options = "--prior", write_file("prior.tsv", "x\tB\n"), "--prior-weight", 0.1
    result = solve("x a 1;b c 1", options=options)
    explanation = json.loads(cli("explain", result, "x", "--json").out)
    labels = explanation["labels"]
    expected = {"seeds": labels["A"], "own_prior": labels["B"], "other_priors": 0}
    assert explanation["prior"] == {"B": 1}
    assert explanation["evidence"] == pytest.approx(expected, abs=1e-3)
    assert "its own prior 83.6%" in cli("explain", result, "x").out


def test_explain_vertex_without_labels_gives_reason(cli, solve):
    result = solve(options=("--lambda", 0.1))
    assert "none: no path leads from it to a seed" in cli("explain", result, "c").out
    assert "m (zeroed)" in cli("explain", result, "m").out


def test_explain_unconverged_solve_warns(cli, solve, monkeypatch):
    monkeypatch.setattr("lexprop.inspection.explain._MAX_ITERATIONS", 1)
    assert "in 1 iterations for vertex 'x'" in cli("explain", solve(), "x").err


def test_explain_escapes_terminal_control_characters(cli, solve):
    assert "'river\\x1b[2J'" in cli("explain", solve("a river\x1b[2J 1;a b 1"), "a").out
