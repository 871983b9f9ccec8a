"""A result together with the graph that it was solved on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from lexprop.core.arrow import from_strings, match_names
from lexprop.core.result import Cut, Result
from lexprop.core.sparse import normalise_rows
from lexprop.errors import InputError
from lexprop.formats import result_file
from lexprop.formats.atomic import StrPath

_EXAMPLE_COUNT = 3


@dataclass(frozen=True, repr=False)
class Solved:
    """A result and its graph in memory, for `explain` and `suggest`. `load` creates one.

    Attributes
    ----------
    result, settings, cut
        The optimum, the stored settings, and the default pruning.
    weights, prior
        The adjacency matrix and the normalised prior (empty if none), in the result's order.
    fidelity_weights
        The weight of each vertex's seed or prior in the objective: 1 for a seed.
    """

    result: Result
    weights: csr_array
    prior: csr_array
    fidelity_weights: np.ndarray
    settings: dict[str, Any]
    cut: Cut

    @classmethod
    def load(cls, path: StrPath, graph: StrPath | None = None) -> Solved:
        """Read the result file `path` and its graph, which is at `graph` if it has moved."""
        settings, result = result_file.read_result_settings(path), result_file.read_result(path)
        weights = result_file.read_result_graph(path, result.names, graph)
        prior = result_file.read_result_matrix(path, "prior", len(result.labels))
        if prior is None:
            prior = csr_array(result.measures.shape)
        fidelity = prior.sum(axis=1, dtype=float)  # a word's row sums its trigrams' targets
        if settings.get("unit") != "word":
            fidelity = np.where(result.is_seed, 1.0, (settings.get("prior_weight") or 0) * fidelity)
        cut = result_file.read_cut(path)
        return cls(result, weights, normalise_rows(prior), fidelity, settings, cut)

    @cached_property
    def degrees(self) -> np.ndarray:
        return self.weights.sum(axis=1, dtype=float)

    def find_vertex(self, name: str) -> int:
        """Return the index of the vertex `name`, or raise an error that lists similar names."""
        names = self.result.names
        if len(matches := match_names(names, from_strings([name]))[0]):
            return int(matches[0])
        for substring in (f" {name} ", name):  # first as the centre word of a trigram
            if similar := names.filter(pc.match_substring(names, substring, ignore_case=True)):
                break
        examples = ", ".join(map(repr, (similar or names)[:_EXAMPLE_COUNT].to_pylist()))
        raise InputError(f"no vertex is named {name!r}; there are names like {examples}")
