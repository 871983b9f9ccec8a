import json
from argparse import Namespace

import pytest
from problems import write_case
from reference import create_planted_case

from lexprop import Settings, World
from lexprop.cli.main import build_parser
from lexprop.cli.solving import create_settings
from lexprop.propagation.settings import PARAMETERS, POSITIVE, Parameter


@pytest.mark.parametrize("command", ["propagate -o out", "tune", "expand -o out"])
def test_model_options_include_new_parameter(monkeypatch, command):
    monkeypatch.setitem(PARAMETERS, "gamma", Parameter("gamma_key", POSITIVE, "a new parameter"))
    args = build_parser().parse_args([*command.split(), "first", "second", "--gamma-key", "2"])
    assert vars(args)["settings.gamma"] == 2


def test_model_options_of_expand_exclude_other_models_parameters(cli):
    outcome = cli("expand", "corpus", "seeds", "-o", "out", "--alpha", 0.5, status=2)
    assert "unrecognized arguments: --alpha" in outcome.err


def test_create_settings_applies_every_option():
    command = "propagate graph seeds -o out --model MAD --mu 1 --lambda 0 --prior-weight 3 --tol 4"
    command += " --max-iter 5 --counts --memory 6K --alpha 0.7 --beta 8"
    expected = Settings("mad", 1, 0, 3, "auto", 4, 5, True, 6 * 1024, 0.7, 8)
    assert create_settings(build_parser().parse_args(command.split()), World()) == expected


@pytest.mark.parametrize("value", [None, 0.1])
def test_create_settings_option_without_field_raises(value):
    with pytest.raises((AttributeError, TypeError), match="tolerance"):
        create_settings(Namespace(**{"settings.tolerance": value}), World())


def test_propagate_warm_start_from_own_output_on_two_ranks_reuses_settings(cli, tmp_path):
    result = tmp_path / "result.h5"
    command = "propagate", *write_case(create_planted_case(0)[0], tmp_path), "-o", result, "--json"
    cold = json.loads(cli(*command, "--model", "spreading").out)
    warm = cli(*command, "--start", result, ranks=2)
    assert f"--model spreading --alpha {cold['alpha']}" in warm.err
    assert json.loads(warm.out)["iterations"] < cold["iterations"] / 2


def test_propagate_warm_start_from_graph_file_is_refused(cli, tmp_path):
    graph, seeds = write_case(create_planted_case(0)[0], tmp_path)
    outcome = cli("propagate", graph, seeds, "-o", tmp_path / "r.h5", "--start", graph, status=2)
    assert "expected a result file" in outcome.err
