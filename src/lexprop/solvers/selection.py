"""The tables of solvers and devices. They are imported on use, so that `--help` needs no numba."""

from __future__ import annotations

from collections.abc import Callable
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from lexprop.errors import InputError, format_parameter
from lexprop.objective.models import Model, get_model
from lexprop.parallel.world import World

if TYPE_CHECKING:
    from lexprop.solvers.base import Device, Solver

DEVICES = {"cpu": "base:Device", "cuda": "cuda:CudaDevice"}


class SolverEntry(NamedTuple):
    name: str
    class_path: str
    supports: Callable[[Model], bool]
    devices: tuple[str, ...] = tuple(DEVICES)


# The first entry that matches is used.
_SOLVERS = (
    SolverEntry("auto", "conjugate_gradients:JacobiPcgSolver", lambda model: model.is_linear),
    SolverEntry("auto", "heavy_ball:HeavyBallSolver", lambda model: True),
    SolverEntry(
        "lbfgsb", "lbfgsb:LbfgsbSolver", lambda m: not (m.is_linear or m.is_simplex), ("cpu",)
    ),
)
SOLVER_NAMES = tuple(dict.fromkeys(entry.name for entry in _SOLVERS))


def find_solver_entry(name: str, model_name: str, device: str) -> SolverEntry:
    """Return the entry for these settings, or raise an error that says which is at fault."""
    for parameter, value, choices in (("solver", name, SOLVER_NAMES), ("device", device, DEVICES)):
        if value not in choices:
            raise InputError(f"the {parameter} must be one of {', '.join(choices)}, not {value!r}")
    model, remedy = get_model(model_name), f"use {format_parameter('solver', 'auto')}"
    entries = [entry for entry in _SOLVERS if entry.name == name and entry.supports(model)]
    if not entries:
        raise InputError(f"the solver {name} does not support the model {model_name}: {remedy}")
    if not (entries := [entry for entry in entries if device in entry.devices]):
        raise InputError(f"the solver {name} does not run on the device {device}: {remedy}")
    return entries[0]


def select_solver(name: str, model_name: str, device: str) -> Solver:
    entry = find_solver_entry(name, model_name, device)
    return resolve_name(f"lexprop.solvers.{entry.class_path}")(create_device(device))


def create_device(name: str) -> Device:
    return resolve_name(f"lexprop.solvers.{DEVICES[name]}")()


def check_device(name: str, world: World) -> None:
    """Refuse a device that this job cannot use. Nothing of CUDA's is imported for the CPU."""
    if name == "cpu":
        return
    cuda_option, cpu_option = format_parameter("device", name), format_parameter("device", "cpu")
    if world.size > 1:
        raise InputError(
            f"{cuda_option} runs in one process, not on {world.size} ranks: "
            f"start it without mpiexec, or use {cpu_option}"
        )
    if find_spec("numba_cuda") is None:
        raise InputError(f'{cuda_option} needs an extra: in the repository, pip install ".[cuda]"')
    from numba import cuda

    if not cuda.is_available():
        raise InputError(
            f"{cuda_option} finds no NVIDIA GPU, driver or compiler library "
            f"(`numba -s` says which); use {cpu_option}"
        )
