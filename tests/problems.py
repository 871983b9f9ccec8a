"""Run lexprop on a `Case`: through its files, through `propagate`, or as a solver's `Problem`."""

import numpy as np
import pytest

from lexprop.formats.graph_file import write_graph
from lexprop.formats.lexicon_table import write_lexicon
from lexprop.formats.result_file import read_result
from lexprop.objective.fidelity import FidelityTerm
from lexprop.objective.models import MODELS
from lexprop.parallel.world import World
from lexprop.propagation.driver import build_problem
from lexprop.propagation.inputs import prepare_inputs
from lexprop.propagation.memory_budget import estimate_rank_bytes
from lexprop.propagation.propagate import propagate
from lexprop.propagation.settings import Settings

FIXED_OPTIONS = "--mu", 0.3, "--lambda", 0.01


def create_fixed_settings(model="ugf-l1", **overrides):
    """Create settings that leave nothing to tune. A penalised model's are `FIXED_OPTIONS`."""
    fixed = {"alpha": 0.9} if MODELS[model].is_linear else {"mu": 0.3, "lam": 0.01}
    return Settings(model, **overrides).resolve_parameters(fixed)


def write_case(case, directory):
    """Write the case's files, and return the arguments GRAPH, SEEDS and any `--prior`."""
    write_graph(directory / "graph.h5", case.graph)
    write_lexicon(directory / "seeds.tsv", case.seeds)
    arguments = [directory / "graph.h5", directory / "seeds.tsv"]
    if case.prior is not None:
        write_lexicon(directory / "prior.tsv", case.prior_lexicon)
        arguments += ["--prior", directory / "prior.tsv"]
    return arguments


def read_measures(case, path):
    return case.get_measures(read_result(path))


def solve_case(case, settings, **options):
    """Return the summary and the dense measures of `propagate`."""
    solution = propagate(case.graph, case.seeds, settings, prior=case.prior_lexicon, **options)
    return solution.summary, case.get_measures(solution.result())


def build_case_problem(case, settings):
    inputs = prepare_inputs(case.graph, case.seeds, settings, case.prior_lexicon, World())
    fidelity = FidelityTerm(inputs.local_graph, inputs.seeds, inputs.prior)
    return build_problem(inputs, fidelity, settings, range(len(inputs.labels)))


def estimate_case_bytes(case, label_count):
    """Return the smallest memory budget in which `label_count` labels are solved at once."""
    return estimate_rank_bytes(len(case.seed_scores), 0, 2 * len(case.endpoints), label_count)


def assert_reaches_optimum(case, model, solver="auto", device="cpu", **parameters):
    summary, q = solve_case(case, Settings(model, solver=solver, device=device, **parameters))
    minimum = pytest.approx(case.minimise_objective(model, **parameters), rel=1e-4)
    assert summary["converged"]
    assert summary["objective"] == minimum
    # A result omits tiny entries, and the KL divergence is infinite at 0.
    stored = np.maximum(q, 1e-9) if model == "nklf-me" else q
    assert case.evaluate_objective(stored, model, **parameters)[0] == minimum
    if MODELS[model].is_simplex:
        np.testing.assert_allclose(q.sum(axis=1), 1, atol=2e-5)
