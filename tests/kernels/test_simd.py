import numba
import numpy as np
import pytest

from lexprop_kernels.simd.vector import broadcast, load, log_ratio, store


@numba.njit
def compute_log_ratios(a, b, out, vector_prototype):
    zero = broadcast(vector_prototype, 0)
    for i in range(len(a)):
        store(out, i, 0, log_ratio(load(a, i, 0, zero), load(b, i, 0, zero)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_log_ratio_near_and_far_from_one_matches_extended_precision(dtype):
    rng = np.random.default_rng(0)
    b = (10 ** rng.uniform(-18, 6, (2000, 4))).astype(dtype)
    a = (b * np.exp(rng.normal(size=b.shape) * 10 ** rng.uniform(-6, 1, b.shape))).astype(dtype)
    actual = np.empty_like(a)
    compute_log_ratios(a, b, actual, (dtype(0),) * 4)
    a, b = a.astype(np.longdouble), b.astype(np.longdouble)
    expected = np.where(a > b / 2, np.log1p(np.maximum((a - b) / b, -0.9)), np.log(a / b))
    np.testing.assert_allclose(actual, expected.astype(float), rtol=4 * np.finfo(dtype).eps)
