import json
import re
import shlex
import subprocess
import sys

import pytest

from lexprop.cli.main import _format_option, _list_flags, build_parser

PRINT_HELPS_AND_MODULES = """
import json, sys
from lexprop.cli.main import build_parser

def iter_helps(command):
    yield command.prog, command.format_help()
    for child in command.commands.choices.values() if hasattr(command, "commands") else ():
        yield from iter_helps(child)

print(json.dumps([dict(iter_helps(build_parser())), list(sys.modules)]))
"""


@pytest.fixture(scope="module")
def helps_and_modules():
    return json.loads(subprocess.check_output([sys.executable, "-c", PRINT_HELPS_AND_MODULES]))


def test_help_imports_no_heavy_module(helps_and_modules):
    assert not {"numba", "numpy", "pyarrow", "h5py", "mpi4py"} & set(helps_and_modules[1])


def test_help_of_every_command_has_valid_example(helps_and_modules):
    helps = helps_and_modules[0]
    assert {"lexprop", "lexprop graph", "lexprop graph edges", "lexprop report"} < set(helps)
    for command, text in helps.items():
        epilog = text.partition("\nexample")[2].replace("\\\n", "")
        examples = re.findall(r"lexprop [^$)|>\n]*", epilog)
        assert any(example.startswith(command) for example in examples), command
        for example in (each for each in examples if not each.endswith("...")):
            build_parser().parse_args(shlex.split(example)[1:])


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize(
    ("command", "status"), [("--help", 0), ("graph edges -h", 0), ("", 2), ("propagate", 2)]
)
def test_parser_prints_only_on_rank_0(cli, monkeypatch, rank, command, status):
    monkeypatch.setenv("PMI_RANK", str(rank))
    outcome = cli(*command.split(), status=status)
    assert bool(outcome.out + outcome.err) == (rank == 0)


@pytest.mark.parametrize("colours", ["0", "1"])
@pytest.mark.parametrize(
    ("command", "name", "value", "expected"),
    [
        ("propagate", "lam", 0.5, "--lambda 0.5"),
        ("propagate", "min_mass", None, "--min-mass"),
        ("propagate", "output", None, "--output"),
        ("propagate", "raw", None, "--raw"),
        ("propagate", "graph", None, "graph"),
        ("propagate", "seeds", None, "seeds"),
        ("explain", "graph", None, "--graph"),
        ("expand", "solver", "auto", "solver auto"),
        ("junto", "lam", None, "lambda"),
        ("pick", "json", None, "json"),  # which only its description mentions
    ],
)
def test_format_option_gives_flag_only_for_own_option(
    monkeypatch, colours, command, name, value, expected
):
    monkeypatch.setenv("PYTHON_COLORS", colours)
    flags = _list_flags(build_parser().commands.choices[command])
    assert _format_option(flags, name, value) == expected


def test_run_checkpoint_mismatch_names_arguments_and_flags(cli, write_file, tmp_path):
    edges, seeds = write_file("edges.tsv", "a\tb\nb\tc\n"), write_file("seeds.tsv", "a\tX\nc\tY\n")
    command = "propagate", edges, seeds, "-o", tmp_path / "out.tsv", "--mu", 1
    command += "--checkpoint", tmp_path / "checkpoint.h5", "--checkpoint-every", 0
    cli(*command, "--lambda", 0)
    write_file("seeds.tsv", "a\tX\nb\tY\n")
    assert "differs in: seeds, --lambda" in cli(*command, "--lambda", 0.1, status=2).err
