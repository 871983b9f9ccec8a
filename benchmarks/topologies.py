"""The sources and targets of the edges of synthetic graphs."""

from math import isqrt

import numpy as np


def generate_power_law_edges(vertex_count):
    """Join each vertex to five with lower indices. Degrees follow a power law of exponent 2.5."""
    sources = np.repeat(np.arange(1, vertex_count), 5)
    return sources, (sources * np.random.default_rng(0).random(len(sources)) ** 3).astype(int)


def generate_chain_edges(vertex_count):
    return np.arange(1, vertex_count), np.arange(vertex_count - 1)


def generate_grid_edges(vertex_count):
    width, vertices = isqrt(vertex_count), np.arange(vertex_count)
    horizontal, vertical = vertices[vertices % width > 0], vertices[width:]
    return np.r_[horizontal, vertical], np.r_[horizontal - 1, vertical - width]


TOPOLOGIES = {
    "hubs": generate_power_law_edges,
    "chain": generate_chain_edges,
    "grid": generate_grid_edges,
}
