"""Files of format version 1, written by the release, open with all of their content."""

import json
import shlex
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import lexprop

FILES = Path(__file__).parent / "files"
DATA = Path(__file__).parents[2] / "data"
READING = json.loads((FILES / "reading.json").read_text())
COMPUTING = json.loads((FILES / "computing.json").read_text())
OPTIMA = json.loads((FILES / "optima.json").read_text())
# Objects whose keys are labels, which vary with the result.
LABEL_MAPPINGS = {"per_label", "label_weights"}


@pytest.fixture(autouse=True)
def copy_of_files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))


def run_json(cli, command):
    return json.loads(cli(*shlex.split(command.format(data=DATA)), "--json").out)


def iter_leaves(value, path=()):
    """The path and value of each scalar in nested dicts and lists."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iter_leaves(child, (*path, key))
    else:
        yield path, value


def get_key_paths(output):
    paths = (path for path, _ in iter_leaves(output) if not LABEL_MAPPINGS & set(path[:-1]))
    return {tuple(key for key in path if isinstance(key, str)) for path in paths}


def get_layout(path):
    """The dtype of each dataset, the names of the attributes and the keys of the settings."""
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        datasets = {(n, file[n].dtype.kind) for n in names if isinstance(file[n], h5py.Dataset)}
        attributes = {(n, key) for n in ["/", *names] for key in file[n].attrs}
        return datasets | attributes | get_key_paths(json.loads(file.attrs["settings"]))


def read_tags_and_confidences(path):
    rows = [line.split("\t") for line in Path(path).read_text().splitlines() if "\t" in line]
    return [row[3] for row in rows], [float(row[9].removeprefix("Confidence=")) for row in rows]


@pytest.mark.parametrize("command", READING)
def test_reading_command_prints_released_values(cli, command):
    expected, actual = (dict(iter_leaves(x)) for x in (READING[command], run_json(cli, command)))
    for path, value in expected.items():
        assert actual[path] == (pytest.approx(value, rel=1e-4) if type(value) is float else value)


@pytest.mark.parametrize("command", COMPUTING)
def test_computing_command_prints_released_keys(cli, command):
    assert get_key_paths(COMPUTING[command]) <= get_key_paths(run_json(cli, command))


@pytest.mark.parametrize(
    ("stored", "table"),
    [("graph.h5", "edges.tsv"), ("result.h5", "result.tsv"), ("expanded.h5", "expanded.tsv")],
)
def test_export_writes_released_table(cli, stored, table):
    cli("export", stored, "-o", "actual.tsv")
    assert Path("actual.tsv").read_text() == Path(table).read_text()


@pytest.mark.parametrize(
    ("model", "tagged"), [("tagger.h5", "tagged.conllu"), ("tagger-gp.h5", "tagged-gp.conllu")]
)
def test_tagger_gives_released_tags(cli, model, tagged):
    cli("tagger", "tag", model, "text.txt", "-o", "actual.conllu", "--confidences")
    tags, confidences = read_tags_and_confidences("actual.conllu")
    expected_tags, expected_confidences = read_tags_and_confidences(tagged)
    assert tags == expected_tags
    np.testing.assert_allclose(confidences, expected_confidences, atol=0.002)


def test_checkpoint_resumes_to_released_optimum(cli):
    command = "propagate graph.h5 seeds.tsv -o actual.h5 --model ugf-l1 --checkpoint checkpoint.h5"
    actual, expected = run_json(cli, command), READING["info result.h5"]["settings"]
    assert actual["resumed_at"] == 5
    assert (actual["mu"], actual["lambda"]) == (expected["mu"], expected["lambda"])
    assert actual["objective"] == pytest.approx(expected["objective"], rel=1e-4)


def test_tagger_checkpoint_resumes_after_stored_rounds(cli):
    inputs = "--labelled", "labelled.txt", "--unlabelled", "text.txt", "--rounds", 3
    cli("tagger", "train", *inputs, "-o", "actual.h5", "--checkpoint", "tagger-checkpoint.h5")
    objectives = lexprop.describe_file("actual.h5")["settings"]["objective"]
    assert objectives[:3] == READING["info tagger.h5"]["settings"]["objective"]
    assert objectives[3] < objectives[2]


def test_result_is_a_warm_start(cli):
    actual = run_json(cli, "propagate graph.h5 seeds.tsv -o actual.h5 --start result.h5")
    expected = READING["info result.h5"]["settings"]
    assert actual["objective"] == pytest.approx(expected["objective"], rel=1e-4)
    assert actual["iterations"] < expected["iterations"]


@pytest.mark.parametrize("model", OPTIMA)
def test_model_reaches_released_objective(model):
    inputs = lexprop.load_graph("graph.h5"), lexprop.read_lexicon("seeds.tsv")
    solution = lexprop.propagate(*inputs, lexprop.Settings(model, 0.1, 1e-3))
    assert solution.summary["objective"] == pytest.approx(OPTIMA[model], rel=1e-4)


@pytest.mark.parametrize(
    ("stored", "command"),
    [
        ("graph.h5", "graph trigrams text.txt"),
        ("result.h5", "propagate graph.h5 seeds.tsv --model ugf-l1"),
        ("expanded.h5", "expand text.txt word-seeds.tsv"),
        ("tagger.h5", "tagger train --labelled labelled.txt --unlabelled text.txt"),
        ("tagger-gp.h5", "tagger train --labelled labelled.txt --unlabelled text.txt --method gp"),
        ("frame-model.h5", "frames train {data}/framenet --lexicon frame-lexicon.tsv"),
    ],
)
def test_new_file_has_released_names(cli, stored, command):
    cli(*shlex.split(command.format(data=DATA)), "-o", "actual.h5")
    assert get_layout(stored) <= get_layout("actual.h5")
