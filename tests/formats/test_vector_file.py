"""Vector files: `.npy`, word2vec and GloVe text, and tables."""

import gzip

import numpy as np
import pytest

from lexprop.errors import InputError
from lexprop.formats.graph_file import read_graph
from lexprop.formats.vector_file import read_vectors


@pytest.mark.parametrize(
    ("name", "content", "expected_names"),
    [
        ("glove.txt", ', 0.5 1\n" -2 3e2\n', [",", '"']),
        ("glove.txt.gz", gzip.compress(b"007 0.5 1\n7 -2 3e2\n", mtime=0), ["007", "7"]),
        ("word2vec.vec", "2 2\nNA 0.5 1 \nnull -2 300 \n", ["NA", "null"]),
        ("plain.tsv", "a b\t0.5\t1\nc\t-2\t300\n", ["a b", "c"]),
        ("headed.csv", "\ufeffTitle\r\nx;y;Word\r\n0,5;1;a\r\n-2;300;b\r\n", ["a", "b"]),
        ("pandas.csv", ",0,1\na,0.5,1\nb,-2,300\n", ["a", "b"]),
        ("indexed.csv", ",lemma,x,y\n0,a,0.5,1\n1,b,-2,300\n", ["a", "b"]),
        ("nameless.txt", "5e-01 1\n-2 300\n", ["0", "1"]),
    ],
)
def test_read_vectors_detects_text_layout(write_file, name, content, expected_names):
    names, vectors = read_vectors(write_file(name, content))
    assert names.to_pylist() == expected_names
    assert vectors.tolist() == [[0.5, 1], [-2, 300]]


def test_read_vectors_with_timestamps_keeps_precision(write_file):
    _, vectors = read_vectors(write_file("v.tsv", "a\t1700000001\t1\nb\t1700000002\t2\n"))
    assert vectors[:, 0].tolist() == [1700000001, 1700000002]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 1\n", "line 2.*missing"),
        ("a 1 2\nb 1 2 3\n", "line 2.*columns"),
        ("a 1 2\nb nan 2\n", "line 2.*not finite"),
        ("a 1 2\nb 1 3\na 1 4\n", "line 3.*'a' is given twice"),
        ("3 2\na 1 2\nb 1 3\n", "3 vectors are declared, but 2"),
        ("word\tx\ty\n", "no vectors"),
        ("", "no vectors"),
    ],
)
def test_read_vectors_with_invalid_text_names_line_and_cause(write_file, content, message):
    with pytest.raises(InputError, match=rf"v\.txt.*{message}"):
        read_vectors(write_file("v.txt", content))


@pytest.mark.parametrize(
    ("array", "names", "message"),
    [
        (np.array([[1, 2], [np.nan, 1]]), "a\nb\n", "row 1"),
        (np.array([[1, 2], [1]], object), "a\nb\n", "ragged"),
        (np.ones(2), "a\nb\n", "expected a matrix"),
        (np.eye(2), "a\n", "1 names for the 2 vectors"),
        (np.eye(2), "a\na\n", "line 2.*twice"),
    ],
)
def test_read_vectors_with_invalid_array_or_names_raises(
    write_file, tmp_path, array, names, message
):
    np.save(tmp_path / "v.npy", array)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / "v.npy", write_file("names.txt", names))


def test_graph_vectors_with_name_file_names_npy_rows(cli, write_file, tmp_path):
    np.save(tmp_path / "v.npy", np.asfortranarray([[1, 0], [2, 1], [0, 0]], np.float16))
    names = write_file("names.txt", "\ufeff# a\r\nb c\r\nNA\r\n\r\n")
    outcome = cli("graph", "vectors", tmp_path / "v.npy", "--names", names, "-o", tmp_path / "g.h5")
    assert "all zero" in outcome.err
    graph = read_graph(tmp_path / "g.h5")
    assert graph.names.to_pylist() == ["# a", "b c", "NA"]
    assert graph.edge_count == 1
