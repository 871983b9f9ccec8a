"""Compile the CUDA kernels to PTX, which needs the `cuda` extra but no GPU.

Host arrays stand in for the GPU's, so each kernel gets the signature that `CudaDevice` gives it.
"""

from unittest.mock import MagicMock, patch

import numpy as np
from numba import cuda

from lexprop import Lexicon, Settings, World, graph_from_matrix
from lexprop.objective.fidelity import FidelityTerm
from lexprop.propagation.driver import build_problem
from lexprop.propagation.inputs import prepare_inputs
from lexprop.solvers.cuda import CudaDevice
from lexprop_kernels.cuda import grid

COMPUTE_CAPABILITY = 9, 0
# Settings, label count and dtype. Up to 8 labels, a tile is one thread; with more, it is four.
CASES = [
    (Settings("ugf-l1", mu=1, lam=0.1), 20, np.float32),
    (Settings("ujsf-l12", mu=1, lam=0.1), 20, np.float32),
    (Settings("ngf-l2", mu=1, lam=0.1), 2, np.float64),
    (Settings("harmonic"), 20, np.float32),
]


def create_problem(settings, label_count):
    graph = graph_from_matrix(np.array([[0.0, 1], [1, 0]]), ["a", "b"])
    seeds = Lexicon.from_dict({"a": dict.fromkeys(range(label_count), 1)})
    inputs = prepare_inputs(graph, seeds, settings, None, World())
    fidelity = FidelityTerm(inputs.local_graph, inputs.seeds)
    return build_problem(inputs, fidelity, settings, range(label_count))


def compile_sweep(problem, dtype):
    """Return the PTX of the kernel that a sweep of `problem` launches."""
    host = MagicMock(device_array=np.zeros, mapped_array=np.zeros, to_device=np.asarray)
    host.get_current_device().MULTIPROCESSOR_COUNT = 1
    with patch("lexprop.solvers.cuda.cuda", host), patch.object(grid, "compile_kernel") as mock:
        device, values = CudaDevice(), problem.allocate_iterate(dtype)
        iterate = device.create_iterate(values)
        device.create_sweep(problem, values)(iterate, iterate, 1.0, 0.0)
    # Numba ignores `cc` for device functions, and queries the current GPU.
    gpu = MagicMock(compute_capability=COMPUTE_CAPABILITY)
    with patch("numba.cuda.dispatcher.get_current_device", return_value=gpu):
        kernel, signature = mock.call_args.args
        return cuda.compile_ptx(kernel, signature, cc=COMPUTE_CAPABILITY, **grid.COMPILE_OPTIONS)[0]


if __name__ == "__main__":
    for settings, label_count, dtype in CASES:
        ptx = compile_sweep(create_problem(settings, label_count), dtype)
        print(f"compiles: {settings.model}, to {len(ptx.splitlines()):,} lines of PTX", flush=True)
