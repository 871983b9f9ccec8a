"""The argument types, options and helpers that several families of commands use."""

import json
import math
import re
import textwrap
from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from lexprop.parallel.world import World
from lexprop.propagation.settings import NON_NEGATIVE, PARAMETERS, POSITIVE, Domain

type Commands = Any  # argparse keeps the type of its subparsers private
type Runner = Callable[[Namespace, World], None]
_COUNT = Domain("an integer, 1 or more", lambda x: x >= 1)


def add_command(
    commands: Commands, name: str, summary: str, example: str, run: Runner
) -> ArgumentParser:
    """Add a command that calls `run(args, world)` on every rank."""
    parser = commands.add_parser(
        name,
        help=summary,
        description=textwrap.fill(f"{summary[0].upper()}{summary[1:]}.", 79),
        epilog=f"example:\n  {example}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = parser.add_argument_group("general").add_argument
    add("--threads", type=parse_count, metavar="N", help="per rank (default: cores / ranks)")
    add("-q", "--quiet", action="store_true", help="show warnings and errors only")
    parser.set_defaults(run=run, command_parser=parser)
    return parser


def run_on_root(run: Runner) -> Runner:
    """Run a command on rank 0 alone, so it may use `world`'s threads but no collective method."""
    return lambda args, world: world.run_on_root(lambda: run(args, world))


def print_json(content: Any, world: World) -> None:
    if world.rank == 0:
        print(json.dumps(content), flush=True)


def format_flag(name: str, value: object = None) -> str:
    """Spell a Python parameter as an option: `--lambda 0.1` for `lam`."""
    flag = PARAMETERS[name].flag if name in PARAMETERS else f"--{name.replace('_', '-')}"
    return flag if value is None else f"{flag} {value}"


def parse_number(domain: Domain, text: str, number_type: type = float) -> Any:
    try:
        value = number_type(text)
    except ValueError:
        value = math.nan
    if not domain.contains(value):
        raise ArgumentTypeError(f"expected {domain.description}, not {text!r}")
    return value


parse_count = partial(parse_number, _COUNT, number_type=int)
parse_positive = partial(parse_number, POSITIVE)
parse_non_negative = partial(parse_number, NON_NEGATIVE)
parse_fraction = partial(parse_number, Domain("a number from 0 to 1", lambda x: 0 <= x <= 1))


def parse_size(text: str) -> int:
    """Convert 512M, 2G or 1.5GB to bytes. Units are powers of 1,024, as in SLURM."""
    match = re.fullmatch(r"(\d+\.?\d*) *([KMGT])(I?B)?", text.upper())
    if match is None or float(match[1]) == 0:
        raise ArgumentTypeError(f"expected a size such as 512M or 2G, not {text!r}")
    return int(float(match[1]) * 1024 ** ("KMGT".index(match[2]) + 1))


def get_field_options(args: Namespace, prefix: str) -> dict[str, Any]:
    """Return, by FIELD, the options whose `dest` is `PREFIX.FIELD`. An omitted one is None."""
    options = ((*dest.partition("."), value) for dest, value in vars(args).items())
    return {field: value for owner, dot, field, value in options if dot and owner == prefix}


def apply_field_options(args: Namespace, prefix: str, defaults: Any) -> Any:
    """Override fields of the dataclass `defaults`. An option with no field is an error."""
    options = get_field_options(args, prefix).items()
    return replace(defaults, **{k: getattr(defaults, k) if v is None else v for k, v in options})


def add_output_option(parser: ArgumentParser, metavar: str, help: str, type: Any = str) -> None:
    parser.add_argument("-o", "--output", required=True, type=type, metavar=metavar, help=help)


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_encoding_option(parser: ArgumentParser) -> None:
    description = "of text inputs with no byte-order mark, such as cp1252 (default: UTF-8)"
    parser.add_argument("--encoding", metavar="NAME", help=description)


def add_cut_options(parser: ArgumentParser) -> None:
    """Add the fields of a `Cut`, with the prefix `cut`."""
    add = parser.add_argument_group("which entries to keep (a seed keeps all its own)").add_argument
    add("--top", dest="cut.top", type=parse_count, metavar="M", help="each vertex's M best labels")
    add_bound = partial(add, type=parse_non_negative, metavar="X")
    add_bound("--threshold", dest="cut.threshold", help="drop scores under X (default: 1e-6)")
    add_bound("--min-mass", dest="cut.min_mass", help="drop measures that sum to less (default: 0)")
    description = "write the optimum itself for every vertex, seeds too, not scaled to sum to 1"
    add("--raw", dest="cut.raw", action=BooleanOptionalAction, help=description)
