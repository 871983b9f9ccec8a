import json

import numpy as np
import pytest
from problems import write_case
from reference import create_planted_case, create_random_case

from lexprop import Settings, evaluate, propagate, read_lexicon, tune, tune_grid, write_lexicon
from lexprop.objective.models import LINEAR_MODELS


@pytest.fixture(scope="module")
def case():
    return create_planted_case(0, vertex_count=300, seed_count=30)[0]


@pytest.mark.parametrize("seed_count", [8, 80])
def test_tuning_is_invariant_to_weight_scale(seed_count):
    case, _ = create_planted_case(2, seed_count=seed_count)
    expected = propagate(case.graph, case.seeds).lexicon().scores.toarray()
    case.weights *= 1000
    actual = propagate(case.graph, case.seeds).lexicon().scores.toarray()
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize(("name", "value"), [("mu", 0.7), ("lam", 0)])
def test_tuning_keeps_explicit_parameter(case, name, value):
    trials = tune(case.graph, case.seeds, Settings(**{name: value})).trials
    assert {trial.parameters[name] for trial in trials} == {value}


def test_tuned_settings_repeat_solve_without_tuning(case):
    tuned = propagate(case.graph, case.seeds)
    repeated = propagate(case.graph, case.seeds, tuned.settings)
    assert repeated.tuning is None
    assert repeated.summary["objective"] == tuned.summary["objective"]


def test_tuning_weights_prior_by_its_accuracy():
    case, gold = create_planted_case(3, seed_count=40)
    noise = np.random.default_rng(0).permutation(gold)

    def compute_accuracy(prior):
        lexicon = propagate(case.graph, case.seeds, prior=prior).lexicon()
        return evaluate(lexicon, case.build_lexicon(gold)).accuracy

    baseline = compute_accuracy(None)
    assert compute_accuracy(case.build_lexicon(noise)) > baseline - 0.03
    assert compute_accuracy(case.build_lexicon(gold + 0.9 * noise)) > max(baseline, 0.995)


def test_tuning_of_spreading_prints_selected_alpha(cli, case, tmp_path):
    options = "-o", tmp_path / "out.h5", "--model", "spreading", "--json"
    outcome = cli("propagate", *write_case(case, tmp_path), *options)
    assert f"--model spreading --alpha {json.loads(outcome.out)['alpha']}\n" in outcome.err


def test_tuning_with_min_precision_prunes_imprecise_entries(cli, tmp_path):
    case, gold = create_planted_case(0, seed_count=200)
    command = "propagate", *write_case(case, tmp_path), "--mu", 0.1, "--lambda", 0, "-o"

    def compute_precision(path):
        rows = read_lexicon(path).to_dict().items()
        return np.mean([gold[int(name[1:]), int(label[1:])] for name, row in rows for label in row])

    cli(*command, tmp_path / "unpruned.tsv")
    assert "coverage" in cli(*command, tmp_path / "pruned.h5", "--min-precision", 0.95).err
    assert compute_precision(tmp_path / "unpruned.tsv") < 0.5
    assert compute_precision(tmp_path / "pruned.h5") > 0.93


def test_tuning_with_too_few_seeds_uses_defaults_or_exits_2(cli, tmp_path):
    inputs = write_case(create_random_case(0), tmp_path)
    command = "propagate", *inputs, "-o", tmp_path / "out.tsv"
    assert "none are held out" in cli(*command).err
    assert "at least 20" in cli(*command, "--min-precision", 0.9, status=2).err
    assert "at least 20" in cli("tune", *inputs, status=2).err


def test_tune_grid_with_several_models_varies_only_their_own_parameters(case):
    trials = tune_grid(case.graph, case.seeds, models=[*LINEAR_MODELS], mus=[0.1, 1])
    models = [trial.model for trial in trials if trial.model != "spreading"]
    assert models == ["harmonic", "mad", "mad", "adsorption", "adsorption", "poisson"]
    assert trials[-1].accuracy > 0.8


def test_tune_with_spreading_prints_alpha_column(cli, case, tmp_path):
    outcome = cli("tune", *write_case(case, tmp_path), "--model", "harmonic", "spreading")
    assert "alpha" in outcome.out


def test_tune_in_shards_selects_same_settings_as_whole_grid(cli, tmp_path, write_file):
    case, gold = create_planted_case(0)
    write_lexicon(development := tmp_path / "development.tsv", case.build_lexicon(gold))
    grid = "--model", "ugf-l1", "ugf-l12", "--mu", 0.01, 1, "--lambda", 1e-4, 0.1, "--tol", 1e-4
    command = "tune", *write_case(case, tmp_path), *grid, "--development", development
    table = cli(*command).out
    shards = [cli(*command, "--share", f"{index}/3", "--json").out for index in (1, 2, 3)]
    assert sum(len(json.loads(shard)["trials"]) for shard in shards) == 8
    paths = [write_file(f"{index}.json", shard) for index, shard in enumerate(shards)]
    assert f"held-out vertices: {cli('pick', *paths).out}" in table
    truncated = write_file("truncated.json", shards[0][:-9])
    assert "truncated.json" in cli("pick", *paths, truncated, status=2).err
