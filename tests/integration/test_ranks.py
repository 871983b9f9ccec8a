"""`propagate` under mpiexec."""

import json
import signal

import numpy as np
import pytest
from conftest import run_patched_command
from problems import FIXED_OPTIONS, read_measures, write_case
from reference import create_planted_case, create_random_case

from lexprop import read_lexicon, read_result


def inject_fault(ranks, expression):
    """Return a patch that makes `ranks` evaluate `expression` after each sweep."""
    return f"""
import os
from lexprop.parallel.launch import get_launcher_rank
from lexprop.solvers.heavy_ball import MomentumSchedule
if get_launcher_rank() in {ranks}:
    MomentumSchedule.update = lambda *_: {expression}
"""


@pytest.fixture
def command(tmp_path):
    """The arguments of a solve, up to the output path."""
    return "propagate", *write_case(create_random_case(0), tmp_path), *FIXED_OPTIONS, "-o"


@pytest.mark.parametrize(
    ("options", "rank_counts"),
    [
        ("--model ugf-l1", (2, 3, 4)),
        ("--model ujsf-l12", (3,)),
        ("--model nklf-me", (2,)),
        ("--model ujsf-l1 --solver lbfgsb", (3,)),
    ],
)
def test_penalised_model_is_invariant_to_rank_count(cli, tmp_path, options, rank_counts):
    case, output = create_random_case(0, vertex_count=101), tmp_path / "out.h5"
    options = *FIXED_OPTIONS, *options.split(), "--json", "-o", output
    command = "propagate", *write_case(case, tmp_path), *options
    serial_summary, serial_result = json.loads(cli(*command).out), read_result(output)
    expected = case.get_measures(serial_result)
    assert serial_summary["unreached"] >= 3
    for rank_count in rank_counts:
        outcome = cli(*command, ranks=rank_count)
        summary, result = json.loads(outcome.out), read_result(output)
        assert outcome.err.count("wrote") == 1
        assert summary["ranks"] == rank_count
        assert summary["converged"]
        assert summary["unreached"] == serial_summary["unreached"]
        assert summary["objective"] == pytest.approx(serial_summary["objective"], rel=1e-6)
        assert result.names == serial_result.names
        np.testing.assert_allclose(case.get_measures(result), expected, atol=1e-4)


@pytest.mark.parametrize("model", ["mad", "poisson"])
def test_linear_model_with_class_priors_is_invariant_to_rank_count(cli, tmp_path, model):
    case, _ = create_planted_case(0, vertex_count=300, seed_count=30)
    options = "--model", model, "--class-priors", "uniform", "-o", (output := tmp_path / "out.h5")
    command = "propagate", *write_case(case, tmp_path), *options
    cli(*command)
    expected = read_measures(case, output)
    cli(*command, ranks=3)
    np.testing.assert_allclose(read_measures(case, output), expected, atol=1e-5)


def test_tuning_with_prior_is_invariant_to_rank_count(cli, tmp_path):
    case, gold = create_planted_case(0)
    case.prior = gold + 2 * np.random.default_rng(0).random(gold.shape)
    command = "propagate", *write_case(case, tmp_path), "-o", tmp_path / "out.tsv", "--json"
    serial, parallel = (json.loads(cli(*command, ranks=ranks).out) for ranks in (None, 3))
    for key in ("mu", "lambda", "prior_weight", "iterations"):
        assert parallel[key] == serial[key]
    assert parallel["held_out"] == pytest.approx(serial["held_out"], abs=1e-3)


@pytest.mark.parametrize("solver", ["auto", "lbfgsb"])
def test_solver_with_more_ranks_than_vertices_labels_them_all(cli, tmp_path, write_file, solver):
    inputs = write_file("edges.tsv", "a\tb\n"), write_file("seeds.tsv", "a\tX\n")
    cli("propagate", *inputs, "-o", tmp_path / "out.tsv", "--solver", solver, ranks=3)
    assert read_lexicon(tmp_path / "out.tsv").to_dict() == {"a": {"X": 1.0}, "b": {"X": 1.0}}


@pytest.mark.parametrize(
    ("seeds", "message"), [("a\tX\t-1\n", "seeds.tsv, line 1"), ("z\tX\n", "none of the 1 seeds")]
)
def test_invalid_input_on_three_ranks_prints_one_error(cli, write_file, seeds, message):
    inputs = write_file("edges.tsv", "a\tb\nb\tc\n"), write_file("seeds.tsv", seeds)
    output = write_file("out.tsv", "previous")
    outcome = cli("propagate", *inputs, "-o", output, ranks=3, status=2)
    assert outcome.err.count("lexprop: error") == 1
    assert outcome.err.count(message) == 1
    assert output.read_text() == "previous"


@pytest.mark.parametrize("failing_ranks", [(0,), (1, 2)])
def test_exception_on_some_ranks_aborts_job(command, write_file, failing_ranks):
    output = write_file("out.h5", "previous")
    outcome = run_patched_command(3, inject_fault(failing_ranks, "1 / 0"), *command, output)
    assert outcome.status in (1, 9)  # MPICH's launcher may report its own SIGKILL of the others
    assert outcome.err.count("division by zero") == 1
    assert "Traceback" not in outcome.err
    assert output.read_text() == "previous"


def test_sigkill_of_one_rank_aborts_job(command, write_file):
    output, patch = write_file("out.h5", "previous"), inject_fault([1], "os.kill(os.getpid(), 9)")
    assert run_patched_command(2, patch, *command, output).status != 0
    assert output.read_text() == "previous"


@pytest.mark.parametrize("signal_number", [signal.SIGUSR1, signal.SIGTERM])
def test_signal_to_one_rank_saves_checkpoint_and_stops_job(cli, command, tmp_path, signal_number):
    command += tmp_path / "out.h5", "--checkpoint", tmp_path / "checkpoint.h5"
    patch = inject_fault([1], f"os.kill(os.getpid(), {int(signal_number)})")
    outcome = run_patched_command(2, patch, *command)
    assert outcome.status == 1
    assert outcome.err.count("the same command resumes") == 1
    assert not (tmp_path / "out.h5").exists()
    resumed = json.loads(cli(*command, "--json").out)
    assert resumed["resumed_at"] == 1
    assert resumed["converged"]
