"""Describe a file, as `lexprop info` does. A graph is streamed, with a few numbers per vertex."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from lexprop.core.arrow import match_names
from lexprop.core.graph import VERTEX_WORK, AdjacencyRows, GraphSource, select_index_dtype
from lexprop.core.lexicon import Lexicon
from lexprop.core.result import count_entries
from lexprop.core.sparse import CHUNK_ENTRY_COUNT, iter_stored_row_ranges
from lexprop.errors import InputError, format_parameter
from lexprop.formats import graph_file, hdf5, result_file
from lexprop.formats.atomic import StrPath
from lexprop.formats.lexicon_file import read_lexicon
from lexprop.graph.edges import load_graph
from lexprop.parallel.local_graph import compute_rank_offsets
from lexprop.parallel.world import World
from lexprop_kernels.graph.inspect import compress_paths, union_edges


def describe_file(
    path: StrPath,
    labels: StrPath | None = None,
    ranks: int | None = None,
    label_count: int | None = None,
    world: World | None = None,
) -> dict[str, Any]:
    """Return the kind, the statistics and the settings of a file.

    Parameters
    ----------
    path
        Any HDF5 file of lexprop's, an edge table or a matrix.
    labels
        For a graph, a lexicon file: adds the fraction of edges that join equal labels.
    ranks
        For a graph, a number of ranks: adds the edge cut, the halo and the load balance.
    label_count
        For a graph, adds the solver's memory per rank. With `ranks`, the default is from `labels`.
    world
        The threads that build a table's graph. The call is not collective.

    Returns
    -------
    dict
        What `lexprop info --json` prints.

    Raises
    ------
    InputError
        If a file is invalid, `labels` names no vertex, or a graph's parameter is for another kind.
    """  # noqa: DOC501 (ruff takes `at` for the class)
    kind = hdf5.read_kind(path) if hdf5.is_hdf5(path) else graph_file.KIND
    if kind != graph_file.KIND:
        if labels or ranks or label_count:
            name = format_parameter("labels" if labels else "ranks" if ranks else "label_count")
            raise InputError.at(path, None, f"{name} is for a graph, but this is a {kind}")
        counts = _describe_result(path) if kind == result_file.KIND else {}
        return {"kind": kind, **counts, "settings": hdf5.read_file_settings(path)}
    lexicon = None if labels is None else read_lexicon(labels)
    graph = load_graph(path, world)
    statistics = {"kind": kind} | describe_graph(graph)
    if lexicon is not None:
        statistics |= _describe_label_agreement(graph, lexicon)
        if not statistics["labelled_vertices"]:
            raise InputError(f"{labels}: none of its names is a vertex of {path}")
    if ranks or label_count:
        label_count = label_count or (len(lexicon.labels) if lexicon else 0)
        statistics |= describe_partition(graph, ranks or 1, label_count)
    return statistics | {"settings": graph.settings}


def _describe_result(path: StrPath) -> dict[str, Any]:
    cut, counts = result_file.read_cut(path), Counter[str]()
    for chunk in result_file.iter_result_chunks(path):
        counts["vertices"] += len(chunk.names)
        counts["labels"] = len(chunk.labels)
        counts["seeds"] += int(np.count_nonzero(chunk.is_seed))
        counts.update(count_entries(chunk, cut).to_json() | {"stored_entries": chunk.measures.nnz})
    return {**counts, "cut": cut.to_json()}


def _iter_chunks(
    graph: GraphSource, boundaries: Iterable[int] = ()
) -> Iterator[tuple[slice, AdjacencyRows]]:
    """Yield row ranges of bounded size, also split at `boundaries`, with their adjacency."""
    starts = (rows.start for rows in iter_stored_row_ranges(graph.indptr, graph.vertex_count))
    for start, stop in pairwise(sorted({*starts, *boundaries, graph.vertex_count})):
        yield slice(start, stop), graph.get_rows(start, stop)


def describe_graph(graph: GraphSource) -> dict[str, Any]:
    """Return the graph's size, degrees, weights and connected components."""
    vertex_count = graph.vertex_count
    parents = np.arange(vertex_count, dtype=select_index_dtype(vertex_count))
    degrees, min_weight, max_weight = np.zeros_like(parents), np.inf, 0.0
    for rows, (indptr, indices, weights) in _iter_chunks(graph):
        degrees[rows] = np.diff(indptr)
        union_edges(indptr, indices, rows.start, parents)
        min_weight = float(weights.min(initial=min_weight))
        max_weight = max(max_weight, float(weights.max(initial=0)))
    compress_paths(parents)
    component_sizes, edge_count = np.bincount(parents), int(graph.indptr[vertex_count]) // 2
    quantiles = np.quantile(degrees if vertex_count else [0], [0, 0.5, 0.99, 1], method="lower")
    degree = dict(zip(("least", "median", "p99", "most"), quantiles.tolist(), strict=True))
    return {
        "vertices": vertex_count,
        "edges": edge_count,
        "degree": {"mean": 2 * edge_count / max(vertex_count, 1)} | degree,
        "weight": {"least": min_weight, "most": max_weight} if edge_count else {},
        "components": int(np.count_nonzero(component_sizes)),
        "largest_component": int(component_sizes.max(initial=0)),
        "isolated": int(np.count_nonzero(degrees == 0)),
    }


