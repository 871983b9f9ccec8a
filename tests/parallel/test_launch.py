"""One process, with the environment variables that a launcher sets."""

import os
import subprocess
import sys

import pytest

NO_MPI_LIBRARY = {"MPI4PY_LIBMPI": "no-such-library"}


@pytest.fixture
def run_propagate(tmp_path, write_file):
    inputs = write_file("edges.tsv", "a\tb\n"), write_file("seeds.tsv", "a\tX\n")
    command = [sys.executable, "-m", "lexprop", "propagate", *inputs, "-o", tmp_path / "out.tsv"]
    return lambda env: subprocess.run(command, capture_output=True, text=True, env=os.environ | env)


def test_launch_of_slurm_tasks_without_pmi_exits_2(run_propagate, tmp_path):
    process = run_propagate({"SLURM_STEP_NUM_TASKS": "4"})
    assert process.returncode == 2
    assert "srun --mpi=pmi" in process.stderr
    assert not (tmp_path / "out.tsv").exists()


def test_launch_of_one_process_needs_no_mpi_library(run_propagate):
    assert run_propagate(NO_MPI_LIBRARY).returncode == 0


def test_launch_of_two_ranks_without_mpi_library_says_what_to_install(run_propagate):
    process = run_propagate(NO_MPI_LIBRARY | {"PMI_RANK": "0", "PMI_SIZE": "2"})
    assert process.returncode == 2
    assert "pip install" in process.stderr
