"""`expand` against logistic regression, and an ablation of its prior and its graph.

The reference scorer scores every lexicon.
"""

from functools import partial

from harness import load_or_measure, run_lexprop
from inputs import prepare_lexicon_split, prepare_trigram_graph, run_reference_scorer
from pages import write_table

CORPORA = {
    "English": "en",
    "Brown": "brown",
    "Portuguese": "pt",
    "Danish": "da",
    "Italian": "it",
    "German": "de",
    "Dutch": "nl",
    "Swedish": "sv",
    "Greek": "el",
    "Slovene": "sl",
}
SEED_COUNTS = {"English": [3000, 24000], "Brown": [3000, 24000, 96000]}
SPLITS = [(name, count) for name in CORPORA for count in SEED_COUNTS.get(name, [3000])]
ABLATION_SPLITS = [("English", 3000), ("Danish", 3000), ("Italian", 3000), ("English", 24000)]


def score_command(args, directory, *command):
    lexicon = directory / "lexicon.tsv"
    run_lexprop(*command, directory / "seeds.tsv", "-o", lexicon)
    return run_reference_scorer(args, "lexicon-score", lexicon, directory).json


def score_classifier(args, directory):
    return run_reference_scorer(args, "lexicon-logreg", directory).json


def format_scores(scores):
    return "{prauc:.4f} / {accuracy:.4f} / {entries_per_vertex:.2f}".format(**scores)


def write_split_table(args, table, columns, splits, measure_cells):
    def measure_row(name, seed_count):
        directory = prepare_lexicon_split(args, CORPORA[name], seed_count)
        return name, f"{seed_count:,}", *measure_cells(CORPORA[name], directory)

    rows = (measure_row(*split) for split in splits[: 1 if args.quick else None])
    write_table(args.docs, table, ["corpus", "seeds", *columns], rows)


def compare_with_classifier(args):
    def measure_cells(corpus, directory):
        measure = partial(score_classifier, args, directory)
        baseline = load_or_measure(args, f"{directory.name}/logreg", measure)
        scores = score_command(args, directory, "expand", directory / "text.conllu")
        reductions = (1 - (1 - scores[key]) / (1 - baseline[key]) for key in ("prauc", "accuracy"))
        percentages = " / ".join(f"{reduction:.0%}" for reduction in reductions)
        return format_scores(baseline), format_scores(scores), percentages

    columns = "logistic regression", "`expand`", "error reduction"
    write_split_table(args, "expand", columns, SPLITS, measure_cells)


def run_ablation(args):
    def measure_cells(corpus, directory):
        graph_only = "propagate", prepare_trigram_graph(args, corpus)
        combined = "expand", directory / "text.conllu"
        prior_only = *combined, "--mu", 1e-9, "--prior-weight", 1
        commands = graph_only, prior_only, combined
        return [format_scores(score_command(args, directory, *command)) for command in commands]

    columns = "graph alone", "prior alone", "both"
    write_split_table(args, "ablation", columns, ABLATION_SPLITS, measure_cells)
