import shutil

import pytest

from lexprop import Corpora, InputError
from lexprop.frames.resources import read_thesaurus

CORPUS_NAMES = "framenet", "lin_thesaurus", "wordnet"


def read_all(corpora):
    return corpora.training, corpora.relations, corpora.thesaurus, corpora.wordnet


def test_read_wordnet_parses_synsets_and_irregular_forms(corpora):
    wordnet = corpora.wordnet
    (key,) = wordnet.senses["stroll.v"]
    synset = wordnet.synsets[key]
    pointers = [(symbol, wordnet.synsets[other].words) for symbol, other in synset.pointers]
    assert synset.words == ["stroll.v", "wander.v", "amble.v"]
    assert pointers == [("@", ["walk.v"])]
    assert synset.definition.strip() == "walk at leisure"
    assert wordnet.irregular_forms["ran.v"] == ["run"]


def test_read_thesaurus_keeps_nearest_words_and_skips_proper_names(tmp_path):
    entries = '("ice age" (desc 2.5) (sims\n"cold snap"\t0.5\nera\t0.25\nday\t0.1\n))\n'
    entries += '("New York" (desc 9) (sims\nBern\t0.3\n))\n(lone (desc 1) (sims\n))\n'
    for pos in "NVA":
        (tmp_path / f"sim{pos}.lsp").write_text(entries)
    thesaurus = read_thesaurus(tmp_path, neighbour_count=2)
    assert thesaurus["ice age.n"] == (2.5, ["cold snap", "era"], [0.5, 0.25])
    assert thesaurus["lone.a"] == (1, [], [])
    assert len(thesaurus) == 6


def test_corpora_zipped_with_crlf_have_same_content(example, example_copy):
    for file in (path for path in example_copy.rglob("*") if path.is_file()):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    for name in CORPUS_NAMES:
        shutil.make_archive(example_copy / name, "zip", example_copy, name)
        shutil.rmtree(example_copy / name)
    assert read_all(Corpora(example_copy.parent)) == read_all(Corpora(example))


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("lin_thesaurus/simV.lsp", "0.248", "nan", r"simV.lsp, line 1: the entry"),
        ("lin_thesaurus/simV.lsp", "))\n", "", r"simV.lsp, line 1: .* truncated"),
        ("wordnet/data.verb", " v 02 go", " v zz go", r"data.verb, line 2: not a line of WordNet"),
        ("wordnet/index.verb", "00000276", "00000277", r"wordnet: .*synsets"),
    ],
)
def test_reader_with_damaged_file_names_it(example_copy, file, old, new, message):
    path = example_copy / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_all(Corpora(example_copy))


@pytest.mark.parametrize("name", CORPUS_NAMES)
def test_missing_corpus_error_gives_download_command(cli, example_copy, name):
    shutil.rmtree(example_copy / name)
    error = cli("graph", "frames", example_copy, "-o", example_copy / "g.h5", status=2).err
    assert f"nltk.downloader -d nltk_data {name}" in error
