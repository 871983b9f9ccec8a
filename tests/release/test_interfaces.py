"""The release's flags and Python names keep their spelling."""

import inspect
import json
import pkgutil
import re
from pathlib import Path

import pytest

import lexprop

FILES = Path(__file__).parent / "files"
FLAGS = json.loads((FILES / "flags.json").read_text())
SIGNATURES = json.loads((FILES / "signatures.json").read_text())
# The manual shows only functions that return these, and never their constructors.
RETURNED_TYPES = {"Expanded", "FrameIdentifier", "Solution", "Solved", "Tagger", "Trigrams"}

# What the release's manual and docstrings show, with the leading parameters of each callable.
MEMBERS = {
    "Corpora": {"training": None},
    "Corpus": {"from_sentences": ["sentences"], "forms": None, "starts": None, "tags": None},
    "Expanded": {"lexicon": [], "save": ["path"], "solution": None, "unit": None},
    "FrameExperiment": {"evaluate": []},
    "FrameIdentifier": {"train": ["corpora", "lexicon"], "identify": [], "save": [], "load": []},
    "LabelPropagator": {"fit": ["X", "y"], "predict": ["X"], "predict_proba": ["X"]},
    "Lexicon": {"from_dict": [], "to_dict": [], "to_frame": [], "to_sparse": ["vertices"]},
    "Solution": {
        **dict.fromkeys(["settings", "tuning", "cut", "resumed_at", "summary", "label_weights"]),
        "lexicon": ["cut"],
        "result": [],
        "save": ["path", "cut"],
    },
    "Solved": {"load": ["path", "graph"]},
    "Tagger": {"tag": ["corpus", "decode"], "save": ["path"], "load": ["path"], "tags": None},
    "TaggerSettings": {"paper": []},
    "Trigrams": {"of": ["corpora", "context"]},
    "Tuning": {"best": None, "trials": None, "winner": None},
}
MODULE_PATHS = {
    "describe.describe_file": ["path"],
    "formats.graph_file.read_graph": ["path"],
    "formats.graph_file.write_graph": ["path", "graph"],
    "graph.edges.from_edges": ["names", "sources", "targets", "weights"],
    "graph.edges.load_graph": ["path"],
    "graph.neighbours.from_neighbours": ["names", "neighbours", "weights"],
    "graph.order.reorder": ["graph", "method"],
    "graph.vectors.from_vectors": ["names", "vectors", "k", "metric"],
    "graph.vectors.nearest": [],
}


def get_leading_parameters(function, count):
    return [name for name in inspect.signature(function).parameters if name != "self"][:count]


@pytest.mark.parametrize("command", FLAGS)
def test_command_has_released_flags(cli, command):
    words = set(re.findall(r"[\w.-]*\w", cli(*command.split()[1:], "--help").out))
    assert set(FLAGS[command]) <= words
    # A long choice can wrap at its hyphen.
    choices = {c for values in FLAGS[command].values() for c in values if "-" not in c}
    assert choices <= words


def test_package_has_released_names():
    assert {"InputError", *SIGNATURES} <= set(dir(lexprop))
    assert issubclass(lexprop.InputError, ValueError)


@pytest.mark.parametrize("name", sorted(SIGNATURES.keys() - RETURNED_TYPES))
def test_callable_has_released_parameters(name):
    function, expected = getattr(lexprop, name), SIGNATURES[name]
    assert get_leading_parameters(function, len(expected["positional"])) == expected["positional"]
    assert set(expected["keyword"]) <= set(inspect.signature(function).parameters)


@pytest.mark.parametrize(("name", "member"), [(n, m) for n in MEMBERS for m in MEMBERS[n]])
def test_class_has_released_member(name, member):
    class_, expected = getattr(lexprop, name), MEMBERS[name][member]
    if expected is None:
        assert member in [*dir(class_), *class_.__annotations__]
    else:
        assert get_leading_parameters(getattr(class_, member), len(expected)) == expected


@pytest.mark.parametrize("path", MODULE_PATHS)
def test_module_has_released_function(path):
    function, expected = pkgutil.resolve_name(f"lexprop.{path}"), MODULE_PATHS[path]
    assert get_leading_parameters(function, len(expected)) == expected
