"""Scored labels for named vertices: seeds, gold labels, a prior or a finished lexicon."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from lexprop.core.arrow import convert_to_names, from_strings, match_names, take_rows, to_numpy
from lexprop.core.sparse import build_csr, iter_row_ranges, scatter_rows, slice_rows
from lexprop.errors import InputError
from lexprop_kernels.lexicon.rows import group_entries

if TYPE_CHECKING:
    import pandas as pd

_PREVIEW_VERTEX_COUNT, _PREVIEW_LABEL_COUNT = 10, 5


@dataclass(frozen=True, repr=False)
class Lexicon:
    """Scored labels for named vertices. `lexicon[vertex]` is its `{label: score}`, best first.

    Parameters
    ----------
    names
        The distinct names of the vertices.
    labels
        The distinct labels.
    scores
        Of shape (vertices, labels). Rows need not be sorted: storage order breaks ties.
    """

    names: pa.LargeStringArray
    labels: tuple[str, ...]
    scores: csr_array

    @classmethod
    def from_dict(cls, given: Mapping[Any, Any]) -> Lexicon:
        """Build a lexicon from `{vertex: {label: score}}` or `{vertex: label}`, as strings."""
        rows = map(_convert_to_scores, given.values())
        entries = {
            name: dict(zip(convert_to_names(row, "labels"), row.values(), strict=True))
            for name, row in zip(convert_to_names(given, "vertices"), rows, strict=True)
        }
        labels = tuple(sorted({label for row in entries.values() for label in row}))
        data = np.array([score for row in entries.values() for score in row.values()], float)
        indices = find_label_indices([label for row in entries.values() for label in row], labels)
        indptr = np.cumsum([0, *map(len, entries.values())])
        return cls(from_strings(entries), labels, build_csr(indptr, indices, data, len(labels)))

    def to_dict(self) -> dict[str, dict[str, float]]:
        """Return `{vertex: {label: score}}`, best label first, for the vertices that have any."""
        indptr, columns, data = self.scores.indptr, self.scores.indices, self.scores.data
        entries = {}
        for name, start, stop in zip(self.names.to_pylist(), indptr, indptr[1:], strict=False):
            if start < stop:
                order = start + np.argsort(-data[start:stop], kind="stable")
                entries[name] = {self.labels[columns[e]]: float(data[e]) for e in order}
        return entries

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas row of `vertex`, `label` and `score` for each entry, best label first."""
        rows = np.repeat(np.arange(len(self.names)), np.diff(self.scores.indptr))
        order = np.lexsort((-self.scores.data, rows))
        labels = take_rows(from_strings(self.labels), self.scores.indices[order])
        columns = take_rows(self.names, rows), labels, self.scores.data[order]
        return pa.table(columns, names=["vertex", "label", "score"]).to_pandas()

    def to_sparse(self, vertices: Iterable[Any] | None = None) -> csr_array:
        """Return the scores, with a row for each of `vertices` (by default, of `names`)."""
        if vertices is None:
            return self.scores.sorted_indices()
        requested = from_strings(map(str, vertices))
        output_rows, rows = match_names(requested, self.names)
        return scatter_rows(self.scores[rows], output_rows, len(requested)).sorted_indices()

    def __getitem__(self, vertex: Any) -> dict[str, float]:
        """Search linearly for one vertex. For many, `to_dict` is faster."""
        rows, _ = match_names(self.names, from_strings([str(vertex)]))
        if not len(rows):
            raise KeyError(vertex)
        return self.select_rows(rows).to_dict().get(str(vertex), {})

    def __contains__(self, vertex: Any) -> bool:
        return bool(len(match_names(self.names, from_strings([str(vertex)]))[0]))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names.to_pylist())

    def select_rows(self, rows: np.ndarray) -> Lexicon:
        """Return the vertices at the indices `rows`, in that order."""
        return Lexicon(take_rows(self.names, rows), self.labels, self.scores[rows])

    def drop_empty_rows(self) -> Lexicon:
        """Return the vertices that have entries."""
        rows = np.flatnonzero(np.diff(self.scores.indptr))
        return self if len(rows) == len(self.names) else self.select_rows(rows)

    def iter_chunks(self, divisor: int = 1) -> Iterator[Lexicon]:
        """Yield consecutive vertices, in chunks of about a million entries over `divisor`."""
        for rows in iter_row_ranges(self.scores.indptr, divisor):
            yield Lexicon(self.names[rows], self.labels, slice_rows(self.scores, rows))

    def __repr__(self) -> str:
        counts = len(self.names), len(self.labels), self.scores.nnz
        return "Lexicon({:,} vertices, {:,} labels, {:,} entries)".format(*counts)

    def _repr_html_(self) -> str:
        rows = np.flatnonzero(np.diff(self.scores.indptr))[:_PREVIEW_VERTEX_COUNT]
        lines = []
        for name, row in self.select_rows(rows).to_dict().items():
            cells = [f"<td><b>{escape(label)}</b> {score:.3g}</td>" for label, score in row.items()]
            if (omitted_count := len(cells) - _PREVIEW_LABEL_COUNT) > 0:
                cells[_PREVIEW_LABEL_COUNT:] = [f"<td>{omitted_count:,} more</td>"]
            lines.append(f"<tr><th>{escape(name)}</th>{''.join(cells)}</tr>")
        return f"<p>{self!r}</p><table>{''.join(lines)}</table>"


