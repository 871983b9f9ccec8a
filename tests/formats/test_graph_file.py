"""The graph file: slices, and each kind of damage that could make a kernel read out of bounds."""

import h5py
import numpy as np
import pytest

from lexprop.core.arrow import from_strings
from lexprop.errors import InputError
from lexprop.formats.graph_file import GraphFile, read_graph, write_graph
from lexprop.graph.edges import from_edges

GRAPH = from_edges(from_strings("abcdé"), np.arange(3), np.arange(1, 4), np.array([1, 2, 3.25]))


@pytest.fixture
def path(tmp_path):
    write_graph(tmp_path / "g.h5", GRAPH)
    return tmp_path / "g.h5"


def replace_dataset(path, name, values):
    with h5py.File(path, "r+") as file:
        del file[name]
        if values is not None:
            file[name] = values


def test_graph_file_round_trips_every_slice(path):
    with GraphFile(path) as file:
        assert file.vertex_count == 5
        assert file.edge_count == 3
        assert file.settings == GRAPH.settings
        for start in range(6):
            assert file.indptr[start] == GRAPH.indptr[start]
            for stop in range(start, 6):
                assert file.get_names(start, stop) == GRAPH.get_names(start, stop)
                actual, expected = file.get_rows(start, stop), GRAPH.get_rows(start, stop)
                np.testing.assert_equal(actual, expected, strict=True)


def test_read_graph_with_other_integer_widths_converts_them(path):
    replace_dataset(path, "indices", GRAPH.indices.astype(np.int64))
    replace_dataset(path, "indptr", GRAPH.indptr.astype(np.int32))
    graph = read_graph(path)
    np.testing.assert_array_equal(graph.indices, GRAPH.indices, strict=True)
    np.testing.assert_array_equal(graph.indptr, GRAPH.indptr, strict=True)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("indices", [1, 0, 2, 1, 3, 5]),
        ("indices", [-1, 0, 2, 1, 3, 2]),
        ("indices", [1, 0, 2, 1, 3, 2**32 + 2]),
        ("indices", [1, 2, 0, 1, 3, 2]),
        ("indices", [0, 0, 2, 1, 3, 2]),
        ("indices", [2, 0, 2, 1, 3, 2]),
        ("indices", [1, 0, 2]),
        ("indices", [1.0, 0, 2, 1, 3, 2]),
        ("indptr", [0, 3, 1, 5, 6, 6]),
        ("indptr", [0, 1, 3, 99, 6, 6]),
        ("indptr", [1, 1, 3, 5, 6, 6]),
        ("indptr", [0, 1, 3, 5, 6]),
        ("weights", [1, 1, 2, 2, 3, np.nan]),
        ("weights", [1, 1, 2, 2, 3, 0.0]),
        ("weights", None),
        ("names/offsets", [0, 3, 2, 3, 4, 6]),
        ("names/offsets", [0, 1, 2, 3, 4, 99]),
        ("names/bytes", np.full(6, 255, np.uint8)),
    ],
)
def test_read_graph_with_invalid_dataset_raises(path, name, values):
    replace_dataset(path, name, values)
    with pytest.raises(InputError, match=r"g\.h5.*damaged"):
        read_graph(path)


def test_read_graph_with_flipped_bit_raises(path):
    content = bytearray(path.read_bytes())
    content[content.index(np.float64(3.25).tobytes()) + 5] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_graph(path)


def test_info_of_truncated_graph_file_fails(cli, path):
    path.write_bytes(path.read_bytes()[:-100])
    assert "truncated" in cli("info", path, status=2).err
