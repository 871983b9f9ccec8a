"""Whole commands on English and Brown: configurations of a solve, the defaults, and a pipeline."""

import numpy as np
from harness import run_lexprop, select_fastest
from inputs import (
    FIXED_OPTIONS,
    prepare_edge_table,
    prepare_english_problem,
    prepare_lexicon_split,
    prepare_trigram_graph,
    run_reference_scorer,
)
from pages import write_table

from lexprop import read_result

MODELS = "ugf-l1", "ujsf-l12"


def measure_solve_configurations(args):
    graph, seeds = prepare_english_problem(args)
    result, table = args.work / "out.h5", args.work / "out.tsv"

    def run_propagate(model, *options, source=graph, output=result, ranks=None):
        arguments = source, seeds, "-o", output, "--model", model, *FIXED_OPTIONS, *options
        return run_lexprop("propagate", *arguments, ranks=ranks)

    def measure_row(name, *options, **keywords):
        runs = (select_fastest(3, run_propagate, model, *options, **keywords) for model in MODELS)
        return name, *runs

    def iter_rows():
        yield measure_row("one process of two threads", "--threads", 2)
        yield measure_row("two ranks of one thread", "--threads", 1, ranks=2)
        edges = prepare_edge_table(graph)
        yield measure_row("from an edge table to a lexicon table", source=edges, output=table)
        options = "--solver lbfgsb --max-iter 100"
        yield f"`{options}`", run_propagate(MODELS[0], *options.split()), ""

    def measure_differences(model):
        measures = []
        for rank_count in (1, 2, 3, 4):
            run_propagate(model, ranks=rank_count)
            measures.append(read_result(result).measures)
        differences = (np.abs(parallel - measures[0]).max() for parallel in measures[1:])
        return f"`{model}`", *(f"{difference:.2g}" for difference in differences)

    write_table(args.docs, "ways", ["", *(f"`{model}`" for model in MODELS)], iter_rows())
    header = "largest difference from one rank's measures", "2 ranks", "3 ranks", "4 ranks"
    write_table(args.docs, "agreement", header, map(measure_differences, MODELS))


def measure_default_settings(args):
    english = prepare_lexicon_split(args, "en", 3000)
    brown = prepare_lexicon_split(args, "brown", 24000)
    paper, default = prepare_trigram_graph(args, "en", "paper"), prepare_trigram_graph(args, "en")
    commands = {
        "tuned `propagate`, English, the paper's graph": ("propagate", paper, english),
        "tuned `propagate`, English, the default graph": ("propagate", default, english),
        "`expand`, English, 3,000 seeds": ("expand", english / "text.conllu", english),
        "`expand`, Brown, 24,000 seeds": ("expand", brown / "text.conllu", brown),
    }
    rows = (
        [name, run_lexprop(command, source, directory / "seeds.tsv", "-o", args.work / "out.h5")]
        for name, (command, source, directory) in commands.items()
    )
    write_table(args.docs, "defaults", ["with default settings", "whole command"], rows)


def measure_brown_pipeline(args):
    directory = prepare_lexicon_split(args, "brown", 24000)
    text, seeds, gold = (directory / name for name in ("text.conllu", "seeds.tsv", "gold.tsv"))
    graph, result, table = (args.work / name for name in ("graph.h5", "out.h5", "out.tsv"))
    command = "propagate", graph, seeds, "-o", result, "--json"

    def iter_rows():
        yield "`graph trigrams`", run_lexprop("graph", "trigrams", text, "-o", graph)
        yield "`mpiexec -n 2 lexprop propagate`, tuned", (tuned := run_lexprop(*command, ranks=2))
        options = "--mu", tuned.json["mu"], "--lambda", tuned.json["lambda"]
        yield "the same, with μ and λ given", run_lexprop(*command, *options, ranks=2)
        yield "`export`", run_lexprop("export", result, "-o", table)
        yield "`evaluate`", (run := run_lexprop("evaluate", table, gold, "--json"))
        expected = run_reference_scorer(args, "lexicon-score", table, directory).json
        if any(abs(run.json[key] - score) > 1e-6 for key, score in expected.items()):
            raise RuntimeError(f"`evaluate` gives {run.json}, and the reference scorer {expected}")

    write_table(args.docs, "brown", ["Brown, 24,000 seeds", "whole command"], iter_rows())
