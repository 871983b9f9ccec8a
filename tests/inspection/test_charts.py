import numpy as np

from lexprop.inspection.charts import create_convergence_chart


def test_convergence_chart_has_line_for_each_label_batch():
    history = np.array([[0, 2, 2], [1, 1, 0.01], [2, 1, 1e-4], [0, 0, 1], [1, 0, 0.01]])
    lines = [line.tolist() for line in create_convergence_chart(history, 1e-4).lines]
    assert lines == [[[0, 100], [50, 50], [100, 0]], [[0, 100], [50, 50]]]
