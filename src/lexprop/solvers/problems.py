"""The two implementations of `Problem`: a model on one rank, in the arrays that kernels take."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from lexprop.core.sparse import get_csr_arrays, scale_rows
from lexprop.objective.fidelity import FidelityTerm
from lexprop.objective.linear_models import Equations
from lexprop.objective.models import LinearModel, Model, PenalisedModel
from lexprop.parallel.local_graph import LocalGraph
from lexprop.solvers.base import Iterate, Problem, Sweep
from lexprop.solvers.layout import (
    allocate_aligned,
    allocate_scratch,
    create_lane_mask,
    get_block_starts,
    get_lane_count,
    get_padded_width,
)
from lexprop_kernels.objective.rows import Objective
from lexprop_kernels.solvers.heavy_ball import SweepStatistics, sweep_rows
from lexprop_kernels.solvers.jacobi import LinearSystem, relax_rows

_FLUSH_THRESHOLD = 1e-30  # far under what a result stores, and above float32's slow subnormals
_NEGLIGIBLE_MASS = 1e-22  # a row with less is stored as zero, and need not converge


def create_problem(
    graph: LocalGraph,
    fidelity: FidelityTerm,
    labels: range,
    model: Model,
    parameters: Mapping[str, float],
) -> Problem:
    if isinstance(model, LinearModel):
        equations = model.build_equations(graph, fidelity, **parameters)
        return LinearProblem(graph, fidelity, labels, equations)
    return PenalisedProblem(graph, fidelity, labels, model, **parameters)


class PenalisedProblem:
    """Das and Smith's objective. Its iterates are the measures themselves."""

    grid_kernel_name: ClassVar[str] = "sweep_grid"
    is_signed = False

    def __init__(
        self,
        graph: LocalGraph,
        fidelity: FidelityTerm,
        labels: range,
        model: PenalisedModel,
        mu: float,
        lam: float,
        prior_weight: float = 0.0,
    ) -> None:
        self.graph, self.fidelity, self.labels, self.model = graph, fidelity, labels, model
        self.mu, self.lam = mu, lam
        self.lower_bound: float = model.divergence.parameterisation.lower_bound
        self.fidelity_weights = fidelity.is_seed + prior_weight * fidelity.has_prior
        targets = fidelity.targets
        self.total_label_count = targets.shape[1]
        if len(labels) < self.total_label_count:
            targets = targets[:, labels.start : labels.stop]
        self._targets = get_csr_arrays(targets, targets.dtype)

        edge_range = 2 * mu * graph.min_weight, 2 * mu * graph.max_weight
        coefficients = *edge_range, lam, prior_weight, fidelity.max_mass
        fits_float32 = all(1e-15 < value < 1e9 for value in coefficients if value)
        self.dtype: type = np.float32 if fits_float32 else np.float64
        fidelity_sum = fidelity.seed_count + prior_weight * fidelity.prior_count
        weight_sum = fidelity_sum + 2 * mu * graph.total_weight + lam * graph.graph.vertex_count
        self.hessian_scale = weight_sum * fidelity.max_mass**2

    def build_kernel_input(self, dtype: type) -> Objective:
        graph, model, label_count = self.graph, self.model, len(self.labels)
        return Objective(
            divergence=model.divergence,
            parameterisation=model.divergence.parameterisation,
            penalty=model.penalty,
            is_simplex=model.is_simplex,
            edge_scale=dtype(2 * self.mu * graph.max_weight),
            lam=dtype(self.lam),
            max_mass=dtype(self.fidelity.max_mass),
            label_count=self.total_label_count,
            indptr=graph.indptr,
            indices=graph.indices,
            weights=graph.weights,
            fidelity_weights=self.fidelity_weights.astype(dtype),
            target_indptr=self._targets[0],
            target_labels=self._targets[1],
            target_scores=self._targets[2].astype(dtype, copy=False),
            lane_mask=create_lane_mask(label_count, dtype),
            blocks=get_block_starts(label_count),
            vector_prototype=(dtype(0),) * get_lane_count(label_count),
        )

    def allocate_iterate(self, dtype: type, value: float = 0.0) -> np.ndarray:
        count = len(self.labels)
        q = allocate_aligned(self.graph.local_row_count, get_padded_width(count), dtype)
        if self.lower_bound or value:
            q[:, :count], q[:, count:] = max(value, self.lower_bound), self.lower_bound
        self._fix_unreached(q)
        return q

    def create_initial_iterate(self) -> np.ndarray:
        """Start at the fidelity targets, and elsewhere at the component's mean seed.

        A component's mean is the mode that sweeps converge on slowest.
        """
        fidelity, count, owned_count = self.fidelity, len(self.labels), self.graph.owned_count
        is_simplex, is_sqrt = self.model.is_simplex, self.lower_bound > 0
        # Jensen-Shannon is nearly a squared distance in √q, so its mean is taken there.
        means = fidelity.get_means(self.labels, in_sqrt=is_sqrt and not is_simplex)
        if not is_simplex:  # a penalty that outweighs the seeds shrinks the mean
            means[:-1] *= np.exp(-self.lam * fidelity.vertices_per_seed[:, None])
        means[-1] = is_simplex / count
        q = allocate_aligned(self.graph.local_row_count, get_padded_width(count), self.dtype)
        fidelity.fill_components(q, means)

        indptr, labels, scores = self._targets
        owned = q[:owned_count, :count]
        # In √q a target keeps a little of the mean, since entries are slow to leave the bound.
        owned *= np.where(self.fidelity_weights > 0, 1e-3 * is_sqrt, 1)[:, None].astype("f4")
        owned[np.repeat(np.arange(owned_count), np.diff(indptr)), labels] += scores
        self._project(q)
        return q

    def convert_to_iterate(self, q: np.ndarray) -> None:
        if (
            self.lower_bound or self.model.is_simplex
        ):  # restore entries that were too small to store
            owned = q[: self.graph.owned_count, : len(self.labels)]
            masses = owned.sum(axis=1, keepdims=True)
            np.maximum(owned, 1e-7 * np.where(masses > 0, masses, 1), out=owned)
        self._project(q)

    def convert_to_scores(self, x: np.ndarray) -> np.ndarray:
        return x

    def compute_statistics(self, sums: list[float]) -> SweepStatistics:
        return SweepStatistics(*sums[:5])

    def create_sweep(self, x: np.ndarray) -> Sweep:
        graph, dtype = self.graph, x.dtype.type
        f, no_rows = self.build_kernel_input(dtype), np.arange(0)
        with graph.world.run_on_node_root_first():  # compile
            sweep_rows(f, x, x, no_rows, no_rows, no_rows, allocate_scratch(f), dtype(0), dtype(0))

        def sweep(current: Iterate, old: Iterate, step: float, momentum: float) -> SweepStatistics:
            def sweep_block(rows: np.ndarray) -> tuple[float, ...]:
                arrays = current.values, old.values, current.supports, old.supports
                return sweep_rows(
                    f, *arrays, rows, allocate_scratch(f), dtype(step), dtype(momentum)
                )

            graph.halo.exchange(current.supports)
            return self.compute_statistics(
                graph.sum_over_rows(sweep_block, current.values, 5).tolist()
            )

        return sweep

    def _project(self, q: np.ndarray) -> None:
        if self.model.is_simplex:
            owned = q[: self.graph.owned_count, : len(self.labels)]
            owned /= owned.sum(axis=1, keepdims=True)
        if self.lower_bound:
            np.maximum(q, self.lower_bound, out=q)
        self._fix_unreached(q)

    def _fix_unreached(self, q: np.ndarray) -> None:
        """Set unreached vertices to their optimum, which is the penalty's minimiser."""
        optimum = max(self.model.penalty.get_minimiser(self.total_label_count), self.lower_bound)
        q[np.flatnonzero(~self.fidelity.reached), : len(self.labels)] = optimum


