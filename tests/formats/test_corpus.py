"""The corpus reader: each format, its common variants, and invalid input."""

import gzip
from itertools import pairwise

import pytest

from lexprop.errors import InputError
from lexprop.formats.corpus import read_corpus, read_corpus_file


def format_row(token_id, form, upos="_", xpos="_"):
    return "\t".join([str(token_id), form, "_", upos, xpos, *"_" * 5]) + "\n"


CONLL = (
    "# text = Cats don't.\n"
    + format_row(1, "Cats", "NOUN", "NNS")
    + format_row("2-3", "don't")
    + format_row(2, "do", "AUX", "VBP")
    + format_row(3, "n't", "PART", "RB")
    + format_row("3.1", "bark", "VERB", "VB")
    + "\n"
    + format_row(1, "#", "SYM", "#")
    + format_row(2, "_", "SYM", "NFP")
    + format_row(3, "10 000")
    + "\n"
)
WORDS = [["Cats", "do", "n't"], ["#", "_", "10 000"]]
TAGS = ["NOUN", "AUX", "PART", "SYM", "SYM", None]


def get_sentences(corpus):
    return [corpus.forms[start:stop].to_pylist() for start, stop in pairwise(corpus.starts)]


def test_read_corpus_of_conll_skips_ranges_and_empty_nodes(write_file):
    file = read_corpus_file(write_file("a.conllu", CONLL), "xpos")
    assert get_sentences(file.corpus) == WORDS
    assert file.corpus.tags.to_pylist() == ["NNS", "VBP", "RB", "#", "NFP", None]
    assert file.line_of_token.tolist() == [1, 3, 4, 7, 8, 9]
    assert read_corpus(file.path).tags is None


@pytest.mark.parametrize(
    "content",
    [
        CONLL.replace("\n", "\r\n"),
        CONLL.replace("\n", "\r"),
        CONLL.replace("\n", "\t\t\n"),
        CONLL.replace("\n\n", "\n"),
        CONLL.replace("\n\n", "\n \n\n"),
        CONLL.rstrip(),
        "\ufeff" + CONLL,
        gzip.compress(CONLL.encode(), mtime=0),
    ],
    ids=["crlf", "cr", "tabs", "no-blanks", "more-blanks", "no-newline", "bom", "gzip"],
)
def test_read_corpus_of_conll_variants_gives_same_tokens(write_file, content):
    corpus = read_corpus(write_file("a.txt", content), "upos")
    assert get_sentences(corpus) == WORDS
    assert corpus.tags.to_pylist() == TAGS


@pytest.mark.parametrize(
    "content", ["1/2/NUM cup/NOUN\n\nNA/X //_\n", "1/2\tNUM\ncup \t NOUN\n\nNA\tX\n/\t_\n"]
)
def test_read_corpus_of_tagged_text_gives_tags(write_file, content):
    corpus = read_corpus(write_file("a.txt", content), "upos")
    assert get_sentences(corpus) == [["1/2", "cup"], ["NA", "/"]]
    assert corpus.tags.to_pylist() == ["NUM", "NOUN", "X", None]


@pytest.mark.parametrize(
    "content", ["Yes , we can .\n\nGo  now !\n", "Yes, we\ncan. Go now!"], ids=["tokenised", "raw"]
)
def test_read_corpus_of_plain_text_gives_sentences(write_file, content):
    sentences = get_sentences(read_corpus(write_file("a.txt", content)))
    assert sentences == [["Yes", ",", "we", "can", "."], ["Go", "now", "!"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n\n", "a.txt: the corpus has no tokens"),
        ("# a comment\n", "a.txt: the corpus has no tokens"),
        (
            "# one\n" + format_row(1, "a") + format_row(2, "b"),
            "line 2: this tag is _, and so is every tag",
        ),
        (CONLL.replace("2\tdo\t", "2 do "), "line 4: expected a CoNLL row"),
        (CONLL.replace("\t", " "), "line 2: expected a CoNLL row"),
        (CONLL.replace("do\t_\t", "do\t"), "line 4: 9 columns, where other rows have 10"),
        ("a/X b/Y\nc/X d\n", "line 2: expected word/TAG, not 'd'; .* use format='tokenised'"),
        ("a\tX\nb\tY\nc\n", "line 3: expected a word, a tab and a tag"),
        ("a\tX\ta\nb\tY\tb\n", "line 1: expected a word, a tab and a tag"),
        ("just some words .\n", "plain text has no tags"),
        ("a/X\ncafé/Y\n".encode("latin-1"), "line 2: not UTF-8"),
        (CONLL.encode("utf-16-le"), "line 1: a NUL byte"),
        (gzip.compress(CONLL.encode(), mtime=0)[:-9], "truncated"),
    ],
    ids=range(13),
)
def test_read_corpus_with_invalid_input_names_line_and_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write_file("a.txt", content), "upos")


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u3000"])
def test_read_corpus_splits_on_unicode_spaces_unless_tab_delimited(write_file, space):
    def read_with_space(text, column=None):
        return read_corpus(write_file("a.txt", text.replace(" ", space)), column)

    assert get_sentences(read_with_space(" a cat .\n \nit sat . \n")) == [
        ["a", "cat", "."],
        ["it", "sat", "."],
    ]
    assert read_with_space("a/DT cat/NN\n", "xpos").tags.to_pylist() == ["DT", "NN"]
    assert get_sentences(read_with_space(format_row(1, "10 000", "NUM"))) == [[f"10{space}000"]]
    assert get_sentences(read_with_space("10 000 \tNUM\n")) == [[f"10{space}000"]]
