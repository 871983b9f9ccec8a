"""The models that are a linear system: h_i x_i + Σ_k a_ik (x_i − x_k) = b_i at each vertex."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr

from lexprop.core.sparse import scale_rows, scatter_rows
from lexprop.objective.fidelity import FidelityTerm
from lexprop.parallel.local_graph import LocalGraph

_CHUNK_ENTRY_COUNT = 1 << 18


@dataclass(frozen=True)
class Equations:
    """The equations of one rank's vertices, in the unit of `LocalGraph.weights`."""

    weights: np.ndarray  # a, which is symmetric
    diagonal_shift: np.ndarray  # h
    right_hand_side: csr_array  # b
    solution_scale: float  # about the size of a seed's x
    objective_scale: float  # converts F to the unit of the input weights
    is_clamped: bool = False  # seeds keep their scores, and have no equation
    row_scales: np.ndarray | None = None  # a vertex's measure is its x times this
    # For a signed x: writes the measures to its second argument.
    convert_to_scores: Callable[[np.ndarray, np.ndarray], None] | None = None


def _compute_degrees(graph: LocalGraph) -> np.ndarray:
    """Return the weighted degrees, with 1 at an isolated vertex so that a seed there is kept."""
    sums = graph.compute_row_sums(graph.weights)
    return np.where(sums > 0, sums, 1)


def _compute_seed_mean(graph: LocalGraph, fidelity: FidelityTerm, values: np.ndarray) -> float:
    total = graph.world.allreduce_sum(np.array([values[fidelity.is_seed].sum()]))[0]
    return float(total / fidelity.seed_count)


def build_harmonic(graph: LocalGraph, fidelity: FidelityTerm) -> Equations:
    """Zhu and Ghahramani: seeds are clamped, and any other vertex is its neighbours' mean."""
    zeros = np.zeros(graph.owned_count), csr_array(fidelity.seeds.shape)
    return Equations(graph.weights, *zeros, fidelity.max_mass, graph.max_weight, is_clamped=True)


def build_spreading(graph: LocalGraph, fidelity: FidelityTerm, alpha: float) -> Equations:
    """Zhou and others: q = α D^-½ W D^-½ q + (1 − α) r, solved for x = D^-½ q."""
    roots, shift = np.sqrt(_compute_degrees(graph)), (1 - alpha) / alpha
    scale = (1 - alpha) * fidelity.max_mass / _compute_seed_mean(graph, fidelity, roots)
    rhs = scale_rows(fidelity.seeds, shift * roots)
    return Equations(graph.weights, shift * roots**2, rhs, scale, 1.0, row_scales=roots)


