"""`device="cuda"`, against the CPU and the reference. `.ci/cuda` compiles it without a GPU."""

import json
import os
import signal
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from problems import assert_reaches_optimum, create_fixed_settings, solve_case, write_case
from reference import Case, create_chain_case, create_planted_case, create_random_case

from lexprop import Checkpoint, Settings
from lexprop.errors import StoppedBySignal
from lexprop.objective.models import MODELS, PENALISED_MODELS


def has_gpu():
    if find_spec("numba_cuda") is None:
        return False
    from numba import cuda

    return cuda.is_available()


pytestmark = pytest.mark.skipif(not has_gpu(), reason="needs a GPU and the cuda extra")


def assert_gpu_matches_cpu(case, model):
    """Compare after six sweeps, where a wrong step is still visible, and at convergence."""
    for max_iter, tolerance in ((6, 1e-4), (Settings.max_iter, 5e-3)):
        settings = create_fixed_settings(model, max_iter=max_iter)
        gpu_summary, gpu_measures = solve_case(case, replace(settings, device="cuda"))
        cpu_summary, cpu_measures = solve_case(case, settings)
        assert gpu_summary["objective"] == pytest.approx(cpu_summary["objective"], rel=1e-4)
        np.testing.assert_allclose(gpu_measures, cpu_measures, atol=tolerance)
    assert gpu_summary["converged"]


def create_hub_case(label_count, vertex_count=3000):
    """Create three hubs, two of them seeds, adjacent to all, a ninth and a third of the graph."""
    case = create_random_case(8, vertex_count, label_count)
    hubs = [*np.flatnonzero(case.is_seed)[:2], np.flatnonzero(~case.is_seed)[0]]
    hub_edges = [
        (hub, neighbour)
        for hub, stride in zip(hubs, (1, 9, 3), strict=True)
        for neighbour in range(0, vertex_count - 3, stride)
        if neighbour != hub
    ]
    endpoints = np.unique(np.vstack([case.endpoints, np.sort(hub_edges, axis=1)]), axis=0)
    weights = np.random.default_rng(0).uniform(0.1, 1, len(endpoints))
    return Case(endpoints, weights, case.seed_scores)


@pytest.mark.parametrize("model", PENALISED_MODELS)
def test_cuda_reaches_optimum(model):
    case = create_random_case(1, label_count=18, has_prior=True)
    parameters = {"mu": 0.2, "lam": 0.01, "prior_weight": 0.3, "counts": True}
    assert_reaches_optimum(case, model, device="cuda", **parameters)


@pytest.mark.parametrize("model", MODELS)
def test_cuda_with_hubs_matches_cpu(model):
    assert_gpu_matches_cpu(create_hub_case(70), model)


@pytest.mark.parametrize("model", ["ugf-l1", "ujsf-l12", "ngf-l2", "harmonic"])
@pytest.mark.parametrize("label_count", [2, 7, 1100])
def test_cuda_with_narrow_and_wide_rows_matches_cpu(model, label_count):
    assert_gpu_matches_cpu(create_hub_case(label_count, 1500), model)


def test_cuda_with_many_rows_per_tile_and_hubs_per_block_matches_cpu_reproducibly(monkeypatch):
    monkeypatch.setattr("lexprop.solvers.cuda.HUB_DEGREE", 10)
    case, settings = create_random_case(9, 100_000, 20), create_fixed_settings(device="cuda")
    assert_gpu_matches_cpu(case, settings.model)
    first_summary, first_measures = solve_case(case, settings)
    second_summary, second_measures = solve_case(case, settings)
    assert first_summary == second_summary
    np.testing.assert_array_equal(first_measures, second_measures)


def test_cuda_without_edges_matches_cpu():
    assert_gpu_matches_cpu(Case(np.zeros((0, 2), int), np.zeros(0), np.eye(3)), "ugf-l1")


def test_cuda_when_float32_stagnates_switches_to_float64():
    dtypes, settings = set(), Settings("ugf-ridge", mu=0.5, lam=0, tol=1e-8, device="cuda")
    summary, q = solve_case(
        create_chain_case(300), settings, watch=lambda state: dtypes.add(state.q.dtype.name)
    )
    assert summary["converged"]
    assert dtypes == {"float32", "float64"}
    np.testing.assert_allclose(q[:, 1], np.arange(1, 301) / 301, atol=1e-6)


def test_cuda_checkpoint_resumes_on_cpu(tmp_path):
    case, settings, path = create_random_case(0), create_fixed_settings(), tmp_path / "saved.h5"

    def send_signal(state):
        if state.iterations == 5:
            os.kill(os.getpid(), signal.SIGUSR1)

    with pytest.raises(StoppedBySignal), Checkpoint(path) as checkpoint:
        solve_case(case, replace(settings, device="cuda"), checkpoint=checkpoint, watch=send_signal)
    resumed, _ = solve_case(case, replace(settings, max_iter=5), checkpoint=Checkpoint(path))
    expected, _ = solve_case(case, replace(settings, max_iter=5))
    assert resumed["objective"] == pytest.approx(expected["objective"], rel=1e-5)


def test_cuda_tuning_selects_same_settings_as_cpu(cli, tmp_path):
    inputs = write_case(create_planted_case(0)[0], tmp_path)

    def select_parameters(command, device):
        output = json.loads(cli(*command, *inputs, "--json", "--device", device).out)
        best = output.get("best", output)
        return best["mu"], best["lambda"]

    for command in (["propagate", "-o", tmp_path / "result.h5"], ["tune"]):
        assert select_parameters(command, "cuda") == select_parameters(command, "cpu")
