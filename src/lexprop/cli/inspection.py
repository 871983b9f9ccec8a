"""The commands that inspect a result: `explain`, `suggest` and `report`."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lexprop.cli.options import (
    Commands,
    add_command,
    add_json_option,
    add_output_option,
    parse_count,
    run_on_root,
)
from lexprop.formatting import (
    escape_name,
    format_labels,
    format_percent,
    format_table,
    sanitise_argument,
)
from lexprop.parallel.world import World
from lexprop.progress import log

if TYPE_CHECKING:
    from lexprop.inspection.explain import Explanation

_NO_LABEL_REASONS = {
    "unreached": "no path leads from it to a seed",
    "zeroed": "its mass is too small; a smaller --lambda or --min-mass, or a nearer seed, helps",
    "propagated": "every score is under the result's threshold",
}


def _add_result_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("result", metavar="RESULT.h5", help="from propagate or expand")
    parser.add_argument("--graph", metavar="G.h5", help="its graph file, if that has moved")
    add_json_option(parser)


def add_explain_command(commands: Commands) -> None:
    summary = "show the neighbours and seeds that contribute to a vertex's labels"
    example = 'lexprop explain result.h5 "to book a"'
    parser = add_command(commands, "explain", summary, example, _run_explain)
    _add_result_arguments(parser)
    add = parser.add_argument
    add("vertex", type=sanitise_argument, metavar="VERTEX", help="put -- before a name like -x")
    add("-n", "--count", type=parse_count, default=8, metavar="N", help="of each kind (default: 8)")


@run_on_root
def _run_explain(args: Namespace, world: World) -> None:
    from lexprop.inspection.explain import explain
    from lexprop.inspection.solved import Solved

    explanation = explain(Solved.load(args.result, args.graph), args.vertex, args.count)
    if args.json:
        print(json.dumps(explanation.to_json()))
        return
    print(format_table("<<", list(_iter_summary_rows(explanation))))
    if neighbours := explanation.neighbours:
        print(f"\n{len(neighbours)} of its {explanation.degree:,} edges, the heaviest first:")
        rows = [["neighbour", "weight", "share", "labels"]]
        for n in neighbours:
            labels = format_labels(n.labels) + " (seed)" * n.is_seed
            rows.append([escape_name(n.vertex), f"{n.weight:.3g}", format_percent(n.share), labels])
        print(format_table("<>><", rows, "  "))
    if seeds := explanation.seeds:
        print(f"\nThe seeds that weigh most, {format_percent(sum(s.share for s in seeds))} in all:")
        rows = [["seed", "steps", "share", "labels"]]
        for s in seeds:
            labels = format_labels(s.labels)
            rows.append([escape_name(s.vertex), str(s.steps), format_percent(s.share), labels])
        print(format_table("<>><", rows, "  "))


def _iter_summary_rows(explanation: Explanation) -> Iterator[tuple[str, str]]:
    status, labels, measure = explanation.status, explanation.labels, explanation.measure
    yield "vertex", escape_name(explanation.vertex) + f" ({status})" * (status != "propagated")
    yield "labels", format_labels(labels, 5) if labels else f"none: {_NO_LABEL_REASONS.get(status)}"
    if status == "seed" and (mass := sum(measure.values())):
        yield "model", format_labels({label: value / mass for label, value in measure.items()}, 5)
    if explanation.prior:
        yield "prior", format_labels(explanation.prior, 5)
    if explanation.evidence["own_prior"] or explanation.evidence["other_priors"]:
        template = "its own prior {own_prior}, other vertices' priors {other_priors}, seeds {seeds}"
        percentages = {key: format_percent(value) for key, value in explanation.evidence.items()}
        yield "from", template.format_map(percentages)


def add_suggest_command(commands: Commands) -> None:
    summary = "list the vertices most worth labelling next"
    example = "lexprop suggest result.h5 -n 100 -o to-label.csv"
    parser = add_command(commands, "suggest", summary, example, _run_suggest)
    _add_result_arguments(parser)
    add = parser.add_argument
    add("-n", "--count", type=parse_count, default=20, metavar="N", help="how many (default: 20)")
    add("--among", metavar="NAMES", help="choose from this file's names, one per line")
    add("-o", "--output", metavar="TABLE", help="write vertex, guess and gain")


@run_on_root
def _run_suggest(args: Namespace, world: World) -> None:
    from lexprop.formats.plain_text import read_name_list
    from lexprop.formats.tables.writing import check_table_output
    from lexprop.inspection.solved import Solved
    from lexprop.inspection.suggest import suggest, write_suggestions

    if args.output:
        check_table_output(args.output, args.result, args.graph, args.among)
    candidates = read_name_list(args.among).to_pylist() if args.among else None
    suggestions = suggest(Solved.load(args.result, args.graph), args.count, candidates)
    if len(suggestions) < args.count:
        log.info(f"candidates that are not yet seeds: {len(suggestions):,}")
    if args.output:
        write_suggestions(args.output, suggestions)
        log.info(f"wrote {args.output}: {len(suggestions):,} vertices")
    if args.json:
        print(json.dumps({"suggestions": [suggestion.to_json() for suggestion in suggestions]}))
    elif not args.output:
        rows = [["vertex", "gain", "labels now"]]
        for s in suggestions:
            rows.append([escape_name(s.vertex), f"{s.gain:,.1f}", format_labels(s.labels)])
        print(format_table("<><", rows))


def add_report_command(commands: Commands) -> None:
    summary = "write one self-contained HTML page about a result"
    example = "lexprop report result.h5 -o report.html --gold gold.tsv"
    parser = add_command(commands, "report", summary, example, _run_report)
    add = parser.add_argument
    add("result", metavar="RESULT.h5", help="from propagate or expand")
    add_output_option(parser, "REPORT.html", "the page")
    add("--gold", metavar="GOLD", help="add scores and a precision-recall curve")
    add("--sample", type=parse_count, default=2000, metavar="N", help="vertices to list (2000)")


@run_on_root
def _run_report(args: Namespace, world: World) -> None:
    from lexprop.inspection.report import write_report

    write_report(args.result, args.output, args.gold, args.sample)
    log.info("wrote %s", args.output)
