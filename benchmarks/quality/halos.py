"""Halo sizes of Brown's stored vertex order, against a METIS partition for each rank count.

METIS runs a k-way partition of the whole graph, with the vertex weights that lexprop's ranks use.
"""

import numpy as np
import pymetis
from inputs import prepare_trigram_graph
from pages import write_table

from lexprop.core.graph import VERTEX_WORK
from lexprop.formats.graph_file import read_graph
from lexprop.parallel.local_graph import compute_rank_offsets


def count_ghosts(graph, owners, rank_count):
    """Return the total size of the halos, if vertex i belongs to rank `owners[i]`."""
    source_owners = np.repeat(owners, np.diff(graph.indptr))
    is_cut = source_owners != owners[graph.indices]
    is_ghost = np.zeros((rank_count, graph.vertex_count), bool)
    is_ghost[source_owners[is_cut], graph.indices[is_cut]] = True
    return is_ghost.sum()


def compare_partitions(graph, rank_count):
    adjacency = pymetis.CSRAdjacency(graph.indptr, graph.indices.astype(np.int64))
    work = np.diff(graph.indptr) + VERTEX_WORK
    metis_owners = pymetis.part_graph(rank_count, adjacency, vweights=work, recursive=False)[1]
    owners = np.repeat(np.arange(rank_count), np.diff(compute_rank_offsets(graph, rank_count)))
    count, metis_count = (
        count_ghosts(graph, np.array(o), rank_count) for o in (owners, metis_owners)
    )
    return f"{count:,}", f"{metis_count:,}", f"{count / metis_count:.2f}"


def compare_with_metis(args):
    default_graph = read_graph(prepare_trigram_graph(args, "brown"))
    paper_graph = read_graph(prepare_trigram_graph(args, "brown", "paper"))
    rows = (
        [count, *compare_partitions(default_graph, count), *compare_partitions(paper_graph, count)]
        for count in (3, 4, 24, 64)
    )
    header = "ranks", "default features", "METIS", "ratio", "`--features paper`", "METIS", "ratio"
    write_table(args.docs, "halos", header, rows)
