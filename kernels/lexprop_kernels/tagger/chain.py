"""Forward-backward and Viterbi decoding in a linear chain of first or second order.

`transitions[i, m, k]` is for tag k after the tags i and m. A first-order chain has no middle tag,
so its m is always 0. A step leads from the state (i, m) to (m, k), and the initial state is (0, 0).
Forward-backward has one sentence in each SIMD lane, and rescales its messages at every token t.
"""

from typing import NamedTuple

import numpy as np

from lexprop_kernels.jit import inline, non_allocating_kernel
from lexprop_kernels.simd.vector import (
    SimdVector,
    broadcast,
    load,
    log_ratio,
    maximum,
    reduce_sum,
    select_greater,
    store,
    widen_to_float64,
)

WIDTH = 16  # of a SIMD vector: the number of sentences in a batch
_VECTOR_PROTOTYPE = (np.float32(0),) * WIDTH
_MIN_RELATIVE_SCORE = -40.0  # a tag's score, less the token's maximum, is clipped to this


class Workspace(NamedTuple):
    """A thread's work arrays. Row t is for the t-th tokens, with WIDTH columns for each entry."""

    emissions: np.ndarray  # by tag; overwritten with the marginals
    forward: np.ndarray  # by state, before the token
    backward: np.ndarray  # by state, after the token and including its emission
    scales: np.ndarray  # one entry; the last row holds the sentence lengths


@inline
def _exp(x: SimdVector) -> SimdVector:
    """Return exp x for _MIN_RELATIVE_SCORE ≤ x ≤ 0: a Taylor series in x/64, squared six times."""
    y = broadcast(x, 1)
    for n in range(9, 0, -1):
        y = 1 + y * x * (1 / (64 * n))
    for _ in range(6):
        y *= y
    return y


@inline
def _get_unrolled_indices(first: int, count: int) -> tuple[int, ...]:
    """Return six indices from `first`, clipped to `count - 1`. Six sums hide the FMA latency."""
    i, end = first, count - 1
    return i, min(i + 1, end), min(i + 2, end), min(i + 3, end), min(i + 4, end), min(i + 5, end)


@inline
def _apply_matrix(matrix: np.ndarray, source: tuple, target: tuple) -> None:
    """Set target = matrix · source in each lane. Both are (array, row, first entry, stride)."""
    zero = broadcast(_VECTOR_PROTOTYPE, 0)
    (values, row, first, stride), (out, out_row, out_first, out_stride) = source, target
    for block in range(0, len(matrix), 6):
        k = _get_unrolled_indices(block, len(matrix))
        w0, w1, w2 = matrix[k[0]], matrix[k[1]], matrix[k[2]]
        w3, w4, w5 = matrix[k[3]], matrix[k[4]], matrix[k[5]]
        a = b = c = d = e = f = zero
        for i in range(len(matrix)):
            x = load(values, row, (first + i * stride) * WIDTH, zero)
            a, b, c = a + w0[i] * x, b + w1[i] * x, c + w2[i] * x
            d, e, f = d + w3[i] * x, e + w4[i] * x, f + w5[i] * x
        for n, value in enumerate((a, b, c, d, e, f)):
            store(out, out_row, (out_first + k[n] * out_stride) * WIDTH, value)


@non_allocating_kernel
def _run_forward_pass(matrices: np.ndarray, max_length: int, work: Workspace) -> float:
    """Convert scores to emissions, fill `forward` and `scales`, and return Σ ln Z."""
    emissions, forward, _, scales = work
    (middle_count, tag_count, _), zero = matrices.shape, broadcast(_VECTOR_PROTOTYPE, 0)
    lengths, log_z = load(scales, len(scales) - 1, 0, zero), widen_to_float64(zero)
    for state in range(middle_count * tag_count):
        store(forward, 0, state * WIDTH, broadcast(zero, state == 0))
    for t in range(max_length):
        max_score, mass = load(emissions, t, 0, zero), zero
        for k in range(tag_count):
            max_score = maximum(max_score, load(emissions, t, k * WIDTH, zero))
        for k in range(tag_count):
            shifted = maximum(load(emissions, t, k * WIDTH, zero) - max_score, _MIN_RELATIVE_SCORE)
            store(emissions, t, k * WIDTH, _exp(shifted))
        for m in range(middle_count):
            base, partial_mass = m * tag_count, zero
            _apply_matrix(matrices[m], (forward, t, m, middle_count), (forward, t + 1, base, 1))
            for k in range(tag_count):
                column = (base + k) * WIDTH
                value = load(forward, t + 1, column, zero) * load(emissions, t, k * WIDTH, zero)
                store(forward, t + 1, column, value)
                partial_mass += value
            mass += partial_mass
        scale = 1 / mass
        store(scales, t, 0, scale)
        for column in range(0, middle_count * tag_count * WIDTH, WIDTH):
            store(forward, t + 1, column, load(forward, t + 1, column, zero) * scale)
        log_z += widen_to_float64(select_greater(lengths, t, max_score + log_ratio(mass, 1), 0))
    return reduce_sum(log_z)


