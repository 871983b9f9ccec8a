"""Launch the row kernels on an NVIDIA GPU. Only this package needs numba-cuda."""
