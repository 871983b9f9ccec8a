"""A software prefetch, which numba does not provide."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic

_READ, _L2_LOCALITY, _DATA_CACHE = map(int32_t, (0, 2, 1))


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Prefetch the item at the flat `index` of `array`. An index out of bounds is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        function = get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, _READ, _L2_LOCALITY, _DATA_CACHE])

    return types.void(array, index), emit
