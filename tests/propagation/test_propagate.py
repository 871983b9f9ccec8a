"""`propagate` on small inputs whose results are known, and on invalid options."""

import json
from typing import NamedTuple

import pytest
from reference import create_random_case

from lexprop import InputError, Settings, propagate, read_lexicon
from lexprop.objective.models import PENALISED_MODELS


class Output(NamedTuple):
    lexicon: dict
    summary: dict
    messages: str


@pytest.fixture
def run_propagate(cli, write_file):
    """Run the command on tables in which a space ends a cell and a semicolon ends a row."""

    def write_table(name, text):
        return write_file(name, text.replace(" ", "\t").replace(";", "\n"))

    def run_command(edges, seeds, *options):
        inputs = write_table("edges.tsv", edges), write_table("seeds.tsv", seeds)
        output = write_file("out.tsv", "")
        outcome = cli("propagate", *inputs, "-o", output, "--json", *options)
        return Output(read_lexicon(output).to_dict(), json.loads(outcome.out), outcome.err)

    return run_command


@pytest.mark.parametrize("model", PENALISED_MODELS)
def test_propagate_omits_component_without_seed(run_propagate, model):
    lexicon, summary, _ = run_propagate("a b;c d", "a X", "--model", model)
    assert lexicon == {"a": {"X": 1.0}, "b": {"X": 1.0}}
    assert summary.items() >= {"unreached": 2, "zeroed": 0, "entries": 2}.items()
    assert summary["converged"]


def test_propagate_ignores_self_loops_and_edge_direction(run_propagate):
    expected = run_propagate("a b 2;b c 1;c d 3", "a X;d Y").lexicon
    actual = run_propagate("b a 2;a b 2;b b 7;c b 1;d c 3;c d 3;a d 0", "d Y;a X").lexicon
    assert actual == expected


@pytest.mark.parametrize("model", PENALISED_MODELS)
def test_propagate_favours_neighbour_with_larger_weight(run_propagate, model):
    scores = run_propagate("x a 9;x b 1", "a A;b B", "--model", model).lexicon["x"]
    assert scores["A"] > 4 * scores["B"]


@pytest.mark.parametrize("model", ["ugf-l1", "ugf-l12", "ugf-l2", "ugf-ridge", "ngf-l2"])
def test_propagate_gives_hub_label_ratio_of_its_neighbours(run_propagate, model):
    edges = ";".join(f"s{i} hub" for i in range(8))
    seeds = ";".join(f"s{i} {label}" for i, label in enumerate("AAAAAABB"))
    scores = run_propagate(edges, seeds, "--model", model).lexicon["hub"]
    assert scores["A"] / scores["B"] == pytest.approx(3, rel=0.01)


def test_propagate_with_unmatched_seed_warns_and_drops_its_label(run_propagate):
    lexicon, summary, messages = run_propagate("a b", "a X;typo Y", "--model", "ugf-l2")
    assert lexicon["b"] == {"X": 1.0}
    assert summary.items() >= {"unmatched_seeds": 1, "labels": 1}.items()
    assert "1 seed names no vertex of the graph: 'typo'" in messages


def test_propagate_reads_names_as_literal_text(run_propagate):
    names = ["null", "NA", "007", "7", '"', "#x"]
    edges = ";".join(f"null {name}" for name in names[1:])
    assert set(run_propagate(edges, "007 X").lexicon) == set(names)


def test_propagate_with_large_penalty_zeroes_distant_vertices(run_propagate):
    chain = ";".join(f"v{i} v{i + 1}" for i in range(9))
    lexicon, summary, _ = run_propagate(chain, "v0 X", "--mu", 0.1, "--lambda", 0.1)
    assert set(lexicon) == {"v0", "v1", "v2"}
    assert summary.items() >= {"zeroed": 7, "unreached": 0}.items()


def test_propagate_with_disagreeing_seed_keeps_its_label(run_propagate):
    lexicon, summary, _ = run_propagate("a b;b c;b d", "a X;c X;d X;b Y", "--mu", 10, "--lambda", 0)
    assert lexicon["b"] == {"Y": 1.0}
    assert summary["disagreeing"] == 1


@pytest.mark.parametrize(
    ("options", "expected"), [((), {"A": 0.5, "B": 0.5}), (("--counts",), {"A": 0.75, "B": 0.25})]
)
def test_propagate_normalises_seeds_unless_they_are_counts(run_propagate, options, expected):
    output = run_propagate("x a;x b", "a A 3;b B 1", "--mu", 0.1, "--lambda", 0, *options)
    assert output.lexicon["x"] == pytest.approx(expected, abs=1e-4)


def test_propagate_with_raw_writes_unnormalised_optimum(run_propagate):
    lexicon, summary, _ = run_propagate("a b", "a X", "--mu", 0.5, "--lambda", 0.2, "--raw")
    # The minimum of (a − 1)² + (a − b)² + 0.2 (a + b).
    assert (lexicon["a"]["X"], lexicon["b"]["X"]) == pytest.approx((0.8, 0.7), abs=1e-4)
    assert summary["objective"] == pytest.approx(0.35, rel=1e-5)


def test_propagate_with_prior_labels_component_without_seed(run_propagate, write_file):
    prior = write_file("prior.tsv", "c\tY\t0.9\nc\tX\t0.1\n")
    lexicon, summary, _ = run_propagate("a b;c d;e f", "a X;b Y", "--prior", prior, "--lambda", 0)
    assert lexicon["d"] == pytest.approx({"Y": 0.9, "X": 0.1}, abs=0.01)
    assert summary["unreached"] == 2


def test_propagate_with_prior_and_linear_model_raises():
    case = create_random_case(0)
    with pytest.raises(InputError, match="harmonic takes no prior"):
        propagate(case.graph, case.seeds, Settings("harmonic"), prior=case.seeds)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--mu -1", "--mu: expected a number above 0"),
        ("--lambda nan", "--lambda: expected a number, 0 or more"),
        ("--model ugf", "invalid choice"),
        ("--memory lots", "such as 512M"),
        ("--prior-weight 1", "no prior"),
        ("--prior absent.tsv", "absent.tsv"),
        ("-o absent/out.tsv", "no directory absent"),
        ("--alpha 0.5", "alpha is for the model spreading, not ugf-l1"),
        ("--model spreading --alpha 1", "under 1"),
        ("--model mad --beta 1", "above 1"),
        ("--model harmonic --solver lbfgsb", "use --solver auto"),
        ("--model harmonic --class-priors X", "like NOUN=0.3"),
        ("--model harmonic --class-priors X=1", "lack the seeds' label 'Y'"),
    ],
)
def test_propagate_with_invalid_option_prints_one_line_and_keeps_output(
    cli, write_file, options, message
):
    inputs = write_file("edges.tsv", "a\tb\n"), write_file("seeds.tsv", "a\tX\nb\tY\n")
    output = write_file("out.tsv", "previous")
    (line,) = cli("propagate", *inputs, "-o", output, *options.split(), status=2).err.splitlines()
    assert message in line
    assert output.read_text() == "previous"
