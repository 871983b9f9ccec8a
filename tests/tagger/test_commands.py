"""`lexprop tagger train`, `tag` and `evaluate`, and the examples in docs/tagger.md."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from toy_language import LABELLED, UNLABELLED, format_conllu

from lexprop import Corpus, Tagger

ROOT = Path(__file__).parents[2]


@pytest.fixture
def train_command(write_file, tmp_path):
    command = [
        "tagger",
        "train",
        "--labelled",
        write_file("labelled.conllu", format_conllu(LABELLED)),
    ]
    command += [
        "--unlabelled",
        write_file("unlabelled.conllu", format_conllu(UNLABELLED, tagged=False)),
    ]
    return [*command, "-o", tmp_path / "trained.h5"]


def test_train_stores_every_model_option(cli, train_command, tmp_path):
    options = "--method crf --features paper --regulariser jensen-shannon --weights balanced"
    options += " --order 1 --sigma 3 --lambda 4 --sharpness 5 --rounds 6"
    cli(*train_command, *options.split())
    assert Tagger.load(tmp_path / "trained.h5").settings == {
        "method": "crf",
        "features": "paper",
        "encoder": None,
        "regulariser": "jensen-shannon",
        "weights": "balanced",
        "order": 1,
        "sigma": 3,
        "lam": 4,
        "sharpness": 5,
        "rounds": 6,
        "column": "upos",
    }


def test_train_on_three_ranks_resumes_checkpoint_of_one_rank(
    cli, train_command, tagger, compute_error, tmp_path
):
    command = [*train_command, "--checkpoint", tmp_path / "saved.h5"]
    cli(*command, "--rounds", 2, "--checkpoint-every", 0)
    assert cli(*command, ranks=3).err.count("resuming after round 2") == 1
    resumed = Tagger.load(tmp_path / "trained.h5")
    actual, expected = resumed.settings["objective"], tagger.settings["objective"]
    assert len(actual) == len(expected)
    assert actual[3] == pytest.approx(expected[3], rel=0.01)
    assert compute_error(resumed) == pytest.approx(compute_error(tagger), abs=0.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "bad.conllu: the corpus has no tokens"),
        (
            format_conllu(LABELLED, tagged=False),
            "bad.conllu, line 1: this tag is _, and so is every",
        ),
        (
            format_conllu(LABELLED).replace("2\t", "2 ", 1),
            "bad.conllu, line 2: expected a CoNLL row",
        ),
    ],
    ids=["empty", "untagged", "malformed"],
)
def test_train_with_invalid_corpus_fails_and_keeps_output(
    cli, write_file, model_path, content, message
):
    original, labelled = model_path.read_bytes(), write_file("bad.conllu", content)
    assert message in cli("tagger", "train", "--labelled", labelled, "-o", model_path, status=2).err
    assert model_path.read_bytes() == original


def test_tag_with_conllu_input_preserves_other_content(
    cli, write_file, tagger, model_path, tmp_path
):
    lines = [
        "# text = #, _",
        "1-2\tdon't\t_\t_\t_\t_\t_\t_\t_\t_",
        "1\t#\tlemma\t{}\tXP\tCase=Nom\t0\troot\t0:root\tSpaceAfter=No",
        "2\t_\t_\t{}\t_\t_\t1\tdep\t_\t_",
        "2.1\tgone\t_\tVERB\t_\t_\t_\t_\t_\t_",
        "\n",
    ]
    template, output = "\n".join(lines), tmp_path / "out.conllu"
    source = write_file("in.conllu", template.format("OLD", "_"))
    tags, confidences = tagger.tag(Corpus.from_sentences([["#", "_"]]))
    cli("tagger", "tag", model_path, source, "-o", output)
    assert output.read_text() == template.format(*tags)
    cli("tagger", "tag", model_path, source, "-o", output, "--confidences")
    first, second = (f"Confidence={confidence:.3f}" for confidence in confidences)
    template = template.replace("=No\n", f"=No|{first}\n").replace("dep\t_\t_", f"dep\t_\t{second}")
    assert output.read_text() == template.format(*tags)


def test_tag_with_plain_text_input_writes_conllu(cli, write_file, tagger, model_path, tmp_path):
    corpus, output = Corpus.from_sentences([["a", "b"], ["c"]]), tmp_path / "out.conllu"
    cli("tagger", "tag", model_path, write_file("in.txt", "a b\nc"), "-o", output)
    assert output.read_text() == format_conllu(replace(corpus, tags=tagger.tag(corpus).tags))


@pytest.fixture
def evaluate_command(write_file):
    known_word = LABELLED.forms[0].as_py()
    tagged = write_file("tagged.txt", f"{known_word}/A x/B y/B z/A\nx/B\n")
    return (
        "tagger",
        "evaluate",
        tagged,
        write_file("gold.txt", f"{known_word}/A x/A y/B z/_\nx/A\n"),
    )


def test_evaluate_with_json_prints_errors_and_confusions(cli, evaluate_command, model_path):
    assert json.loads(cli(*evaluate_command, "--model", model_path, "--json").out) == {
        "tokens": 4,
        "error": 50,
        "known_tokens": 1,
        "known_error": 0,
        "unknown_tokens": 3,
        "unknown_error": pytest.approx(200 / 3),
        "confusions": [{"gold": "A", "tagged": "B", "tokens": 2, "examples": ["x"]}],
    }


def test_evaluate_without_model_prints_overall_error(cli, evaluate_command):
    assert "50.00%" in cli(*evaluate_command).out


def test_manual_examples_run_and_write_their_outputs(cli, write_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").symlink_to(ROOT / "data")
    write_file("few.txt", "".join((ROOT / "data/tagged.txt").read_text().splitlines(True)[:20]))
    page = (ROOT / "docs/tagger.md").read_text()
    for command in re.findall(r"^    lexprop (.*)", page.partition("\n## ")[0], re.M):
        output = cli(*shlex.split(command)).out
    assert "unknown words" in output
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    assert Tagger.load("tagger.h5").settings["order"] == 2
