"""Submit every script in slurm/, unedited, to the configured SLURM cluster."""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import PATH
from problems import read_measures, write_case
from reference import create_chain_case, create_planted_case

pytestmark = pytest.mark.slurm
SCRIPTS = Path(__file__).parents[2] / "slurm"
TIMEOUT_SECONDS = float(os.environ.get("LEXPROP_SLURM_SECONDS", 240))  # raise it for a busy queue


@pytest.fixture(autouse=True)
def job_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where SLURM writes the logs
    monkeypatch.setenv("PATH", PATH)


def run_command(*command, status=0):
    arguments = list(map(str, command))
    process = subprocess.run(arguments, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert process.returncode == status, process.stderr + read_logs()
    return process


def read_logs():
    return "".join(path.read_text() for path in sorted(Path().glob("slurm-*.out")))


def read_summaries():
    return [json.loads(line) for line in read_logs().splitlines() if line.startswith("{")]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, read_logs()
        time.sleep(0.05)


def test_propagate_script_after_signal_requeues_and_resumes(tmp_path):
    case = create_chain_case(1000)
    output, checkpoint = tmp_path / "out.h5", tmp_path / "out.h5.checkpoint"
    options = "--mu", 0.5, "--lambda", 0, "--checkpoint-every", 0.2, "--json"
    command = SCRIPTS / "propagate.sbatch", *write_case(case, tmp_path), output, *options
    job_id = run_command("sbatch", "--parsable", *command).stdout.strip().split(";")[0]
    wait_until(checkpoint.exists)
    run_command("scancel", "--batch", "--signal=USR1", job_id)  # as before the time limit
    wait_until(lambda: "Restarts=1" in run_command("scontrol", "show", "job", job_id).stdout)
    assert not output.exists()
    wait_until(lambda: output.exists() and not checkpoint.exists())

    (summary,) = read_summaries()
    assert summary["ranks"] == 4
    assert summary["converged"]
    assert summary["resumed_at"] > 0
    expected = np.arange(1, 1001) / 1001
    np.testing.assert_allclose(read_measures(case, output)[:, 1], expected, atol=1e-3)


def test_tune_script_selects_same_settings_as_whole_grid(cli, tmp_path):
    inputs, best = write_case(create_planted_case(0)[0], tmp_path), tmp_path / "with space/best"
    grid = "--mu", 0.01, 0.1, 1, "--lambda", 1e-4, 0.1, "--tol", 1e-5
    expected = cli("tune", *inputs, *grid).out
    run_command(SCRIPTS / "tune.sh", *inputs, best.parent, *grid)
    wait_until(best.exists)
    assert f"held-out vertices: {best.read_text()}" in expected


def test_scaling_script_times_each_rank_count(tmp_path):
    inputs, times = write_case(create_planted_case(0)[0], tmp_path), tmp_path / "times.tsv"
    options = "--mu", 0.1, "--lambda", 0, "--json"
    run_command("sbatch", SCRIPTS / "scaling.sbatch", *inputs, times, *options)
    wait_until(times.exists)
    rows = [line.split("\t") for line in times.read_text().splitlines()[1:]]
    assert [int(rank_count) for rank_count, seconds in rows if float(seconds) > 0] == [1, 2, 4]
    assert [summary["ranks"] for summary in read_summaries() if summary["converged"]] == [1, 2, 4]


def test_srun_without_pmi_exits_2(tmp_path):
    command = "lexprop", "propagate", *write_case(create_chain_case(5), tmp_path), "-o", "out.h5"
    process = run_command("srun", "--mpi=none", "--ntasks=2", *command, status=2)
    assert process.stderr.count("use srun --mpi=pmi") == 1
    assert not (tmp_path / "out.h5").exists()
