"""Save a run periodically and on a signal, and resume it."""

import hashlib
import signal
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from lexprop.core.arrow import to_utf8
from lexprop.errors import InputError, StoppedBySignal, format_parameter
from lexprop.formats.atomic import StrPath, check_writable
from lexprop.formats.checkpoint_file import read_checkpoint_state, write_checkpoint
from lexprop.parallel.world import World
from lexprop.propagation.inputs import Inputs
from lexprop.propagation.settings import Settings, parameters_to_json
from lexprop.propagation.trial import Trial

_SIGNALS = [getattr(signal, name) for name in ("SIGUSR1", "SIGTERM") if hasattr(signal, name)]
_HASH_CHUNK_SIZE = 1 << 20
_HASH_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], "u8")


class CheckpointPolicy:
    """When to save and when to stop, for any kind of checkpoint."""

    def __init__(self, path: StrPath, every: float = 600.0) -> None:
        self.path, self.every = path, every
        self._is_signalled = False
        self._previous_handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._previous_handlers = {s: signal.signal(s, self._handle_signal) for s in _SIGNALS}
        return self

    def __exit__(self, *error: object) -> None:
        for signal_number, handler in self._previous_handlers.items():
            signal.signal(signal_number, signal.SIG_DFL if handler is None else handler)

    def _handle_signal(self, signal_number: int, frame: object) -> None:
        self._is_signalled = True

    def load_if_exists[Content](
        self, job: dict[str, Any], read: Callable[[], tuple[dict[str, Any], Content]], world: World
    ) -> tuple[dict[str, Any], Content] | None:
        """Return the job and content that `read` gives on rank 0. Another `job` is refused."""
        self.job, self.world, self._save_time = job, world, time.monotonic()
        world.run_on_root(lambda: check_writable(self.path))
        saved = world.run_on_root(lambda: read() if Path(self.path).exists() else None)
        if saved and (changed := [name for name in job if saved[0].get(name) != job[name]]):
            names = ", ".join(map(format_parameter, changed))
            cause = f"a checkpoint of another job (it differs in: {names})"
            raise InputError.at(self.path, None, f"{cause}. Name another path, or delete it")
        return saved

    def save_if_due(self, save: Callable[[], None]) -> None:
        """Call `save` if any rank was signalled or is overdue, and stop if one was signalled."""
        is_overdue = time.monotonic() - self._save_time >= self.every
        flags = self.world.allreduce_sum(np.array([self._is_signalled, is_overdue], np.int32))
        if flags.any():
            save()
            self._save_time = time.monotonic()
        if flags[0]:
            message = f"stopped by a signal and saved to {self.path}; the same command resumes"
            raise StoppedBySignal(message)


class BatchOutcome(NamedTuple):
    """How the solve of one batch of labels ended."""

    value: float
    gap: float
    iterations: int
    converged: bool


_OUTCOME_KEYS = "value", "gap", "iterations", "converged"


@dataclass
class CheckpointState:
    """The progress of a run, apart from its measures."""

    trials: list[Trial] = field(default_factory=list)
    finished: list[BatchOutcome] = field(default_factory=list)
    labels: range = range(0)  # the batch in progress; empty while tuning
    iterations: int = 0  # of that batch
    dtype_name: str = "float32"

    def to_json(self) -> dict[str, Any]:
        return {
            "trials": [trial.to_json() for trial in self.trials],
            "finished": [dict(zip(_OUTCOME_KEYS, each, strict=True)) for each in self.finished],
            "block": (self.labels.start, self.labels.stop),
            "iterations": self.iterations,
            "precision": self.dtype_name,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        trials = [Trial.from_json(trial) for trial in data["trials"]]
        finished = [
            BatchOutcome(*(each[key] for key in _OUTCOME_KEYS)) for each in data["finished"]
        ]
        return cls(trials, finished, range(*data["block"]), data["iterations"], data["precision"])


class Checkpoint(CheckpointPolicy):
    """Where and how often `propagate` saves its progress. It resumes if the file exists.

    Inside a `with` block, SIGUSR1 and SIGTERM also save, and then stop the run.

    Parameters
    ----------
    path
        The checkpoint file. It can be resumed on any number of ranks.
    every
        The seconds between saves.
    """

    def load(self, inputs: Inputs, settings: Settings) -> CheckpointState:
        """Return the saved progress of this job. Its tolerances and memory may have changed."""
        job = _fingerprint_inputs(inputs) | parameters_to_json(settings.explicit_parameters)
        job["lam"] = job.pop("lambda")  # as format version 1 spells it
        job |= {"model": settings.model, "solver": settings.solver, "counts": settings.counts}

        def read() -> tuple[dict[str, Any], CheckpointState]:
            stored = read_checkpoint_state(self.path)
            return stored["job"], CheckpointState.from_json(stored)

        saved = self.load_if_exists(job, read, inputs.world)
        return saved[1] if saved else CheckpointState()

    def save(
        self, state: CheckpointState, chunks: Iterable[tuple[csr_array, np.ndarray]] = ()
    ) -> None:
        """Write `state`, with this rank's rows of the finished batches and of the current one."""
        content = state.to_json() | {"job": self.job}
        self.world.stream_to_root(chunks, lambda rows: write_checkpoint(self.path, content, rows))


def _fingerprint_inputs(inputs: Inputs) -> dict[str, Any]:
    """Hash the inputs, independently of the number of ranks."""
    local_graph, prior = inputs.local_graph, inputs.prior
    indptr, indices, weights = local_graph.graph.get_rows(local_graph.start, local_graph.stop)
    offsets, text = to_utf8(local_graph.names)

    def hash_arrays(*arrays: np.ndarray) -> str:
        return _hash_repr([_hash_distributed_array(array, inputs.world) for array in arrays])

    return {
        "graph": hash_arrays(np.diff(indptr), indices, weights, np.diff(offsets), text),
        "seeds": _hash_repr((inputs.labels, sorted(inputs.seeds.to_dict().items()))),
        "prior": None
        if prior is None
        else hash_arrays(np.diff(prior.indptr), prior.indices, prior.data),
    }


def _hash_distributed_array(values: np.ndarray, world: World) -> int:
    """Sum a hash of each value and its global index."""
    offset, total = sum(world.allgather(len(values))[: world.rank]), 0
    for first in range(0, len(values), _HASH_CHUNK_SIZE):
        mixed = values[first : first + _HASH_CHUNK_SIZE].astype(np.float64).view(np.uint64)
        start = offset + first
        mixed += np.arange(start, start + len(mixed), dtype=np.uint64) * _HASH_MULTIPLIERS[0]
        for multiplier in _HASH_MULTIPLIERS[1:]:
            mixed = (mixed ^ (mixed >> np.uint64(31))) * multiplier
        total += int((mixed ^ (mixed >> np.uint64(31))).sum())
    return sum(world.allgather(total)) % 2**64


def _hash_repr(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]
