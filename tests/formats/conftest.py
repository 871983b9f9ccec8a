import numpy as np
import pytest
from scipy.sparse import csr_array

from lexprop.core.arrow import from_strings
from lexprop.core.result import Result
from lexprop.formats.result_file import write_result


@pytest.fixture
def result():
    """A result with a vertex of each status."""
    measures = [[0.5, 0.25], [0.125, 0.375], [0.125, 0.375], [0.0625, 0], [0, 0], [0.5, 0.5]]
    return Result(
        from_strings(["seed", "disagreeing", "x é", "low mass", "zeroed", "unreached"]),
        ("A", "B"),
        csr_array(np.array(measures, np.float32)),
        csr_array(np.array([[0.75, 0.25], [1, 0]] + [[0, 0]] * 4)),
        np.array([True] * 5 + [False]),
    )


@pytest.fixture
def result_path(result, tmp_path):
    write_result(path := tmp_path / "result.h5", [result], {"mu": np.float32(0.5)})
    return path
