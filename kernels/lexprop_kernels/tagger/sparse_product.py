"""The product of a CSR matrix and a dense matrix that has few columns."""

import numpy as np

from lexprop_kernels.jit import non_allocating_kernel
from lexprop_kernels.simd.vector import broadcast, load, store

LANE_COUNT = 8
_VECTOR_PROTOTYPE = (np.float32(0),) * LANE_COUNT


@non_allocating_kernel
def multiply_csr_dense(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None:
    """Write the product to `out`. `dense` must have at least `LANE_COUNT` columns."""
    zero, last = broadcast(_VECTOR_PROTOTYPE, 0), dense.shape[1] - LANE_COUNT
    for row in range(len(out)):
        for first in range(0, dense.shape[1], 3 * LANE_COUNT):
            # The three vectors overlap at the end of a row, so that rows need no padding.
            column_a, column_b = min(first, last), min(first + LANE_COUNT, last)
            column_c = min(first + 2 * LANE_COUNT, last)
            a = b = c = zero
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                a += data[entry] * load(dense, indices[entry], column_a, zero)
                b += data[entry] * load(dense, indices[entry], column_b, zero)
                c += data[entry] * load(dense, indices[entry], column_c, zero)
            store(out, row, column_a, a)
            store(out, row, column_b, b)
            store(out, row, column_c, c)
