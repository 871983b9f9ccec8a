"""The sweeps of `ugf-l1` and `ujsf-l12` in PyTorch, as a `Device` for lexprop's own solver.

They compute the same steps as lexprop's kernels, so both need the same number of sweeps. The
Gaussian sweep is a cuSPARSE product, and the Jensen-Shannon sweep a gather and a scatter over the
edges. `torch.compile` fuses the other operations, and the host synchronises once a sweep.
"""

import warnings
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from lexprop.solvers.base import Device, Iterate
from lexprop_kernels.objective.parameterisations import ZERO
from lexprop_kernels.solvers.heavy_ball import SweepStatistics

DEVICE = "cuda"
torch._dynamo.config.recompile_limit = 64
warnings.filterwarnings("ignore", "Sparse")


def copy_to_device(array, dtype=None):
    return torch.from_numpy(np.ascontiguousarray(array, dtype)).to(DEVICE)


class VertexData(NamedTuple):
    degrees: torch.Tensor
    is_seed: torch.Tensor
    targets: torch.Tensor  # a row of zeros, and then a row for each seed
    target_indices: torch.Tensor  # for each vertex, its row of `targets`


def compute_step(gradient, hessian, previous_step, step_size, momentum):
    return momentum * previous_step - step_size * torch.where(hessian > 0, gradient / hessian, 0)


def sum_statistics(values, gaps, gradient, hessian, previous_step, step):
    """Return the fields of `SweepStatistics`. Rows are summed in float64."""
    products = gradient * previous_step, gradient * step, hessian * step * step
    row_sums = values, gaps, *(product.sum(1) for product in products)
    return torch.stack([sums.double().sum() for sums in row_sums])


@torch.compile(dynamic=False)
def sweep_gaussian(neighbour_sums, vertices, q, previous, scalars):
    step_size, momentum, lam, max_mass = scalars
    degrees, is_seed, targets, target_indices = vertices
    laplacian_product = degrees * q - neighbour_sums
    residual = is_seed * (q - targets[target_indices])
    gradient, hessian = 2 * (laplacian_product + residual) + lam, 2 * (degrees + is_seed)
    previous_step = q - previous
    proposal = q + compute_step(gradient, hessian, previous_step, step_size, momentum)
    next_q = torch.where(proposal > ZERO, proposal, 0)
    values = (q * laplacian_product + residual * residual + lam * q).sum(1)
    gaps = (gradient * q).relu().sum(1) + max_mass * (-gradient).relu().amax(1)
    return next_q, sum_statistics(values, gaps, gradient, hessian, previous_step, next_q - q)


def differentiate_jensen_shannon(u, v):
    return 0.5 * torch.log(2 * u / (u + v))


@torch.compile(dynamic=False)
def sweep_jensen_shannon(edges, vertices, q, previous, scalars):
    step_size, momentum, lam, max_mass = scalars
    (rows, columns, weights), (degrees, is_seed, targets, target_indices) = edges, vertices
    r, mass = targets[target_indices].clamp(min=1e-30), q.sum(1, keepdim=True)
    edge_gradients = weights * differentiate_jensen_shannon(q[rows], q[columns])
    gradient = torch.zeros_like(q).index_add_(0, rows, edge_gradients)
    gradient = gradient + is_seed * differentiate_jensen_shannon(q, r)
    target_terms = is_seed * r * differentiate_jensen_shannon(r, q)
    values = (q * gradient + target_terms + lam * q * mass).sum(1)
    gradient = gradient + 2 * lam * mass
    # From here on, derivatives are by x = √q.
    hessian = degrees + 4 * (is_seed * 0.5 * r / (q + r) + 2 * lam * mass) + 2 * gradient.relu()
    x = q.sqrt()
    gradient, previous_step = 2 * x * gradient, x - previous.sqrt()
    proposal = x + compute_step(gradient, hessian, previous_step, step_size, momentum)
    next_q = torch.maximum(proposal, 0.25 * x).square().clamp(min=ZERO)
    gaps = (gradient * x).relu().sum(1) + (max_mass * (-gradient).relu().square().sum(1)).sqrt()
    return next_q, sum_statistics(values, gaps, gradient, hessian, previous_step, next_q.sqrt() - x)


class TensorArray:
    """A tensor with a NumPy `dtype`. Copies can share it, since a sweep replaces the tensor."""

    def __init__(self, tensor, dtype):
        self.dtype = np.dtype(dtype)
        self.tensor = tensor.to(getattr(torch, self.dtype.name))


class TorchDevice(Device):
    def copy_values(self, values, dtype):
        return TensorArray(values.tensor, dtype)

    def create_iterate(self, values):
        return Iterate(values, supports=None)

    @contextmanager
    def transfer_state(self, state):
        host, state.q = state.q, TensorArray(copy_to_device(state.q), state.q.dtype)
        yield
        state.q = torch.from_numpy(host).copy_(state.q.tensor).numpy()

    def create_sweep(self, problem, values):
        graph, fidelity, dtype = problem.graph, problem.fidelity, values.dtype
        indptr, indices = copy_to_device(graph.indptr, np.int32), copy_to_device(graph.indices)
        weights = copy_to_device(graph.weights).to(values.tensor.dtype)
        weights = weights * (2 * problem.mu * graph.max_weight)
        matrix = torch.sparse_csr_tensor(indptr, indices, weights, (graph.owned_count,) * 2)
        is_seed = fidelity.is_seed
        targets = np.zeros((fidelity.seed_count + 1, values.tensor.shape[1]), dtype)
        targets[1:, : len(problem.labels)] = fidelity.seeds[np.flatnonzero(is_seed)].toarray()
        vertices = VertexData(
            degrees=matrix @ torch.ones_like(values.tensor[:, :1]),
            is_seed=copy_to_device(is_seed[:, None], dtype),
            targets=copy_to_device(targets),
            target_indices=copy_to_device(np.cumsum(is_seed) * is_seed, np.int32),
        )
        is_gaussian = problem.model.divergence_name == "Gaussian"
        if not is_gaussian:
            edges = torch.repeat_interleave(indptr.diff()), indices, weights[:, None]

        def sweep(current, previous, step_size, momentum):
            q = current.values.tensor
            scalars = copy_to_device([step_size, momentum, problem.lam, fidelity.max_mass], dtype)
            arguments = vertices, q, previous.values.tensor, scalars
            if is_gaussian:
                previous.values.tensor, sums = sweep_gaussian(matrix @ q, *arguments)
            else:
                previous.values.tensor, sums = sweep_jensen_shannon(edges, *arguments)
            return SweepStatistics(*sums.tolist())

        return sweep


def time_gpu_copy(byte_count):
    """Return the seconds of a copy on the GPU that reads and writes `byte_count` bytes in all."""
    source = torch.rand(byte_count // 8, device=DEVICE)
    destination, seconds = torch.empty_like(source), []
    for _ in range(20):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(10):
            destination.copy_(source)
        stop.record()
        stop.synchronize()
        seconds.append(start.elapsed_time(stop) / 1e4)  # from milliseconds for ten copies
    return float(np.median(seconds))