def _convert_to_scores(value: Any) -> Mapping[Any, float]:
    if isinstance(value, Mapping):
        return value
    if value is None or value != value or isinstance(value, list | set):  # NaN != NaN
        raise InputError(f"a vertex takes a label or a dict of labels and scores, not {value!r}")
    return {value: 1.0}


def find_label_indices(labels: Iterable[str], candidates: Sequence[str]) -> np.ndarray:
    """Return the index in `candidates` of each of `labels`, or -1."""
    indices = {label: index for index, label in enumerate(candidates)}
    return np.array([indices.get(label, -1) for label in labels], np.int32)


def build_lexicon(
    names: pa.LargeStringArray,
    labels: Sequence[str],
    rows: np.ndarray,
    columns: np.ndarray,
    scores: np.ndarray,
) -> Lexicon:
    """Build a lexicon from COO entries: labels are sorted, and duplicate entries are summed."""
    sorted_labels = sorted(labels)
    if sorted_labels != list(labels):
        columns = find_label_indices(labels, sorted_labels)[columns]
    rows, columns = (np.require(ids, np.int32, ["C", "W"]) for ids in (rows, columns))
    csr = np.zeros(len(names) + 1, np.int64), np.empty(len(rows), np.int32), np.empty(len(rows))
    group_entries(rows, columns, np.require(scores, float, ["C", "W"]), len(labels), *csr)
    return Lexicon(names, tuple(sorted_labels), build_csr(*csr, len(labels)))


def merge_lexicons(chunks: Sequence[Lexicon], labels: Sequence[str] | None = None) -> Lexicon:
    """Sum `chunks`, which may repeat names and entries. Names stay in order of appearance."""
    if labels is None:
        labels = sorted({label for chunk in chunks for label in chunk.labels})
    if not chunks:
        return build_lexicon(from_strings([]), labels, *np.zeros((3, 0), int))
    vertices = pa.concat_arrays([chunk.names for chunk in chunks]).dictionary_encode()
    row_lengths = np.concatenate([np.diff(chunk.scores.indptr) for chunk in chunks])
    return build_lexicon(
        vertices.dictionary,
        labels,
        np.repeat(to_numpy(vertices.indices), row_lengths),
        np.concatenate([find_label_indices(c.labels, labels)[c.scores.indices] for c in chunks]),
        np.concatenate([chunk.scores.data for chunk in chunks]),
    )
