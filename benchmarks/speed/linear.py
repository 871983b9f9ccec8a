"""The linear models on Brown, against scikit-learn, GraphLearning and scikit-network.

GraphLearning would take half an hour, so its time is extrapolated: its set-up, plus its fastest
iteration's seconds times its iteration count. That count comes from a solve of one column, which
stops no later than a solve of all of them would. So the estimate is a lower bound.
"""

from functools import partial
from time import perf_counter
from unittest.mock import patch

import graphlearning as gl
import numpy as np
from harness import chain_rows, run_lexprop, select_fastest, time_call
from inputs import prepare_lexicon_split, prepare_trigram_graph
from pages import format_ratio, write_table
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components
from sklearn.semi_supervised import LabelSpreading
from sknetwork.classification import DiffusionClassifier
from targets import record_ratios

import lexprop as lp
from lexprop.core.arrow import match_names
from lexprop.formats.graph_file import read_graph

ALPHA, LOOSE_TOL = 0.9, 0.1
TIMED_ITERATION_COUNT, MAX_COUNTED_ITERATIONS = 6, 3000


class Dataset:
    """A graph file, and the same graph and seeds as the comparison libraries take them."""

    def __init__(self, path, directory):
        self.path, self.directory, self.graph = path, directory, read_graph(path)
        self.weights = csr_matrix(lp.graph_to_matrix(self.graph), dtype=float)
        seeds = lp.read_lexicon(directory / "seeds.tsv")
        self.rows, seed_ids = match_names(self.graph.names, seeds.names)
        used, self.classes = np.unique(seeds.scores.argmax(axis=1)[seed_ids], return_inverse=True)
        self.labels = np.array(seeds.labels)[used]
        self.y = np.full(self.graph.vertex_count, -1)
        self.y[self.rows] = self.classes
        # Those libraries take one label for each seed, so lexprop gets the same.
        self.seed_path, self.output = path.with_suffix(".seeds.tsv"), path.with_suffix(".out.h5")
        names = self.graph.names.take(self.rows).to_pylist()
        self.seeds = lp.Lexicon.from_dict(dict(zip(names, self.labels[self.classes], strict=True)))
        lp.write_lexicon(self.seed_path, self.seeds)

    def extract_largest_component(self):
        path = self.path.with_suffix(".largest.h5")
        components = connected_components(self.weights)[1]
        rows = np.flatnonzero(components == np.bincount(components).argmax())
        names = self.graph.names.take(rows).to_pylist()
        lp.write_graph(path, lp.graph_from_matrix(self.weights[rows][:, rows], names))
        return Dataset(path, self.directory)

    def run_propagate(self, *options):
        paths = self.path, self.seed_path, "-o", self.output
        run = run_lexprop("propagate", *paths, "--json", *options)
        if not run.json["converged"]:
            raise RuntimeError(f"propagate with {options} did not converge")
        return run


class InstrumentedMatrix:
    """A matrix that records when each product starts. Conjugate gradients need only products."""

    def __init__(self, matrix=None):
        self.matrix, self.timestamps = matrix, []

    def __matmul__(self, x):
        self.timestamps.append(perf_counter())
        return self.matrix @ x


def profile_graphlearning(dataset, model):
    """Return the seconds of its set-up and its fastest iteration, and one column's iterations."""
    all_columns, one_column = InstrumentedMatrix(), InstrumentedMatrix()

    def profile_solve(original_solve, a, b, tol):
        all_columns.matrix = one_column.matrix = a
        original_solve(all_columns, b, tol=tol, max_iter=TIMED_ITERATION_COUNT)
        largest = np.linalg.norm(b, axis=0).argmax()
        original_solve(one_column, b[:, [largest]], tol=tol, max_iter=MAX_COUNTED_ITERATIONS)
        return b

    estimator_type = {"harmonic": gl.ssl.laplace, "poisson": gl.ssl.poisson}[model]
    with patch.object(gl.utils, "conjgrad", partial(profile_solve, gl.utils.conjgrad)):
        start = perf_counter()
        estimator_type(dataset.weights).fit(dataset.rows, dataset.classes)
    timestamps = all_columns.timestamps[1:]  # the first product computes the initial residual
    return timestamps[0] - start, np.diff(timestamps).min(), len(one_column.timestamps) - 1


