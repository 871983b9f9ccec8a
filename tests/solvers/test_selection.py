"""The errors for solvers and devices that cannot be used. None of these tests needs a GPU."""

import pytest
from problems import solve_case
from reference import create_random_case

from lexprop import InputError, Settings, World
from lexprop.solvers import selection


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "ngf-l2", "solver": "lbfgsb"}, "does not support the model"),
        ({"solver": "lbfgsb", "device": "cuda"}, "does not run on the device cuda"),
        ({"device": "gpu"}, "cpu, cuda"),
    ],
)
def test_settings_with_unsupported_solver_or_device_raise(options, message):
    with pytest.raises(InputError, match=message):
        Settings(**options)


@pytest.mark.parametrize(
    "command", [["propagate", "-o", "out.h5"], ["expand", "-o", "out.h5"], ["tune"]]
)
def test_cuda_without_extra_fails_before_reading_files(cli, monkeypatch, command):
    monkeypatch.setattr(selection, "find_spec", lambda name: None)
    assert ".[cuda]" in cli(*command, "absent", "absent", "--device", "cuda", status=2).err


def test_cuda_without_gpu_raises(monkeypatch):
    monkeypatch.setattr(selection, "find_spec", lambda name: True)
    monkeypatch.setattr("numba.cuda.is_available", lambda: False)
    with pytest.raises(InputError, match="no NVIDIA GPU"):
        solve_case(create_random_case(0), Settings(device="cuda"))


def test_cuda_on_several_ranks_raises():
    world = World()
    world.size = 2
    with pytest.raises(InputError, match="not on 2 ranks"):
        selection.check_device("cuda", world)
