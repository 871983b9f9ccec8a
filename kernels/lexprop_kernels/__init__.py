"""Numba kernels: arrays in, arrays out. Nothing here knows of MPI, files or `lexprop`."""
