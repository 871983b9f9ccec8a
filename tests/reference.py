"""Reference implementations of the objectives, in dense float64, and generators of test cases."""

import random
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax, xlogy

from lexprop.core.arrow import from_strings
from lexprop.core.lexicon import Lexicon
from lexprop.graph.edges import from_edges


def evaluate_gaussian(u, v):
    return ((u - v) ** 2).sum(-1), 2 * (u - v)


def evaluate_jensen_shannon(u, v):
    mean = np.maximum((u + v) / 2, 1e-300)
    value = (xlogy(u, u / mean) + xlogy(v, v / mean)).sum(-1) / 2
    return value, np.log(np.maximum(u / mean, 1e-300)) / 2


def evaluate_symmetric_kl(u, v):
    return ((u - v) * np.log(u / v)).sum(-1) / 2, (np.log(u / v) + 1 - v / u) / 2


def evaluate_kl_from_target(u, r):
    return xlogy(r, r / u).sum(-1), -r / u


# The edge term and the fidelity term. Each function here returns a value and its gradient.
DIVERGENCES = {
    "ugf": (evaluate_gaussian, evaluate_gaussian),
    "ngf": (evaluate_gaussian, evaluate_gaussian),
    "ujsf": (evaluate_jensen_shannon, evaluate_jensen_shannon),
    "nklf": (evaluate_symmetric_kl, evaluate_kl_from_target),
}
PENALTIES = {
    "l1": lambda q: (q.sum(), np.ones_like(q)),
    "l12": lambda q: ((q.sum(1) ** 2).sum(), 2 * q.sum(1, keepdims=True) + 0 * q),
    "l2": lambda q: (((q - 1 / q.shape[1]) ** 2).sum(), 2 * (q - 1 / q.shape[1])),
    "ridge": lambda q: ((q**2).sum(), 2 * q),
    "me": lambda q: (xlogy(q, q).sum(), np.log(q) + 1),
}


@dataclass
class Case:
    """A graph, seeds and a prior. Vertices are `v0000`, `v0001`, ..., and labels `y00`, ..."""

    endpoints: np.ndarray  # one row for each undirected edge
    weights: np.ndarray
    seed_scores: np.ndarray  # zero rows for the vertices that are not seeds
    prior: np.ndarray | None = None

    @property
    def names(self):
        return [f"v{i:04}" for i in range(len(self.seed_scores))]

    @property
    def is_seed(self):
        return self.seed_scores.any(axis=1)

    @property
    def graph(self):
        return from_edges(from_strings(self.names), *self.endpoints.T, self.weights)

    @property
    def seeds(self):
        return self.build_lexicon(self.seed_scores)

    @property
    def prior_lexicon(self):
        return None if self.prior is None else self.build_lexicon(self.prior)

    def build_lexicon(self, scores):
        rows = {
            name: {f"y{y:02}": score for y, score in enumerate(row) if score}
            for name, row in zip(self.names, scores, strict=True)
        }
        return Lexicon.from_dict({name: row for name, row in rows.items() if row})

    def get_measures(self, result):
        """Return a result's measures as a dense array, in this case's vertex order."""
        return result.measures.toarray()[np.argsort(result.names.to_pylist())].astype(float)

    def evaluate_objective(self, q, model, mu, lam, prior_weight=0.0, counts=False):
        """Return F(q) and its gradient."""
        family, penalty = model.split("-")
        evaluate_edge, evaluate_fidelity = DIVERGENCES[family]
        value, gradient = (lam * term for term in PENALTIES[penalty](q))
        for i, k in (self.endpoints.T, self.endpoints.T[::-1]):
            values, gradients = evaluate_edge(q[i], q[k])
            value += mu * self.weights @ values
            np.add.at(gradient, i, 2 * mu * self.weights[:, None] * gradients)
        fidelity_terms = [(1.0, self.is_seed, self.seed_scores, not counts)]
        if self.prior is not None:
            has_prior = self.prior.any(axis=1) & ~self.is_seed
            fidelity_terms.append((prior_weight, has_prior, self.prior, True))
        for weight, rows, scores, is_normalised in fidelity_terms:
            targets = scores[rows] / (scores[rows].sum(1, keepdims=True) if is_normalised else 1)
            values, gradients = evaluate_fidelity(q[rows], targets)
            value += weight * values.sum()
            gradient[rows] += weight * gradients
        return value, gradient

    def minimise_objective(self, model, **parameters):
        """Return the minimum of F, found by SciPy over q, √q or the logits of q."""
        shape, family = self.seed_scores.shape, model.split("-")[0]

        def evaluate_flat(x):
            x = x.reshape(shape)
            if family == "nklf":
                q = softmax(x, axis=1)
                value, gradient = self.evaluate_objective(q, model, **parameters)
                gradient = q * (gradient - (gradient * q).sum(1, keepdims=True))
            elif family == "ngf":
                mass = np.maximum(x.sum(1, keepdims=True), 1e-300)
                value, gradient = self.evaluate_objective(x / mass, model, **parameters)
                gradient = (gradient - (gradient * x / mass).sum(1, keepdims=True)) / mass
            elif family == "ujsf":
                value, gradient = self.evaluate_objective(x**2, model, **parameters)
                gradient = 2 * x * gradient
            else:
                value, gradient = self.evaluate_objective(x, model, **parameters)
            return value, gradient.ravel()

        bounds = {"nklf": (-30, 30), "ujsf": (1e-9, None)}.get(family, (0, None))
        return minimize(
            evaluate_flat,
            np.full(self.seed_scores.size, 1 / shape[1]),
            jac=True,
            method="L-BFGS-B",
            bounds=[bounds] * self.seed_scores.size,
            options={"maxiter": 5000, "maxfun": 10000, "ftol": 1e-14, "gtol": 1e-10},
        ).fun