def format_run(run):
    return f"{run} ({run.json['iterations']:,} sweeps)"


def compare_with_sklearn(args, dataset):
    estimator = LabelSpreading(lambda *_: dataset.weights, alpha=ALPHA, max_iter=10_000)
    seconds, _ = time_call(lambda: estimator.fit(np.zeros((len(dataset.y), 1)), dataset.y))
    run = select_fastest(3, dataset.run_propagate, "--model", "spreading", "--alpha", ALPHA)
    result, speedup = lp.read_result(dataset.output), seconds / run.seconds
    predicted = np.array(result.labels)[result.measures.argmax(axis=1)]
    agreement = np.mean((predicted == dataset.labels[estimator.transduction_])[result.reached])
    yield (
        *(f"`spreading`, α = {ALPHA}, whole command", "`LabelSpreading`"),
        f"{seconds:.1f} ({estimator.n_iter_} iterations)",
        *(format_run(run), format_ratio(speedup), f"the same label on {agreement:.3%}"),
    )
    if agreement < 0.99:
        raise RuntimeError("the predicted labels differ, so the times are not comparable")
    record_ratios(args.docs, "spreading", [speedup])


def compare_with_graphlearning(args, dataset):
    speedups = []
    for model, subset in (("harmonic", dataset), ("poisson", dataset.extract_largest_component())):
        setup_seconds, iteration_seconds, iteration_count = profile_graphlearning(subset, model)
        seconds = setup_seconds + iteration_seconds * iteration_count
        run = select_fastest(
            2 if model == "harmonic" else 1, subset.run_propagate, "--model", model
        )
        speedups.append(seconds / run.seconds)
        estimate = f"≥ {seconds:,.0f} ({iteration_count:,} × {iteration_seconds:.2f})"
        speedup = f"≥ {format_ratio(speedups[-1])}"
        yield f"`{model}`, whole command", "GraphLearning", estimate, format_run(run), speedup, ""
    record_ratios(args.docs, "graphlearning", speedups)


def compare_with_sknetwork(args, dataset):
    seconds, estimator = time_call(lambda: DiffusionClassifier().fit(dataset.weights, dataset.y))
    pairs = zip(dataset.graph.names.to_pylist(), estimator.labels_, strict=True)
    predictions = lp.Lexicon.from_dict({name: dataset.labels[y] for name, y in pairs if y >= 0})
    settings = lp.Settings("spreading", alpha=ALPHA, tol=LOOSE_TOL)
    solve = partial(lp.propagate, dataset.graph, dataset.seeds, settings)
    lexprop_seconds, solution = select_fastest(3, time_call, solve)
    gold, speedup = lp.read_lexicon(dataset.directory / "gold.tsv"), seconds / lexprop_seconds
    required_accuracy = lp.evaluate(predictions, gold).accuracy
    accuracy = lp.evaluate(solution.lexicon(lp.Cut(top=1)), gold).accuracy
    yield (
        *(f"`spreading`, `tol={LOOSE_TOL}`, from Python", "`DiffusionClassifier`"),
        *(f"{seconds:.1f}", f"{lexprop_seconds:.2f} s", format_ratio(speedup)),
        f"accuracy {accuracy:.4f}, to its {required_accuracy:.4f}",
    )
    if accuracy < required_accuracy and not args.quick:
        raise RuntimeError("scikit-network is more accurate, so the times are not comparable")
    record_ratios(args.docs, "diffusion", [speedup])


def compare_linear_models(args):
    directory = prepare_lexicon_split(args, "brown", 24000)
    dataset = Dataset(prepare_trigram_graph(args, "brown"), directory)
    comparisons = compare_with_sklearn, compare_with_graphlearning, compare_with_sknetwork
    rows = chain_rows(lambda compare: compare(args, dataset), comparisons)
    header = "ours", "library", "its seconds", "our run", "faster", "answers"
    write_table(args.docs, "linear", header, rows)
