import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from lexprop import (
    Corpus,
    Cut,
    InputError,
    Lexicon,
    Settings,
    Solved,
    corpus_seeds,
    evaluate,
    expand,
    explain,
    lookup,
    read_corpus,
    read_lexicon,
    write_lexicon,
)

DATA = Path(__file__).parents[2] / "data"
TEXT, SEEDS = DATA / "text.txt", DATA / "seeds.tsv"


def test_expand_with_word_seeds_lists_every_word_and_keeps_seed_labels(word_result):
    entries = read_lexicon(word_result).to_dict()
    assert entries.keys() == set(read_corpus(TEXT).forms.to_pylist())
    for word, row in read_lexicon(SEEDS).to_dict().items():
        assert entries[word] == pytest.approx(dict.fromkeys(row, 1 / len(row)))


def test_expand_with_word_seeds_is_sparse_and_exceeds_majority_baseline(word_result):
    gold = read_lexicon(DATA / "gold.tsv")
    majority_count = max(Counter(tag for row in gold.to_dict().values() for tag in row).values())
    scores = evaluate(read_lexicon(word_result), gold)
    assert scores.accuracy > majority_count / scores.vertices + 0.2
    assert scores.entries_per_vertex < 3


def test_expand_on_two_ranks_matches_one_rank(cli, word_result, tmp_path):
    outcome = cli("expand", TEXT, SEEDS, "-o", tmp_path / "two.tsv", "--json", ranks=2)
    expected, actual = read_lexicon(word_result), read_lexicon(tmp_path / "two.tsv")
    assert actual.names == expected.names
    # Rounding can move an entry across the pooling threshold.
    assert abs(actual.scores - expected.scores).max() < 0.02
    assert json.loads(outcome.out)["entries"] == actual.scores.nnz


def test_expand_with_trigram_seeds_and_min_precision_lists_precise_trigrams(cli, tmp_path):
    tagged = corpus_seeds(read_corpus(DATA / "tagged.txt", "upos"))
    order = np.random.default_rng(0).permutation(len(tagged.names))
    seeds, output = tmp_path / "seeds.tsv", tmp_path / "out.h5"
    write_lexicon(seeds, tagged.select_rows(order[:400]))
    assert "precision" in cli("expand", TEXT, seeds, "-o", output, "--min-precision", 0.9).err
    entries, gold = read_lexicon(output).to_dict(), tagged.select_rows(order[400:]).to_dict()
    is_correct = [label in gold[name] for name in gold for label in entries.get(name, ())]
    assert np.mean(is_correct) > 0.85
    assert len(is_correct) > 0.7 * len(gold)
    sources = [answer.source for answer in lookup(output, ["the old mill", "mill", "a new mill"])]
    assert sources == ["vertex", "word", "word"]


def test_explain_on_word_result_lists_words(cli, word_result):
    explanation = json.loads(cli("explain", word_result, "harbour", "--json").out)
    entries, top_seed = read_lexicon(word_result).to_dict(), explanation["seeds"][0]
    assert explanation["labels"] == pytest.approx(entries["harbour"])
    assert {n["vertex"] for n in explanation["neighbours"]} <= entries.keys() - {"harbour"}
    assert top_seed["vertex"] in read_lexicon(SEEDS)
    assert next(iter(top_seed["labels"])) == next(iter(explanation["labels"]))


def test_suggest_on_word_result_lists_unseeded_words(cli, word_result):
    suggestions = json.loads(cli("suggest", word_result, "-n", 5, "--json").out)["suggestions"]
    unseeded = read_lexicon(word_result).to_dict().keys() - set(read_lexicon(SEEDS))
    assert len({suggestion["vertex"] for suggestion in suggestions} & unseeded) == 5


