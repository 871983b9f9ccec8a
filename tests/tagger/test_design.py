"""The design matrix's products against those of its dense form."""

import numpy as np
import pytest
from scipy.sparse import random_array

from lexprop.tagger.design import DesignMatrix, FeatureBlock, convert_to_csr32, multiply_sparse


@pytest.mark.parametrize("column_count", [1, 8, 17, 50])
def test_sparse_product_matches_dense_product(column_count):
    sparse = convert_to_csr32(random_array((30, 20), density=0.2, rng=0))
    dense = np.random.default_rng(0).standard_normal((20, column_count), np.float32)
    np.testing.assert_allclose(multiply_sparse(sparse, dense), sparse.toarray() @ dense, atol=1e-5)


def test_design_matrix_products_match_dense_matrix():
    rng, blocks, columns = np.random.default_rng(0), [], []
    for row_count, dense_count in (4, 0), (6, 2):
        token_rows = rng.integers(-1, row_count, 20)
        sparse = random_array((row_count, 5), density=0.5, format="csr", rng=rng)
        dense = rng.standard_normal((row_count, dense_count), np.float32)
        blocks.append(FeatureBlock(token_rows, sparse, dense))
        columns.append(
            np.hstack([sparse.toarray(), dense])[token_rows] * (token_rows >= 0)[:, None]
        )
    design, expected = DesignMatrix(blocks), np.hstack(columns)
    weights, values = (rng.standard_normal((count, 9), np.float32) for count in (12, 20))
    np.testing.assert_allclose(design.multiply(weights), expected @ weights, atol=1e-5)
    transposed_product = np.vstack([*design.multiply_transposed(values)])
    np.testing.assert_allclose(transposed_product, expected.T @ values, atol=1e-5)
    gram_diagonal = np.concatenate([*design.compute_gram_diagonal()])
    np.testing.assert_allclose(gram_diagonal, np.diag(expected.T @ expected), atol=1e-5)
