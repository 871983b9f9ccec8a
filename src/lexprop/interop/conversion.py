"""Convert NumPy, SciPy, NetworkX and pandas objects to graphs and lexicons, and back.

Edges follow the rules of `from_edges`. Vertices keep their order, and their names become strings.
"""

from __future__ import annotations  # or `inspect.signature` would need pandas and NetworkX

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array, csr_array

from lexprop.core.arrow import convert_to_names, from_strings, to_numpy
from lexprop.core.encoding import encode_strings
from lexprop.core.graph import Graph, GraphSource
from lexprop.core.lexicon import Lexicon, build_lexicon
from lexprop.core.sparse import build_csr
from lexprop.errors import InputError
from lexprop.formats.plain_text import create_index_names
from lexprop.graph.edges import from_edges
from lexprop.graph.vectors import from_vectors
from lexprop.parallel.world import World

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


def graph_from_matrix(
    matrix: Any, names: Iterable[Any] | None = None, world: World | None = None
) -> Graph:
    """Build a graph from a matrix of weights.

    Parameters
    ----------
    matrix, names
        A square matrix, sparse or dense, and the name of each row. By default row i is `"i"`.
    world
        The threads.

    Returns
    -------
    Graph
        With the larger weight of an edge's two directions, and no self-loops.

    Raises
    ------
    InputError
        If `matrix` is not square, a weight is negative or not finite, or `names` does not fit.
    """
    edges = coo_array(matrix)
    if edges.ndim != 2 or edges.shape[0] != edges.shape[1]:
        raise InputError(f"a graph's matrix must be square, not of the shape {edges.shape}")
    row_names = _convert_row_names(names, edges.shape[0])
    return from_edges(row_names, edges.row, edges.col, edges.data, world)


def graph_from_vectors(
    vectors: Any,
    names: Iterable[Any] | None = None,
    k: int = 10,
    metric: str = "cosine",
    world: World | None = None,
) -> Graph:
    """Build a nearest-neighbour graph.

    Parameters
    ----------
    vectors, names
        A matrix with a row for each vertex, and the name of each row. By default row i is `"i"`.
    k, metric
        The number of neighbours of each vertex, by `cosine` or `euclidean` distance.
    world
        The ranks and threads.

    Returns
    -------
    Graph
        With an edge wherever either vertex is among the other's `k` nearest.

    Raises
    ------
    InputError
        If an argument is invalid, or the search does not fit in memory.
    """
    points = np.asarray(vectors)
    return from_vectors(_convert_row_names(names, len(points)), points, k, metric, world)


def graph_from_networkx(graph: nx.Graph, weight: str | None = "weight") -> Graph:
    """Convert a NetworkX graph.

    Parameters
    ----------
    graph, weight
        A graph of any kind, and the edge attribute that holds the weight. A missing weight is 1.

    Returns
    -------
    Graph
        As from `graph_from_matrix`, with parallel edges summed.

    Raises
    ------
    InputError
        If `graph` is empty, a weight is invalid, or two nodes have the same string.
    """
    import networkx as nx

    if len(graph) == 0:
        raise InputError("the graph has no vertices")
    return graph_from_matrix(nx.to_scipy_sparse_array(graph, None, float, weight, "coo"), graph)


def graph_from_frame(
    frame: pd.DataFrame, source: str = "source", target: str = "target", weight: str | None = None
) -> Graph:
    """Build a graph from a pandas frame with a row for each edge.

    Parameters
    ----------
    frame, source, target, weight
        The frame and its columns. `weight` defaults to the column of that name, or else to 1.

    Returns
    -------
    Graph
        With the vertices sorted by name.

    Raises
    ------
    InputError
        If `frame` is empty, a column or a value is missing, or a weight is invalid.
    """
    endpoints, names = encode_strings(_get_names(frame, source), _get_names(frame, target))
    weights = _get_weights(frame, weight, "weight")
    return from_edges(names, endpoints[: len(frame)], endpoints[len(frame) :], weights)


def lexicon_from_frame(
    frame: pd.DataFrame, vertex: str = "vertex", label: str = "label", score: str | None = None
) -> Lexicon:
    """Build a lexicon from a pandas frame with a row for each entry.

    Parameters
    ----------
    frame, vertex, label, score
        The frame and its columns. `score` defaults to the column of that name, or else to 1.

    Returns
    -------
    Lexicon
        With duplicate entries summed.

    Raises
    ------
    InputError
        If `frame` is empty, a column or a value is missing, or a score is invalid.
    """
    vertices, labels = (_get_names(frame, name).dictionary_encode() for name in (vertex, label))
    scores = _get_weights(frame, score, "score")
    rows, columns = (to_numpy(encoded.indices)[scores > 0] for encoded in (vertices, labels))
    label_names = labels.dictionary.to_pylist()
    return build_lexicon(vertices.dictionary, label_names, rows, columns, scores[scores > 0])


def graph_to_matrix(graph: GraphSource) -> csr_array:
    """Copy a graph's weights to a SciPy matrix.

    Parameters
    ----------
    graph
        A `Graph`, or what `load_graph` returns.

    Returns
    -------
    csr_array
        Symmetric, in the order of the graph's names.
    """
    return build_csr(*graph.get_rows(0, graph.vertex_count), graph.vertex_count).copy()


def _convert_row_names(names: Iterable[Any] | None, row_count: int) -> pa.LargeStringArray:
    if names is None:
        return create_index_names(row_count)
    if len(column := from_strings(convert_to_names(names, "vertices"))) != row_count:
        raise InputError(f"{len(column):,} names for the {row_count:,} rows of the matrix")
    return column


def _get_column(frame: pd.DataFrame, name: str) -> pd.Series:
    if name not in frame.columns:
        raise InputError(f"the frame has no column {name!r}, only {list(frame.columns)}")
    if frame.empty:
        raise InputError("the frame has no rows")
    if (is_missing := frame[name].isna()).any():
        raise InputError(f"the frame's {name!r} is missing in row {is_missing.idxmax()}")
    return frame[name]


def _get_names(frame: pd.DataFrame, column_name: str) -> pa.LargeStringArray:
    strings = _get_column(frame, column_name).astype(str).to_frame()
    return pa.table(strings).column(0).cast(pa.large_string()).combine_chunks()


def _get_weights(frame: pd.DataFrame, column_name: str | None, default_name: str) -> np.ndarray:
    import pandas as pd

    if column_name is None and default_name not in frame.columns:
        return np.ones(len(frame))
    column = _get_column(frame, default_name if column_name is None else column_name)
    weights = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(invalid := np.flatnonzero(~((weights >= 0) & (weights < np.inf)))):
        cell = f"the frame's {column.name!r} in row {frame.index[invalid[0]]}"
        raise InputError(f"{cell} is {column.iloc[invalid[0]]}, not a finite number, 0 or more")
    return weights
