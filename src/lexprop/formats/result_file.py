"""A result as an HDF5 file, written and read a chunk at a time. docs/formats.md has the layout."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from lexprop.core.arrow import from_strings
from lexprop.core.graph import GraphSource
from lexprop.core.result import Cut, Result, prune_result
from lexprop.core.sparse import build_csr, iter_stored_row_ranges
from lexprop.errors import InputError, format_parameter
from lexprop.formats import hdf5
from lexprop.formats.atomic import StrPath, check_writable
from lexprop.formats.graph_file import GraphFile
from lexprop.formats.lexicon_table import write_lexicon
from lexprop.formats.tables.writing import check_table_output
from lexprop.parallel.world import World

KIND = "result"

type Triples = Sequence[tuple[float, float, float]]


def check_result_output(path: StrPath, *inputs: StrPath | None) -> None:
    """Fail early if `write_result` cannot write `path`, or it is one of the `inputs`."""
    check = check_writable if hdf5.has_hdf5_suffix(path) else check_table_output
    check(path, *inputs)


def write_result(
    path: StrPath,
    chunks: Iterable[Result],
    settings: dict[str, Any],
    cut: Cut = Cut(),
    extra: Callable[[h5py.File], None] | None = None,  # adds HDF5 groups after the last chunk
    world: World | None = None,
) -> None:
    """Write consecutive `chunks`: unpruned to HDF5, which stores `cut`, or pruned to a table."""
    if not hdf5.has_hdf5_suffix(path):
        lexicons = (prune_result(small, cut) for large in chunks for small in large.iter_chunks())
        write_lexicon(path, lexicons, world)
        return
    with hdf5.create_file(path, KIND, settings) as file:
        file.attrs["cut"] = hdf5.encode_json(cut.to_json())
        for chunk in chunks:
            if "labels" not in file:
                hdf5.append_names(file, "labels", from_strings(chunk.labels))
            hdf5.append_names(file, "names", chunk.names)
            hdf5.append_values(file, "reached", chunk.reached.astype(np.uint8))
            hdf5.append_csr(file, "measures", chunk.measures, np.float32)
            hdf5.append_csr(file, "seeds", chunk.seeds, np.float64)
            if chunk.prior is not None:
                hdf5.append_csr(file, "prior", chunk.prior, np.float32)
        if "labels" not in file:
            raise ValueError("a result needs at least one chunk")
        if extra is not None:
            extra(file)


def write_history(file: h5py.File, iterations: Triples, held_out_curve: Triples) -> None:
    file["history"] = np.array(iterations, float).reshape(-1, 3)
    file["held_out_curve"] = np.array(held_out_curve, float).reshape(-1, 3)


def write_graph_link(file: h5py.File, path: StrPath, graph: GraphSource) -> None:
    """Store a graph file's path, relative to the result's final `path`, or else a copy."""
    if isinstance(graph, GraphFile):
        link = file.create_group("graph").attrs
        link["path"] = os.path.relpath(Path(graph.path).resolve(), Path(path).resolve().parent)
        link["edges"], link["total_weight"] = graph.edge_count, graph.compute_total_weight()
    else:
        rows = graph.get_rows(0, graph.vertex_count)
        hdf5.append_csr(file, "graph", build_csr(*rows, graph.vertex_count), rows.weights.dtype)


def read_result(path: StrPath) -> Result:
    """Read a whole result file into memory.

    Parameters
    ----------
    path
        The HDF5 output of `propagate` or `expand`.

    Returns
    -------
    Result
        The measures of every vertex, neither normalised nor pruned.

    Raises
    ------
    InputError
        If the file is damaged, or holds no result.
    """
    with hdf5.read_file(path, KIND) as file:
        return _read_rows(file, 0, hdf5.count_names(file, "names"))


def iter_result_chunks(path: StrPath) -> Iterator[Result]:
    """Yield one or more chunks of about a million entries."""
    with hdf5.read_file(path, KIND) as file:
        vertex_count = hdf5.count_names(file, "names")
        for rows in iter_stored_row_ranges(file["measures/indptr"], vertex_count):
            yield _read_rows(file, rows.start, rows.stop)


def _read_rows(file: h5py.File, start: int, stop: int) -> Result:
    labels = tuple(hdf5.read_names(file, "labels").to_pylist())
    names = hdf5.read_names(file, "names", start, stop)
    measures = hdf5.read_csr(file["measures"], start, stop, len(labels))
    seeds = hdf5.read_csr(file["seeds"], start, stop, len(labels))
    reached = file["reached"][start:stop].astype(bool)
    if not len(names) == measures.shape[0] == seeds.shape[0] == len(reached):
        raise ValueError("its datasets differ in length")
    return Result(names, labels, measures, seeds, reached)


def read_result_settings(path: StrPath) -> dict[str, Any]:
    """Read the settings of a result, and its solver's final status."""
    return hdf5.read_file_settings(path, KIND)


def read_cut(path: StrPath) -> Cut:
    with hdf5.read_file(path, KIND) as file:
        return Cut.from_json(json.loads(file.attrs["cut"]))


def read_history(path: StrPath) -> tuple[np.ndarray, ...]:
    """Read the rows (iteration, F, gap), and the held-out rows (min_score, precision, coverage)."""
    with hdf5.read_file(path, KIND) as file:
        names = "history", "held_out_curve"
        return tuple(np.array(file.get(name, []), float).reshape(-1, 3) for name in names)


def read_result_matrix(path: StrPath, name: str, column_count: int) -> csr_array | None:
    """Read the matrix `graph` or `prior`, with a row for each vertex, if the result holds it."""
    with hdf5.read_file(path, KIND) as file:
        if f"{name}/indptr" not in file:
            return None
        vertex_count = hdf5.count_names(file, "names")
        if len(file[name]["indptr"]) != vertex_count + 1:
            raise ValueError(f"{name} does not have a row for each vertex")
        return hdf5.read_csr(file[name], 0, vertex_count, column_count)


def read_result_graph(path: StrPath, names: pa.Array, graph_path: StrPath | None) -> csr_array:
    """Read the graph that a result was solved on: its copy, `graph_path` or the linked file."""
    if (weights := read_result_matrix(path, "graph", len(names))) is not None:
        return weights
    with hdf5.read_file(path, KIND) as file:
        link = dict(file["graph"].attrs) if "graph" in file else {}
    remedy = f"give its graph file with {format_parameter('graph')}"
    if not graph_path:
        if "path" not in link:
            raise InputError.at(path, None, f"it does not name a graph; {remedy}")
        graph_path = (Path(path).resolve().parent / link["path"]).resolve()
        if not Path(graph_path).is_file():
            raise InputError.at(path, None, f"its graph {graph_path} does not exist; {remedy}")
    with GraphFile(graph_path) as graph:
        if mismatch := _find_mismatch(graph, names, link):
            cause = f"it was solved on other {mismatch} than those of {graph_path}"
            raise InputError.at(path, None, f"{cause}; {remedy}")
        return build_csr(*graph.get_rows(0, len(names)), len(names))


def _find_mismatch(graph: GraphFile, names: pa.Array, link: dict[str, Any]) -> str | None:
    if not graph.get_names(0, graph.vertex_count).equals(names):
        return "vertices"
    if link and graph.edge_count != link["edges"]:
        return "edges"
    if link and not math.isclose(graph.compute_total_weight(), link["total_weight"]):
        return "weights"
    return None
