"""SIMD vectors and prefetching, as numba intrinsics."""
