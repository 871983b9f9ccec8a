"""PETSc TAO on lexprop's gradient kernel: in q itself, or in the variables of `--solver lbfgsb`."""

from time import perf_counter

import numpy as np
from petsc4py import PETSc

from lexprop import Settings, World, read_lexicon
from lexprop.formats.graph_file import read_graph
from lexprop.objective.fidelity import FidelityTerm
from lexprop.propagation.driver import build_problem
from lexprop.propagation.inputs import prepare_inputs
from lexprop.solvers.lbfgsb import ScaledVariables

METHODS, MAX_ITERATIONS = ("blmvm", "bqnls"), 100
UNSCALED_LOWER_BOUND = 1e-10  # the baseline's, for Jensen-Shannon in q


class UnscaledVariables(ScaledVariables):
    def __init__(self, problem, q):
        super().__init__(problem, q)
        self._is_sqrt, self._scales = False, 1.0


def trace_solve(graph, seeds, model, mu, lam, is_scaled, method, target=-np.inf):
    """Return the seconds and F at each iteration, from the uniform measure. Set-up is not timed."""
    settings = Settings(model, mu, lam, solver="lbfgsb")
    inputs = prepare_inputs(read_graph(graph), read_lexicon(seeds), settings, None, World())
    fidelity, label_count = FidelityTerm(inputs.local_graph, inputs.seeds), len(inputs.labels)
    problem = build_problem(inputs, fidelity, settings, range(label_count))
    q = problem.allocate_iterate(np.float64, 1 / label_count)
    variables = (ScaledVariables if is_scaled else UnscaledVariables)(problem, q)
    bound = UNSCALED_LOWER_BOUND if problem.lower_bound and not is_scaled else problem.lower_bound
    variables.evaluate()  # compile

    def evaluate_objective(tao, x, gradient):
        variables.decode(x.array_r)
        value, gradient.array[:] = variables.evaluate()
        return value

    def record_iteration(tao):
        trace.append((perf_counter() - start, tao.getObjectiveValue()))
        if trace[-1][1] <= target:
            tao.setConvergedReason(PETSc.TAO.ConvergedReason.CONVERGED_USER)

    x, lower = (PETSc.Vec().createWithArray(variables.encode(values)) for values in (q, bound))
    upper = x.duplicate()
    upper.set(PETSc.INFINITY)
    tao, trace = PETSc.TAO().create(), []
    tao.setType(method)
    tao.setObjectiveGradient(evaluate_objective, x.duplicate())
    tao.setVariableBounds(lower, upper)
    tao.setMaximumIterations(MAX_ITERATIONS)
    tao.setMonitor(record_iteration)
    start = perf_counter()
    tao.solve(x)
    tao.destroy()
    return trace


def select_faster_method(*arguments):
    """Return the method that first reaches the lowest F that both methods reach."""
    traces = {method: trace_solve(*arguments, method) for method in METHODS}
    target = max(trace[-1][1] for trace in traces.values())
    return min(METHODS, key=lambda m: next(time for time, value in traces[m] if value <= target))
