"""A run that is killed, or whose write fails, leaves the previous files intact."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import run_patched_command
from problems import read_measures, write_case
from reference import create_chain_case, create_random_case

# The limit is set after MPI has started, since that maps large files of its own.
LIMIT_FILE_SIZE = """
import resource
from mpi4py import MPI
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
"""


def test_sigkill_at_random_times_keeps_output_and_checkpoint(cli, tmp_path):
    case, output, checkpoint = create_chain_case(400), tmp_path / "out.h5", tmp_path / "saved.h5"
    command = "propagate", *write_case(case, tmp_path), "--mu", 0.5, "--lambda", 0, "-o", output
    cli(*command)
    original_bytes, expected = output.read_bytes(), read_measures(case, output)
    command += "--checkpoint", checkpoint, "--json"
    # It saves after every sweep, so that most signals arrive during a write.
    arguments = [sys.executable, "-m", "lexprop", *map(str, command), "--checkpoint-every", "0"]
    for delay in np.random.default_rng(0).uniform(0, 0.05, 20):
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
            assert "400 vertices" in process.stderr.readline()
            while not checkpoint.exists() and process.poll() is None:
                time.sleep(0.001)
            time.sleep(delay)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        assert output.read_bytes() == original_bytes
    resumed = json.loads(cli(*command).out)
    assert resumed["converged"]
    assert resumed["resumed_at"] > 0
    np.testing.assert_allclose(read_measures(case, output), expected, atol=1e-3)


@pytest.mark.parametrize("failing_file", ["out.h5", "out.tsv", "checkpoint.h5"])
def test_failed_write_under_mpi_prints_one_error_and_changes_no_file(cli, tmp_path, failing_file):
    inputs = write_case(create_random_case(0, vertex_count=500), tmp_path)
    command = "propagate", *inputs, "--mu", 0.5, "--lambda", 0
    if failing_file == "checkpoint.h5":
        command += "-o", tmp_path / "out.h5", "--checkpoint", tmp_path / failing_file
    else:
        command += "-o", tmp_path / failing_file
    cli(*command, "--max-iter", 2)
    expected = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outcome = run_patched_command(2, LIMIT_FILE_SIZE, *command)
    assert outcome.status == 1
    assert outcome.err.count("error:") == 1
    assert outcome.err.count(f"{failing_file}: File too large") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == expected
