"""Grid kernels, which assign rows to tiles, call a row kernel and reduce its sums.

A row goes to the same tile in every sweep, and no sum is atomic, so runs are reproducible.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from lexprop_kernels.cuda.tile import BLOCK_SIZE, is_cooperative_block
from lexprop_kernels.jit import hash_sources
from lexprop_kernels.objective.rows import Objective, Scratch
from lexprop_kernels.solvers.heavy_ball import sweep_rows
from lexprop_kernels.solvers.jacobi import LinearSystem, relax_rows

MAX_SUM_COUNT = 6
COMPILE_OPTIONS = {"launch_bounds": (BLOCK_SIZE, 2)}


class LaunchPlan(NamedTuple):
    """The grid has two rows: cooperative blocks for the hubs, then blocks of independent tiles."""

    hubs: np.ndarray
    other_rows: np.ndarray
    cooperative_block_count: int  # these come first in the arrays below
    scratch: np.ndarray  # block, tile, scratch row, 1, label
    label_blocks: np.ndarray  # block, tile, thread, block of labels
    sums: np.ndarray  # sum, block


@cuda.jit(device=True, forceinline=True)
def _get_block_and_rows(plan: LaunchPlan) -> tuple[int, np.ndarray]:
    block, offset = cuda.blockIdx.x + 0, plan.cooperative_block_count
    if is_cooperative_block():
        return block, plan.hubs[block::offset]
    first = block * cuda.blockDim.y + cuda.threadIdx.y
    return block + offset, plan.other_rows[first :: cuda.gridDim.x * cuda.blockDim.y]


@cuda.jit(device=True, forceinline=True)
def _reduce_sums(plan: LaunchPlan, block: int, sums: tuple[float, ...]) -> None:
    """Sum over a block's tiles. In a cooperative block, every tile already has the total."""
    partials = cuda.shared.array((MAX_SUM_COUNT, BLOCK_SIZE), np.float64)
    is_first_thread, tile = cuda.threadIdx.x == 0, cuda.threadIdx.y
    tile_count = 1 if is_cooperative_block() else cuda.blockDim.y
    if is_first_thread:
        for n in range(len(sums)):
            partials[n, tile] = sums[n]
    cuda.syncthreads()
    if is_first_thread and tile < len(sums):
        total = 0.0
        for other_tile in range(tile_count):
            total += partials[tile, other_tile]
        plan.sums[tile, block] = total


def sweep_grid(
    plan: LaunchPlan, f: Objective, q: Any, old: Any, step: float, momentum: float
) -> None:
    if is_cooperative_block() and cuda.blockIdx.x >= plan.cooperative_block_count:
        return
    block, rows = _get_block_and_rows(plan)
    work = plan.scratch[block, cuda.threadIdx.y]
    label_blocks = plan.label_blocks[block, cuda.threadIdx.y, cuda.threadIdx.x]
    scratch = Scratch(work[0], work[1], work[2], work[3], label_blocks)
    sums = sweep_rows(f, q[0], old[0], q[1], old[1], rows, scratch, step, momentum)
    _reduce_sums(plan, block, sums)


def relax_grid(
    plan: LaunchPlan, s: LinearSystem, x: Any, old: Any, step: float, momentum: float
) -> None:
    if is_cooperative_block() and cuda.blockIdx.x >= plan.cooperative_block_count:
        return
    block, rows = _get_block_and_rows(plan)
    rhs_row = plan.scratch[block, cuda.threadIdx.y, 0]
    _reduce_sums(plan, block, relax_rows(s, x[0], old[0], rows, rhs_row, step, momentum))


@cache
def compile_kernel(function: Callable[..., None], signature: tuple[Any, ...]) -> Any:
    """Compile `function` for one signature, so that a launch needs no type dispatch."""
    # Numba names cache files by the function, so the name must include the whole cache key.
    key = repr((signature, hash_sources(function), COMPILE_OPTIONS))
    renamed = FunctionType(function.__code__, function.__globals__)
    renamed.__qualname__ += f"_{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    try:
        return cuda.jit(signature, cache=True, **COMPILE_OPTIONS)(renamed)
    except RuntimeError, OSError:  # the cache is not writable
        return cuda.jit(signature, **COMPILE_OPTIONS)(renamed)
