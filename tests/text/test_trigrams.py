import pytest

from lexprop import Corpus, InputError, Trigrams, corpus_seeds


def test_trigrams_have_no_vertex_for_context_only_trigram():
    corpus, context = (Corpus.from_sentences([s]) for s in (["so far", "b"], ["so far", "b", "c"]))
    trigrams = Trigrams.of([corpus], [context])
    assert trigrams.names.to_pylist() == ["so_far b </s>", "<s> so_far b"]
    assert trigrams.token_vertices.tolist() == [1, 0, 1, -1, -1]


def test_corpus_seeds_without_tags_raises():
    with pytest.raises(InputError, match="has no tags"):
        corpus_seeds(Corpus.from_sentences([["a"]]))


def test_corpus_from_string_sentences_raises():
    with pytest.raises(InputError, match="not a string"):
        Corpus.from_sentences(["the cat ran"])
