"""The interfaces between problems, solvers and devices, and the state of a solve."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from lexprop.objective.fidelity import FidelityTerm
from lexprop.parallel.local_graph import LocalGraph
from lexprop.solvers.layout import copy_aligned
from lexprop_kernels.solvers.heavy_ball import FULL_SUPPORT, SweepStatistics


class Iterate(NamedTuple):
    """Arrays on a device, with a row for each owned vertex and then for each ghost."""

    values: Any
    supports: Any  # a bit for each block of labels that may be nonzero


type Sweep = Callable[[Iterate, Iterate, float, float], SweepStatistics]
"""(current, previous, step_size, momentum): overwrite `previous` with the next iterate."""


class Problem(Protocol):
    """One rank's objective, for the labels in `labels`."""

    graph: LocalGraph
    fidelity: FidelityTerm
    labels: range
    dtype: type  # float32, unless the coefficients would overflow or underflow in it
    hessian_scale: float  # summed over the vertices; rounding errors in F are proportional to it
    is_signed: bool  # whether an iterate can have negative entries
    grid_kernel_name: ClassVar[str]  # in `lexprop_kernels.cuda.grid`

    def allocate_iterate(self, dtype: type) -> np.ndarray: ...

    def create_initial_iterate(self) -> np.ndarray: ...

    def convert_to_iterate(self, q: np.ndarray) -> None:
        """Convert stored measures to a feasible iterate, in place."""

    def convert_to_scores(self, x: np.ndarray) -> np.ndarray:
        """Return the measures that the iterate `x` represents."""

    def build_kernel_input(self, dtype: type) -> Any: ...

    def create_sweep(self, x: np.ndarray) -> Sweep:
        """Return the CPU sweep for iterates of the shape and dtype of `x`."""

    def compute_statistics(self, sums: list[float]) -> SweepStatistics:
        """Convert the row kernel's sums, over all vertices."""


@dataclass
class SolverState:
    """A solve in progress. A solver updates it in place, so that only it holds the iterate."""

    q: Any  # it may be on a GPU while the solver runs: `np.asarray` fetches it
    iterations: int = 0
    value: float = math.nan  # F(q)
    gap: float = math.inf  # an upper bound on F(q) − F*
    converged: bool = False

    @property
    def relative_gap(self) -> float:
        return max(self.gap, 0.0) / abs(self.value) if self.value else 0.0

    def update(self, statistics: SweepStatistics, problem: Problem, tol: float) -> None:
        self.value, self.gap = statistics.value, statistics.optimality_gap
        if not (math.isfinite(self.value) and math.isfinite(self.gap)):
            raise ArithmeticError("the objective overflowed; scale the weights, μ or λ down")
        # The relative test cannot pass when F* = 0, so add an absolute tolerance for round-off.
        self.converged = bool(self.gap <= tol * abs(self.value) + 1e-14 * problem.hessian_scale)


type IterationCallback = Callable[[SolverState], None]


class SolverOptions(NamedTuple):
    tol: float
    max_iter: int  # counted by `SolverState.iterations`, and so across restarts
    callback: IterationCallback = lambda state: None  # called on every rank
    available_bytes: int = 0  # on rank 0, beyond the iterates


class Device:
    """Where iterates are stored and swept. This base class is the CPU."""

    def copy_values(self, values: Any, dtype: type) -> Any:
        return copy_aligned(values, dtype)

    def create_iterate(self, values: Any) -> Iterate:
        return Iterate(values, np.full(len(values), FULL_SUPPORT))

    def create_sweep(self, problem: Problem, values: Any) -> Sweep:
        return problem.create_sweep(values)

    @contextmanager
    def transfer_state(self, state: SolverState) -> Iterator[None]:
        """Keep `state.q` on the device inside the block."""
        yield

    def get_memory_limits(self) -> tuple[float, int]:
        """Return the free bytes in the device's own memory, and its number of scratch rows."""
        return math.inf, 0


class Solver(ABC):
    """An algorithm. `selection` has the table of them."""

    supports_label_batches: ClassVar[bool] = True

    def __init__(self, device: Device) -> None:
        self.device = device

    @abstractmethod
    def solve(self, problem: Any, state: SolverState, options: SolverOptions) -> None:
        """Iterate until `state` has converged or reached `options.max_iter`."""

    def create_initial_iterate(self, problem: Problem) -> np.ndarray:
        return problem.create_initial_iterate()

    def estimate_root_bytes(self, variable_count: int) -> int:
        """Return the memory that rank 0 needs beyond the iterates."""
        return 0