def create_random_case(seed, vertex_count=40, label_count=11, max_log_weight=1.0, has_prior=False):
    """Create a random graph whose seeds have counts for one or more labels.

    The last three vertices are an unseeded pair and an isolated vertex. The weights' base-10
    logarithms are uniform within ±`max_log_weight`.
    """
    rng, main_count = np.random.default_rng(seed), vertex_count - 3
    pairs = np.sort(rng.integers(0, main_count, (3 * main_count, 2)), axis=1)
    pairs = np.vstack([pairs[pairs[:, 0] < pairs[:, 1]], [main_count, main_count + 1]])
    endpoints, scores = np.unique(pairs, axis=0), np.zeros((vertex_count, label_count))
    seed_count = min(main_count, max(label_count, main_count // 4))
    seed_rows = rng.choice(main_count, seed_count, replace=False)
    scores[seed_rows[np.arange(label_count) % seed_count], np.arange(label_count)] = 2
    scores[seed_rows, rng.integers(0, label_count, seed_count)] += 1
    noise = rng.random(scores.shape) * (rng.random(scores.shape) < 0.15) if has_prior else None
    weights = 10 ** rng.uniform(-max_log_weight, max_log_weight, len(endpoints))
    return Case(endpoints, weights, scores, prior=noise)


def create_planted_case(seed, vertex_count=600, label_count=4, seed_count=80):
    """Create a planted partition with a community for each label. Also return the gold scores."""
    rng, sources = np.random.default_rng(seed), np.repeat(np.arange(vertex_count), 4)
    same_label = (sources + label_count * rng.integers(1, 12, len(sources))) % vertex_count
    is_internal = rng.random(len(sources)) < 0.85
    targets = np.where(is_internal, same_label, rng.integers(0, vertex_count, len(sources)))
    endpoints = np.unique(np.sort(np.c_[sources, targets][sources != targets], axis=1), axis=0)
    gold = np.eye(label_count)[np.arange(vertex_count) % label_count]
    weights = rng.uniform(0.5, 1.5, len(endpoints))
    is_seed = rng.permutation(vertex_count) < seed_count
    return Case(endpoints, weights, gold * is_seed[:, None]), gold


def create_chain_case(vertex_count):
    """Create a path with a seed at each end, on which convergence is slowest."""
    scores = np.zeros((vertex_count, 2))
    scores[0, 0] = scores[-1, 1] = 1
    endpoints = np.c_[np.arange(vertex_count - 1), np.arange(1, vertex_count)]
    return Case(endpoints, np.ones(vertex_count - 1), scores)


def create_random_entries(seed, labels):
    """Create `{vertex: {label: score}}` for 200 of 300 vertices, with many tied scores."""
    rng, scores = random.Random(seed), [1, 1, 2, 0.37]
    return {
        f"v{i}": {label: rng.choice(scores) for label in rng.sample(labels, rng.randint(1, 4))}
        for i in rng.sample(range(300), 200)
    }
