"""Das and Smith's part-of-speech lexicon experiment: their Table 2, and their Figure 2."""

from functools import partial
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
from harness import load_or_measure, run_lexprop
from inputs import LAMBDA, MU, prepare_corpus, prepare_trigram_graph
from pages import write_table

from lexprop import Cut, Settings, evaluate, propagate, read_lexicon, tune_grid, write_lexicon
from lexprop.core.result import count_entries, prune_result
from lexprop.formats.graph_file import read_graph
from lexprop.propagation.settings import TUNING_TOL
from lexprop.solvers import lbfgsb

SEED_COUNTS = (3000, 6000, 12000, 24000, 48000, 96000)
QUICK_SEED_COUNTS = (100, 200, 400)
MODELS = ("ngf-l2", "nklf-me", "ugf-l2", "ugf-l1", "ugf-l12", "ujsf-l2", "ujsf-l1", "ujsf-l12")
MUS, LAMBDAS = (0.1, 0.5, 1.0), (1e-6, 1e-4, 0.1)
# For each table, the name of its metric and a function that formats it.
METRICS = {
    "paper-prauc": ("prAUC", lambda run: f"{run['prauc']:.3f}"),
    "paper-sizes": ("entries per vertex", lambda run: f"{run['entries'] / run['vertices']:.1f}"),
}
STOPPING_RULES = {
    "early": "100 iterations of L-BFGS-B, unscaled as in the paper",
    "converged": "converged",
}


class Experiment:
    """One corpus, with fixed development and test types, and nested sets of seeds."""

    def __init__(self, args, name, max_seed_count):
        self.args, self.corpus = args, prepare_corpus(args, name)
        self.directory = args.work / f"paper-{name}"
        self.directory.mkdir(exist_ok=True)
        run_lexprop("seeds", self.corpus, "--column", "xpos", "-o", self.directory / "types.tsv")
        self.graph = read_graph(prepare_trigram_graph(args, name, "paper"))
        self.types = read_lexicon(self.directory / "types.tsv")
        names, development_count = self.types.names.to_pylist(), 200 if args.quick else 6000
        by_name = sorted(range(len(names)), key=names.__getitem__)
        order = np.random.default_rng(0).permutation(by_name)
        boundaries = [development_count, development_count + max_seed_count]
        development_rows, self.seed_rows, test_rows = np.split(order, boundaries)
        self.development, self.test = map(self.types.select_rows, (development_rows, test_rows))

    def run_system(self, system, seed_count):
        """Return the scores of `system`: a model, `expand` or one of `STOPPING_RULES`."""
        score = {
            "expand": self.score_expand,
            "early": self.score_early_stopping,
            "converged": partial(self.score_settings, Settings("ugf-l1", MU, LAMBDA)),
        }.get(system, partial(self.score_tuned_model, system))
        seeds = self.types.select_rows(self.seed_rows[:seed_count])
        name = f"{self.directory.name}/{system}-{seed_count}"
        scores = load_or_measure(self.args, name, partial(score, seeds))
        return scores | {"vertices": self.graph.vertex_count}

    def score_tuned_model(self, model, seeds):
        lambdas = (0.0, *LAMBDAS) if model.endswith(("-l2", "-me")) else LAMBDAS
        trials = []
        for lam in lambdas:  # μ varies fastest, since it changes the optimum less than λ does
            settings = Settings(model, lam=lam, tol=TUNING_TOL)
            trials += tune_grid(self.graph, seeds, settings, mus=MUS, development=self.development)
        best = max(trials, key=lambda trial: trial.prauc)
        return self.score_settings(best.apply_to(Settings()), seeds)

    def score_early_stopping(self, seeds):
        # On q itself, as in the paper. With lexprop's scaling, 100 iterations nearly converge.
        settings = Settings("ugf-l1", MU, LAMBDA, solver="lbfgsb", max_iter=100)
        unit_scales = np.ones(self.graph.vertex_count)
        with patch.object(lbfgsb, "compute_vertex_scales", return_value=unit_scales):
            return self.score_settings(settings, seeds)

    def score_settings(self, settings, seeds):
        solution = propagate(self.graph, seeds, settings)
        result = solution.result()
        scores = evaluate((prune_result(chunk, Cut()) for chunk in result.iter_chunks()), self.test)
        entry_count = count_entries(result, Cut(raw=True)).entries
        return solution.summary | {"prauc": scores.prauc, "entries": entry_count}

    def score_expand(self, seeds):
        seed_path, output = self.directory / "seeds.tsv", self.directory / "out.h5"
        write_lexicon(seed_path, seeds)
        run_lexprop("expand", self.corpus, seed_path, "-o", output)
        lexicon = read_lexicon(output)
        return {"prauc": evaluate(lexicon, self.test).prauc, "entries": int(lexicon.scores.nnz)}


def plot_lexicon_sizes(runs, seed_counts, path):
    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for (system, row), marker in zip(runs.items(), "osD^v<>P*", strict=False):
        style = {"color": "black", "linewidth": 2} if system == "expand" else {"fillstyle": "none"}
        millions = [run["entries"] / 1e6 for run in row]
        axes.plot(seed_counts, millions, marker=marker, label=system, **style)
    axes.set(xscale="log", xlabel="seeds", ylabel="entries (millions)", ylim=(0, None))
    axes.set_xticks(seed_counts, [f"{count:,}" for count in seed_counts])
    axes.minorticks_off()
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def reproduce_paper(args):
    seed_counts, models = (QUICK_SEED_COUNTS, ["ugf-l1"]) if args.quick else (SEED_COUNTS, MODELS)
    english, brown = (Experiment(args, name, max(seed_counts)) for name in ("en", "brown"))
    columns = {f"{count:,}": (english, count) for count in seed_counts}
    columns[f"Brown, {seed_counts[-3]:,}"] = brown, seed_counts[-3]
    runs = {
        system: [experiment.run_system(system, count) for experiment, count in columns.values()]
        for system in (*models, "expand")
    }
    for table, (title, format_metric) in METRICS.items():
        rows = ([f"`{system}`", *map(format_metric, row)] for system, row in runs.items())
        write_table(args.docs, table, [title, *columns], rows)
    english_runs = {system: row[:-1] for system, row in runs.items()}
    plot_lexicon_sizes(english_runs, seed_counts, args.docs / "lexicon-sizes.png")

    def measure_row(rule):
        run = english.run_system(rule, seed_counts[0])
        metrics = (format_metric(run) for _, format_metric in METRICS.values())
        return STOPPING_RULES[rule], f"{run['objective']:.2f}", *metrics

    header = "solve", "F", *(title for title, _ in METRICS.values())
    write_table(args.docs, "paper-early", header, map(measure_row, STOPPING_RULES))
