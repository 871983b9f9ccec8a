"""Active learning: select the vertices to label next.

A vertex takes its labels from the seeds that absorb its random walks. So short walks start at the
uncertain vertices, and the new seeds are a greedy maximum coverage of those walks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from lexprop.core.arrow import from_numpy, from_strings, match_names
from lexprop.core.result import LabelScoreMap, select_entries
from lexprop.core.sparse import build_csr, get_csr_arrays, normalise_rows
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.tables.writing import write_table
from lexprop.inspection.solved import Solved
from lexprop_kernels.graph.random_walks import accumulate_row_weights, advance_walks

WALK_COUNT, STEP_COUNT = 400_000, 12


@dataclass(frozen=True)
class Suggestion:
    vertex: str
    gain: float  # the total uncertainty of the walks that it covers and no previous suggestion does
    labels: LabelScoreMap  # its current entries

    def to_json(self) -> dict[str, Any]:
        return {"vertex": self.vertex, "gain": self.gain, "labels": self.labels}


def suggest(
    solved: Solved, count: int = 20, among: Iterable[str] | None = None
) -> list[Suggestion]:
    """Select the vertices whose labels would reduce the uncertainty of the result most.

    Parameters
    ----------
    solved, count
        The result, and the maximum number of suggestions.
    among
        The names of the candidates. By default, every vertex. Seeds are never candidates.

    Returns
    -------
    list of Suggestion
        Best first. Each has `vertex`, `gain` and its current `labels`.

    Raises
    ------
    InputError
        If no name in `among` is a vertex.
    """
    is_candidate = ~solved.result.is_seed
    if among is not None:
        if not len(rows := match_names(solved.result.names, from_strings(among))[0]):
            raise InputError("none of the candidates names a vertex")
        is_candidate &= np.bincount(rows, minlength=len(is_candidate)) > 0
    uncertainties = compute_uncertainties(solved)
    visits = _sample_walks(solved, uncertainties)
    selected, covered_counts = select_max_coverage(visits, is_candidate, count)
    gains = (covered_counts * uncertainties.sum() / WALK_COUNT).tolist()
    entries = select_entries(solved.result, selected, solved.cut)
    return list(map(Suggestion, entries, gains, entries.values(), strict=True))


def write_suggestions(path: StrPath, suggestions: Sequence[Suggestion]) -> None:
    """Write a table of `vertex`, `guess` and `gain`. With a `label` column it is a seed file.

    Parameters
    ----------
    path, suggestions
        The table, in the format of its suffix, and what `suggest` returned.

    Raises
    ------
    InputError
        If the suffix is not a table's, or a TSV file would have a tab or line break in a name.
    """
    columns = {
        "vertex": from_strings(each.vertex for each in suggestions),
        "guess": from_strings(next(iter(each.labels), "") for each in suggestions),
        "gain": from_numpy(np.round([each.gain for each in suggestions], 3)),
    }
    write_table(path, list(columns), [pa.record_batch(list(columns.values()), list(columns))])


def compute_uncertainties(solved: Solved) -> np.ndarray:
    """Return the least-confidence uncertainty: 1 minus a vertex's best score, and 0 at a seed."""
    best_scores = normalise_rows(solved.result.measures).max(axis=1).toarray().ravel()
    best_scores = best_scores.astype(float)  # a float32 cumulative sum stalls on a large graph
    # Never 0 elsewhere, or a result with one label would get no suggestions.
    return np.where(solved.result.is_seed, 0, 1.001 - best_scores * solved.result.reached)


def _sample_walks(solved: Solved, uncertainties: np.ndarray) -> csr_array:
    """Return the (walk, vertex) indicator matrix of the visits before a seed absorbs the walk."""
    if not uncertainties.any():
        return csr_array((0, len(uncertainties)), dtype=bool)
    indptr, indices, weights = get_csr_arrays(solved.weights.copy())
    accumulate_row_weights(indptr, weights)
    rng, is_seed = np.random.default_rng(0), solved.result.is_seed
    cumulative = uncertainties.cumsum()
    quantiles = (np.arange(WALK_COUNT) + 0.5) * cumulative[-1] / WALK_COUNT
    paths = np.empty((WALK_COUNT, STEP_COUNT + 1), np.int32)
    paths[:, 0] = positions = np.searchsorted(cumulative, quantiles).astype(np.int32)
    for step in range(1, STEP_COUNT + 1):
        advance_walks(indptr, indices, weights, is_seed, rng.random(WALK_COUNT), positions)
        paths[:, step] = positions
    paths.sort()
    is_distinct = np.diff(paths, prepend=-1) > 0
    offsets = np.r_[0, np.cumsum(is_distinct.sum(axis=1))]
    return build_csr(offsets, paths[is_distinct], np.ones(offsets[-1], bool), len(uncertainties))


def select_max_coverage(
    visits: csr_array, is_candidate: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Greedily select columns, and return them with the number of rows that each newly covers."""
    by_vertex, is_uncovered = visits.tocsc(), np.ones(visits.shape[0], bool)
    gains = np.where(is_candidate, np.diff(by_vertex.indptr), -1)
    selected, covered_counts = np.zeros((2, min(count, int(is_candidate.sum()))), np.int64)
    for index in range(len(selected)):
        best = selected[index] = gains.argmax()
        walks = by_vertex.indices[by_vertex.indptr[best] : by_vertex.indptr[best + 1]]
        walks = walks[is_uncovered[walks]]
        covered_counts[index], is_uncovered[walks] = len(walks), False
        np.subtract.at(gains, visits[walks].indices, 1)
        gains[best] = -1
    return selected, covered_counts
