"""An NVIDIA GPU as a `Device`: the same row kernels, on arrays that stay in its memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.typing.typeof import typeof

from lexprop.solvers.base import Device, Iterate, Problem, SolverState, Sweep
from lexprop_kernels.cuda import grid
from lexprop_kernels.cuda.tile import BLOCK_SIZE, LANES_PER_THREAD, TilePrototype
from lexprop_kernels.solvers.heavy_ball import FULL_SUPPORT, SweepStatistics

HUB_DEGREE = 256  # a vertex with more neighbours gets a cooperative block
_BLOCKS_PER_PROCESSOR = 4
_MIN_BLOCK_COUNT = 64  # in a row of the grid; numba warns about fewer
_SCRATCH_ROW_COUNT = 4


class CudaDevice(Device):
    def copy_values(self, values: Any, dtype: type) -> Any:
        copy = cuda.device_array(values.shape, dtype)
        copy.copy_to_device(values if values.dtype == dtype else np.asarray(values).astype(dtype))
        return copy

    def create_iterate(self, values: Any) -> Iterate:
        return Iterate(values, cuda.to_device(np.full(len(values), FULL_SUPPORT)))

    @contextmanager
    def transfer_state(self, state: SolverState) -> Iterator[None]:
        host, state.q = state.q, self.copy_values(state.q, state.q.dtype.type)
        yield
        # A copy to pages that are already mapped is several times faster.
        state.q = state.q.copy_to_host(host if host.dtype == state.q.dtype else None)

    def create_sweep(self, problem: Problem, values: Any) -> Sweep:
        dtype, kernel = values.dtype.type, getattr(grid, problem.grid_kernel_name)
        inputs = problem.build_kernel_input(dtype)
        plan = _create_plan(inputs.indptr, values, len(inputs.vector_prototype))
        inputs = type(inputs)(*(cuda.to_device(x) if type(x) is np.ndarray else x for x in inputs))
        inputs = inputs._replace(vector_prototype=TilePrototype(inputs.vector_prototype))
        block_count, tile_count, tile_size, _ = plan.label_blocks.shape
        dimensions = (block_count - plan.cooperative_block_count, 2), (tile_size, tile_count)
        launch = None

        def sweep(current: Iterate, old: Iterate, step: float, momentum: float) -> SweepStatistics:
            nonlocal launch
            arguments = plan, inputs, current, old, dtype(step), dtype(momentum)
            if launch is None:
                launch = grid.compile_kernel(kernel, tuple(map(typeof, arguments)))[dimensions]
            launch(*arguments)
            cuda.synchronize()
            return problem.compute_statistics(np.asarray(plan.sums).sum(axis=1).tolist())

        return sweep

    def get_memory_limits(self) -> tuple[float, int]:
        context = cuda.current_context()
        context.deallocations.clear()
        block_count = (_BLOCKS_PER_PROCESSOR + 1) * context.device.MULTIPROCESSOR_COUNT
        tile_count = max(block_count, 2 * _MIN_BLOCK_COUNT) * BLOCK_SIZE // (16 // LANES_PER_THREAD)
        return context.get_memory_info().free, tile_count * (_SCRATCH_ROW_COUNT + 1)


def _create_plan(indptr: np.ndarray, values: Any, lane_count: int) -> grid.LaunchPlan:
    is_hub = np.diff(indptr) > HUB_DEGREE
    hubs, other_rows = np.flatnonzero(is_hub), np.flatnonzero(~is_hub)
    tile_size, width = lane_count // LANES_PER_THREAD, values.shape[1]
    tile_count, processor_count = (
        BLOCK_SIZE // tile_size,
        cuda.get_current_device().MULTIPROCESSOR_COUNT,
    )
    useful_count = min(_BLOCKS_PER_PROCESSOR * processor_count, -(-len(other_rows) // tile_count))
    independent_count = max(useful_count, _MIN_BLOCK_COUNT)
    cooperative_count = min(len(hubs), processor_count, independent_count)
    shape = cooperative_count + independent_count, tile_count
    scratch = cuda.device_array((*shape, _SCRATCH_ROW_COUNT, 1, width), values.dtype)
    cuda.driver.device_memset(scratch, 0, scratch.nbytes)
    label_blocks = cuda.device_array((*shape, tile_size, width // lane_count), np.uint32)
    sums = cuda.mapped_array((grid.MAX_SUM_COUNT, shape[0]))  # host memory that kernels can write
    sums[:] = 0
    rows = cuda.to_device(hubs), cuda.to_device(other_rows)
    return grid.LaunchPlan(*rows, cooperative_count, scratch, label_blocks, sums)