def test_explain_of_word_with_one_trigram_matches_that_trigram(tmp_path):
    corpus = Corpus.from_sentences([["we", "walked", "home"], ["he", "Walked", "Home"]])
    explanations = []
    for unit, name in ("word", "Walked"), ("trigram", "he Walked Home"):
        expand(corpus, {"walked": "V", "home": "N"}, unit=unit).save(tmp_path / "out.h5")
        explanations.append(explain(Solved.load(tmp_path / "out.h5"), name))
    word, trigram = explanations
    assert word.evidence["seeds"] > 0
    assert word.evidence["seeds"] == pytest.approx(trigram.evidence["seeds"], rel=1e-4)
    assert word.prior == pytest.approx(trigram.prior)


def test_expand_with_few_seeds_covering_many_trigrams_rejects_min_precision():
    corpus, seeds = read_corpus(TEXT), {"the": "DET", ".": "PUNCT", "harbour": "NOUN"}
    with pytest.raises(InputError, match="at least 20 seeds"):
        expand(corpus, seeds, min_precision=0.9)


@pytest.mark.parametrize("unit", ["word", "trigram"])
def test_expand_with_min_mass_leaves_word_unlabelled_in_lookup(tmp_path, unit):
    corpus = Corpus.from_sentences([["the", "cat", "ran"], ["the", "dog", "ran"]])
    settings, cut = Settings(mu=0.1, lam=0.1, prior_weight=0.2), Cut(min_mass=0.9)
    expand(corpus, {"cat": "N"}, settings, unit=unit, cut=cut).save(tmp_path / "out.h5")
    cat, ran = lookup(tmp_path / "out.h5", ["cat", "ran"])
    assert cat.labels == {"N": 1}
    assert ran.labels == {}


def test_expand_with_model_that_accepts_no_prior_raises():
    with pytest.raises(InputError, match="harmonic does not accept: use model='ugf-l1'"):
        expand(Corpus.from_sentences([["a"]]), {"a": "X"}, Settings("harmonic"))


def test_expand_with_unknown_unit_raises():
    with pytest.raises(InputError, match="unknown unit 'token'"):
        expand(Corpus.from_sentences([["a"]]), {"a": "X"}, unit="token")


@pytest.mark.parametrize("unit", ["word", "trigram"])
@pytest.mark.parametrize("seeds", ["cat\tN\n", "cat\tN\n<s> the cat\tD\nunicorn\tX\n"])
def test_expand_with_few_seeds_labels_all_and_ignores_unmatched(
    cli, write_file, tmp_path, unit, seeds
):
    inputs = write_file("a.txt", "the cat ran\nthe dog ran\n"), write_file("s.tsv", seeds)
    outcome = cli("expand", *inputs, "-o", tmp_path / "out.tsv", "--unit", unit)
    assert ("1 seed names no word or trigram" in outcome.err) == ("unicorn" in seeds)
    lexicon = read_lexicon(tmp_path / "out.tsv")
    assert len(lexicon.names) == {"word": 4, "trigram": 6}[unit]
    assert "X" not in lexicon.labels


def test_expand_keeps_labels_that_only_held_out_seeds_have():
    words = [f"w{i}" for i in range(30)]
    seeds = Lexicon.from_dict({word: word.upper() for word in words})
    lexicon = expand(Corpus.from_sentences([words, ["new", *words]]), seeds).lexicon()
    assert lexicon.to_dict().items() >= seeds.to_dict().items()


@pytest.mark.parametrize(
    ("text", "seeds", "options", "message"),
    [
        ("\n\n", "a\tX\n", (), "a.txt: the corpus has no tokens"),
        ("a b\n", "c\tX\n", (), "none of the 1 seeds names a word or trigram of the corpus"),
        ("a b\n", "a\tX\n", ("--min-precision", 0.9), "needs at least 20 seeds"),
        ("a b\n", "a\tX\n", ("--model", "nonesuch"), "nonesuch"),
    ],
)
def test_expand_with_invalid_input_keeps_existing_output(
    cli, write_file, text, seeds, options, message
):
    output, inputs = (
        write_file("out.tsv", "existing"),
        (write_file("a.txt", text), write_file("s.tsv", seeds)),
    )
    assert message in cli("expand", *inputs, "-o", output, *options, status=2).err
    assert output.read_text() == "existing"
