"""Accuracy after labelling the vertices from `suggest`, from random and from uncertainty sampling.

Each sample splits the gold vertices in half: a pool of candidates, which become seeds if they are
selected, and a test set. Every solve uses the settings that the first one tuned.
"""

import tempfile
from pathlib import Path

import numpy as np
from inputs import prepare_lexicon_split, prepare_trigram_graph
from pages import write_table

from lexprop import Settings, Solved, evaluate, load_graph, propagate, read_lexicon, suggest
from lexprop.core.arrow import match_names
from lexprop.core.lexicon import merge_lexicons
from lexprop.inspection.suggest import compute_uncertainties
from lexprop.propagation.settings import TUNING_TOL


def select_candidates(solved, pool, count):
    """Return the rows of `pool`, which is in random order, that each of the methods selects."""
    names = pool.names.to_pylist()
    rows = {name: row for row, name in enumerate(names)}
    uncertainty = compute_uncertainties(solved)[match_names(pool.names, solved.result.names)[1]]
    return (
        np.arange(count),
        np.argsort(-uncertainty, kind="stable")[:count],
        np.array([rows[suggestion.vertex] for suggestion in suggest(solved, count, names)]),
    )


def iter_graph_rows(name, graph_path, directory, added_counts, sample_count):
    graph = load_graph(graph_path)
    seeds, gold = read_lexicon(directory / "seeds.tsv"), read_lexicon(directory / "gold.tsv")
    initial = propagate(graph, seeds, Settings(tol=TUNING_TOL))
    with tempfile.TemporaryDirectory() as scratch:
        initial.save(Path(scratch) / "result.h5")
        solved = Solved.load(Path(scratch) / "result.h5")

    def measure_accuracy(added_seeds, test):
        solution = propagate(graph, merge_lexicons([seeds, added_seeds]), initial.settings)
        return 100 * evaluate(solution.lexicon(), test).accuracy

    before, after = [], np.zeros((len(added_counts), 3, sample_count))
    for sample in range(sample_count):
        halves = np.array_split(np.random.default_rng(sample).permutation(len(gold.names)), 2)
        pool, test = map(gold.select_rows, halves)
        before.append(100 * evaluate(initial.lexicon(), test).accuracy)
        for method, rows in enumerate(select_candidates(solved, pool, max(added_counts))):
            selections = (pool.select_rows(rows[:count]) for count in added_counts)
            after[:, method, sample] = [measure_accuracy(added, test) for added in selections]
    for count, (random, uncertain, suggested) in zip(added_counts, after, strict=True):
        yield [
            f"{name}, {len(seeds.names):,} seeds",
            f"{count:,}",
            *(f"{np.mean(values):.1f}" for values in (before, random, uncertain, suggested)),
            f"{np.count_nonzero(suggested > random)} of {sample_count}",
        ]


def compare_selection_methods(args):
    def iter_rows():
        cora, sample_count = args.data / "cora", 1 if args.quick else 20
        yield from iter_graph_rows("Cora", cora / "edges.tsv", cora, (20, 100), sample_count)
        for corpus in ["da"] if args.quick else ["da", "sv", "en"]:
            paths = prepare_trigram_graph(args, corpus), prepare_lexicon_split(args, corpus, 3000)
            yield from iter_graph_rows(corpus, *paths, (100, 1000), sample_count=2)

    header = "graph", "added", "before", "random", "least certain", "`suggest`"
    write_table(args.docs, "suggest", [*header, "samples that beat random"], iter_rows())
