import json

import numpy as np
import pytest
from scipy.stats import binom

from lexprop.frames.experiment import bootstrap_p_value

TUNED_KEYS = "mu", "lambda", "top", "threshold", "min_mass"


def test_outputs_do_not_depend_on_test_documents_or_lexical_unit_lists(cli, example_copy, tmp_path):
    framenet = example_copy / "framenet"
    arguments = example_copy, "--test-docs", example_copy / "test_docs.txt"

    def run_commands():
        cli("graph", "frames", *arguments, "-o", tmp_path / "g.h5")
        cli("frames", "train", *arguments, "-o", tmp_path / "m.h5")
        report = json.loads(cli("frames", "evaluate", *arguments, "--json").out)
        files = [(tmp_path / name).read_bytes() for name in ("g.h5", "g.seeds.tsv", "m.h5")]
        return files, [report[key] for key in (*TUNED_KEYS, "entries", "hidden_partial")]

    def perturb_file(name):
        text = (framenet / name).read_text()
        for old, new in ('Name="', 'Name="x'), ('frame="', 'frame="x'), (" a ", " 1 "):
            text = text.replace(old, new)
        (framenet / name).write_text(text)

    original = run_commands()
    perturb_file("fulltext/Example__Fair.xml")
    perturb_file("lu/lu12.xml")  # a lexical unit with no sentences
    xml = '<frame name="Food"><lexUnit name="cake.n"/><lu name="cake.n" frameName="Food"/></frame>'
    (framenet / "frame").mkdir()
    (framenet / "frame" / "Food.xml").write_text(xml)
    (framenet / "luIndex.xml").write_text(xml)
    assert run_commands() == original
    perturb_file("fulltext/Example__Village.xml")  # a training document, as a control
    assert all(new != old for new, old in zip(run_commands()[0], original[0], strict=True))


def test_evaluate_reports_settings_that_reproduce_it_on_two_ranks(cli, corpora_arguments):
    command = "frames", "evaluate", *corpora_arguments
    report = json.loads(cli(*command, "--folds", 2, "--json").out)
    assert (report["targets"], report["unknown_targets"]) == (11, 7)
    assert report["unknown_exact"] == 100
    assert report["hidden_exact"] > report["supervised"]["hidden_exact"]
    options = [f"--{key.replace('_', '-')}={report[key]}" for key in TUNED_KEYS]
    rerun = cli(*command, *options, "--json", ranks=2)
    assert json.loads(rerun.out) == report
    assert "trying" not in rerun.err
    assert f"has {report['entries']} entries" in cli(*command, *options).out


def test_bootstrap_p_value_matches_binomial():
    differences = np.where(np.arange(100) < 58, 1.0, -1.0)
    assert bootstrap_p_value(differences) == pytest.approx(binom.cdf(50, 100, 0.58), abs=0.01)


def test_bootstrap_p_value_without_differences_is_one():
    assert bootstrap_p_value(np.zeros(100)) == 1
