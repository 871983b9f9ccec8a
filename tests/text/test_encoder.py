"""Token vectors, from a tiny random encoder. All but the first test need the `encoder` extra."""

import sys

import numpy as np
import pytest
from toy_language import format_conllu, generate_corpus

from lexprop import Corpus, InputError, corpus_seeds, evaluate, expand
from lexprop.text.encoder import compute_token_vectors


def test_token_vectors_without_torch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r'pip install "\.\[encoder\]"'):
        compute_token_vectors(generate_corpus(1, 0), "any")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """The directory of a BERT model whose subwords are single letters."""
    pytest.importorskip("torch")
    transformers, path = pytest.importorskip("transformers"), tmp_path_factory.mktemp("encoder")
    letters, special = "abdegiklmnoprstu", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    subwords = [*special, *letters, *(f"##{letter}" for letter in letters)]
    (path / "vocab.txt").write_text("\n".join(subwords))
    sizes = {"hidden_size": 8, "num_hidden_layers": 4, "num_attention_heads": 2}
    transformers.set_seed(0)
    config = transformers.BertConfig(vocab_size=len(subwords), intermediate_size=8, **sizes)
    transformers.BertModel(config).save_pretrained(path)
    return str(path)


def test_token_vectors_are_subword_means_of_middle_layer(encoder):
    from transformers import AutoModel, AutoTokenizer

    corpus = Corpus.from_sentences([["bad"] * 300, ["a", "\u200b", "dog"]])
    vectors = compute_token_vectors(corpus, encoder)
    inputs = AutoTokenizer.from_pretrained(encoder)("a dog", return_tensors="pt")
    states = AutoModel.from_pretrained(encoder)(**inputs, output_hidden_states=True).hidden_states
    _, a, *dog, _ = states[2][0].detach().numpy()
    np.testing.assert_allclose(vectors[300:], [a, 0 * a, np.mean(dog, axis=0)], atol=0.05)
    assert vectors[:300].any(axis=1).all()  # a long sentence is not truncated


def test_tagger_with_encoder_reproduces_tags_and_requires_encoder(
    encoder, cli, write_file, tmp_path
):
    labelled, unlabelled = (
        write_file(f"{n}.conllu", format_conllu(generate_corpus(n, n))) for n in (30, 100)
    )
    model, output = tmp_path / "model.h5", tmp_path / "out.conllu"
    corpora = "--labelled", labelled, "--unlabelled", unlabelled
    cli("tagger", "train", *corpora, "-o", model, "--encoder", encoder)
    command = "tagger", "tag", model, labelled, "-o", output
    cli(*command)
    assert output.read_text() == labelled.read_text()
    assert "cannot load" in cli(*command, "--encoder", tmp_path / "missing", status=2).err


def test_expand_with_encoder_uses_its_vectors(encoder):
    corpus = generate_corpus(100, 0)
    gold = corpus_seeds(corpus, words=True)
    seeds = dict([*gold.to_dict().items()][::2])
    baseline, lexicon = (expand(corpus, seeds, encoder=name).lexicon() for name in (None, encoder))
    assert lexicon.to_dict() != baseline.to_dict()
    assert evaluate(lexicon, gold).accuracy > 0.9
