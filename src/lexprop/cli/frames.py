"""`lexprop frames` and `lexprop graph frames`."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexprop.cli.graph import add_graph_output_option, add_order_option, save_graph
from lexprop.cli.options import (
    Commands,
    add_command,
    parse_count,
    parse_non_negative,
    parse_positive,
    print_json,
)
from lexprop.errors import InputError
from lexprop.formatting import sanitise_argument
from lexprop.frames.settings import FrameSettings
from lexprop.objective.models import PENALISED_MODELS
from lexprop.parallel.world import World
from lexprop.progress import log

if TYPE_CHECKING:
    from lexprop.frames.corpora import Corpora
    from lexprop.frames.similarity import WordVectors

_COLUMNS = "line", "text", "target", "frame", "probability", "source"


def add_frames_commands(commands: Commands) -> None:
    summary = "find the FrameNet frame of a word in a sentence, even of one never annotated"
    group = commands.add_parser("frames", help=summary, description=f"F{summary[1:]}.")
    subcommands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_train(subcommands)
    _add_identify(subcommands)
    _add_evaluate(subcommands)


def _add_corpora_options(parser: argparse.ArgumentParser, requires_test: bool = False) -> None:
    text = "NLTK's data directory, with FrameNet, lin_thesaurus and wordnet"
    parser.add_argument("corpora", metavar="CORPORA", help=text)
    text = "documents to exclude from training, one name per line"
    parser.add_argument("--test-docs", required=requires_test, metavar="FILE", help=text)
    text = "(default: 1.5 if it is installed, otherwise 1.7)"
    parser.add_argument("--framenet", choices=("1.5", "1.7"), help=text)


def _add_vectors_option(parser: argparse.ArgumentParser) -> None:
    text = "word2vec or GloVe text, to add to the similarity"
    parser.add_argument("--vectors", metavar="FILE", help=text)


def _open_graph_inputs(
    args: argparse.Namespace, world: World
) -> tuple[Corpora, WordVectors | None]:
    from lexprop.formats.vector_file import read_vectors
    from lexprop.frames.corpora import Corpora

    corpora = Corpora(args.corpora, args.test_docs, args.framenet)
    return corpora, world.run_on_root(lambda: read_vectors(args.vectors)) if args.vectors else None


def _add_train(commands: Commands) -> None:
    parser = add_command(
        commands,
        "train",
        "train a classifier of a target's frame in its sentence",
        "lexprop frames train nltk_data/corpora --lexicon lexicon.tsv -o model.h5",
        lambda args, world: world.run_on_root(lambda: _run_train(args)),
    )
    _add_corpora_options(parser)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL.h5", help="the model file")
    parser.add_argument("--lexicon", help="frames for unknown targets: a table, or a result file")


def _run_train(args: argparse.Namespace) -> None:
    from lexprop.formats.atomic import check_writable
    from lexprop.formats.lexicon_file import read_lexicon
    from lexprop.frames.corpora import Corpora
    from lexprop.frames.identifier import FrameIdentifier

    check_writable(args.output, args.lexicon, args.test_docs)
    if args.lexicon is None:
        log.warning("with no --lexicon, most targets that FrameNet lacks will get a wrong frame")
    lexicon = read_lexicon(args.lexicon) if args.lexicon else None
    trained = FrameIdentifier.train(Corpora(args.corpora, args.test_docs, args.framenet), lexicon)
    trained.save(args.output)
    target_count, frame_count = trained.model.counts.scores.shape
    sizes = f"{frame_count:,} frames, {target_count:,} seen targets"
    log.info(f"wrote {args.output}: {sizes}, {trained.lexicon.scores.nnz:,} lexicon entries")


def _add_identify(commands: Commands) -> None:
    parser = add_command(
        commands,
        "identify",
        "print the frame of each word in square brackets",
        'lexprop frames identify model.h5 --text "She [misled] the [voters]."',
        lambda args, world: world.run_on_root(lambda: _run_identify(args)),
    )
    parser.add_argument("model", metavar="MODEL.h5", help="from `lexprop frames train`")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("sentences", nargs="?", metavar="SENTENCES", help="a file, one per line")
    text = "one sentence; [gave|give up.v] names the lemma as well"
    source.add_argument("--text", type=sanitise_argument, help=text)
    parser.add_argument("--json", action="store_true", help="print one JSON object, not a table")


def _run_identify(args: argparse.Namespace) -> None:
    from lexprop.formats.input_file import decode_text
    from lexprop.frames.identifier import FrameIdentifier, parse_marked_text

    path = args.sentences
    text = args.text if path is None else decode_text(Path(path).read_bytes(), path)
    lines, annotations = zip(*parse_marked_text(text, path or "--text"), strict=True)
    results = FrameIdentifier.load(args.model).identify(annotations)
    rows = [
        (line, annotation.text, annotation.target, frame, round(probability, 3), source)
        for line, (annotation, (frame, probability, source)) in zip(lines, results, strict=True)
    ]
    if args.json:
        print(json.dumps({"targets": [dict(zip(_COLUMNS, row, strict=True)) for row in rows]}))
    else:
        print("\n".join("\t".join(map(str, row)) for row in [_COLUMNS, *rows]))


def _add_evaluate(commands: Commands) -> None:
    summary = "measure how much an expanded lexicon improves frame identification"
    example = "lexprop frames evaluate nltk_data/corpora --test-docs test_docs.txt"
    parser = add_command(commands, "evaluate", summary, example, _run_evaluate)
    _add_corpora_options(parser, requires_test=True)
    _add_vectors_option(parser)
    default_text = "(default: %(default)s)"
    parser.add_argument("--model", type=str.lower, choices=PENALISED_MODELS, help=default_text)
    parser.set_defaults(model=FrameSettings.model, max_entries=FrameSettings.max_entries)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    group = parser.add_argument_group("tuned on held-out training targets, unless given")
    group.add_argument("--mu", type=parse_positive, metavar="X", help="weight of the edges")
    text = "weight of the penalty"
    group.add_argument("--lambda", dest="lam", type=parse_non_negative, metavar="X", help=text)
    group.add_argument("--top", type=parse_count, metavar="M", help="frames per unknown target")
    group.add_argument(
        "--threshold", type=parse_non_negative, metavar="X", help="minimum frame score"
    )
    group.add_argument(
        "--min-mass", type=parse_non_negative, metavar="X", help="minimum target mass"
    )
    group = parser.add_argument_group("tuning")
    group.add_argument("--max-entries", type=parse_count, metavar="N", help=default_text)
    group.add_argument(
        "--folds", type=parse_count, default=1, metavar="N", help="2 to 6 cross-validate"
    )


def _run_evaluate(args: argparse.Namespace, world: World) -> None:
    from lexprop.frames.experiment import FrameExperiment

    corpora, vectors = _open_graph_inputs(args, world)
    pruning = args.top, args.threshold, args.min_mass, args.max_entries
    settings = FrameSettings(args.model, args.mu, args.lam, *pruning)
    report = FrameExperiment(corpora, args.folds, vectors, world).evaluate(settings).to_json()
    if args.json:
        print_json(report, world)
    elif world.rank == 0:
        print("\n".join(_format_evaluation(report)))


def _format_evaluation(report: dict[str, Any]) -> Iterator[str]:
    yield f"{'exact / partial, %':<25}{'targets':>8}{'no lexicon':>17}{'with it':>17}{'p':>9}"
    columns = report["supervised"], report
    for key, title, size in (
        ("hidden", "hidden training targets", report["hidden_targets"]),
        ("unknown", "unknown test targets", report["unknown_targets"]),
        ("all", "all test targets", report["targets"]),
    ):
        if size:
            exact, partial = f"{key}_exact", f"{key}_partial"
            cells = "".join(f"{scores[exact]:>9.2f} /{scores[partial]:>6.2f}" for scores in columns)
            yield f"{title:<25}{size:>8,}{cells}{report['p_values'][exact]:>9.4f}"
    yield f"\nThe lexicon has {report['entries']:,} entries, from"
    yield "  propagate --model {model} --mu {mu:g} --lambda {lambda:g}".format_map(report)
    yield "  export --top {top} --threshold {threshold:g} --min-mass {min_mass:g}".format(**report)


def add_graph_command(commands: Commands) -> None:
    summary = "connect words to the most similar FrameNet targets, and write those as seeds"
    example = "lexprop graph frames nltk_data/corpora -o targets.h5 --seeds seeds.tsv"
    parser = add_command(commands, "frames", summary, example, _run_graph)
    _add_corpora_options(parser)
    add_graph_output_option(parser)
    parser.add_argument("--seeds", metavar="SEEDS.tsv", help="to write (default: G.seeds.tsv)")
    parser.add_argument(
        "--k", type=parse_count, default=10, help="neighbours per word (default: 10)"
    )
    _add_vectors_option(parser)
    add_order_option(parser)


def _run_graph(args: argparse.Namespace, world: World) -> None:
    from lexprop.formats.atomic import check_writable
    from lexprop.formats.lexicon_table import write_lexicon
    from lexprop.formats.tables.writing import check_table_output
    from lexprop.frames.annotations import frame_counts
    from lexprop.frames.graph import target_graph

    world.run_on_root(lambda: check_writable(args.output, args.test_docs, args.vectors))
    seeds_path = Path(args.seeds or Path(args.output).with_suffix(".seeds.tsv"))
    if seeds_path.resolve() == Path(args.output).resolve():
        raise InputError("the seeds and the graph need different paths")
    world.run_on_root(lambda: check_table_output(seeds_path, args.test_docs, args.vectors))
    corpora, vectors = _open_graph_inputs(args, world)
    corpora.check_installed("lin_thesaurus", "wordnet")
    seeds = world.run_on_root(lambda: frame_counts(corpora.training))
    graph = target_graph(corpora, seeds, args.k, vectors, world)
    save_graph(graph, args, world)
    world.run_on_root(lambda: write_lexicon(seeds_path, seeds, world))
    log.info(f"wrote {seeds_path}: {len(seeds.names):,} targets, {len(seeds.labels):,} frames")
