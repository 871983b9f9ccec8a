"""`lexprop tagger`: the commands that train, apply and evaluate a tagger."""

import argparse
import json
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from lexprop.cli.options import (
    Commands,
    add_command,
    parse_count,
    parse_non_negative,
    parse_positive,
)
from lexprop.cli.text import add_format_option
from lexprop.errors import InputError
from lexprop.formatting import escape_name, format_table
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop.tagger import settings as choices
from lexprop.tagger.settings import TaggerSettings

if TYPE_CHECKING:
    from lexprop.tagger.evaluation import Evaluation


def add_tagger_commands(commands: Commands) -> None:
    summary = "tag text, from a few labelled sentences and many unlabelled"
    group = commands.add_parser("tagger", help=summary, description=f"{summary.capitalize()}.")
    subcommands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for add_subcommand in (_add_train, _add_tag, _add_evaluate):
        add_subcommand(subcommands)


def _add_column_option(parser: argparse.ArgumentParser, default: str) -> None:
    text = f"of the tags (default: {default})"
    parser.add_argument("--column", type=str.lower, choices=("upos", "xpos"), help=text)


def _add_train(commands: Commands) -> None:
    example = "lexprop tagger train --labelled few.conllu --unlabelled text.txt -o tagger.h5"
    parser = add_command(commands, "train", "train a tagger", example, _run_train)
    parser.add_argument("--labelled", required=True, metavar="CORPUS", help="_ is a missing tag")
    text = "text to learn from; its tags are ignored, and --format applies only to it"
    parser.add_argument(
        "--unlabelled", nargs="+", action="extend", default=[], metavar="CORPUS", help=text
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL.h5", help="the model")
    _add_column_option(parser, "upos")
    parser.set_defaults(column="upos")
    add_format_option(parser)
    model = parser.add_argument_group("model")
    text = "joint (the default), or a baseline: a CRF, graph propagation, or a CRF on its output"
    model.add_argument("--method", type=str.lower, choices=choices.METHODS, help=text)
    text = "paper also selects the publication's graph and constants"
    model.add_argument("--features", choices=choices.FEATURE_SETS, help=text)
    text = "a Hugging Face model, for the features and the graph"
    model.add_argument("--encoder", metavar="NAME_OR_FOLDER", help=text)
    text = "the edges' divergence (jensen-shannon; paper: laplacian)"
    model.add_argument("--regulariser", choices=choices.REGULARISERS, help=text)
    text = "of the edges (balanced by degree; paper: cosine)"
    model.add_argument("--weights", choices=choices.EDGE_WEIGHTINGS, help=text)
    default, paper = TaggerSettings().to_json(), TaggerSettings.paper().to_json()
    for flag, key, parse, description in (
        ("--order", "order", parse_count, "of the CRF, 1 or 2"),
        ("--sigma", "sigma", parse_positive, "the weights' standard deviation"),
        ("--lambda", "lam", parse_non_negative, "the graph's weight"),
        ("--sharpness", "sharpness", parse_non_negative, "the reward for confident, balanced tags"),
        ("--rounds", "rounds", parse_count, "of an E-step and an M-step"),
    ):
        text = f"{description} ({default[key]:g}; paper: {paper[key]:g})"
        metavar = "N" if parse is parse_count else "X"
        model.add_argument(flag, dest=key, type=parse, metavar=metavar, help=text)
    group = parser.add_argument_group("checkpoint")
    group.add_argument("--checkpoint", metavar="PATH", help="save between rounds, and resume")
    text = "between saves (60)"
    group.add_argument(
        "--checkpoint-every", type=parse_non_negative, default=60, metavar="SECONDS", help=text
    )


def _create_settings(args: argparse.Namespace) -> TaggerSettings:
    model = {"method": args.method, "features": args.features, "encoder": args.encoder}
    graph = {"regulariser": args.regulariser, "weights": args.weights, "lam": args.lam}
    crf = {"order": args.order, "sigma": args.sigma}
    options = model | graph | crf | {"sharpness": args.sharpness, "rounds": args.rounds}
    explicit = {name: value for name, value in options.items() if value is not None}
    return (TaggerSettings.paper if args.features == "paper" else TaggerSettings)(**explicit)


def _run_train(args: argparse.Namespace, world: World) -> None:
    from lexprop.formats.atomic import check_writable
    from lexprop.formats.corpus import read_corpus
    from lexprop.tagger.training import TaggerCheckpoint, train_tagger

    settings, paths = _create_settings(args), args.unlabelled
    if args.checkpoint and Path(args.checkpoint).resolve() == Path(args.output).resolve():
        raise InputError("--checkpoint and --output must differ")
    world.run_on_root(lambda: check_writable(args.output, args.labelled, *paths))
    labelled = world.run_on_root(lambda: read_corpus(args.labelled, args.column))
    unlabelled = world.run_on_root(lambda: [read_corpus(path, None, args.format) for path in paths])
    checkpoint = args.checkpoint and TaggerCheckpoint(args.checkpoint, args.checkpoint_every)
    with checkpoint or nullcontext():
        tagger = train_tagger(labelled, unlabelled, settings, checkpoint=checkpoint, world=world)
        tagger.settings["column"] = args.column
        world.run_on_root(lambda: tagger.save(args.output))
    log.info("wrote %s", args.output)


def _add_tag(commands: Commands) -> None:
    summary = "tag a corpus, and keep its other columns and its comments"
    example = "lexprop tagger tag tagger.h5 text.txt -o tagged.conllu --confidences"
    parser = add_command(commands, "tag", summary, example, _run_tag)
    parser.add_argument("model", metavar="MODEL.h5", help="from `lexprop tagger train`")
    parser.add_argument("corpus", metavar="CORPUS", help="CoNLL, tagged or plain text")
    parser.add_argument("-o", "--output", required=True, metavar="OUT.conllu", help="CoNLL-U")
    _add_column_option(parser, "as in training")
    parser.add_argument("--confidences", action="store_true", help="add Confidence=0.987 to MISC")
    text = "each token's most probable tag (the default), or each sentence's most probable sequence"
    parser.add_argument("--decode", choices=choices.DECODERS, default="posterior", help=text)
    parser.add_argument("--encoder", metavar="FOLDER", help="if the model's encoder has moved")
    add_format_option(parser)


def _run_tag(args: argparse.Namespace, world: World) -> None:
    from lexprop.formats.atomic import check_writable
    from lexprop.formats.corpus import read_corpus_file
    from lexprop.formats.tagged_file import write_tagged
    from lexprop.tagger.model import Tagger

    def tag_file() -> None:
        check_writable(args.output, args.model, args.corpus)
        tagger, source = Tagger.load(args.model), read_corpus_file(args.corpus, None, args.format)
        if args.encoder:
            tagger.settings["encoder"] = args.encoder
        tags, confidences = tagger.tag(source.corpus, args.decode, world=world)
        column, sentence_count = args.column or tagger.column, source.corpus.sentence_count
        write_tagged(args.output, source, tags, column, confidences if args.confidences else None)
        log.info(f"wrote {args.output}: {sentence_count:,} sentences, {len(tags):,} tokens")

    world.run_on_root(tag_file)


def _add_evaluate(commands: Commands) -> None:
    example = "lexprop tagger evaluate tagged.conllu gold.conllu --model tagger.h5"
    parser = add_command(
        commands, "evaluate", "score tags against gold tags", example, _run_evaluate
    )
    parser.add_argument("tagged", metavar="TAGGED", help="from `lexprop tagger tag`, or elsewhere")
    parser.add_argument("gold", metavar="GOLD", help="the same tokens, with their correct tags")
    parser.add_argument("--model", metavar="MODEL.h5", help="separates known and unknown words")
    _add_column_option(parser, "the model's, or upos")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _run_evaluate(args: argparse.Namespace, world: World) -> None:
    from lexprop.tagger.evaluation import evaluate_tagged_file

    def print_scores() -> None:
        known, column = None, "upos"
        if args.model:
            from lexprop.tagger.model import Tagger

            tagger = Tagger.load(args.model)
            known, column = tagger.labelled_words, tagger.column
        scores = evaluate_tagged_file(args.tagged, args.gold, known, args.column or column)
        print(json.dumps(scores.to_json()) if args.json else "\n".join(_format_scores(scores)))

    world.run_on_root(print_scores)


def _format_scores(scores: Evaluation) -> Iterator[str]:
    yield f"{'':<14}{'tokens':>10}{'error':>9}"
    for name, token_count, error in (
        ("all words", scores.token_count, scores.error),
        ("known words", scores.known_count, scores.known_error),
        ("unknown words", scores.unknown_count, scores.unknown_error),
    ):
        if token_count:
            yield f"{name:<14}{token_count:>10,}{error:>8.2f}%"
    if scores.known_count is None:
        yield "(--model adds the errors on known and unknown words)"
    if scores.confusions:
        rows = [["gold", "tagged", "tokens", "most often"]]
        for confusion in scores.confusions:
            tags = map(escape_name, (confusion.gold, confusion.predicted))
            examples = "  ".join(map(escape_name, confusion.examples))
            rows.append([*tags, f"{confusion.token_count:,}", examples])
        yield "\n" + format_table("<<><", rows)
