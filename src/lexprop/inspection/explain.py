"""Attribute a vertex's labels to its neighbours, and to the seeds and priors.

Without its penalty a Gaussian model solves (L + H) q = H r, for the graph's Laplacian L and the
diagonal H of the fidelity term. So q_v = Σ_j x_j H_jj r_j, where (L + H) x = e_v. The term
x_j H_jj is also the probability that a random walk from v is absorbed at j.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order
from scipy.sparse.linalg import LinearOperator, cg
from threadpoolctl import threadpool_limits

from lexprop.core.result import LabelScoreMap, get_vertex_status, select_entries
from lexprop.core.sparse import normalise_rows
from lexprop.inspection.solved import Solved
from lexprop.objective.models import MODELS
from lexprop.progress import log, report_progress

_CLAMPING_RATIO = 1e4  # H_jj over the degree, which approximates a clamped seed
_RTOL, _MAX_ITERATIONS = 1e-6, 20_000
_MIN_CONTRIBUTION = 1e-5  # smaller ones are within the error of conjugate gradients


@dataclass(frozen=True)
class Neighbour:
    vertex: str
    weight: float
    share: float  # the edge's fraction of the weighted degree
    is_seed: bool
    labels: LabelScoreMap

    def to_json(self) -> dict[str, Any]:
        edge = {"vertex": self.vertex, "weight": self.weight, "share": self.share}
        return edge | {"is_seed": self.is_seed, "labels": self.labels}


@dataclass(frozen=True)
class SeedContribution:
    vertex: str
    share: float  # the seed's fraction of the contributions of all seeds and priors
    steps: int  # edges on the shortest path
    labels: LabelScoreMap

    def to_json(self) -> dict[str, Any]:
        seed = {"vertex": self.vertex, "share": self.share}
        return seed | {"steps": self.steps, "labels": self.labels}


@dataclass(frozen=True)
class Explanation:
    vertex: str
    status: str  # seed, propagated, unreached or zeroed
    labels: LabelScoreMap  # as in the lexicon
    measure: LabelScoreMap  # the optimum, before pruning
    prior: LabelScoreMap
    evidence: dict[str, float]  # the contributions of `seeds`, `own_prior` and `other_priors`
    degree: int
    neighbours: list[Neighbour]  # by descending weight
    seeds: list[SeedContribution]  # by descending contribution

    def to_json(self) -> dict[str, Any]:
        return {
            "vertex": self.vertex,
            "status": self.status,
            "labels": self.labels,
            "measure": self.measure,
            "prior": self.prior,
            "evidence": self.evidence,
            "degree": self.degree,
            "neighbours": [neighbour.to_json() for neighbour in self.neighbours],
            "seeds": [seed.to_json() for seed in self.seeds],
        }


def explain(solved: Solved, name: str, count: int = 8) -> Explanation:
    """Find the neighbours and seeds that contribute most to a vertex's labels.

    Parameters
    ----------
    solved, name
        The result, and the name of one of its vertices.
    count
        The maximum number of neighbours, and of seeds, to list.

    Returns
    -------
    Explanation
        Its attributes are the keys of `explain --json`.

    Raises
    ------
    InputError
        If no vertex has that name.
    """
    vertex, result, is_seed = solved.find_vertex(name), solved.result, solved.result.is_seed
    contributions, seeds = np.zeros(len(result.names)), []
    if result.reached[vertex]:
        component, parents = breadth_first_order(solved.weights, vertex)
        contributions = _compute_contributions(solved, vertex, component)
        seeds = _list_seeds(solved, contributions, parents, count)
    prior_contributions = np.where(is_seed, 0, contributions)
    return Explanation(
        vertex=name,
        status=get_vertex_status(result, vertex, solved.cut),
        labels=select_entries(result, np.array([vertex]), solved.cut)[name],
        measure=_get_row_scores(result.measures[[vertex]], result.labels),
        prior={} if is_seed[vertex] else _get_row_scores(solved.prior[[vertex]], result.labels),
        evidence={
            "seeds": float(contributions[is_seed].sum()),
            "own_prior": float(prior_contributions[vertex]),
            "other_priors": float(prior_contributions.sum() - prior_contributions[vertex]),
        },
        degree=solved.weights[[vertex]].nnz,
        neighbours=_list_neighbours(solved, vertex, count),
        seeds=seeds,
    )


def _build_system(solved: Solved) -> tuple[np.ndarray, np.ndarray]:
    """Return the diagonal of the model's matrix, and the coefficient of each vertex's target."""
    model, degrees = MODELS.get(solved.settings.get("model", "")), solved.degrees
    positive_degrees = np.where(degrees > 0, degrees, 1)
    if model and model.damping_key:  # q = (I − αS)⁻¹ r, with S = D^-½ W D^-½
        diagonal = positive_degrees / solved.settings[model.damping_key]
        return diagonal, np.sqrt(diagonal) * solved.result.is_seed
    if model and not model.is_linear:
        shift = solved.fidelity_weights / (2 * solved.settings["mu"])
    else:
        shift = solved.fidelity_weights * _CLAMPING_RATIO * positive_degrees
    return degrees + shift, shift


def _compute_contributions(solved: Solved, vertex: int, component: np.ndarray) -> np.ndarray:
    """Return the fraction of the measure at `vertex` that is due to each vertex's seed or prior."""
    (diagonal, coefficients), result = _build_system(solved), solved.result
    # Scaling to a unit diagonal is the preconditioner, and is safe for weights of any magnitude.
    scale, rhs = np.zeros((2, len(diagonal)))
    scale[component], rhs[vertex] = diagonal[component] ** -0.5, 1
    weights = solved.weights.astype(float, copy=False)
    matrix = LinearOperator(
        weights.shape, lambda x: x - scale * (weights @ (scale * x)), dtype=float
    )
    # BLAS has only dot products here, and its threads would spin through the rest.
    with report_progress("computing seed contributions") as advance, threadpool_limits(1):
        x, info = cg(matrix, rhs, rtol=_RTOL, maxiter=_MAX_ITERATIONS, callback=lambda _: advance())
    if info:
        log.warning(
            f"conjugate gradients did not reach rtol={_RTOL} in {_MAX_ITERATIONS} iterations for "
            f"vertex {result.names[vertex].as_py()!r}; seed contributions are approximate"
        )
    masses = np.where(result.is_seed, result.seeds.sum(axis=1), 1)
    contributions = np.maximum(x, 0) * scale * coefficients * masses
    return contributions / (contributions.sum() or 1)


