"""Ranks, threads, vertex ownership and halo exchange. Only this package imports mpi4py."""