@non_allocating_kernel
def _run_backward_pass(matrices: np.ndarray, max_length: int, work: Workspace) -> None:
    """Fill `backward`, which is 0 past a sentence's end, and convert emissions to marginals."""
    emissions, forward, backward, scales = work
    (middle_count, tag_count, _), zero = matrices.shape, broadcast(_VECTOR_PROTOTYPE, 0)
    lengths = load(scales, len(scales) - 1, 0, zero)
    for t in range(max_length - 1, -1, -1):
        for m in range(middle_count if t + 1 < max_length else 0):
            base = m * tag_count
            _apply_matrix(matrices[m], (backward, t + 1, base, 1), (backward, t, m, middle_count))
        final = select_greater(lengths, t, 1, 0)  # the message at or past a sentence's last token
        for k in range(tag_count):
            weight, marginal = load(emissions, t, k * WIDTH, zero) * load(scales, t, 0, zero), zero
            for m in range(middle_count):
                column = (m * tag_count + k) * WIDTH
                message = select_greater(lengths, t + 1, load(backward, t, column, zero), final)
                marginal += load(forward, t + 1, column, zero) * message
                store(backward, t, column, message * weight)
            store(emissions, t, k * WIDTH, marginal)


@non_allocating_kernel
def _count_transitions(shape: tuple, max_length: int, work: Workspace, counts: np.ndarray) -> None:
    (middle_count, tag_count, _), zero = shape, broadcast(_VECTOR_PROTOTYPE, 0)
    for m in range(middle_count):
        for block in range(0, tag_count, 6):
            k, base = _get_unrolled_indices(block, tag_count), m * tag_count
            for state in range(m, tag_count * middle_count, middle_count):
                a = b = c = d = e = f = zero
                for t in range(max_length):
                    x = load(work.forward, t, state * WIDTH, zero)
                    a += x * load(work.backward, t, (base + k[0]) * WIDTH, zero)
                    b += x * load(work.backward, t, (base + k[1]) * WIDTH, zero)
                    c += x * load(work.backward, t, (base + k[2]) * WIDTH, zero)
                    d += x * load(work.backward, t, (base + k[3]) * WIDTH, zero)
                    e += x * load(work.backward, t, (base + k[4]) * WIDTH, zero)
                    f += x * load(work.backward, t, (base + k[5]) * WIDTH, zero)
                for n, value in enumerate((a, b, c, d, e, f)):
                    if block + n < tag_count:
                        column = (block + n) * WIDTH
                        store(counts, state, column, load(counts, state, column, zero) + value)


@non_allocating_kernel
def run_forward_backward(
    scores: np.ndarray,
    forward_matrices: np.ndarray,
    backward_matrices: np.ndarray,
    starts: np.ndarray,
    sentences: np.ndarray,
    work: Workspace,
    marginals: np.ndarray,
    counts: np.ndarray,
) -> float:
    """Write the marginals of `sentences`, which are sorted longest first, and return their Σ ln Z.

    `forward_matrices[m, k, i]` and `backward_matrices[m, i, k]` are exp `transitions[i, m, k]`. A
    non-empty `counts[(i, m), k]` accumulates each lane's expected count, divided by that potential.
    """
    tag_count, lengths, log_z = scores.shape[1], work.scales[len(work.scales) - 1], 0.0
    for first in range(0, len(sentences), WIDTH):
        batch = sentences[first : first + WIDTH]
        max_length = starts[batch[0] + 1] - starts[batch[0]]
        for lane in range(WIDTH):
            lengths[lane] = 0
        for lane, sentence in enumerate(batch):
            lengths[lane] = starts[sentence + 1] - starts[sentence]
            for t in range(starts[sentence + 1] - starts[sentence]):
                source, target = scores[starts[sentence] + t], work.emissions[t]
                for k in range(tag_count):
                    target[np.uint64(k * WIDTH + lane)] = source[k]
        log_z += _run_forward_pass(forward_matrices, max_length, work)
        _run_backward_pass(backward_matrices, max_length, work)
        if len(counts):
            _count_transitions(forward_matrices.shape, max_length, work, counts)
        for lane, sentence in enumerate(batch):
            for t in range(starts[sentence + 1] - starts[sentence]):
                source, target = work.emissions[t], marginals[starts[sentence] + t]
                for k in range(tag_count):
                    target[k] = source[np.uint64(k * WIDTH + lane)]
    return log_z


@non_allocating_kernel
def run_viterbi(
    scores: np.ndarray,
    transitions: np.ndarray,
    starts: np.ndarray,
    sentences: np.ndarray,
    trellis: np.ndarray,
    path: np.ndarray,
) -> None:
    """Write the highest-scoring tag sequences of `sentences` to `path`.

    `trellis[t, state]` receives the maximum score of t tags that end in that state. The caller sets
    row 0. Recomputing each argmax when backtracking is faster than storing backpointers.
    """
    tag_count, middle_count, _ = transitions.shape
    for sentence in sentences:
        first, length = starts[sentence], starts[sentence + 1] - starts[sentence]
        for t in range(length):
            for m in range(middle_count):
                best = trellis[t + 1, m * tag_count : (m + 1) * tag_count]
                for i in range(tag_count):
                    previous, step = trellis[t, i * middle_count + m], transitions[i, m]
                    for k in range(tag_count):
                        best[k] = max(best[k], previous + step[k]) if i else previous + step[k]
                for k in range(tag_count):
                    best[k] += scores[first + t, k]
        state = 0
        for candidate in range(tag_count * middle_count):
            if trellis[length, candidate] > trellis[length, state]:
                state = candidate
        for t in range(length - 1, -1, -1):
            m, k, max_score = state // tag_count, state % tag_count, -np.inf
            path[first + t] = k
            for i in range(tag_count):
                score = trellis[t, i * middle_count + m] + transitions[i, m, k]
                if score > max_score:
                    state, max_score = i * middle_count + m, score