class LinearProblem:
    """A linear model's equations. Its iterates are their unknowns x."""

    grid_kernel_name: ClassVar[str] = "relax_grid"

    def __init__(
        self, graph: LocalGraph, fidelity: FidelityTerm, labels: range, equations: Equations
    ) -> None:
        self.graph, self.fidelity, self.labels, self.equations = graph, fidelity, labels, equations
        self.is_signed = equations.convert_to_scores is not None
        shift, is_free = equations.diagonal_shift, ~(fidelity.is_seed & equations.is_clamped)
        self.diagonal = (shift + graph.compute_row_sums(equations.weights)) * is_free
        self.right_hand_side = rhs = equations.right_hand_side[:, labels.start : labels.stop]

        coefficients = np.append(self.diagonal[self.diagonal > 0], equations.solution_scale)
        fits_float32 = coefficients.min() > 1e-9 and coefficients.max() < 1e9
        self.dtype: type = np.float32 if all(graph.world.allgather(fits_float32)) else np.float64
        # F's constant term, Σ ‖b‖² / h, completes its squares.
        targets = scale_rows(rhs, 1 / np.where(shift > 0, shift, np.inf))
        local_sums = np.array([targets.data @ rhs.data, fidelity.reached.sum()], float)
        self._constant, self._reached_count = graph.world.allreduce_sum(local_sums).tolist()
        edge_scale = graph.total_weight / graph.max_weight * equations.solution_scale**2
        self.hessian_scale = equations.objective_scale * (edge_scale + self._constant)

    def build_kernel_input(self, dtype: type) -> LinearSystem:
        equations, rhs = self.equations, get_csr_arrays(self.right_hand_side, dtype)
        return LinearSystem(
            indptr=self.graph.indptr,
            indices=self.graph.indices,
            weights=equations.weights,
            diagonal_shift=equations.diagonal_shift.astype(dtype),
            diagonal=self.diagonal.astype(dtype),
            rhs_indptr=rhs[0],
            rhs_labels=rhs[1],
            rhs_values=rhs[2],
            flush_threshold=dtype(-np.inf if self.is_signed else _FLUSH_THRESHOLD),
            # A signed row can cancel to round-off.
            min_mass=equations.solution_scale if self.is_signed else _NEGLIGIBLE_MASS,
            vector_prototype=(dtype(0),) * get_lane_count(len(self.labels)),
        )

    def allocate_iterate(self, dtype: type) -> np.ndarray:
        return allocate_aligned(
            self.graph.local_row_count, get_padded_width(len(self.labels)), dtype
        )

    def create_initial_iterate(self) -> np.ndarray:
        """Start at zero or, between clamped seeds, at the component's mean seed."""
        x = self.allocate_iterate(self.dtype)
        if self.equations.is_clamped:
            self.fidelity.fill_components(x, self.fidelity.get_means(self.labels))
            self.convert_to_iterate(x)
        return x

    def convert_to_iterate(self, q: np.ndarray) -> None:
        if self.equations.row_scales is not None:
            q[: self.graph.owned_count] /= self.equations.row_scales[:, None].astype(q.dtype)
        if self.equations.is_clamped:
            seeds = self.fidelity.seeds[:, self.labels.start : self.labels.stop].tocoo()
            q[np.flatnonzero(self.fidelity.is_seed)] = 0
            q[seeds.row, seeds.col] = seeds.data

    def convert_to_scores(self, x: np.ndarray) -> np.ndarray:
        equations, owned = self.equations, x[: self.graph.owned_count]
        if equations.row_scales is not None:
            return scale_rows(owned, equations.row_scales)
        if equations.convert_to_scores is None:
            return x
        q = np.zeros_like(owned)
        equations.convert_to_scores(owned[:, : len(self.labels)], q[:, : len(self.labels)])
        return q

    def compute_statistics(self, sums: list[float]) -> SweepStatistics:
        value, residual_sum, *step_statistics, relative_update_sum = sums
        value, scale = value + self._constant, self.equations.objective_scale
        # F is insensitive to a vertex with little mass or light edges, so bound updates too.
        mean_update = relative_update_sum / self._reached_count
        gap = max(2 * self.equations.solution_scale * residual_sum, abs(value) * mean_update)
        return SweepStatistics(scale * value, scale * gap, *step_statistics)

    def create_sweep(self, x: np.ndarray) -> Sweep:
        graph, dtype = self.graph, x.dtype.type
        system, width = self.build_kernel_input(dtype), x.shape[1]
        with graph.world.run_on_node_root_first():  # compile
            relax_rows(system, x, x, np.arange(0), x[:1], dtype(0), dtype(0))

        def sweep(current: Iterate, old: Iterate, step: float, momentum: float) -> SweepStatistics:
            def sweep_block(rows: np.ndarray) -> tuple[float, ...]:
                arrays = current.values, old.values, rows, allocate_aligned(1, width, dtype)
                return relax_rows(system, *arrays, dtype(step), dtype(momentum))

            return self.compute_statistics(
                graph.sum_over_rows(sweep_block, current.values, 6).tolist()
            )

        return sweep
