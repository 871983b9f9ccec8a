import numpy as np
from scipy.sparse import csr_array, random_array, triu

from lexprop import Lexicon, graph_from_matrix
from lexprop.expansion.prior import reweight_edges


def test_reweight_edges_matches_dense_bhattacharyya_coefficients():
    rng, vertex_count = np.random.default_rng(0), 40
    upper = triu(random_array((vertex_count, vertex_count), density=0.15, rng=rng), 1, "csr")
    graph = graph_from_matrix(upper + upper.T)
    scores = rng.dirichlet(np.ones(4), vertex_count) * (rng.random((vertex_count, 4)) < 0.8)
    prior = Lexicon(graph.names, tuple("abcd"), csr_array(scores))
    shuffled = prior.select_rows(rng.permutation(vertex_count))
    sources = np.repeat(np.arange(vertex_count), np.diff(graph.indptr))
    coefficients = np.sqrt(scores[sources] * scores[graph.indices]).sum(axis=1)
    expected = graph.weights * np.maximum(coefficients, 0.3) ** 8
    np.testing.assert_allclose(reweight_edges(graph, shuffled).weights, expected, rtol=1e-4)
