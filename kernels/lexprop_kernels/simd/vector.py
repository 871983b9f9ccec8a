"""A SIMD vector as a numba type, so that a term can be written as its formula.

A row of measures is a few dozen floats. LLVM's loop vectoriser spends more on entering such a
loop than on running it, and keeps sums in memory. A `SimdVector` is an LLVM vector, which is
mapped to the machine's registers. It supports + − * / with vectors and with scalars.
"""

import math
import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    overload,
    register_model,
    type_callable,
)

from lexprop_kernels.jit import INLINE_OPTIONS
from lexprop_kernels.simd.prefetch import prefetch

SimdVector = Any  # in annotations: these values exist in compiled code only
Emit = Callable[..., ir.Value]

_FAST_MATH_FLAGS = (
    "contract",
    "nsz",
)  # allows a·b + c in one instruction; NaN and infinity still work
_INT = ir.IntType(32)
# 2 atanh(z) / z in powers of z², for |z| ≤ 0.2: a Chebyshev fit to 3·10⁻⁹, and Taylor's series.
_SHORT_SERIES = 2.0, 0.66667061, 0.39951593, 0.30456895
_LONG_SERIES = tuple(2 / (2 * n + 1) for n in range(11))


class SimdVectorType(types.Type):
    """`width` lanes in one thread. `cuda.tile` subclasses it for lanes in several threads."""

    alignment = 4  # bytes, which `load` and `store` assume

    def __init__(self, dtype: types.Float, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"{type(self).__name__}({dtype}x{width})")

    def get_float64_type(self) -> SimdVectorType:
        return SimdVectorType(types.float64, min(self.width, 4))  # wider would spill registers

    def get_thread_column(self, context: Any, builder: Any, column: ir.Value) -> ir.Value:
        """Return the column of this thread's first lane, for a vector at `column`."""
        return column

    def reduce_threads(
        self, context: Any, builder: Any, value: ir.Value, combine: Emit
    ) -> ir.Value:
        """Reduce `value` over the threads that hold the vector."""
        return value

    def synchronise(self, context: Any, builder: Any) -> None:
        """Emit a barrier, so that no thread still reads what a store overwrites."""


@register_model(SimdVectorType)
class SimdVectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, type_: SimdVectorType) -> None:
        element = manager.lookup(type_.dtype).get_value_type()
        super().__init__(manager, type_, ir.VectorType(element, type_.width))


def _shuffle(builder: Any, vector: ir.Value, lanes: Any) -> ir.Value:
    mask = ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _splat(
    context: Any, builder: Any, value: ir.Value, source_type: Any, type_: SimdVectorType
) -> ir.Value:
    if isinstance(source_type, SimdVectorType):
        return value
    undefined = ir.Constant(context.get_value_type(type_), ir.Undefined)
    scalar = context.cast(builder, value, source_type, type_.dtype)
    return _shuffle(builder, builder.insert_element(undefined, scalar, _INT(0)), [0] * type_.width)


def _find_vector_type(*arguments: Any) -> SimdVectorType | None:
    return next((type_ for type_ in arguments if isinstance(type_, SimdVectorType)), None)


