"""A finished solve, still distributed over the ranks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from scipy.sparse import vstack

from lexprop.core.lexicon import Lexicon
from lexprop.core.result import Cut, LexiconCounts, Result, count_entries, prune_result
from lexprop.core.sparse import slice_rows
from lexprop.formats.atomic import StrPath
from lexprop.formats.result_file import write_graph_link, write_history, write_result
from lexprop.propagation.driver import Optimum
from lexprop.propagation.inputs import Inputs
from lexprop.propagation.settings import PARAMETERS, Settings, parameters_to_json
from lexprop.propagation.tuning import Tuning


@dataclass(frozen=True, repr=False)
class Solution:
    """What `propagate` returns. Under MPI, every rank must call `save`, `result` and `lexicon`.

    Attributes
    ----------
    settings
        The settings that were used, with every parameter set.
    tuning
        How they were chosen, or None if all were given.
    cut
        The default pruning of `lexicon` and `save`.
    resumed_at
        The iteration at which a checkpoint was resumed, or 0.
    label_weights
        The factors that meet the class priors, if there were any.
    """

    settings: Settings
    tuning: Tuning | None
    cut: Cut
    resumed_at: int
    inputs: Inputs
    _optimum: Optimum
    label_weights: dict[str, float] | None = None

    @property
    def summary(self) -> dict[str, Any]:
        """The settings and the outcome, with the keys of `propagate --json`."""
        settings, inputs, outcomes = self.settings, self.inputs, self._optimum.outcomes
        trial = self.tuning.winner if self.tuning else None
        return {
            "model": settings.model,
            **parameters_to_json(settings.explicit_parameters),
            "solver": settings.solver,
            "tol": settings.tol,
            "counts": settings.counts,
            "vertices": inputs.local_graph.graph.vertex_count,
            "labels": len(inputs.labels),
            "seeds": len(inputs.seeds.names),
            "unmatched_seeds": inputs.unmatched_seed_count,
            "objective": sum(outcome.value for outcome in outcomes),
            "gap": sum(max(outcome.gap, 0.0) for outcome in outcomes),
            "iterations": max(outcome.iterations for outcome in outcomes),
            "converged": all(outcome.converged for outcome in outcomes),
            "held_out": trial and {"vertices": trial.held_out} | trial.get_scores(),
            "label_weights": self.label_weights,
        }

    def iter_chunks(self) -> Iterator[Result]:
        """Yield this rank's vertices, a chunk at a time."""
        inputs, fidelity = self.inputs, self._optimum.fidelity
        for rows, measures in self._optimum.iter_chunks():
            if self.label_weights:
                measures.data *= np.array([*self.label_weights.values()], "f4")[measures.indices]
            names, seeds = inputs.local_graph.names[rows], slice_rows(fidelity.seeds, rows)
            prior = None if inputs.prior is None else slice_rows(inputs.prior, rows)
            yield Result(names, inputs.labels, measures, seeds, fidelity.reached[rows], prior)

    def save(self, path: StrPath, cut: Cut | None = None) -> LexiconCounts:
        """Write an `.h5` result file or a lexicon table, and return the lexicon's counts."""
        cut, graph, counts = cut or self.cut, self.inputs.local_graph.graph, []

        def iter_counted_chunks() -> Iterator[Result]:
            for chunk in self.iter_chunks():
                counts.append(count_entries(chunk, cut))
                yield chunk

        def write_provenance(file: h5py.File) -> None:
            self.write_history(file)
            write_graph_link(file, path, graph)

        world, settings = self.inputs.world, self.summary | {"graph": graph.settings}
        world.stream_to_root(
            iter_counted_chunks(),
            lambda c: write_result(path, c, settings, cut, write_provenance, world),
        )
        return LexiconCounts(*world.allreduce_sum(np.sum(counts, axis=0)).tolist())

    def write_history(self, file: h5py.File) -> None:
        """Add the convergence history and the held-out curve to an open result file."""
        trial = self.tuning.winner if self.tuning else None
        write_history(file, self._optimum.history, trial.curve if trial else ())

    def result(self) -> Result:
        """Return the unscaled measures of all vertices, on every rank."""
        chunks = [c for rank in self.inputs.world.allgather(list(self.iter_chunks())) for c in rank]
        return Result(
            pa.concat_arrays([chunk.names for chunk in chunks]),
            self.inputs.labels,
            vstack([chunk.measures for chunk in chunks], format="csr"),
            vstack([chunk.seeds for chunk in chunks], format="csr"),
            np.concatenate([chunk.reached for chunk in chunks]),
        )

    def lexicon(self, cut: Cut | None = None) -> Lexicon:
        """Return the pruned lexicon of all vertices, on every rank."""
        return prune_result(self.result(), cut or self.cut)

    def __repr__(self) -> str:
        summary, own_keys = self.summary, (PARAMETERS[n].key for n in self.settings.parameters)
        keys = "model", *own_keys, "objective", "iterations", "converged"
        return f"Solution({', '.join(f'{key}={summary[key]!r}' for key in keys)})"
