"""Join the job that a launcher started, and end all of it when one rank fails."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from lexprop.errors import InputError
from lexprop.parallel.world import World

# Where MPICH, Open MPI, PMIx and srun put a process's rank, and the job's size.
_RANK_VARIABLES = ("PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK")
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE")
_FAILURE_TIMEOUT_SECONDS = 2.0
_FAILED_TAG = 2


def _read_integer(*variables: str) -> int | None:
    return next((int(os.environ[v]) for v in variables if os.environ.get(v, "").isdecimal()), None)


def get_launcher_rank() -> int:
    """Return this process's rank from the environment, without loading MPI."""
    return _read_integer(*_RANK_VARIABLES, "SLURM_PROCID") or 0


def _load_mpi() -> Any:
    """Import mpi4py's MPI module without initialising it."""
    import mpi4py

    mpi4py.rc(initialize=False, finalize=True)
    try:
        from mpi4py import MPI
    except (RuntimeError, ImportError) as error:
        raise InputError(
            "mpi4py finds no MPI library to run several ranks with. Load your cluster's MPI "
            "module, or install one with: pip install mpich"
        ) from error
    return MPI


def get_srun_plugin() -> str:
    """Return the `--mpi` of srun that the site has set, or else that the installed MPI needs."""
    return os.environ.get("SLURM_MPI_TYPE") or _select_plugin(_load_mpi().get_vendor()[0])


def _select_plugin(vendor: str) -> str:
    return "pmix" if vendor == "Open MPI" else "pmi2"


def _create_split_job_error(process_count: int) -> InputError:
    vendor = _load_mpi().get_vendor()[0]
    remedy = "use the mpiexec that came with it"
    if "SLURM_STEP_NUM_TASKS" in os.environ:
        remedy = f"use srun --mpi={_select_plugin(vendor)}"
    return InputError(
        f"the launcher started {process_count} processes, but to {vendor} they are separate jobs, "
        f"which would all write the same output: {remedy}"
    )


class Job:
    """The processes that `mpiexec` or `srun` started together, or just this one."""

    def __init__(self, threads: int | None = None) -> None:
        expected_size = _read_integer(*_SIZE_VARIABLES, "SLURM_STEP_NUM_TASKS")
        has_rank = _read_integer(*_RANK_VARIABLES) is not None
        if expected_size == 1 or (expected_size is None and not has_rank):
            self.world = World(threads=threads)
            return
        if expected_size and not has_rank and "SLURM_MPI_TYPE" not in os.environ:
            raise _create_split_job_error(
                expected_size
            )  # now, since Open MPI would abort with a page of text
        mpi = _load_mpi()
        if not mpi.Is_initialized():
            mpi.Init_thread(mpi.THREAD_FUNNELED)
        if expected_size is not None and expected_size > mpi.COMM_WORLD.size:
            raise _create_split_job_error(expected_size)
        self.world = World(mpi.COMM_WORLD, threads)
        self._failure_comm = mpi.COMM_WORLD.Dup()

    def report_failure(self, report: Callable[[], None], status: int) -> None:
        """Call `report` on the first rank that failed, and leave no rank waiting.

        Returns if every rank failed. Otherwise the others are blocked, and the job is aborted.
        """
        world = self.world
        if world.size > 1:
            barrier, deadline = (
                self._failure_comm.Ibarrier(),
                time.monotonic() + _FAILURE_TIMEOUT_SECONDS,
            )
            while not barrier.Test():
                if time.monotonic() > deadline:
                    self._abort(report, status)
                time.sleep(0.005)
        if world.rank == 0:
            report()
        if world.size > 1:  # a launcher may kill rank 0 as soon as another rank exits
            self._failure_comm.Barrier()

    def _abort(self, report: Callable[[], None], status: int) -> None:
        for rank in range(self.world.rank + 1, self.world.size):
            self._failure_comm.isend(None, rank, _FAILED_TAG)
        deadline = time.monotonic() + 0.3
        while time.monotonic() < deadline:
            if self._failure_comm.iprobe(tag=_FAILED_TAG):
                time.sleep(10 * _FAILURE_TIMEOUT_SECONDS)  # a lower rank reports, and ends this one
            time.sleep(0.01)
        report()
        time.sleep(0.2)  # an abort can kill the launcher before it forwards the message
        with suppress(OSError):  # MPI would add a message of its own
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        self._failure_comm.Abort(status)
