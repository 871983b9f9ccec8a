"""Estimate the memory of a solve, and choose how many labels to solve at a time."""

import math
from typing import NamedTuple, Self

from lexprop.core.graph import GraphSource
from lexprop.errors import format_parameter
from lexprop.objective.models import MODELS
from lexprop.parallel.local_graph import LocalGraph
from lexprop.parallel.memory import check_memory, get_available_bytes
from lexprop.parallel.world import World
from lexprop.propagation.settings import Settings
from lexprop.solvers.layout import get_padded_width
from lexprop.solvers.selection import create_device, select_solver

_LIBRARY_BYTES = 350 * 2**20  # including the compiler, and a chunk of the output
_BYTES_PER_EDGE = 12  # an index and a weight, and their copies while they are read
_BYTES_PER_VERTEX = 120  # a name, offsets, a component and flags
_BYTES_PER_ENTRY = 16  # two iterates, in float64 if float32 stagnates
_BYTES_PER_PRIOR_ENTRY = 32
_GPU_BYTES_PER_VERTEX = 64  # offsets, two supports, a launch index and a fidelity weight
_MAX_UNBATCHED_LABEL_COUNT = 1024
_BATCH_SIZES = 256, 128, 64, 32, 16, 8, 4  # wider rows are no faster


class MemoryBudget(NamedTuple):
    node_bytes: int  # for all the ranks of a node
    gpu_bytes: float = math.inf
    gpu_scratch_row_count: int = 0

    @classmethod
    def from_settings(cls, settings: Settings, world: World) -> Self:
        node_bytes = settings.memory or min(world.allgather(get_available_bytes()))
        return cls(node_bytes, *create_device(settings.device).get_memory_limits())


def estimate_rank_bytes(owned_count: int, ghost_count: int, nnz: int, label_count: int) -> int:
    """Return the default solver's peak on a rank whose adjacency has `nnz` entries."""
    row_count = owned_count + 3 * ghost_count // 2  # a ghost is also in its owner's send buffer
    iterate_bytes = _BYTES_PER_ENTRY * row_count * get_padded_width(label_count)
    return _LIBRARY_BYTES + _BYTES_PER_EDGE * nnz + _BYTES_PER_VERTEX * owned_count + iterate_bytes


def estimate_node_bytes(
    graph: LocalGraph, label_count: int, prior_nnz: int = 0, root_bytes: int = 0
) -> int:
    """Return the largest peak of any node, if rank 0 needs `root_bytes` more than the others."""
    world, sizes = graph.world, (graph.owned_count, graph.ghost_count, len(graph.indices))
    rank_bytes = estimate_rank_bytes(*sizes, label_count) + _BYTES_PER_PRIOR_ENTRY * prior_nnz
    return max(world.allgather(rank_bytes * world.node_size + root_bytes * (world.rank == 0)))


def check_graph_fits(graph: GraphSource, budget: MemoryBudget, world: World) -> None:
    """Refuse a graph that is too large for any number of labels, before reading it."""
    vertex_count, nnz = graph.vertex_count, int(graph.indptr[graph.vertex_count])
    rank_bytes = estimate_rank_bytes(vertex_count // world.size, 0, nnz // world.size, 1)
    required = max(world.allgather(rank_bytes * world.node_size))
    check_memory(f"{vertex_count:,} vertices", required, budget.node_bytes, _get_remedy(""))


def select_batch_size(
    graph: LocalGraph, label_count: int, prior_nnz: int, settings: Settings, budget: MemoryBudget
) -> int:
    """Return how many labels to solve at once: all, unless they are separable and too many."""
    vertex_count = graph.graph.vertex_count
    solver = select_solver(settings.solver, settings.model, settings.device)
    root_bytes = solver.estimate_root_bytes(vertex_count * label_count)
    is_batched = solver.supports_label_batches and MODELS[settings.model].is_separable
    sizes = [label_count] if label_count <= _MAX_UNBATCHED_LABEL_COUNT or not is_batched else []
    sizes += [size for size in _BATCH_SIZES if is_batched and size < label_count]
    for size in sizes:
        node_bytes = estimate_node_bytes(graph, size, prior_nnz, root_bytes)
        gpu_row_count = graph.owned_count + budget.gpu_scratch_row_count // 2
        gpu_bytes = _BYTES_PER_ENTRY * gpu_row_count * get_padded_width(size)
        gpu_bytes += _BYTES_PER_EDGE * (len(graph.indices) + prior_nnz)
        gpu_bytes += _GPU_BYTES_PER_VERTEX * graph.owned_count
        if node_bytes <= budget.node_bytes and gpu_bytes <= budget.gpu_bytes:
            break

    alternative = "" if is_batched else "a model that solves a few labels at a time (ugf-l1), "
    if root_bytes:
        alternative = f"{format_parameter('solver', 'auto')}, "
    subject = f"{vertex_count:,} vertices × {label_count:,} labels by {settings.model}"
    check_memory(subject, node_bytes, budget.node_bytes, _get_remedy(alternative))
    gpu_remedy = f"use {alternative}{format_parameter('device', 'cpu')} or a larger GPU"
    check_memory(f"on the GPU, {subject}", gpu_bytes, budget.gpu_bytes, gpu_remedy)
    return size


def _get_remedy(alternative: str) -> str:
    return f"use {alternative}more nodes or a larger {format_parameter('memory')}"
