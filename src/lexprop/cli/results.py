"""The commands that convert, score and describe stored files: `export`, `evaluate` and `info`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexprop.cli.options import (
    Commands,
    add_command,
    add_cut_options,
    add_json_option,
    add_output_option,
    apply_field_options,
    format_flag,
    get_field_options,
    parse_count,
    run_on_root,
)
from lexprop.errors import InputError
from lexprop.formatting import format_value
from lexprop.parallel.world import World
from lexprop.progress import log

if TYPE_CHECKING:
    from lexprop.core.metrics import Scores


def add_export_command(commands: Commands) -> None:
    summary = "write a result's lexicon, or a graph's edges, as a table"
    example = "lexprop export result.h5 -o lexicon.tsv --top 3"
    parser = add_command(commands, "export", summary, example, _run_export)
    add = parser.add_argument
    add("file", metavar="FILE.h5", help="a graph, or a result, whose own pruning is the default")
    add_output_option(parser, "OUT", ".tsv, .csv, either with .gz, or .parquet")
    description = "also list the seeds that the model disagrees with, and its labels for them"
    add("--disagreements", metavar="TABLE", help=description)
    add_cut_options(parser)


@run_on_root
def _run_export(args: Namespace, world: World) -> None:
    from lexprop.formats.export import export_disagreements, export_edges, export_lexicon
    from lexprop.formats.hdf5 import read_kind
    from lexprop.formats.result_file import read_cut
    from lexprop.formats.tables.writing import check_table_output

    if read_kind(args.file) == "graph":
        options = get_field_options(args, "cut") | {"disagreements": args.disagreements}
        if flags := [format_flag(name) for name, value in options.items() if value is not None]:
            raise InputError.at(args.file, None, f"{flags[0]} is for a result, but this is a graph")
        log.info(f"{args.output}: {export_edges(args.file, args.output):,} edges")
        return
    cut = apply_field_options(args, "cut", read_cut(args.file))
    if args.disagreements:
        check_table_output(args.disagreements, args.file)
        if Path(args.disagreements).resolve() == Path(args.output).resolve():
            raise InputError.at(args.output, None, "-o and --disagreements name the same file")
    counts = export_lexicon(args.file, args.output, cut, world)
    if args.disagreements:
        export_disagreements(args.file, args.disagreements, cut, world)
    log.info("%s: %s", args.output, counts)
    if counts.entries == 0:
        log.warning("the lexicon is empty: try a lower --threshold or --min-mass")


def add_evaluate_command(commands: Commands) -> None:
    summary = "score a lexicon against gold labels"
    example = "lexprop evaluate lexicon.tsv gold.tsv"
    parser = add_command(commands, "evaluate", summary, example, _run_evaluate)
    add = parser.add_argument
    add("lexicon", metavar="LEXICON", help="a table, or a result's .h5 file")
    add("gold", metavar="GOLD", help="a table of vertices and their correct labels")
    add("--at", type=parse_count, nargs="+", metavar="K", help="precision at K (default: 1 3 5)")
    add("--per-label", action="store_true", help="add a row for each label")
    add_json_option(parser)


def warn_of_missing_predictions(scores: Scores, sources: str) -> None:
    """Warn of gold vertices with no prediction, and if the two `sources` have disjoint labels."""
    if scores.missing:
        examples = ", ".join(map(repr, scores.missing_examples))
        details = f"{scores.missing:,} of {scores.vertices:,}, such as {examples}"
        log.warning("gold vertices with no prediction, which count as wrong: %s", details)
    if not scores.shared_labels:
        log.warning("%s have no label in common", sources)


@run_on_root
def _run_evaluate(args: Namespace, world: World) -> None:
    from lexprop.core.metrics import DEFAULT_PRECISION_RANKS
    from lexprop.formats.lexicon_file import evaluate_files

    scores = evaluate_files(args.lexicon, args.gold, args.at or DEFAULT_PRECISION_RANKS)
    warn_of_missing_predictions(scores, f"{args.lexicon} and {args.gold}")
    if args.json:
        print(json.dumps(scores.to_json()))
        return
    print(f"prAUC               {scores.prauc:.4f}")
    print(f"accuracy            {scores.accuracy:.4f}")
    print(f"MRR                 {scores.mrr:.4f}")
    for k, precision in scores.precision_at.items():
        print(f"precision at {k:<7}{precision:.4f}")
    print(f"entries per vertex  {scores.entries_per_vertex:.2f}")
    print(f"gold vertices       {scores.vertices:,}")
    print(f"with no prediction  {scores.missing:,}")
    if args.per_label:
        print("\nprecision  recall      F1      gold  label")
        for label, row in scores.per_label.items():
            print(f"{row.precision:9.4f}{row.recall:8.4f}{row.f1:8.4f}{row.vertices:10,}  {label}")


def add_info_command(commands: Commands) -> None:
    summary = "describe a graph or a result"
    example = "lexprop info graph.h5 --labels seeds.tsv --ranks 16"
    parser = add_command(commands, "info", summary, example, _run_info)
    add = parser.add_argument
    add("file", metavar="FILE", help="a graph file, an edge table or a result")
    add("--labels", metavar="LEXICON", help="show the fraction of edges that join equal labels")
    add("--ranks", type=parse_count, metavar="N", help="show the cut, halo and balance on N ranks")
    description = "show the solver's memory per rank for L labels (default: those of --labels)"
    add("--label-count", type=parse_count, metavar="L", help=description)
    add_json_option(parser)


@run_on_root
def _run_info(args: Namespace, world: World) -> None:
    from lexprop.describe import describe_file

    description = describe_file(args.file, args.labels, args.ranks, args.label_count, world)
    print(json.dumps(description) if args.json else "\n".join(_iter_info_lines(description)))


def _iter_info_lines(description: dict[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in description.items():
        heading = f"{indent}{key.replace('_', ' ')}"
        if isinstance(value, dict):
            yield from [heading, *_iter_info_lines(value, f"{indent}  ")] if value else []
        elif key == "bytes_per_rank":
            yield f"{'memory per rank':<22} {value / 2**20:,.0f} MiB"
        else:
            yield f"{heading:<22} {format_value(value)}"
