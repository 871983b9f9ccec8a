"""The harmonic model as a SciPy user would solve it."""

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import cg, splu


def solve_by_lu(matrix, right_hand_sides):
    return splu(matrix.tocsc()).solve(right_hand_sides)


def solve_by_conjugate_gradients(matrix, right_hand_sides):
    jacobi = diags_array(1 / matrix.diagonal())
    return np.column_stack([cg(matrix, column, M=jacobi)[0] for column in right_hand_sides.T])


def solve_harmonic(weights, seeds, scores, solve_system):
    """Return every vertex's scores in a connected graph, with the rows `seeds` set to `scores`."""
    free = np.setdiff1d(np.arange(weights.shape[0]), seeds)
    rows = laplacian(weights).tocsr()[free]
    measures = np.zeros((weights.shape[0], scores.shape[1]))
    measures[seeds] = scores.toarray()
    measures[free] = solve_system(rows[:, free], -(rows[:, seeds] @ scores).toarray())
    return measures
