"""Fit a weight for each label, so that it is the argmax of a given proportion of the vertices."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from lexprop.core.lexicon import Lexicon
from lexprop.errors import InputError
from lexprop.parallel.local_graph import LocalGraph
from lexprop.progress import log

type ClassPriors = Mapping[str, float] | Literal["seeds", "uniform"]

_SAMPLE_ENTRY_COUNT, _MIN_SAMPLE_SIZE = 1 << 22, 10_000
_TOLERANCE, _WARNING_TOLERANCE = 1e-3, 1e-2  # as fractions of the vertices
_MAX_ITERATIONS = 300
_MAX_LOG_WEIGHT = 15.0  # a result has dropped the entries this far under their row's maximum


def get_class_proportions(priors: ClassPriors, seeds: Lexicon) -> np.ndarray:
    """Return the target proportion of each of the seeds' labels."""
    labels = seeds.labels
    if isinstance(priors, str):
        if priors not in ("seeds", "uniform"):
            raise InputError(f"class priors are 'seeds', 'uniform' or a mapping, not {priors!r}")
        weights = seeds.scores.sum(axis=0) if priors == "seeds" else np.ones(len(labels))
        return weights / weights.sum()
    if missing := [label for label in labels if label not in priors]:
        raise InputError(f"the class priors lack the seeds' label {missing[0]!r}")
    if extra := [label for label, weight in priors.items() if weight and label not in labels]:
        raise InputError(f"the class priors have the label {extra[0]!r}, which no seed has")
    weights = np.array([priors[label] for label in labels], float)
    if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise InputError("class priors must be finite, 0 or more, and not all 0")
    return weights / weights.sum()


def fit_label_weights(
    graph: LocalGraph,
    chunks: Iterable[tuple[slice, csr_array]],
    seeds: csr_array,
    proportions: np.ndarray,
) -> np.ndarray:
    """Return the factor for each label's measures, fitted on evenly spaced vertices."""
    sample_size = max(_MIN_SAMPLE_SIZE, _SAMPLE_ENTRY_COUNT // len(proportions))
    stride, samples = -(-graph.graph.vertex_count // sample_size), []
    for row_range, measures in chunks:
        rows = np.arange(-(graph.start + row_range.start) % stride, measures.shape[0], stride)
        seed_scores, sample = seeds[row_range.start + rows].toarray(), measures[rows].toarray()
        is_seed = seed_scores.any(axis=1, keepdims=True)
        samples.append(np.where(is_seed, seed_scores, sample).astype(np.float32))
    sample = np.concatenate([rows for rank in graph.world.allgather(samples) for rows in rank])
    weights, error = _fit_by_rprop(sample[sample.any(axis=1)], proportions)
    if error > _WARNING_TOLERANCE + 1 / len(sample):
        log.warning("no weights meet the class priors: a label's proportion is off by %.3f", error)
    return weights


def _fit_by_rprop(sample: np.ndarray, proportions: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the best weights and their error. Scores vary too much in scale for a fixed step."""
    log_weights, errors = np.zeros((2, len(proportions)))
    steps, best = np.full(len(proportions), 0.02), (np.ones(len(proportions), np.float32), np.inf)
    for _ in range(_MAX_ITERATIONS):
        weights = np.exp(log_weights).astype(np.float32)
        counts = np.bincount((sample * weights).argmax(axis=1), minlength=len(proportions))
        previous_errors, errors = errors, counts / len(sample) - proportions
        if (max_error := float(np.abs(errors).max())) < best[1]:
            best = weights, max_error
        if max_error <= max(_TOLERANCE, 0.5 / len(sample)):
            break
        steps = np.clip(steps * np.where(errors * previous_errors < 0, 0.5, 1.2), 1e-6, 1)
        log_weights = np.clip(
            log_weights - steps * np.sign(errors), -_MAX_LOG_WEIGHT, _MAX_LOG_WEIGHT
        )
        log_weights -= log_weights @ proportions
    return best
