"""Nearest neighbours by scikit-learn."""

import numpy as np
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize


def count_edges(path, k=10):
    # Euclidean distances of unit vectors give the same ranking as cosines, and a faster search.
    graph = kneighbors_graph(normalize(np.load(path)), k, n_jobs=-1)
    return graph.maximum(graph.T).nnz // 2
