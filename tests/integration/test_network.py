"""Two ranks in separate network namespaces, joined by TCP. It needs the `mpich` wheel."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import launch_ranks, wait_for_process
from problems import read_measures, write_case
from reference import create_random_case

pytestmark = pytest.mark.network
TCP_ONLY = {"MPIR_CVAR_NOLOCAL": "1", "UCX_TLS": "tcp,self", "UCX_NET_DEVICES": "veth0"}


def run_ip(command):
    return subprocess.run(["ip", *command.split()], check=True, capture_output=True).stdout


@pytest.fixture
def namespaces():
    names = [f"lexprop-{os.getpid()}-{suffix}" for suffix in "ab"]
    try:
        for name in names:
            run_ip(f"netns add {name}")
        run_ip(f"link add veth0 netns {names[0]} type veth peer veth0 netns {names[1]}")
        for host_id, name in enumerate(names, 1):
            run_ip(f"-n {name} address add 192.0.2.{host_id}/30 dev veth0")
            run_ip(f"-n {name} link set veth0 up")
            run_ip(f"-n {name} link set lo up")
        # UCX ignores a link until the kernel reports it as up, which takes up to a second.
        deadline = time.monotonic() + 10
        while not all(b"state UP" in run_ip(f"-n {name} link show veth0") for name in names):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_propagate_over_tcp_matches_one_process(cli, tmp_path, namespaces):
    case, output = create_random_case(0, vertex_count=2000), tmp_path / "out.h5"
    options = "--mu", 0.3, "--lambda", 1e-3, "--json", "-o", output
    command = "propagate", *write_case(case, tmp_path), *options
    cli(*command)
    expected = read_measures(case, output)
    program = sys.executable, "-m", "lexprop", *command
    first, second = (("ip", "netns", "exec", name, *program) for name in namespaces)
    process = launch_ranks(1, *first, ":", "-n", 1, *second, env=TCP_ONLY)
    outcome = wait_for_process(process, timeout=60)
    assert outcome.status == 0, outcome.err

    summary = json.loads(outcome.out)
    (link,) = json.loads(run_ip(f"-json -stats -n {namespaces[0]} link show veth0"))
    assert summary["ranks"] == 2
    assert link["stats64"]["rx"]["bytes"] > summary["iterations"] * 500 * 64  # 500 ghosts or more
    np.testing.assert_allclose(read_measures(case, output), expected, atol=1e-5)
