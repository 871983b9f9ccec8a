"""The optimum of a solve, and its pruning to a lexicon."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from lexprop.core.arrow import take_rows
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import (
    build_csr,
    get_csr_arrays,
    iter_row_ranges,
    normalise_rows,
    slice_rows,
)
from lexprop.errors import InputError, format_parameter
from lexprop_kernels.lexicon.rows import compute_row_sums_and_maxima, prune_rows

type LabelScoreMap = dict[str, float]  # best label first


@dataclass(frozen=True, repr=False)
class Result:
    """The optimum on consecutive vertices: a whole graph, or one chunk of it.

    Parameters
    ----------
    names, labels
        The rows and the columns of the matrices.
    measures
        The optimum in float32, not normalised. A zeroed vertex has an empty row.
    seeds
        The seeds' scores as the objective used them. Other vertices have empty rows.
    reached
        Whether a path leads from each vertex to a seed or a prior.
    prior
        The normalised prior. It is set only on chunks that are being written to a file.
    """

    names: pa.LargeStringArray
    labels: tuple[str, ...]
    measures: csr_array
    seeds: csr_array
    reached: np.ndarray
    prior: csr_array | None = None

    @property
    def is_seed(self) -> np.ndarray:
        return np.diff(self.seeds.indptr) > 0

    def select_rows(self, rows: np.ndarray) -> Result:
        """Return the vertices at the indices `rows`, in that order."""
        columns = self.measures[rows], self.seeds[rows], self.reached[rows]
        return Result(take_rows(self.names, rows), self.labels, *columns)

    def iter_chunks(self) -> Iterator[Result]:
        """Yield consecutive vertices, in chunks of about a million entries."""
        for rows in iter_row_ranges(self.measures.indptr):
            measures, seeds = slice_rows(self.measures, rows), slice_rows(self.seeds, rows)
            yield Result(self.names[rows], self.labels, measures, seeds, self.reached[rows])


@dataclass(frozen=True)
class Cut:
    """How a result is pruned to a lexicon.

    The entries that remain are scaled to sum to 1. A seed is not pruned: it keeps its given
    labels, in their given proportions.

    Parameters
    ----------
    top
        The maximum number of labels of a vertex.
    threshold, min_score
        An entry is dropped if its fraction of the vertex's mass is under either.
    min_mass
        A vertex is dropped if its measure sums to less.
    raw
        Keep every vertex's own measure, unscaled. `threshold` then applies to those values.

    Raises
    ------
    InputError
        If `top` is under 1, or a bound is negative.
    """

    top: int | None = None
    threshold: float = 1e-6
    min_mass: float = 0.0
    raw: bool = False
    min_score: float = 0.0

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise InputError(f"{format_parameter('top')} must be 1 or more, not {self.top}")
        if not all(bound >= 0 for bound in (self.threshold, self.min_mass, self.min_score)):
            raise InputError("threshold, min_mass and min_score must be 0 or more")

    def to_json(self) -> dict[str, Any]:
        """Return the stored form."""
        bounds = {"top": self.top, "threshold": self.threshold, "min_mass": self.min_mass}
        return bounds | {"raw": self.raw, "min_score": self.min_score}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Cut:
        """Invert `to_json`."""
        return cls(data["top"], data["threshold"], data["min_mass"], data["raw"], data["min_score"])


class LexiconCounts(NamedTuple):
    """What pruning leaves of a result. The counts of chunks and ranks can be summed."""

    entries: int = 0
    unreached: int = 0
    zeroed: int = 0  # reached vertices, other than seeds, with a mass of 0 or under `min_mass`
    disagreeing: int = 0  # seeds whose measure's argmax is none of their own best labels

    def to_json(self) -> dict[str, int]:
        return dict(zip(("entries", "unreached", "zeroed", "disagreeing"), self, strict=True))

    def __str__(self) -> str:
        return (
            f"{self.entries:,} entries; vertices unreached: {self.unreached:,}, zeroed: "
            f"{self.zeroed:,}; seeds that the model disagrees with: {self.disagreeing:,}"
        )


def prune_result(result: Result, cut: Cut) -> Lexicon:
    """Return the lexicon of `result`. It has all of the result's names, some with no entries."""
    scores = _prune_measures(result, cut, _compute_masses_and_maxima(result)[0])
    if not cut.raw and result.seeds.nnz:
        scores.sort_indices()  # or the sum would not keep tied labels in order
        scores = scores + normalise_rows(result.seeds).sorted_indices()
    return Lexicon(result.names, result.labels, scores)