def _compute_walk_probabilities(
    graph: LocalGraph, is_seed: np.ndarray, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities that a walk continues, and that it injects the seed, as in Junto.

    Junto's dummy label takes the rest. No other label depends on it, so it is omitted.
    """
    transitions = graph.weights / np.repeat(_compute_degrees(graph), np.diff(graph.indptr))
    entropy = graph.compute_row_sums(entr(transitions, out=transitions)) / np.log(2)
    p_continue = np.log(beta) / np.log(beta + entropy)
    p_inject = is_seed * (1 - p_continue) * np.sqrt(entropy)
    is_leaf_seed = is_seed & (entropy == 0)  # which the formula would ignore
    p_continue[is_leaf_seed], p_inject[is_leaf_seed] = 0.01, 0.99
    normaliser = np.maximum(p_continue + p_inject, 1)
    return p_continue / normaliser, p_inject / normaliser


def build_modified_adsorption(
    graph: LocalGraph, fidelity: FidelityTerm, mu: float, lam: float, beta: float
) -> Equations:
    """Talukdar and Crammer, with μ1 = 1, μ2 = `mu` and μ3 = `lam`."""
    p_continue, p_inject = _compute_walk_probabilities(graph, fidelity.is_seed, beta)
    p_continue = np.append(p_continue, np.zeros(graph.ghost_count)).astype(graph.weights.dtype)
    graph.halo.exchange(p_continue)
    at_source = np.repeat(p_continue[: graph.owned_count], np.diff(graph.indptr))
    weights = graph.weights * (at_source + p_continue.take(graph.indices))
    scale = mu * graph.max_weight
    rhs = scale_rows(fidelity.seeds, p_inject / scale)
    return Equations(weights, (p_inject + lam) / scale, rhs, fidelity.max_mass / (1 + lam), scale)


def build_adsorption(
    graph: LocalGraph, fidelity: FidelityTerm, mu: float, lam: float, beta: float
) -> Equations:
    """Baluja and others, with Junto's μ1 = 1 / `mu` and μ3 = `lam` / `mu`."""
    p_continue, p_inject = _compute_walk_probabilities(graph, fidelity.is_seed, beta)
    p_abandon, scales = np.maximum(1 - p_continue - p_inject, 0), _compute_degrees(graph) / mu
    shift = scales * (p_inject * fidelity.seeds.sum(axis=1) + lam * p_abandon)
    rhs = scale_rows(fidelity.seeds, scales * p_inject)
    return Equations(graph.weights, shift, rhs, 1.0, graph.max_weight)


def build_poisson(graph: LocalGraph, fidelity: FidelityTerm) -> Equations:
    """Calder and others: L x = r − r̄, with Σ d_i x_i = 0.

    The mean seed r̄ and the sum are per component, or a disconnected graph would have no solution.
    """
    rows, degrees = np.flatnonzero(fidelity.is_seed), _compute_degrees(graph)
    means = fidelity.component_means[fidelity.components[rows]]
    rhs = fidelity.seeds - scatter_rows(means, rows, graph.owned_count)
    rhs.data[np.abs(rhs.data) < 1e-12 * fidelity.max_mass] = 0  # the mean's rounding error
    scales = fidelity.max_mass / _compute_seed_mean(graph, fidelity, degrees), 1 / graph.max_weight
    softmax = partial(_apply_softmax, graph, fidelity, degrees)
    shift = np.zeros(graph.owned_count)
    return Equations(graph.weights, shift, rhs, *scales, convert_to_scores=softmax)


def _apply_softmax(
    graph: LocalGraph, fidelity: FidelityTerm, degrees: np.ndarray, x: np.ndarray, q: np.ndarray
) -> None:
    """Write the softmax of the centred x, over the labels of each vertex's component, to `q`.

    The temperature follows the component's mean of max x, so that a typical vertex gives most of
    its mass to its best label.
    """
    world, components, label_count = graph.world, fidelity.components, x.shape[1]
    seed_means, size = fidelity.get_means(range(label_count)), -(-_CHUNK_ENTRY_COUNT // label_count)
    chunks = [slice(first, first + size) for first in range(0, graph.owned_count, size)]

    def sum_by_component(values: np.ndarray | None) -> np.ndarray:
        return world.allreduce_sum(np.bincount(components, values, len(seed_means)).astype(float))

    sums, maxima = np.zeros_like(seed_means), np.empty(graph.owned_count)
    for rows in chunks:
        present, ids = np.unique(components[rows], return_inverse=True)
        sums[present] += csr_array((degrees[rows], (ids, np.arange(len(ids))))) @ x[rows]
    volumes = np.maximum(sum_by_component(degrees), 1e-300)
    centres = (world.allreduce_sum(sums) / volumes[:, None]).astype(x.dtype)

    def centre_rows(rows: slice) -> None:
        np.subtract(x[rows], centres[components[rows]], out=q[rows])
        maxima[rows] = q[rows].max(axis=1)
        q[rows] -= maxima[rows, None].astype(x.dtype)

    world.map(centre_rows, chunks)
    mean_maxima = sum_by_component(maxima) / np.maximum(sum_by_component(None), 1)
    # If a component's seeds are all equal, b is 0 there, and its vertices take the seeds' scores.
    is_constant = mean_maxima <= 0
    temperatures = np.where(is_constant, 1, mean_maxima / (1 + math.log(label_count)))
    temperatures = temperatures.astype(x.dtype)
    factors = np.where(is_constant[:, None], seed_means, seed_means > 0).astype(x.dtype)

    def exponentiate_rows(rows: slice) -> None:
        values = np.exp(q[rows] / temperatures[components[rows], None]) * factors[components[rows]]
        q[rows] = values / np.maximum(values.sum(axis=1, keepdims=True), 1e-30)

    world.map(exponentiate_rows, chunks)
