"""Kernels for the tagger: inference in linear chains, and sparse-dense matrix products."""