def count_entries(result: Result, cut: Cut) -> LexiconCounts:
    """Count what `prune_result` would leave, a chunk at a time."""
    counts = np.zeros(4, np.int64)
    for chunk in result.iter_chunks():
        masses, maxima = _compute_masses_and_maxima(chunk)
        seed_entry_count = 0 if cut.raw else np.count_nonzero(chunk.seeds.data)
        counts += np.array(
            [
                _prune_measures(chunk, cut, masses).nnz + seed_entry_count,
                np.count_nonzero(~chunk.reached),
                np.count_nonzero(chunk.reached & ~chunk.is_seed & _is_zeroed(masses, cut)),
                len(_find_disagreeing_rows(chunk, maxima)),
            ]
        )
    return LexiconCounts(*counts.tolist())


def select_disagreeing_seeds(result: Result) -> Result:
    """Return the disagreeing seeds as ordinary vertices, so that pruning shows their measures."""
    seeds = result.select_rows(
        _find_disagreeing_rows(result, _compute_masses_and_maxima(result)[1])
    )
    no_seeds = csr_array(seeds.measures.shape)
    return Result(seeds.names, seeds.labels, seeds.measures, no_seeds, seeds.reached)


def select_entries(result: Result, rows: np.ndarray, cut: Cut) -> dict[str, LabelScoreMap]:
    """Return the pruned labels of the distinct `rows`, in order, including those with none."""
    lexicon = prune_result(result.select_rows(rows), cut)
    return {name: {} for name in lexicon} | lexicon.to_dict()


def get_vertex_status(result: Result, row: int, cut: Cut) -> str:
    """Return `seed`, `unreached`, `zeroed` or `propagated`."""
    if result.seeds.indptr[row] < result.seeds.indptr[row + 1]:
        return "seed"
    if not result.reached[row]:
        return "unreached"
    mass = result.measures.data[slice(*result.measures.indptr[row : row + 2])].sum(dtype=float)
    return "zeroed" if _is_zeroed(mass, cut) else "propagated"


def _compute_masses_and_maxima(result: Result) -> tuple[np.ndarray, np.ndarray]:
    indptr, _, values = get_csr_arrays(result.measures, np.float32)
    masses, maxima = np.empty((2, len(indptr) - 1))
    compute_row_sums_and_maxima(indptr, values, masses, maxima)
    return masses, maxima


def _is_zeroed(masses: np.ndarray, cut: Cut) -> np.ndarray:
    return (masses == 0) | (masses < cut.min_mass)


def _prune_measures(result: Result, cut: Cut, masses: np.ndarray) -> csr_array:
    thresholds = np.maximum(cut.min_score * masses, cut.threshold * (1.0 if cut.raw else masses))
    thresholds[_is_zeroed(masses, cut)] = np.inf
    if not cut.raw:
        thresholds[~result.reached | result.is_seed] = np.inf
    label_count, capacity = len(result.labels), result.measures.nnz
    kept = np.empty(len(masses) + 1, np.int64), np.empty(capacity, np.int32), np.empty(capacity)
    top = min(cut.top or label_count, label_count)
    prune_rows(*get_csr_arrays(result.measures, np.float32), thresholds, top, not cut.raw, *kept)
    return build_csr(*kept, label_count)


def _find_disagreeing_rows(result: Result, maxima: np.ndarray) -> np.ndarray:
    seeds = result.seeds.tocoo()
    if seeds.nnz == 0:
        return np.zeros(0, np.int64)
    seed_maxima = np.zeros(len(maxima))
    np.maximum.at(seed_maxima, seeds.row, seeds.data)
    is_best = seeds.data == seed_maxima[seeds.row]
    rows, labels = seeds.row[is_best], seeds.col[is_best]
    disagrees = result.is_seed
    disagrees[rows[result.measures[rows, labels].astype(np.float32) >= maxima[rows]]] = False
    return np.flatnonzero(disagrees)
