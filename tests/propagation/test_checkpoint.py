import json
import os
import signal
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from problems import FIXED_OPTIONS, create_fixed_settings, read_measures, solve_case, write_case
from reference import create_planted_case, create_random_case

from lexprop import Checkpoint, InputError, propagate
from lexprop.errors import StoppedBySignal
from lexprop.propagation import measures, memory_budget
from lexprop.propagation.validation import Validation


def send_stop_signal():
    os.kill(os.getpid(), signal.SIGUSR1)


@pytest.mark.parametrize(("first_ranks", "second_ranks"), [(3, None), (None, 2)])
def test_checkpoint_resumes_on_different_rank_count(cli, tmp_path, first_ranks, second_ranks):
    case, output = create_random_case(0, vertex_count=101, has_prior=True), tmp_path / "out.h5"
    options = *FIXED_OPTIONS, "--prior-weight", 0.01, "--model", "ujsf-l12", "--json"
    command = "propagate", *write_case(case, tmp_path), *options, "-o", output
    assert json.loads(cli(*command).out)["resumed_at"] == 0
    expected = read_measures(case, output)
    command += "--checkpoint", tmp_path / "checkpoint.h5"
    assert "not converged" in cli(*command, "--max-iter", 7, ranks=first_ranks).err
    resumed = json.loads(cli(*command, ranks=second_ranks).out)
    assert resumed["resumed_at"] == 7
    assert resumed["converged"]
    np.testing.assert_allclose(read_measures(case, output), expected, atol=1e-3)


@pytest.mark.parametrize("solver", ["auto", "lbfgsb"])
def test_checkpoint_after_exception_resumes_from_periodic_save(tmp_path, solver):
    case, path = create_random_case(0), tmp_path / "checkpoint.h5"
    settings = create_fixed_settings(solver=solver)

    def fail_at_iteration_six(state):
        if state.iterations == 6:
            raise MemoryError

    with pytest.raises(MemoryError):
        solve_case(case, settings, checkpoint=Checkpoint(path, 0), watch=fail_at_iteration_six)
    resumed = propagate(case.graph, case.seeds, settings, checkpoint=Checkpoint(path))
    minimum = case.minimise_objective(settings.model, **settings.parameters)
    assert resumed.resumed_at == 5
    assert resumed.summary["objective"] == pytest.approx(minimum, rel=1e-4)


@pytest.mark.parametrize("model", ["spreading", "poisson"])
def test_checkpoint_of_linear_model_resumes(tmp_path, model):
    case, _ = create_planted_case(0, vertex_count=300, seed_count=30)
    settings, path = create_fixed_settings(model), tmp_path / "checkpoint.h5"
    stopped, _ = solve_case(case, replace(settings, max_iter=5), checkpoint=Checkpoint(path))
    assert not stopped["converged"]
    resumed = propagate(case.graph, case.seeds, settings, checkpoint=Checkpoint(path))
    _, expected = solve_case(case, settings)
    assert resumed.resumed_at == 5
    np.testing.assert_allclose(case.get_measures(resumed.result()), expected, atol=1e-3)


def test_checkpoint_with_label_batches_keeps_finished_batches(tmp_path, monkeypatch):
    case, settings = create_random_case(0, label_count=40), create_fixed_settings()
    expected_summary, expected_measures = solve_case(case, settings)
    monkeypatch.setattr(memory_budget, "_MAX_UNBATCHED_LABEL_COUNT", 16)
    monkeypatch.setattr(memory_budget, "_BATCH_SIZES", (16, 8, 4))
    monkeypatch.setattr(measures, "CHUNK_ENTRY_COUNT", 500)
    iterations = []

    def stop_periodically(state):
        iterations.append(state.iterations)
        if len(iterations) % 13 == 0:  # too often for any one run to finish
            send_stop_signal()

    for _ in range(30):
        with suppress(StoppedBySignal), Checkpoint(tmp_path / "checkpoint.h5") as checkpoint:
            solution = propagate(
                case.graph, case.seeds, settings, checkpoint=checkpoint, watch=stop_periodically
            )
            break
    assert 3 <= iterations.count(0) <= 6  # each of the three batches starts at most twice
    assert solution.resumed_at > 0
    assert solution.summary["objective"] == pytest.approx(expected_summary["objective"], rel=1e-5)
    np.testing.assert_allclose(case.get_measures(solution.result()), expected_measures, atol=1e-3)


def test_checkpoint_during_tuning_resumes_after_last_finished_trial(tmp_path, monkeypatch):
    case, path = create_planted_case(0)[0], tmp_path / "checkpoint.h5"
    uninterrupted = propagate(case.graph, case.seeds).tuning
    original_run_trial, call_count = Validation.run_trial, 0

    def stop_in_fourth_trial(*arguments):
        nonlocal call_count
        call_count += 1
        if call_count == 4:
            send_stop_signal()
        return original_run_trial(*arguments)

    monkeypatch.setattr(Validation, "run_trial", stop_in_fourth_trial)
    with pytest.raises(StoppedBySignal), Checkpoint(path) as checkpoint:
        propagate(case.graph, case.seeds, checkpoint=checkpoint)
    resumed = propagate(case.graph, case.seeds, checkpoint=Checkpoint(path)).tuning
    assert resumed.trials[:3] == uninterrupted.trials[:3]
    assert call_count == len(resumed.trials) + 1


@pytest.mark.parametrize("change", ["graph", "seeds", "prior", "mu", "lam", "model"])
def test_checkpoint_of_different_job_raises_and_is_unchanged(tmp_path, change):
    case, path = create_random_case(0, has_prior=True), tmp_path / "checkpoint.h5"
    settings = create_fixed_settings(prior_weight=0.1, max_iter=2)
    solve_case(case, settings, checkpoint=Checkpoint(path))
    original_bytes = path.read_bytes()
    case.weights[-1] *= 1 + 1e-9 * (change == "graph")
    case.seed_scores[-1, 0] = change == "seeds"
    case.prior[:, 0] += change == "prior"
    if change in (new_values := {"mu": 1, "lam": 0, "model": "ugf-l2"}):
        settings = replace(settings, **{change: new_values[change]})
    with pytest.raises(InputError, match=rf"differs in: {change}\)"):
        solve_case(case, settings, checkpoint=Checkpoint(path))
    assert path.read_bytes() == original_bytes


def test_checkpoint_that_is_truncated_or_another_file_exits_2(cli, tmp_path):
    graph, seeds = write_case(create_random_case(0), tmp_path)
    output, checkpoint = tmp_path / "out.h5", tmp_path / "checkpoint.h5"
    command = "propagate", graph, seeds, "-o", output, "--checkpoint"
    cli(*command, checkpoint)
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert "truncated" in cli(*command, checkpoint, status=2).err
    assert "holds a graph" in cli(*command, graph, status=2).err
    assert "different paths" in cli(*command, output, status=2).err
