"""The commands for the words of a corpus: `graph trigrams`, `expand`, `lookup` and `seeds`."""

import json
from argparse import ArgumentParser, Namespace

from lexprop.cli import solving
from lexprop.cli.graph import add_graph_output_option, add_order_option, save_graph
from lexprop.cli.options import (
    Commands,
    add_command,
    add_json_option,
    add_output_option,
    apply_field_options,
    parse_count,
    run_on_root,
)
from lexprop.formatting import escape_name, format_table, sanitise_argument
from lexprop.objective.models import MODELS
from lexprop.parallel.world import World
from lexprop.progress import log

_SOURCE_NOTES = {
    "spelling": "not in the corpus: guessed from its spelling",
    "unknown": "not in the result",
}


def add_format_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("auto", "conll", "tagged", "columns", "tokenised", "raw"),
        default="auto",
        help="CoNLL-U or CoNLL-X, word/TAG lines, a word and a tag on each line, tokens between "
        "spaces, or raw text (default: detected from each file's content)",
    )


def add_trigram_options(parser: ArgumentParser) -> None:
    add_format_option(parser)
    add = parser.add_argument
    add("--k", type=parse_count, default=8, help="neighbours of each trigram (8)")
    description = "more text, which adds to the statistics but makes no vertices"
    add("--context", nargs="+", action="extend", default=[], metavar="TEXT", help=description)


def add_trigrams_command(commands: Commands) -> None:
    summary = "join a corpus's trigram types to those with the most similar contexts"
    example = "lexprop graph trigrams corpus.conllu -o graph.h5"
    parser = add_command(commands, "trigrams", summary, example, _run_trigrams)
    add = parser.add_argument
    add("corpora", nargs="+", metavar="CORPUS", help="CoNLL, tagged or plain text")
    add_graph_output_option(parser)
    description = "word classes learnt from the text (the default), or those of Das and Smith"
    add("--features", choices=("default", "paper"), default="default", help=description)
    add_trigram_options(parser)
    add_order_option(parser)


def _run_trigrams(args: Namespace, world: World) -> None:
    from lexprop.formats.atomic import check_writable
    from lexprop.formats.corpus import read_corpus
    from lexprop.graph.trigrams import trigram_graph
    from lexprop.text.trigrams import Trigrams

    def read_trigrams() -> Trigrams:
        check_writable(args.output, *args.corpora, *args.context)
        corpora = [read_corpus(path, format=args.format) for path in args.corpora]
        context = [read_corpus(path, format=args.format) for path in args.context]
        return Trigrams.of(corpora, context)

    trigrams = world.run_on_root(read_trigrams)
    save_graph(trigram_graph(trigrams, args.k, args.features, world), args, world)


def add_expand_command(commands: Commands) -> None:
    summary = "grow a lexicon for a corpus from a few labelled words or trigrams"
    example = "lexprop expand corpus.txt seeds.tsv -o lexicon.h5"
    parser = add_command(commands, "expand", summary, example, _run_expand)
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="raw, tokenised, tagged or CoNLL text")
    add("seeds", metavar="SEEDS", help="a table of word or trigram, and label")
    add("--unit", choices=("word", "trigram"), help="of the lexicon (default: that of most seeds)")
    add_trigram_options(parser)
    add("--encoder", metavar="MODEL", help="a Hugging Face name or directory, for its embeddings")
    solving.add_execution_options(parser)
    group = parser.add_argument_group("objective (parameters are tuned by default)")
    solving.add_model_options(group, [name for name in MODELS if MODELS[name].accepts_prior])
    solving.add_result_options(parser)


def _run_expand(args: Namespace, world: World) -> None:
    from lexprop.core.result import Cut
    from lexprop.expansion.expand import expand
    from lexprop.formats.corpus import read_corpus
    from lexprop.formats.lexicon_file import read_lexicon
    from lexprop.formats.result_file import check_result_output

    settings, paths = solving.create_settings(args, world), [args.corpus, *args.context]
    world.run_on_root(lambda: check_result_output(args.output, args.seeds, *paths))
    seeds = world.run_on_root(lambda: read_lexicon(args.seeds))
    corpora = world.run_on_root(lambda: [read_corpus(path, format=args.format) for path in paths])
    expanded = expand(
        corpora[0],
        seeds,
        settings,
        context=corpora[1:],
        unit=args.unit,
        k=args.k,
        encoder=args.encoder,
        cut=apply_field_options(args, "cut", Cut()),
        min_precision=args.min_precision,
        world=world,
    )
    solving.report_solution(expanded.solution, expanded.save(args.output), args, world)


def add_lookup_command(commands: Commands) -> None:
    summary = "show the labels of words or other vertices in a saved result"
    example = 'lexprop lookup lexicon.h5 river "the old mill" unflappable'
    parser = add_command(commands, "lookup", summary, example, _run_lookup)
    add = parser.add_argument
    add("result", metavar="RESULT", help="an .h5 file from expand or propagate")
    add("words", nargs="+", type=sanitise_argument, metavar="WORD", help="a word or a vertex name")
    add("--top", type=parse_count, metavar="M", help="show only the M best labels")
    add_json_option(parser)


@run_on_root
def _run_lookup(args: Namespace, world: World) -> None:
    from lexprop.expansion.lookup import lookup

    objects, rows = [], []
    for answer in lookup(args.result, args.words):
        labels = dict(list(answer.labels.items())[: args.top])
        objects.append(answer.to_json() | {"labels": labels})
        cells = [f"{escape_name(label)} {score:.3f}" for label, score in labels.items()]
        note = _SOURCE_NOTES.get(answer.source, "" if labels else "unreached or zeroed: no labels")
        rows.append((escape_name(answer.name), "  ".join([*cells, f"({note})"] if note else cells)))
    print(json.dumps({"answers": objects}) if args.json else format_table("<<", rows))


def add_seeds_command(commands: Commands) -> None:
    summary = "label each trigram of a tagged corpus with the tags of its centre word"
    example = "lexprop seeds tagged.conllu -o seeds.tsv --column xpos"
    parser = add_command(commands, "seeds", summary, example, _run_seeds)
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="CoNLL-U, CoNLL-X or word/TAG lines")
    add_output_option(parser, "SEEDS.tsv", "the table")
    description = "CoNLL's fourth or fifth column (default: upos)"
    add("--column", type=str.lower, choices=("upos", "xpos"), default="upos", help=description)
    add("--words", action="store_true", help="label words, not trigrams")
    add("--counts", action="store_true", help="write counts, not proportions")
    add_format_option(parser)


@run_on_root
def _run_seeds(args: Namespace, world: World) -> None:
    from lexprop.formats.corpus import read_corpus
    from lexprop.formats.lexicon_table import write_lexicon
    from lexprop.formats.tables.writing import check_table_output
    from lexprop.text.trigrams import corpus_seeds

    check_table_output(args.output, args.corpus)
    corpus = read_corpus(args.corpus, args.column, args.format)
    seeds = corpus_seeds(corpus, words=args.words, counts=args.counts)
    write_lexicon(args.output, seeds, world)
    log.info(f"wrote {args.output}: {len(seeds.names):,} seeds, {len(seeds.labels):,} labels")
