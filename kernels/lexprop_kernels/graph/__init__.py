"""Kernels that assemble, order, search and inspect graphs."""
