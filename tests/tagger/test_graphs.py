"""The tagger's graph over trigram types."""

import numpy as np

from lexprop import Corpus, Trigrams, World
from lexprop.tagger.graphs import build_paper_graph


def test_paper_graph_gives_punctuation_no_edges():
    trigrams = Trigrams.of([Corpus.from_sentences([[word, ",", "so"] for word in "abc"])])
    graph = build_paper_graph(trigrams, World())
    degrees = dict(zip(graph.names.to_pylist(), np.diff(graph.indptr), strict=True))
    assert degrees["a , so"] == 0
    assert degrees["<s> a ,"] > 0
