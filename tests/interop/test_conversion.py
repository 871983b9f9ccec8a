"""Conversions from and to other libraries' types."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import lexprop
from lexprop import InputError, Lexicon, Settings, propagate

EDGES = [(7, "NA", 2.0), ("NA", "<b>", 1.0), ("<b>", 9, 3.0)]
SEEDS = {7: "A", 9: {"B": 3, "<i>": 1}}


def test_graph_from_vectors_joins_nearest_neighbours():
    graph = lexprop.graph_from_vectors([[1, 0], [9, 1], [0, 1], [1, 9]], "abcd", k=1)
    assert lexprop.propagate(graph, {"a": "X", "d": "Y"}).lexicon()["c"] == {"Y": 1}


def test_graph_from_matrix_frame_and_networkx_give_equal_lexicons():
    network = nx.MultiDiGraph()
    network.add_weighted_edges_from([(7, "NA", 1.0), *EDGES[1:]])
    network.add_edge(7, "NA")
    matrix = nx.to_scipy_sparse_array(network)
    frame = pd.DataFrame(EDGES, columns=["a", "b", "weight"], index=[5, 3, 4])
    for graph in (
        lexprop.graph_from_networkx(network),
        lexprop.graph_from_matrix(matrix, network),
        lexprop.graph_from_matrix(matrix.toarray().T, network),
        lexprop.graph_from_frame(frame, "a", "b"),
    ):
        lexicon = propagate(graph, SEEDS, Settings("harmonic", tol=1e-8)).lexicon()
        assert lexicon["NA"] == pytest.approx({"A": 8 / 11, "B": 9 / 44, "<i>": 3 / 44})


def test_graph_to_matrix_is_symmetric():
    matrix = np.triu(np.arange(9.0).reshape(3, 3), 1)
    symmetric = lexprop.graph_to_matrix(lexprop.graph_from_matrix(matrix))
    np.testing.assert_array_equal(symmetric.toarray(), matrix + matrix.T)


@pytest.fixture
def lexicon():
    return Lexicon.from_dict({7: "A", "none": {}, "<b>": {"<i>": 0.25, "B": 0.75}})


def test_lexicon_from_frame_inverts_to_frame(lexicon):
    frame = lexicon.to_frame()
    assert frame.values.tolist() == [["7", "A", 1], ["<b>", "B", 0.75], ["<b>", "<i>", 0.25]]
    chunked_frame = pd.concat([frame[:1], frame[1:]])
    assert lexprop.lexicon_from_frame(chunked_frame).to_dict() == lexicon.to_dict()


def test_lexicon_to_sparse_has_requested_rows_and_sorted_labels(lexicon):
    assert lexicon.labels == ("<i>", "A", "B")
    rows = lexicon.to_sparse(["<b>", "absent", 7]).toarray()
    assert rows.tolist() == [[0.25, 0, 0.75], [0, 0, 0], [0, 1, 0]]


def test_lexicon_behaves_as_mapping(lexicon):
    assert lexicon["none"] == {}
    assert 7 in lexicon
    assert "absent" not in lexicon
    with pytest.raises(KeyError):
        lexicon["absent"]


def test_lexicon_html_escapes_names_and_labels(lexicon):
    assert "<th>&lt;b&gt;</th><td><b>B</b> 0.75</td><td><b>&lt;i&gt;</b>" in lexicon._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lexprop.graph_from_vectors([1, 2]), "finite numbers"),
        (lambda: lexprop.graph_from_vectors([[1, np.nan]]), "finite numbers"),
        (lambda: lexprop.graph_from_matrix(np.ones((2, 3))), "must be square"),
        (lambda: lexprop.graph_from_matrix(np.eye(2), "abc"), "3 names for the 2 rows"),
        (lambda: lexprop.graph_from_matrix(-np.ones((2, 2))), "negative"),
        (
            lambda: lexprop.graph_from_networkx(nx.Graph([(7, "7")])),
            "two vertices have the name '7'",
        ),
        (lambda: lexprop.graph_from_frame(pd.DataFrame(EDGES)), "no column 'source'"),
        (lambda: lexprop.graph_from_frame(pd.DataFrame(EDGES), 0, 2, 1), "1 in row 0 is NA, not a"),
        (lambda: lexprop.graph_from_frame(pd.DataFrame([[1, None]]), 0, 1), "missing in row 0"),
        (lambda: Lexicon.from_dict({"a": ["X", "Y"]}), "a label or a dict"),
    ],
)
def test_conversion_of_invalid_object_raises(call, message):
    with pytest.raises(InputError, match=message):
        call()
