"""Matrix Market and .npz files give the graph of their edge table, or a message with the cause."""

import gzip

import numpy as np
import pytest
from scipy.io import mmwrite
from scipy.sparse import coo_array, csr_array, save_npz

from lexprop.errors import InputError
from lexprop.formats.graph_file import read_graph
from lexprop.graph.edges import load_graph

BANNER = "%%MatrixMarket matrix coordinate real general\n"
ADJACENCY = [[0, 0.5, 0], [0.5, 0, 2], [0, 2, 0]]


def convert_to_dense(graph):
    shape = graph.vertex_count, graph.vertex_count
    return csr_array((graph.weights, graph.indices, graph.indptr), shape).toarray()


@pytest.mark.parametrize("symmetric", [False, True])
def test_load_graph_reads_every_scipy_format(tmp_path, symmetric):
    rng = np.random.default_rng(0)
    weights = rng.random((9, 9)) * (rng.random((9, 9)) < 0.3)
    expected = np.maximum(weights, weights.T) * (1 - np.eye(9))
    weights = expected if symmetric else weights
    for matrix in weights, coo_array(weights):
        mmwrite(tmp_path / "m.mtx", matrix)
        graph = load_graph(tmp_path / "m.mtx")
        assert graph.names.to_pylist() == list("123456789")
        assert np.array_equal(convert_to_dense(graph), expected)
    for sparse_format in "csr", "csc", "coo", "dia", "bsr":
        save_npz(tmp_path / "m.npz", coo_array(weights).asformat(sparse_format))
        graph = load_graph(tmp_path / "m.npz")
        assert graph.names.to_pylist() == list("012345678")
        assert np.array_equal(convert_to_dense(graph), expected)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (BANNER + "3 3 2\n1 2 0.5\n2 3 2\n").replace("\n", "\r\n"),
        BANNER.upper() + "%a comment, long\n" * 150 + "\n 3  3 2\n 1  2 5e-1\n 2  3 2 ",
        BANNER + "3 3 2\n1\t2\t0.5\n2\t3\t2\n",
        BANNER + "3 3 2\n1 2 0,5\n2 3 2,0\n",
        BANNER.replace("general", "symmetric") + "3 3 3\n1 2 0.5\n2 1 0.5\n3 2 2\n",
    ],
)
def test_load_graph_of_matrix_market_variants_gives_same_graph(write_file, text):
    assert convert_to_dense(load_graph(write_file("m.mtx", text))).tolist() == ADJACENCY
    assert (
        convert_to_dense(load_graph(write_file("M.MTX.GZ", gzip.compress(text.encode())))).tolist()
        == ADJACENCY
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: expected '%%MatrixMarket"),
        (BANNER.replace("real", "complex") + "2 2 1\n1 2 1 1\n", "line 1: expected"),
        (BANNER, "size must follow"),
        (BANNER + "2 3 1\n1 2 1\n", "is 2 × 3"),
        (BANNER + "2 2 2\n1 2 1\n", "line 2: 2 entries are declared, but 1 follow"),
        (BANNER + "2 2 2\n1 2 1\n0 1 1\n", "line 4: row and column indices must be from 1 to 2"),
        (BANNER + "2 2 1\n1 2 -0.3\n", "line 3: the weight '-0.3' is negative"),
        (BANNER.replace("real", "pattern") + "2 2 1\n1 2 5\n", "line 3: expected 2 columns"),
        (BANNER + f"{10**12} {10**12} 1\n1 2 1\n", "need about .* GiB of memory"),
    ],
    ids=lambda value: value[-20:],
)
def test_load_graph_with_invalid_matrix_market_names_line_and_cause(write_file, text, message):
    with pytest.raises(InputError, match=rf"m\.mtx.*{message}"):
        load_graph(write_file("m.mtx", text))


def test_load_graph_with_invalid_npz_names_cause(tmp_path):
    def assert_load_raises(message):
        with pytest.raises(InputError, match=rf"m\.npz: .*{message}"):
            load_graph(path)

    np.savez(path := tmp_path / "m.npz", similarities=np.eye(2))
    assert_load_raises("save_npz: it holds similarities.npy")
    save_npz(path, csr_array([[0, -1.0], [0, 0]]))
    assert_load_raises("the weight -1 in row 0, column 1 is negative")
    path.write_bytes(path.read_bytes()[:-30])
    assert_load_raises("not a matrix")
    np.savez(path, format="csr", shape=[2, 2], data=[1.0], indices=[7], indptr=[0, 1, 1])
    assert_load_raises("indices")


def test_matrix_with_name_file_gives_same_lexicon_as_table(cli, write_file, tmp_path):
    matrix = write_file("m.mtx", BANNER + "3 3 2\n1 2 0.5\n2 3 2\n")
    table, graph = write_file("edges.tsv", "a\tb\t0.5\nb\tc\t2\n"), tmp_path / "g.h5"
    command = "graph", "edges", matrix, "-o", graph, "--names"
    cli(*command, write_file("names.txt", "\ufeffa\r\nb\r\nc\r\n  \r\n"))
    assert read_graph(graph).names.to_pylist() == list("abc")
    seeds, outputs = (
        write_file("seeds.tsv", "a\tA\nc\tC\n"),
        [tmp_path / "1.tsv", tmp_path / "2.tsv"],
    )
    for source, output in zip((graph, table), outputs, strict=True):
        cli("propagate", source, seeds, "-o", output)
    assert outputs[0].read_text() == outputs[1].read_text()
    assert "2 names for the 3 rows" in cli(*command, write_file("two.txt", "a\nb\n"), status=2).err
    assert "line 2: the space around 'b '" in cli(*command, write_file("odd.txt", "a\nb \nc")).err