def _describe_label_agreement(graph: GraphSource, lexicon: Lexicon) -> dict[str, Any]:
    """Of the edges with both endpoints in `lexicon`, count those whose best labels are equal."""
    lexicon, vertex_count = lexicon.drop_empty_rows(), graph.vertex_count
    scores = lexicon.scores
    row_ids = np.repeat(np.arange(len(lexicon.names)), np.diff(scores.indptr))
    best = scores.indices[np.lexsort((scores.indices, -scores.data, row_ids))[scores.indptr[:-1]]]
    labels = np.full(vertex_count, -1, np.int32)
    step = max(CHUNK_ENTRY_COUNT, len(best))  # each lookup hashes all of the lexicon's names
    for start in range(0, vertex_count, step):
        names = graph.get_names(start, min(start + step, vertex_count))
        vertices, lexicon_rows = match_names(names, lexicon.names)
        labels[start + vertices] = best[lexicon_rows]
    entry_count = equal_count = 0
    for rows, (indptr, indices, _) in _iter_chunks(graph):
        sources, targets = np.repeat(labels[rows], np.diff(indptr)), labels[indices]
        entry_count += int(np.count_nonzero((sources >= 0) & (targets >= 0)))
        equal_count += int(np.count_nonzero((sources >= 0) & (sources == targets)))
    labelled_count = int(np.count_nonzero(labels >= 0))
    return {
        "labelled_vertices": labelled_count,
        "unmatched_names": len(best) - labelled_count,
        "labelled_edges": entry_count // 2,
        "equal_labels": equal_count / entry_count if entry_count else None,
    }


def describe_partition(graph: GraphSource, rank_count: int, label_count: int = 0) -> dict[str, Any]:
    """Return the edge cut, the halo, the load balance (maximum over mean) and the memory."""
    offsets = compute_rank_offsets(graph, rank_count)
    last_ranks = np.full(graph.vertex_count, -1, np.int32)  # that had each vertex as a ghost
    (ghost_counts, entry_counts), cut_entry_count = np.zeros((2, rank_count), np.int64), 0
    for rows, (_, indices, _) in _iter_chunks(graph, offsets.tolist()):
        rank = offsets.searchsorted(rows.start, "right") - 1
        remote = indices[(indices < offsets[rank]) | (indices >= offsets[rank + 1])]
        new_ghosts = np.sort(remote[last_ranks[remote] != rank])
        last_ranks[new_ghosts] = rank
        ghost_counts[rank] += np.count_nonzero(np.diff(new_ghosts, prepend=-1))
        entry_counts[rank] += len(indices)
        cut_entry_count += len(remote)
    work = entry_counts + VERTEX_WORK * np.diff(offsets)
    statistics = {
        "ranks": rank_count,
        "cut_edges": cut_entry_count // 2,
        "cut_share": cut_entry_count / max(int(entry_counts.sum()), 1),
        "halo": int(ghost_counts.sum()),
        "largest_halo": int(ghost_counts.max()),
        "balance": int(work.max()) * rank_count / max(int(work.sum()), 1),
    }
    if not label_count:
        return statistics
    from lexprop.propagation.memory_budget import estimate_rank_bytes

    rank_counts = np.column_stack([np.diff(offsets), ghost_counts, entry_counts]).tolist()
    max_bytes = max(estimate_rank_bytes(n, g, e, label_count) for n, g, e in rank_counts)
    return statistics | {"labels": label_count, "bytes_per_rank": int(max_bytes)}
