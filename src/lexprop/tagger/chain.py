"""Inference in linear-chain distributions over the tag sequences of sentences."""

from typing import NamedTuple

import numpy as np

from lexprop.parallel.world import World
from lexprop.solvers.layout import allocate_aligned
from lexprop_kernels.tagger.chain import WIDTH, Workspace, run_forward_backward, run_viterbi

_TOKENS_PER_TASK = 16_384
_MIN_RELATIVE_TRANSITION = -30.0  # clipping scores at the maximum plus this avoids underflow


class Factors(NamedTuple):
    """Log-potentials in float32. Each sentence starts as if after tag 0."""

    scores: np.ndarray  # (tokens, tags)
    transitions: np.ndarray  # (tags, tags, tags), oldest first; in first order, (tags, 1, tags)


class Marginals(NamedTuple):
    """The expected count of each entry of the `Factors`, and the log partition function."""

    tags: np.ndarray
    transitions: np.ndarray
    log_z: float = 0.0  # summed over the sentences

    def compute_expected_score(self, factors: Factors) -> float:
        scores = np.einsum("tk,tk->t", self.tags, factors.scores).sum(dtype=np.float64)
        return float(scores + np.vdot(self.transitions, factors.transitions))

    def compute_entropy(self, factors: Factors) -> float:
        """Return the entropy, given the `factors` that these marginals were computed from."""
        return self.log_z - self.compute_expected_score(factors)


def _allocate_vectors(row_count: int, vector_count: int) -> np.ndarray:
    """Return rows of zeroed SIMD vectors. An odd count in each row avoids cache set conflicts."""
    return allocate_aligned(row_count, (vector_count | 1) * WIDTH, np.float32)


class ChainInference:
    """Runs on this rank's threads, for the sentences that the token offsets `starts` delimit."""

    def __init__(self, starts: np.ndarray, world: World) -> None:
        self._starts, self._world = np.array(starts, np.int64), world
        self._lengths = np.diff(self._starts)
        longest_first = np.argsort(-self._lengths, kind="stable")
        batch_task_ids = np.cumsum(self._lengths[longest_first])[::WIDTH] // _TOKENS_PER_TASK
        boundaries = WIDTH * (np.flatnonzero(np.diff(batch_task_ids)) + 1)
        self._tasks = np.split(longest_first, boundaries) if len(longest_first) else []

    def compute_marginals(self, factors: Factors, *, with_transitions: bool = True) -> Marginals:
        """Run forward-backward. Leaving the transition counts at 0 saves a third of the time."""
        (tag_count, middle_count, _), shift = factors.transitions.shape, factors.transitions.max()
        potentials = np.exp(np.maximum(factors.transitions - shift, _MIN_RELATIVE_TRANSITION))
        matrices = potentials.transpose(1, 2, 0).copy(), potentials.transpose(1, 0, 2).copy()
        marginals, state_count = np.empty_like(factors.scores), tag_count * middle_count

        def run_task(sentences: np.ndarray) -> tuple[float, np.ndarray]:
            row_count = self._lengths[sentences[0]] + 1
            sizes = tag_count, state_count, state_count, 1
            work = Workspace(*(_allocate_vectors(row_count, size) for size in sizes))
            lane_counts = _allocate_vectors(state_count if with_transitions else 0, tag_count)
            inputs = factors.scores, *matrices, self._starts, sentences
            log_z = run_forward_backward(*inputs, work, marginals, lane_counts)
            return log_z, lane_counts.reshape(-1, WIDTH) @ np.ones(WIDTH, np.float32)

        log_z, counts = float(shift) * len(marginals), np.zeros(potentials.shape)
        for task_log_z, task_counts in self._world.map(run_task, self._tasks):
            log_z += task_log_z
            if with_transitions:
                counts += task_counts.reshape(*counts.shape[:2], -1)[..., :tag_count] * potentials
        return Marginals(marginals, counts, log_z)

    def decode_viterbi(self, factors: Factors) -> np.ndarray:
        """Return each token's tag in its sentence's most probable sequence."""
        path, state_count = np.empty(len(factors.scores), np.int64), factors.transitions[0].size

        def run_task(sentences: np.ndarray) -> None:
            trellis = np.full((self._lengths[sentences[0]] + 1, state_count), -np.inf)
            trellis[0, 0] = 0
            run_viterbi(*factors, self._starts, sentences, trellis, path)

        self._world.map(run_task, self._tasks)
        return path
