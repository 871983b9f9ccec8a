"""Trigram graphs, with their features and seeds."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from lexprop.core.corpus import Corpus
from lexprop.formats.corpus import read_corpus
from lexprop.formats.graph_file import read_graph
from lexprop.formats.lexicon_file import read_lexicon
from lexprop.graph.trigrams import trigram_graph
from lexprop.text.trigram_features import compute_paper_features
from lexprop.text.trigrams import Trigrams

DATA = Path(__file__).parents[2] / "data"


def create_random_sentences(seed, sentence_count=40):
    rng, words = np.random.default_rng(seed), ["a", "the", "cat", "scat", "Cat", "ran", "so far"]
    return [rng.choice(words, rng.integers(1, 7)).tolist() for _ in range(sentence_count)]


def iter_windows(sentences):
    for sentence in sentences:
        padded = ["<s>", "<s>", *(word.replace(" ", "_") for word in sentence), "</s>", "</s>"]
        yield from (tuple(padded[t : t + 5]) for t in range(len(sentence)))


def compute_reference_vectors(sentences):
    """Return {trigram: {feature: PMI}}, reference with dictionaries."""
    templates = (0, 1, 2, 3, 4), (1, 2, 3), (0, 1), (3, 4), (2,), (1, 3), (1, 3, 4), (0, 1, 3)
    pairs, names, features, total = Counter(), Counter(), Counter(), 0
    for x in iter_windows(sentences):
        name, total = " ".join(x[1:4]), total + 1
        active = [(template, tuple(x[i] for i in template)) for template in templates] + [
            ("suffix", x[2][-3:])
        ]
        names[name] += 1
        features.update(active)
        pairs.update((name, feature) for feature in active)
    vectors = {name: {} for name in names}
    for (name, feature), count in pairs.items():
        vectors[name][feature] = math.log(count * total / (names[name] * features[feature]))
    return vectors


@pytest.mark.parametrize("seed", range(3))
def test_paper_features_match_dot_products_of_reference_pmi(seed):
    corpus, context = create_random_sentences(seed), create_random_sentences(seed + 10, 10 * seed)
    trigrams = Trigrams.of([Corpus.from_sentences(corpus)], [Corpus.from_sentences(context)])
    names = trigrams.names.to_pylist()
    assert sorted(names) == sorted({" ".join(x[1:4]) for x in iter_windows(corpus)})
    reference = compute_reference_vectors(corpus + context)
    vectors = [reference[name] for name in names]
    expected = [[sum(x * v.get(f, 0) for f, x in u.items()) for v in vectors] for u in vectors]
    features = compute_paper_features(trigrams)
    np.testing.assert_allclose((features @ features.T).toarray(), expected, atol=1e-3)


@pytest.mark.parametrize("features", ["default", "paper"])
def test_trigram_graph_with_ties_has_no_hubs(features):
    corpus = Corpus.from_sentences([[f"w{i}", "of", f"v{i}"] for i in range(1000)])
    graph = trigram_graph(Trigrams.of([corpus]), 4, features)
    assert 4 <= np.diff(graph.indptr).max() <= 40


def test_default_features_give_higher_tag_agreement_than_paper_features(cli, tmp_path):
    cli("seeds", DATA / "tagged.txt", "-o", tmp_path / "tags.tsv")
    tags = {
        name: max(row, key=row.get)
        for name, row in read_lexicon(tmp_path / "tags.tsv").to_dict().items()
    }
    agreement = {}
    for features in ("default", "paper"):
        graph = trigram_graph(Trigrams.of([read_corpus(DATA / "tagged.txt")]), features=features)
        vertex_tags = np.array([tags[name] for name in graph.names.to_pylist()])
        source_tags = np.repeat(vertex_tags, np.diff(graph.indptr))
        agreement[features] = np.mean(source_tags == vertex_tags[graph.indices])
    assert agreement["default"] > agreement["paper"] > 0.4


def test_graph_trigrams_on_three_ranks_equals_serial_graph(cli, write_file, tmp_path):
    rng = np.random.default_rng(0)
    lines = (" ".join(f"w{i}" for i in rng.zipf(1.3, 10) % 500) for _ in range(1500))
    text = write_file("text.txt", "\n".join(lines))
    for name, rank_count in (("one.h5", None), ("three.h5", 3)):
        cli("graph", "trigrams", text, "-o", tmp_path / name, ranks=rank_count)
    serial, parallel = read_graph(tmp_path / "one.h5"), read_graph(tmp_path / "three.h5")
    assert serial.vertex_count > 2 * 4096  # so that every rank searches
    assert serial.names == parallel.names
    assert np.array_equal(serial.indices, parallel.indices)
    assert np.array_equal(serial.weights, parallel.weights)


@pytest.mark.parametrize("features", ["default", "paper"])
@pytest.mark.parametrize(("text", "expected"), [("a", 1), ("a a a a", 3), ("a\nb", 2)])
def test_graph_trigrams_with_minimal_corpus_has_vertex_per_type(
    cli, write_file, tmp_path, features, text, expected
):
    cli(
        "graph",
        "trigrams",
        write_file("a.txt", text),
        "--features",
        features,
        "-o",
        tmp_path / "g.h5",
    )
    assert read_graph(tmp_path / "g.h5").vertex_count == expected


def test_seeds_command_gives_tag_frequencies_of_centre_words(cli, write_file, tmp_path):
    corpus, output = (
        write_file("a.txt", "we/P run/V\nwe/P run/N\nwe/P run/V\nrun/N\n"),
        tmp_path / "s.tsv",
    )
    cli("seeds", corpus, "-o", output)
    assert read_lexicon(output).to_dict() == {
        "<s> we run": {"P": 1},
        "we run </s>": pytest.approx({"V": 2 / 3, "N": 1 / 3}),
        "<s> run </s>": {"N": 1},
    }
    cli("seeds", corpus, "-o", output, "--words", "--counts")
    assert read_lexicon(output).to_dict() == {"we": {"P": 3}, "run": {"V": 2, "N": 2}}
