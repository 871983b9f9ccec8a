"""The recall of the nearest-neighbour search of `graph vectors`.

Recall is measured on vectors that the index was not tuned on, against a float64 search that
shares no code with lexprop.
"""

import numpy as np
from inputs import generate_vectors
from pages import write_table

from lexprop.graph.vectors import nearest

K, QUERY_COUNT = 10, 2000
CASES = {
    "Gaussian, with the spread of coordinate i falling as i^−0.75": ("decaying", 1_000_000),
    "independent Gaussian, the hard case": ("gaussian", 100_000),
    "clusters of 1,000": ("clusters", 100_000),
    "very tight clusters of 1,000": ("tight clusters", 100_000),
}


def compute_recall(vectors, neighbours):
    vectors = vectors.astype(np.float64)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    queries, hit_count = (
        np.random.default_rng(8).choice(len(vectors), QUERY_COUNT, replace=False),
        0,
    )
    for batch in np.array_split(queries, QUERY_COUNT // 50):
        distances = -vectors[batch] @ vectors.T
        distances[np.arange(len(batch)), batch] = np.inf
        expected = np.argpartition(distances, K)[:, :K]
        hit_count += (expected[:, :, None] == neighbours[batch, None, :]).sum()
    return hit_count / (K * QUERY_COUNT)


def measure_recall(args):
    def measure_row(name):
        distribution, count = CASES[name]
        vectors = generate_vectors(distribution, QUERY_COUNT if args.quick else count)
        neighbours, _ = nearest(vectors, K, "cosine")
        return name, f"{len(vectors):,}", f"{compute_recall(vectors, neighbours):.1%}"

    header = f"64 dimensions, cosine, k = {K}", "vectors", "true neighbours found"
    write_table(args.docs, "vectors", header, map(measure_row, CASES))
