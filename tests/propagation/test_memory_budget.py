"""Solving the labels in batches, and the errors for jobs that do not fit in memory."""

from dataclasses import replace

import numpy as np
import pytest
from problems import create_fixed_settings, estimate_case_bytes, solve_case, write_case
from reference import create_random_case

from lexprop import InputError, Settings, World, propagate
from lexprop.parallel.local_graph import LocalGraph
from lexprop.propagation.memory_budget import MemoryBudget, select_batch_size

GPU_BYTES_FOR_200_LABELS = 2 * 8 * 1000 * 200  # two float64 iterates of 1,000 vertices


def select_gpu_batch_size(model, gpu_bytes):
    graph = LocalGraph(create_random_case(0, vertex_count=1000).graph, World())
    return select_batch_size(graph, 600, 0, Settings(model), MemoryBudget(2**40, gpu_bytes))


@pytest.mark.parametrize(
    "model", ["ugf-l1", "ugf-l2", "ujsf-ridge", "harmonic", "spreading", "mad"]
)
def test_label_batches_match_unbatched_solve(tmp_path, model):
    case, settings = create_random_case(0, 120, label_count=45), create_fixed_settings(model)
    expected_summary, expected_measures = solve_case(case, settings)
    settings, widths = replace(settings, memory=estimate_case_bytes(case, 16)), set()
    summary, q = solve_case(
        case, settings, scratch=tmp_path, watch=lambda state: widths.add(state.q.shape[1])
    )
    assert widths == {16}
    assert summary["objective"] == pytest.approx(expected_summary["objective"], rel=1e-5)
    np.testing.assert_allclose(q, expected_measures, atol=1e-3)
    assert list(tmp_path.iterdir()) == []


def test_label_batches_in_tuning_match_unbatched_scores():
    case = create_random_case(0, vertex_count=150, label_count=20)
    unbatched, batched = (
        propagate(case.graph, case.seeds, Settings(mu=0.1, memory=memory)).tuning.trials[0]
        for memory in (None, estimate_case_bytes(case, 16))
    )
    assert batched.prauc == pytest.approx(unbatched.prauc, abs=5e-3)


@pytest.mark.parametrize("model", ["ugf-l12", "ngf-l2"])
def test_non_separable_model_over_budget_raises_with_estimate(model):
    case = create_random_case(0, label_count=45)
    with pytest.raises(InputError, match=r"40 vertices × 45 labels .* about \d+ MiB .*ugf-l1"):
        solve_case(case, Settings(model, memory=estimate_case_bytes(case, 16)))


@pytest.mark.parametrize(("gpu_bytes", "expected"), [(2**30, 600), (GPU_BYTES_FOR_200_LABELS, 128)])
def test_select_batch_size_fits_gpu_budget(gpu_bytes, expected):
    assert select_gpu_batch_size("ugf-l1", gpu_bytes) == expected


def test_non_separable_model_over_gpu_budget_raises():
    with pytest.raises(InputError, match=r"on the GPU, .* has 3 MiB: use a model that"):
        select_gpu_batch_size("ugf-l12", GPU_BYTES_FOR_200_LABELS)


def test_memory_budget_defaults_to_slurm_allocation(cli, tmp_path, monkeypatch):
    command = "propagate", *write_case(create_random_case(0), tmp_path), "-o", tmp_path / "out.h5"
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "20")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "3")
    assert "the job has 60 MiB" in cli(*command, status=2).err
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "70")
    assert "the job has 70 MiB" in cli(*command, status=2).err
    cli(*command, "--memory", "1G")
