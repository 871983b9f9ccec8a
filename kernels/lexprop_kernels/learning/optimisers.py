"""Embedding lookups and optimiser steps of the MLP."""

import numpy as np

from lexprop_kernels.jit import kernel


@kernel
def copy_rows(
    table: np.ndarray, rows: np.ndarray, tokens: np.ndarray, offset: int, out: np.ndarray
) -> None:
    """Copy `table[rows[tokens]]` to `out`, starting at column `offset`."""
    for i in range(len(tokens)):
        source, destination = table[rows[tokens[i]]], out[i, offset:]
        for column in range(len(source)):
            destination[column] = source[column]


@kernel
def add_rows(table: np.ndarray, ids: np.ndarray, out: np.ndarray) -> None:
    """Add the rows `ids[i]` of `table` to `out[i]`, skipping ids of -1."""
    for i in range(len(ids)):
        total = out[i]
        for row in ids[i]:
            if row >= 0:
                values = table[row]
                for column in range(len(total)):
                    total[column] += values[column]


@kernel
def apply_adagrad(
    table: np.ndarray,
    accumulators: np.ndarray,
    ids: np.ndarray,
    gradients: np.ndarray,
    squared_norms: np.ndarray,
    rate: float,
) -> None:
    """Update the rows `ids[i]` by `gradients[i]`, with one AdaGrad accumulator for each row."""
    for i in range(len(ids)):
        gradient = gradients[i]
        for row in ids[i]:
            if row >= 0:
                accumulators[row] += squared_norms[i]
                step, values = np.float32(rate / np.sqrt(accumulators[row])), table[row]
                for column in range(len(gradient)):
                    values[column] -= step * gradient[column]


@kernel
def apply_adam(
    weights: np.ndarray, moments: np.ndarray, gradient: np.ndarray, rate: float, decay: float
) -> None:
    """Update flat `weights` and their two `moments` by Adam, with decoupled weight `decay`."""
    step, shrinkage = np.float32(rate), np.float32(1 - rate * decay)
    mean, square = moments[0], moments[1]
    for i in range(len(weights)):
        derivative = gradient[i] + np.float32(1e-12)  # avoids denormal moments, which are slow
        mean[i] += np.float32(0.1) * (derivative - mean[i])
        square[i] += np.float32(0.01) * (derivative * derivative - square[i])
        weights[i] = shrinkage * weights[i] - step * mean[i] / np.sqrt(square[i] + np.float32(1e-8))
