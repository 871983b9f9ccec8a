"""The regularisers and the joint objective against their formulas and finite differences."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import rel_entr
from toy_language import generate_corpus

from lexprop import TaggerSettings, Trigrams, World
from lexprop.tagger.crf import Crf
from lexprop.tagger.design import FeatureBlock
from lexprop.tagger.features import TrainingText
from lexprop.tagger.graphs import build_paper_graph
from lexprop.tagger.joint import JointModel, add_sharpness_term, create_graph_regulariser

DIVERGENCES = {
    "laplacian": lambda u, v: (u - v) ** 2,
    "jensen-shannon": lambda u, v: (rel_entr(u, (u + v) / 2) + rel_entr(v, (u + v) / 2)) / 2,
}
TRIGRAMS = Trigrams.of([generate_corpus(4, 0)] * 2)
MARGINALS = np.random.default_rng(0).dirichlet([9] * 3, len(TRIGRAMS.token_vertices)).astype("f4")


@pytest.fixture(scope="module")
def graph():
    return build_paper_graph(TRIGRAMS, World())


@pytest.fixture
def regulariser(graph, name, create_small_crf):
    settings, crf = TaggerSettings(regulariser=name, lam=0.7), create_small_crf(1)[0]
    return create_graph_regulariser(graph, TRIGRAMS.occurrence_matrix, settings, crf)


@pytest.mark.parametrize("name", DIVERGENCES)
def test_graph_regulariser_value_matches_formula(regulariser, graph, name):
    shape = graph.vertex_count, graph.vertex_count
    edges = csr_array((graph.weights, graph.indices, graph.indptr), shape).tocoo()
    means = TRIGRAMS.occurrence_matrix @ MARGINALS
    divergences = DIVERGENCES[name](means[edges.row], means[edges.col]).sum(axis=1)
    expected = 0.7 * edges.data @ divergences / 2
    assert expected > 0
    assert regulariser(MARGINALS)[0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", DIVERGENCES)
@pytest.mark.parametrize("sharpness", [0, 0.05])
def test_regulariser_gradient_matches_finite_differences(regulariser, estimate_gradient, sharpness):
    if sharpness:
        regulariser = add_sharpness_term(regulariser, sharpness, np.array([0.2, 0.3, 0.5]))
    expected = estimate_gradient(lambda marginals: regulariser(marginals)[0], MARGINALS, 0.003)
    np.testing.assert_allclose(regulariser(MARGINALS)[1], expected, atol=1e-3)


def test_e_step_with_linear_regulariser_reaches_closed_form_optimum(create_small_crf):
    # For R = Σ costs · marginals, the optimal q is proportional to p_θ exp(−costs).
    crf, weights = create_small_crf(2)
    costs = np.random.default_rng(0).standard_normal((8, 3), np.float32)
    model = JointModel(crf, lambda m: (float(np.vdot(m, costs)), costs), np.full(8, -1), weights)
    model.run_e_step(40)
    factors = model.p.factors
    optimum = crf.inference.compute_marginals(factors._replace(scores=factors.scores - costs))
    np.testing.assert_allclose(model.q.marginals.tags, optimum.tags, atol=5e-3)
    expected = model.p.marginals.log_z - optimum.log_z + weights @ weights / 8
    assert model.compute_objective(model.q) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "lam", "order"), [("laplacian", 1, 1), ("laplacian", 300, 2), ("jensen-shannon", 5, 2)]
)
def test_alternating_steps_decrease_objective_and_keep_labels_clamped(name, lam, order):
    text, world = TrainingText(generate_corpus(4, 1), [generate_corpus(60, 2)]), World()
    settings = TaggerSettings(regulariser=name, lam=lam, order=order, sigma=10.0)
    trigrams, word_count = text.trigrams, len(text.trigrams.words)
    one_hot, no_dense = csr_array(np.eye(word_count)), np.zeros((word_count, 0), np.float32)
    block = FeatureBlock(trigrams.get_words_at(0), one_hot, no_dense)
    crf, graph = (
        Crf([block], text.corpus.starts, 4, settings, world),
        build_paper_graph(trigrams, world),
    )
    regulariser = create_graph_regulariser(graph, trigrams.occurrence_matrix, settings, crf)
    model = JointModel(crf, regulariser, text.tag_ids, np.zeros(crf.weight_count, np.float32))
    values = [model.compute_objective(model.q)]
    for _ in range(8):
        model.run_e_step(2)
        values.append(model.compute_objective(model.q))
        model.run_m_step(3)
        values.append(model.compute_objective(model.q))
    assert np.all(np.diff(values) <= 0)
    assert values[-1] < values[2] < values[1] < values[0]
    tokens = np.flatnonzero(text.tag_ids >= 0)
    np.testing.assert_allclose(model.q.marginals.tags[tokens, text.tag_ids[tokens]], 1, 1e-5)
