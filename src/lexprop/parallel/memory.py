"""The memory that is available to the job on this node."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from lexprop.errors import InputError
from lexprop.formatting import format_bytes

_CGROUPS = Path("/sys/fs/cgroup")


def read_cgroup_limit(
    membership: Path = Path("/proc/self/cgroup"), root: Path = _CGROUPS
) -> int | None:
    """Return the lowest memory limit of this process's control group or its ancestors."""
    limits = []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            mount, name = root, "memory.max"
        elif "memory" in controllers.split(","):
            mount, name = root / "memory", "memory.limit_in_bytes"
        else:
            continue
        relative = Path(group.lstrip("/"))
        for directory in (relative, *relative.parents):
            with suppress(OSError, ValueError):  # not mounted here, or "max"
                limits.append(int((mount / directory / name).read_text()))
    return min(limits, default=None)


def get_slurm_limit() -> int | None:
    """Return the job's allocation on this node. SLURM's variables are in MiB, and 0 means all."""
    per_node, per_cpu, cpus = (
        int(os.environ.get(f"SLURM_{name}", 0))
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    return (per_node or per_cpu * cpus) * 2**20 or None


def get_available_bytes() -> int:
    """Return the free bytes for all of this node's ranks, within the cgroup and SLURM limits."""
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    return min(limit for limit in (free, read_cgroup_limit(), get_slurm_limit()) if limit)


def check_memory(subject: str, required_bytes: float, budget: float, remedy: str) -> None:
    """Refuse a job whose estimate exceeds `budget`. `subject` is a plural noun phrase."""
    if required_bytes > budget:
        raise InputError(
            f"{subject} need about {format_bytes(required_bytes)} of memory, and the job has "
            f"{format_bytes(budget)}: {remedy}"
        )
