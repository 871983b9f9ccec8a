"""`graph trigrams` on Brown, against scikit-learn's DictVectorizer and sparse_dot_topn."""

from itertools import pairwise

import numpy as np
from harness import run_lexprop, select_fastest, time_call
from inputs import prepare_lexicon_split
from pages import format_ratio, write_table
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from lexprop import Trigrams, World, read_corpus
from lexprop.text.trigram_features import compute_class_features, compute_paper_features

FEATURES = {"default": compute_class_features, "paper": compute_paper_features}
NEIGHBOUR_COUNT, QUERY_COUNT = 8, 30_000


def time_libraries(features):
    """Return the seconds to vectorise and to search. The latter is extrapolated from a sample."""
    keys, values = features.indices.tolist(), features.data.tolist()
    rows = [dict(zip(keys[a:b], values[a:b], strict=True)) for a, b in pairwise(features.indptr)]
    vectoriser = DictVectorizer(dtype=np.float32, sort=False)
    vectorise_seconds, matrix = time_call(lambda: normalize(vectoriser.fit_transform(rows)))
    stride, transpose, threads = max(1, len(rows) // QUERY_COUNT), matrix.T.tocsr(), World().threads
    search_seconds, _ = time_call(
        lambda: sp_matmul_topn(matrix[::stride], transpose, NEIGHBOUR_COUNT + 1, n_threads=threads)
    )
    return vectorise_seconds, search_seconds * stride


def compare_graph_construction(args):
    text = prepare_lexicon_split(args, "brown", 24000) / "text.conllu"
    trigrams = Trigrams.of([read_corpus(text)])

    def measure_row(name):
        command = "graph", "trigrams", text, "--features", name, "-o", args.work / "out.h5"
        run = select_fastest(2, run_lexprop, *command)
        library_seconds = time_libraries(FEATURES[name](trigrams))
        speedup = format_ratio(sum(library_seconds) / run.seconds)
        return name, *(f"{seconds:.1f} s" for seconds in library_seconds), run, speedup

    header = "features", "DictVectorizer", "sparse_dot_topn", "lexprop", "faster"
    write_table(args.docs, "trigrams", header, map(measure_row, FEATURES))
