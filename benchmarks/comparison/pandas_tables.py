"""Tables as pandas and SciPy read and write them, with no validation."""

import csv

import pandas as pd
from scipy.sparse import coo_array, csr_array

TSV_OPTIONS = {"sep": "\t", "quoting": csv.QUOTE_NONE}


def _read_table(path):
    return pd.read_csv(path, na_filter=False, dtype={0: str, 1: str}, **TSV_OPTIONS)


def read_graph(path):
    frame = _read_table(path)
    endpoints, names = pd.factorize(pd.concat([frame["source"], frame["target"]]))
    matrix = coo_array((frame["weight"], endpoints.reshape(2, -1)), shape=(len(names),) * 2).tocsr()
    return matrix.maximum(matrix.T)


def count_edges(path):
    return read_graph(path).nnz // 2


def read_lexicon(path):
    frame = _read_table(path)
    return csr_array((frame.score, (frame.vertex.factorize()[0], frame.label.factorize()[0])))


def write_frame(path, frame):
    frame.to_csv(path, index=False, **TSV_OPTIONS)
