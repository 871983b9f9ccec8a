"""An undirected, weighted graph over named vertices."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

VERTEX_WORK = 4  # a sweep's cost for a vertex itself, in units of its cost for one neighbour


def select_index_dtype(vertex_count: int) -> type[np.signedinteger]:
    return np.int32 if vertex_count < 2**31 else np.int64


class AdjacencyRows(NamedTuple):
    """The adjacency of consecutive vertices, in CSR form. `indptr` starts at 0."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray


class GraphSource(Protocol):
    """A graph that can be read a slice at a time: a `Graph`, or an open graph file."""

    @property
    def vertex_count(self) -> int: ...

    @property
    def settings(self) -> dict[str, Any]: ...

    @property
    def indptr(self) -> Any: ...

    def get_rows(self, start: int, stop: int) -> AdjacencyRows: ...

    def get_names(self, start: int, stop: int) -> pa.LargeStringArray: ...


@dataclass(frozen=True, repr=False)
class Graph:
    """A graph in memory, as a symmetric CSR matrix with sorted rows and no diagonal.

    Parameters
    ----------
    names
        The distinct name of each vertex.
    indptr, indices
        The adjacency: int64 offsets, and int32 neighbours (int64 from 2³¹ vertices).
    weights
        Positive; float32 from a builder, and float64 from a table.
    settings
        How the graph was built.
    """

    names: pa.LargeStringArray
    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def vertex_count(self) -> int:
        return len(self.names)

    @property
    def edge_count(self) -> int:
        return len(self.indices) // 2

    def get_rows(self, start: int, stop: int) -> AdjacencyRows:
        """Return the adjacency of the vertices from `start` to `stop`."""
        entries = slice(self.indptr[start], self.indptr[stop])
        indptr = self.indptr[start : stop + 1] - entries.start
        return AdjacencyRows(indptr, self.indices[entries], self.weights[entries])

    def get_names(self, start: int, stop: int) -> pa.LargeStringArray:
        """Return the names of the vertices from `start` to `stop`."""
        return self.names[start:stop]

    def __repr__(self) -> str:
        return f"Graph({self.vertex_count:,} vertices, {self.edge_count:,} edges)"
