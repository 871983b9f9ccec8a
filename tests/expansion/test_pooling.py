from collections import Counter
from pathlib import Path

import pytest

from lexprop import Lexicon, Trigrams, graph_to_matrix, read_corpus, trigram_graph
from lexprop.expansion.pooling import average_by_word, build_word_graph

TEXT = Path(__file__).parents[2] / "data" / "text.txt"


def test_average_by_word_averages_across_chunks():
    chunks = {"a run b": {"N": 1.0, "V": 0.0}}, {"c run d": {"N": 0.5, "V": 0.5}}
    words = average_by_word(map(Lexicon.from_dict, chunks))
    assert words.to_dict() == {"run": {"N": 0.75, "V": 0.25}}


def test_word_graph_sums_edges_between_trigrams():
    graph, expected = trigram_graph(Trigrams.of([read_corpus(TEXT)])), Counter()
    centres = [name.split()[1] for name in graph.names.to_pylist()]
    for (i, j), weight in graph_to_matrix(graph).todok().items():
        if centres[i] != centres[j]:
            expected[centres[i], centres[j]] += weight
    pooled = build_word_graph(graph)
    words, weights = pooled.names.to_pylist(), graph_to_matrix(pooled).todok()
    actual = {(words[i], words[j]): weight for (i, j), weight in weights.items()}
    assert actual == pytest.approx(expected, rel=1e-5)