def _argsort_descending(values: np.ndarray) -> np.ndarray:
    return np.argsort(-values, kind="stable")


def _get_row_scores(row: csr_array, labels: tuple[str, ...]) -> LabelScoreMap:
    return {labels[row.indices[e]]: float(row.data[e]) for e in _argsort_descending(row.data)}


def _list_neighbours(solved: Solved, vertex: int, count: int) -> list[Neighbour]:
    row, degree = solved.weights[[vertex]], float(solved.degrees[vertex])
    top = _argsort_descending(row.data)[:count]
    entries = select_entries(solved.result, row.indices[top], solved.cut)
    weights, is_seed = row.data[top].tolist(), solved.result.is_seed[row.indices[top]].tolist()
    fractions = [weight / degree for weight in weights]
    return list(map(Neighbour, entries, weights, fractions, is_seed, entries.values(), strict=True))


def _list_seeds(
    solved: Solved, contributions: np.ndarray, parents: np.ndarray, count: int
) -> list[SeedContribution]:
    result, seeds = solved.result, []
    rows = np.flatnonzero(result.is_seed & (contributions >= _MIN_CONTRIBUTION))
    for row in rows[_argsort_descending(contributions[rows])[:count]]:
        depth, ancestor = 0, row
        while (ancestor := parents[ancestor]) >= 0:
            depth += 1
        name, contribution = result.names[row].as_py(), float(contributions[row])
        labels = _get_row_scores(normalise_rows(result.seeds[[row]]), result.labels)
        seeds.append(SeedContribution(name, contribution, depth, labels))
    return seeds