def _create_lowering(emit: Emit) -> Emit:
    """Return a lowering that broadcasts scalar arguments, then calls `emit`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_splat(context, builder, *p, signature.return_type) for p in pairs))

    return lower


def _define_operator(operation: Any, instruction: str) -> None:
    lower = _create_lowering(
        lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FAST_MATH_FLAGS)
    )
    type_callable(operation)(lambda context: lambda a, b: _find_vector_type(a, b))
    for operands in (
        (SimdVectorType, SimdVectorType),
        (SimdVectorType, types.Number),
        (types.Number, SimdVectorType),
    ):
        lower_builtin(operation, *operands)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)


def _define_elementwise(emit: Emit, *arguments: Any) -> Any:
    type_ = _find_vector_type(*arguments)
    return type_ and (type_(*arguments), _create_lowering(emit))


def _emit_maximum(builder: Any, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def broadcast(typing: Any, like: Any, value: Any) -> Any:
    """Convert `value` to the type of `like`: a vector, or a tuple of its dtype and width."""
    type_ = _find_vector_type(like, getattr(like, "vector_type", None)) or SimdVectorType(
        like.dtype, like.count
    )
    return type_(like, value), lambda ctx, builder, _, x: _splat(ctx, builder, x[1], value, type_)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    return _define_elementwise(_emit_maximum, a, b)


@intrinsic
def select_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Return `then` in the lanes where a > b, and `otherwise` in the rest."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> ir.Value:
        return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)

    return _define_elementwise(emit, a, b, then, otherwise)


@intrinsic
def sqrt(typing: Any, a: Any) -> Any:
    def emit(builder: Any, x: ir.Value) -> ir.Value:
        name = f"llvm.sqrt.v{a.width}f{a.dtype.bitwidth}"
        signature = ir.FunctionType(x.type, [x.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [x])

    return _define_elementwise(emit, a)


@intrinsic
def log_ratio(typing: Any, a: Any, b: Any) -> Any:
    """Return ln(a / b) for b > 0, to full precision even where a ≈ b. It is finite at a = 0."""
    type_: Any = _find_vector_type(a, b)
    mantissa, terms = (23, _SHORT_SERIES) if type_.dtype.bitwidth == 32 else (52, _LONG_SERIES)
    integers = ir.VectorType(ir.IntType(type_.dtype.bitwidth), type_.width)

    def emit(builder: Any, x: ir.Value, y: ir.Value) -> ir.Value:
        def splat(vector: ir.VectorType, value: float) -> ir.Constant:
            return ir.Constant(vector, [value] * type_.width)

        def multiply_add(p: ir.Value, q: ir.Value, r: ir.Value) -> ir.Value:
            return builder.fadd(
                builder.fmul(p, q, flags=_FAST_MATH_FLAGS), r, flags=_FAST_MATH_FLAGS
            )

        # The difference of the floats' bits is nearly log2(x / y). Rounding it gives the power
        # of two that brings x within a factor of 1.5 of y.
        bits, one = builder.bitcast(x, integers), 1 << mantissa
        rounded = builder.add(bits, splat(integers, one // 2))
        difference = builder.sub(rounded, builder.bitcast(y, integers))
        power = builder.and_(difference, splat(integers, -one))
        scaled = builder.bitcast(builder.sub(bits, power), x.type)
        # ln(scaled / y) = 2 atanh z, and |z| < 0.2 makes its series short.
        z = builder.fdiv(builder.fsub(scaled, y), builder.fadd(scaled, y))
        square, series = builder.fmul(z, z), splat(x.type, terms[-1])
        for term in reversed(terms[:-1]):
            series = multiply_add(series, square, splat(x.type, term))
        exponent_log = builder.fmul(builder.sitofp(power, x.type), splat(x.type, math.log(2) / one))
        return multiply_add(series, z, exponent_log)

    return _define_elementwise(emit, a, b)


def _fold(builder: Any, vector: ir.Value, width: int, combine: Emit) -> ir.Value:
    """Reduce pairs of halves of `vector` until it has `width` lanes."""
    while (half := vector.type.count // 2) >= width:
        low, high = range(half), range(half, 2 * half)
        vector = combine(builder, _shuffle(builder, vector, low), _shuffle(builder, vector, high))
    return vector


def _emit_add(builder: Any, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.fadd(a, b)


def _define_reduction(type_: SimdVectorType, combine: Emit) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        local_value = builder.extract_element(_fold(builder, values[0], 1, combine), _INT(0))
        return type_.reduce_threads(context, builder, local_value, combine)

    return type_.dtype(type_), lower


@intrinsic
def reduce_sum(typing: Any, a: Any) -> Any:
    return _define_reduction(a, _emit_add)


@intrinsic
def reduce_max(typing: Any, a: Any) -> Any:
    return _define_reduction(a, _emit_maximum)


@intrinsic
def widen_to_float64(typing: Any, a: Any) -> Any:
    """Return a float64 vector with the same sum, for long accumulations."""
    type_ = a.get_float64_type()

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        vector = _fold(builder, values[0], type_.width, _emit_add)
        return (
            vector
            if a.dtype == type_.dtype
            else builder.fpext(vector, context.get_value_type(type_))
        )

    return type_(a), lower


def _emit_address(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
    """Emit the address of `array[row, column]`, from (array, row, column, vector)."""
    type_, row, column, vector = signature.args
    array = context.make_array(type_)(context, builder, values[0])
    index = [
        context.cast(builder, values[1], row, types.intp),
        vector.get_thread_column(
            context, builder, context.cast(builder, values[2], column, types.intp)
        ),
    ]
    pointer = cgutils.get_item_pointer(context, builder, type_, array, index)
    return builder.bitcast(pointer, context.get_value_type(vector).as_pointer())


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any, like: Any) -> Any:
    """Load a vector of the type of `like` from `array[row, column:]`. Bounds are not checked."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        return builder.load(
            _emit_address(context, builder, signature, values), align=like.alignment
        )

    return (like(array, row, column, like), lower) if array.dtype == like.dtype else None


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, vector: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector.synchronise(context, builder)
        address = _emit_address(context, builder, signature, values)
        builder.store(values[3], address, align=vector.alignment)

    return (types.none(array, row, column, vector), lower) if array.dtype == vector.dtype else None


def _specialisable[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function`, unless the type of its last argument overrides it by name."""

    @overload(function, strict=False, jit_options=INLINE_OPTIONS)
    @wraps(function)  # numba reads the signature
    def select_implementation(*arguments: Any) -> Any:
        override = getattr(arguments[-1], function.__name__, None)
        return override() if override else function

    return function


@_specialisable
def prefetch_vector(array: Any, row: int, column: int, like: SimdVector) -> None:
    """Prefetch what `load` would read."""
    prefetch(array, row * array.shape[1] + column)


@_specialisable
def store_scalar(array: Any, row: int, column: int, value: float, like: SimdVector) -> None:
    """Set one entry of a row that is then read by `load`."""
    array[row, column] = value


@_specialisable
def get_thread_edge_range(first: Any, last: Any, like: SimdVector) -> tuple[Any, Any]:
    """Return this thread's edges of a row: all, unless a GPU block splits a hub."""
    return first, last


@_specialisable
def reduce_across_block(vector: SimdVector) -> SimdVector:
    """Sum the partial results of each `get_thread_edge_range` of a row."""
    return vector


@_specialisable
def reduce_bits_across_block(bits: Any, like: SimdVector) -> Any:
    """Return the bitwise OR of the partial results of each `get_thread_edge_range` of a row."""
    return bits
