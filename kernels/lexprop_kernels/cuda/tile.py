"""A `SimdVector` on a GPU: a tile of adjacent threads, each with four lanes.

A tile's threads take the same branches, and read a row in coalesced 16-byte loads. Each tile has
its own rows, except in a cooperative block, whose tiles all work on one hub: they split its edges,
reduce their sums, and then all compute and store the same values.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import cuda, from_dtype, typeof, types
from numba.cuda.typing.typeof import typeof_impl
from numba.extending import models, register_model

from lexprop_kernels.objective.terms import Strategy
from lexprop_kernels.simd.vector import (
    Emit,
    SimdVectorModel,
    SimdVectorType,
    broadcast,
    load,
    store,
)

BLOCK_SIZE = 256  # threads: threadIdx.x counts those of a tile, and threadIdx.y the tiles
LANES_PER_THREAD = 4


@cuda.jit(device=True, forceinline=True)
def is_cooperative_block() -> bool:
    return cuda.blockIdx.y == 0  # these blocks start first, and take longest


class TileVectorType(SimdVectorType):
    alignment = 4 * LANES_PER_THREAD

    def __init__(self, dtype: types.Float, tile_size: int, width: int = LANES_PER_THREAD) -> None:
        super().__init__(dtype, width)
        self.tile_size = tile_size
        self.name += f"x{tile_size}"

    def get_float64_type(self) -> SimdVectorType:
        return TileVectorType(types.float64, self.tile_size, 1)

    def get_thread_column(self, context: Any, builder: Any, column: ir.Value) -> ir.Value:
        return context.compile_internal(
            builder, _get_thread_column, types.intp(types.intp), [column]
        )

    def reduce_threads(
        self, context: Any, builder: Any, value: ir.Value, combine: Emit
    ) -> ir.Value:
        tile_size, signature = self.tile_size, self.dtype(self.dtype, types.intp)

        def read_thread(value: float, thread: int) -> float:
            first = cuda.laneid & -tile_size
            return cuda.shfl_sync(((1 << tile_size) - 1) << first, value, first + thread)

        def read_partner(value: float, xor_mask: int) -> float:
            first = cuda.laneid & -tile_size
            return cuda.shfl_xor_sync(((1 << tile_size) - 1) << first, value, xor_mask)

        def emit_shuffle(function: Callable[[float, int], float], operand: int) -> ir.Value:
            arguments = [value, context.get_constant(types.intp, operand)]
            return context.compile_internal(builder, function, signature, arguments)

        self.synchronise(context, builder)  # what follows may store a scalar
        for level in range(tile_size.bit_length() - 1):
            value = combine(builder, value, emit_shuffle(read_partner, 1 << level))
        return emit_shuffle(read_thread, 0)  # the same bits, even with NaN, so the same branches

    def synchronise(self, context: Any, builder: Any) -> None:
        context.compile_internal(builder, _synchronise_block, types.none(), [])

    def prefetch_vector(self) -> Callable[..., None]:
        return lambda array, row, column, like: None  # other warps hide the latency

    def store_scalar(self) -> Callable[..., None]:
        tile_size = self.tile_size

        def store_scalar(array: Any, row: int, column: int, value: float, like: Any) -> None:
            if column // LANES_PER_THREAD % tile_size == cuda.threadIdx.x:
                array[row, column] = value

        return store_scalar

    def get_thread_edge_range(self) -> Callable[..., Any]:
        tile_count = np.uint64(BLOCK_SIZE // self.tile_size)

        def get_thread_edge_range(first: Any, last: Any, like: Any) -> tuple[Any, Any]:
            if not is_cooperative_block():
                return first, last
            count, tile = last - first, np.uint64(cuda.threadIdx.y)
            return first + count * tile // tile_count, first + (count * tile + count) // tile_count

        return get_thread_edge_range

    def reduce_across_block(self) -> Callable[..., Any]:
        shape, dtype = (BLOCK_SIZE // self.tile_size, LANES_PER_THREAD * self.tile_size), self.dtype

        def reduce_across_block(vector: Any) -> Any:
            if is_cooperative_block():
                partials = cuda.shared.array(shape, dtype, alignment=16)
                store(partials, cuda.threadIdx.y, 0, vector)
                cuda.syncthreads()
                vector = broadcast(vector, 0)
                for tile in range(cuda.blockDim.y):
                    vector += load(partials, tile, 0, vector)
            return vector

        return reduce_across_block

    def reduce_bits_across_block(self) -> Callable[..., Any]:
        tile_count = BLOCK_SIZE // self.tile_size

        def reduce_bits_across_block(bits: Any, like: Any) -> Any:
            if is_cooperative_block():
                partials = cuda.shared.array(tile_count, np.int64)
                cuda.syncthreads()
                partials[cuda.threadIdx.y] = bits
                cuda.syncthreads()
                for tile in range(cuda.blockDim.y):
                    bits |= partials[tile]
            return bits

        return reduce_bits_across_block


def _get_thread_column(column: int) -> int:
    return column + LANES_PER_THREAD * cuda.threadIdx.x


def _synchronise_block() -> None:
    if is_cooperative_block():
        cuda.syncthreads()


class TilePrototype(tuple[Any, ...]):
    """A `vector_prototype` that makes a kernel's vectors span a tile."""


class _TilePrototypeType(types.UniTuple):
    def __init__(self, dtype: types.Float, count: int) -> None:
        super().__init__(dtype, count)
        self.vector_type = TileVectorType(dtype, count // LANES_PER_THREAD)
        self.name = f"Tile({dtype}x{count})"


register_model(TileVectorType)(SimdVectorModel)
register_model(_TilePrototypeType)(models.UniTupleModel)
typeof_impl.register(TilePrototype, lambda t, _: _TilePrototypeType(from_dtype(t[0].dtype), len(t)))
typeof_impl.register(Strategy, lambda strategy, _: typeof(strategy))
