import json

import h5py
import pytest

from lexprop import FrameIdentifier, read_lexicon
from lexprop.frames.identifier import parse_marked_sentence

TEXT = "We [run] the inn, [roast] a [pastry] and [zorp]."


def test_commands_from_corpora_to_sentences_identify_frames(
    cli, example, corpora_arguments, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    cli("graph", "frames", *corpora_arguments, "-o", "g.h5")
    assert read_lexicon("g.seeds.tsv")["run.v"] == {"Managing": 5, "Walking": 4}
    objective = "--model", "ujsf-l12", "--mu", 0.003, "--lambda", 0.01
    cli("propagate", "g.h5", "g.seeds.tsv", "-o", "r.h5", *objective)
    assert cli("lookup", "r.h5", "grill").out.split()[:2] == ["grill.v", "Cooking"]
    cli("export", "r.h5", "-o", "l.tsv", "--top", 2)
    cli("frames", "train", *corpora_arguments, "--lexicon", "l.tsv", "-o", "m.h5")
    lines = cli("frames", "identify", "m.h5", example / "sentences.txt").out.splitlines()
    assert [line.split("\t")[2:4] for line in lines[1:]] == [
        ["run.v", "Managing"],
        ["run.v", "Walking"],
        ["wander.v", "Walking"],
        ["grill.v", "Cooking"],
        ["pick up.v", "Buying"],
        ["pastry.n", "Food"],
        ["guest house.n", "Premises"],
    ]
    output = json.loads(cli("frames", "identify", "m.h5", "--text", "We [ran].", "--json").out)
    assert output["targets"][0]["target"] == "run.v"


def test_train_with_lexicon_of_other_labels_is_refused(cli, example, write_file):
    tags = write_file("tags.tsv", "run\tVERB\n")
    error = cli("frames", "train", example, "--lexicon", tags, "-o", f"{tags}.h5", status=2).err
    assert "none of the lexicon's labels is a frame" in error


def test_load_after_save_gives_same_predictions(corpora, identifier, tmp_path):
    for saved in identifier, FrameIdentifier.train(corpora):
        saved.save(tmp_path / "m.h5")
        assert FrameIdentifier.load(tmp_path / "m.h5").identify(TEXT) == saved.identify(TEXT)


def test_load_with_index_out_of_range_reports_damage(cli, identifier, tmp_path):
    identifier.save(path := tmp_path / "m.h5")
    with h5py.File(path, "r+") as file:
        file["counts.indices"][0] = 10**6
    assert "damaged" in cli("frames", "identify", path, "--text", TEXT, status=2).err


def test_parse_marked_sentence_gives_spans_and_optional_targets():
    first, second = parse_marked_sentence("Zoë  [gave |give_up.V] it\tup, [at last].")
    assert first.sentence == second.sentence == "Zoë gave  it up, at last."
    assert (first.text, first.target) == ("gave", "give up.v")
    assert (second.text, second.target) == ("at last", "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a [b]\nc [d\n", "s.txt, line 2: a square bracket is unmatched"),
        ("a [ ] b", "s.txt, line 1: [ ] marks no word"),
        ("[ran|run]", "s.txt, line 1: after the bar in [ran|run], expected a lemma.pos"),
        ("nothing here", "s.txt: no target is marked"),
        ("[a]\n[é]".encode("latin-1"), "s.txt, line 2: not UTF-8"),
    ],
)
def test_identify_with_invalid_markup_names_line(cli, write_file, content, message):
    assert message in cli("frames", "identify", "m.h5", write_file("s.txt", content), status=2).err
