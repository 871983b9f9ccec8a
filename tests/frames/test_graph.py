import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from lexprop import World
from lexprop.frames.graph import compute_frame_similarities, find_nearest_seeds
from lexprop.frames.similarity import FeatureVectors

WORD_COUNT = 700  # more than one batch
SEED_ROWS = np.arange(0, WORD_COUNT, 9)


@pytest.fixture
def features():
    rng = np.random.default_rng(0)
    sparse = random_array((WORD_COUNT, 30), density=0.2, format="csr", rng=rng)
    return FeatureVectors(sparse, rng.random((WORD_COUNT, 3)))


def test_find_nearest_seeds_matches_dense_search(features):
    rows = np.hstack([features.sparse.toarray(), features.dense])
    similarities = rows @ rows.T * (1 - np.eye(WORD_COUNT))
    expected = SEED_ROWS[np.argsort(-similarities[:, SEED_ROWS])[:, :4]]
    neighbours, distances = find_nearest_seeds(features, SEED_ROWS, 4, World())
    assert np.array_equal(np.sort(neighbours), np.sort(expected))
    assert np.allclose(-distances, np.take_along_axis(similarities, neighbours, 1))


def test_frame_similarities_match_dense_centroids(features):
    rng, rows = np.random.default_rng(1), np.hstack([features.sparse.toarray(), features.dense])
    neighbours, distributions = rng.choice(SEED_ROWS, (WORD_COUNT, 4)), np.zeros((WORD_COUNT, 5))
    distributions[SEED_ROWS] = rng.dirichlet(np.ones(5), len(SEED_ROWS))
    centroids = distributions.T @ rows
    scores = rows @ centroids.T / np.linalg.norm(centroids, axis=1)
    expected = np.take_along_axis(scores @ distributions.T, neighbours, 1)
    actual = compute_frame_similarities(features, csr_array(distributions), neighbours, World())
    assert np.allclose(actual, expected / expected.max(axis=1, keepdims=True))


def test_graph_with_word_vectors_gains_edge(cli, corpora_arguments, write_file, tmp_path):
    def get_edge_weight(*options):
        cli("graph", "frames", *corpora_arguments, "-o", tmp_path / "g.h5", *options)
        cli("export", tmp_path / "g.h5", "-o", tmp_path / "edges.tsv")
        rows = [line.split("\t") for line in (tmp_path / "edges.tsv").read_text().splitlines()]
        return sum(float(weight) for *pair, weight in rows if {*pair} == {"pastry.n", "sell.v"})

    vectors = write_file("vectors.txt", "pastry 1 0\nsell 1 0\nwalk 0 1\n")
    assert get_edge_weight() == 0
    assert get_edge_weight("--vectors", vectors) > 0
