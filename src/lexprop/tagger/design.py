"""The CRF's design matrix: the linear map from feature weights to token scores, and its transpose.

A word contributes the same scores to every token that has it at a given offset, so they are
computed once for each word. A token then costs a few additions, whatever the number of features.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lexprop.core.sparse import build_csr, count_pairs, get_csr_arrays
from lexprop_kernels.tagger.sparse_product import LANE_COUNT, multiply_csr_dense


def multiply_sparse(sparse: csr_array, dense: np.ndarray) -> np.ndarray:
    """Return `sparse @ dense` in float32. `sparse` must come from `convert_to_csr32`."""
    if dense.shape[1] < LANE_COUNT:
        return sparse @ dense
    out = np.empty((sparse.shape[0], dense.shape[1]), np.float32)
    multiply_csr_dense(sparse.indptr, sparse.indices, sparse.data, dense, out)
    return out


def convert_to_csr32(sparse: csr_array) -> csr_array:
    """Convert to CSR with int32 indices and float32 data, so that the kernel is compiled once."""
    return build_csr(*get_csr_arrays(sparse.tocsr(), np.float32), sparse.shape[1])


class FeatureBlock(NamedTuple):
    """Token t has the features in row `token_rows[t]` of both matrices, or none if that is -1."""

    token_rows: np.ndarray
    sparse: csr_array
    dense: np.ndarray  # float32

    @classmethod
    def from_token_vectors(cls, vectors: np.ndarray) -> FeatureBlock:
        return cls(np.arange(len(vectors)), csr_array((len(vectors), 0), dtype=np.float32), vectors)

    @property
    def feature_count(self) -> int:
        return self.sparse.shape[1] + self.dense.shape[1]

    def compute_row_scores(self, weights: np.ndarray) -> np.ndarray:
        scores = multiply_sparse(self.sparse, weights[: self.sparse.shape[1]])
        if self.dense.size:
            scores += self.dense @ weights[self.sparse.shape[1] :]
        return scores


class DesignMatrix:
    """X, with a row for each token. Its columns are each block's sparse and then dense features."""

    def __init__(self, blocks: Sequence[FeatureBlock]) -> None:
        self._blocks = [block._replace(sparse=convert_to_csr32(block.sparse)) for block in blocks]
        self.feature_count = sum(block.feature_count for block in blocks)
        self._offsets = np.cumsum([0, *(len(block.dense) for block in blocks)])
        token_rows = np.stack([block.token_rows for block in blocks], axis=1)
        tokens, block_ids = np.nonzero(token_rows >= 0)
        rows = token_rows[tokens, block_ids] + self._offsets[block_ids]
        shape = len(token_rows), self._offsets[-1]
        self._gather = convert_to_csr32(count_pairs(tokens, rows, shape))
        self._scatter = convert_to_csr32(self._gather.T)
        self._transposed = [(convert_to_csr32(block.sparse.T), block.dense.T) for block in blocks]

    def multiply(self, weights: np.ndarray) -> np.ndarray:
        """Return X @ `weights`."""
        tables = [block.compute_row_scores(w) for block, w in zip_weights(self._blocks, weights)]
        return multiply_sparse(self._gather, np.vstack(tables))

    def multiply_transposed(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """Yield Xᵀ @ `values`, in chunks of consecutive rows."""
        row_sums = np.split(multiply_sparse(self._scatter, values), self._offsets[1:-1])
        for (sparse, dense), sums in zip(self._transposed, row_sums, strict=True):
            yield from (multiply_sparse(sparse, sums), dense @ sums)

    def compute_gram_diagonal(self) -> Iterator[np.ndarray]:
        """Yield the diagonal of XᵀX, in consecutive chunks."""
        row_counts = np.split(self._scatter.sum(axis=1), self._offsets[1:-1])
        for (sparse, dense), counts in zip(self._transposed, row_counts, strict=True):
            yield from (sparse.power(2) @ counts, np.einsum("fr,fr,r->f", dense, dense, counts))


def zip_weights(
    blocks: Sequence[FeatureBlock], weights: np.ndarray
) -> Iterator[tuple[FeatureBlock, np.ndarray]]:
    """Pair each block with its rows of `weights`. Any further rows are ignored."""
    offsets = np.cumsum([block.feature_count for block in blocks])
    return zip(blocks, np.split(weights, offsets), strict=False)


def select_tokens(block: FeatureBlock, tokens: slice) -> FeatureBlock:
    """Restrict `block` to `tokens`, and drop the rows that none of them has."""
    token_rows = block.token_rows[tokens]
    used_rows = np.flatnonzero(np.bincount(token_rows[token_rows >= 0]))
    new_indices = np.full(len(block.dense) + 1, -1)  # the last entry maps -1 to itself
    new_indices[used_rows] = np.arange(len(used_rows))
    dense = block.dense if len(used_rows) == len(block.dense) else block.dense[used_rows]
    return FeatureBlock(new_indices[token_rows], block.sparse[used_rows], dense)


def drop_unused_features(block: FeatureBlock) -> tuple[FeatureBlock, np.ndarray]:
    """Return `block` without its empty sparse columns, and a mask of the remaining features."""
    is_used = np.bincount(block.sparse.indices, minlength=block.sparse.shape[1]) > 0
    mask = np.pad(is_used, (0, block.dense.shape[1]), constant_values=True)
    return block._replace(sparse=block.sparse[:, np.flatnonzero(is_used)]), mask
