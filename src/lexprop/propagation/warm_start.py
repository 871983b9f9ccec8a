"""Start a solve from the measures of a previous one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import match_names
from lexprop.core.lexicon import find_label_indices
from lexprop.core.result import Result
from lexprop.formats.atomic import StrPath
from lexprop.formats.result_file import iter_result_chunks, read_result_settings
from lexprop.parallel.local_graph import LocalGraph
from lexprop.solvers.base import Problem


@dataclass(frozen=True)
class WarmStart:
    """A result to start from. Its vertices and labels are matched by name."""

    summary: dict[str, Any]
    iter_chunks: Callable[[], Iterable[Result]]

    @classmethod
    def from_file(cls, path: StrPath) -> WarmStart:
        return cls(read_result_settings(path), lambda: iter_result_chunks(path))

    def create_iterate(self, problem: Problem, labels: tuple[str, ...]) -> np.ndarray:
        """Return the cold start, overwritten with this result's measures where it has them."""
        q, offset = problem.create_initial_iterate(), 0
        for chunk in self.iter_chunks():
            rows, chunk_rows = _match_rows(problem.graph, chunk.names, offset)
            offset += len(chunk.names)
            is_reached = chunk.reached[chunk_rows] & problem.fidelity.reached[rows]
            rows, entries = rows[is_reached], chunk.measures[chunk_rows[is_reached]].tocoo()
            columns = find_label_indices(
                chunk.labels, labels[problem.labels.start : problem.labels.stop]
            )
            q[np.ix_(rows, columns[columns >= 0])] = 0
            is_kept = columns[entries.col] >= 0
            q[rows[entries.row[is_kept]], columns[entries.col[is_kept]]] = entries.data[is_kept]
        problem.convert_to_iterate(q)
        return q


def _match_rows(graph: LocalGraph, names: pa.Array, offset: int) -> tuple[np.ndarray, np.ndarray]:
    """Match owned rows to `names`, with no hashing if those are the vertices from `offset` on."""
    stop = offset + len(names)
    if stop <= graph.graph.vertex_count and graph.graph.get_names(offset, stop).equals(names):
        vertices = np.arange(max(offset, graph.start), min(stop, graph.stop))
        return vertices - graph.start, vertices - offset
    return match_names(graph.names, names)
