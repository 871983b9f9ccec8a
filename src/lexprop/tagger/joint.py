"""The joint objective J, its regulariser R, and its alternating minimisation in q and θ.

    J(q, θ) = R(q) + Σ_sentences KL(q‖p_θ) + ‖θ‖²/2σ²

q clamps labelled tokens to their tags, so a labelled sentence's KL is its negative log-likelihood.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lexprop.core.graph import Graph
from lexprop.objective.models import PENALISED_MODELS
from lexprop.solvers import layout
from lexprop.tagger.chain import Factors, Marginals
from lexprop.tagger.crf import Crf, clamp_scores
from lexprop.tagger.design import convert_to_csr32, multiply_sparse
from lexprop.tagger.features import TrainingText
from lexprop.tagger.settings import REGULARISERS, TaggerSettings
from lexprop_kernels.objective.rows import Objective, compute_gradient

type Regulariser = Callable[[np.ndarray], tuple[float, np.ndarray]]  # see `train_tagger`

_ROWS_PER_TASK = 16_384
_BALANCE_WEIGHT = 6.0
_EPSILON = np.float32(1e-6)  # added to every mean, since the entropy's derivative at 0 is infinite
_INITIAL_STEP_SIZE, _STEP_GROWTH_FACTOR, _MAX_BACKTRACKS = 0.2, 1.25, 10


def create_graph_regulariser(
    graph: Graph, averaging: csr_array, settings: TaggerSettings, crf: Crf
) -> Regulariser:
    """Return λ Σ_edges w_ab δ(m_a, m_b), with the solver's δ and m = `averaging` @ marginals."""
    averaging, transposed = convert_to_csr32(averaging), convert_to_csr32(averaging.T)
    model, tag_count = PENALISED_MODELS[REGULARISERS[settings.regulariser]], crf.tag_count
    dtype: type = np.float32
    objective = Objective(
        divergence=model.divergence,
        parameterisation=model.divergence.parameterisation,
        penalty=model.penalty,
        is_simplex=False,
        edge_scale=dtype(settings.lam),
        lam=dtype(0),
        max_mass=dtype(1),
        label_count=tag_count,
        indptr=graph.indptr,
        indices=graph.indices,
        weights=graph.weights.astype(dtype, copy=False),
        fidelity_weights=np.zeros(graph.vertex_count, dtype),
        target_indptr=np.zeros(graph.vertex_count + 1, np.int64),
        target_labels=np.zeros(0, np.int32),
        target_scores=np.zeros(0, dtype),
        lane_mask=layout.create_lane_mask(tag_count, dtype),
        blocks=layout.get_block_starts(tag_count),
        vector_prototype=(dtype(0),) * layout.get_lane_count(tag_count),
    )
    shape = graph.vertex_count, layout.get_padded_width(tag_count)
    means, gradient = (layout.allocate_aligned(*shape, dtype) for _ in range(2))
    means[:] = _EPSILON
    local_rows = np.array(crf.world.get_local_range(graph.vertex_count), np.int64)
    tasks = np.split(local_rows, range(_ROWS_PER_TASK, len(local_rows), _ROWS_PER_TASK))

    def run_task(rows: np.ndarray) -> float:
        scratch = layout.allocate_scratch(objective)
        return compute_gradient(objective, means, gradient, rows, scratch)

    def evaluate_regulariser(marginals: np.ndarray) -> tuple[float, np.ndarray]:
        np.add(multiply_sparse(averaging, marginals), _EPSILON, out=means[:, :tag_count])
        value = crf.sum_over_ranks(sum(crf.world.map(run_task, tasks)))
        global_gradient = crf.world.allreduce_sum(gradient[:, :tag_count].copy())
        return value, multiply_sparse(transposed, global_gradient)

    return evaluate_regulariser


def add_sharpness_term(base: Regulariser, sharpness: float, proportions: np.ndarray) -> Regulariser:
    """Add the marginals' Gini impurity, and the KL divergence of their mean from `proportions`."""

    # Smoothing alone raises q's entropy each round, and gives uncertain tokens the majority tag.
    def evaluate_regulariser(marginals: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = base(marginals)
        impurity = (1 - np.einsum("tk,tk->t", marginals, marginals)).sum(dtype=np.float64)
        counts = np.einsum("tk->k", marginals, dtype=np.float64) + _EPSILON
        log_ratios = np.log(counts / (len(marginals) * proportions))
        gradient += (sharpness * _BALANCE_WEIGHT * (log_ratios + 1)).astype(np.float32)
        gradient -= np.float32(2 * sharpness) * marginals
        return value + sharpness * (impurity + _BALANCE_WEIGHT * counts @ log_ratios), gradient

    return evaluate_regulariser


def create_regulariser(
    text: TrainingText, graph: Graph, settings: TaggerSettings, crf: Crf, weights: np.ndarray
) -> Regulariser:
    """Return the R that `settings` describe. `weights` are the supervised CRF's."""
    smoothing = create_graph_regulariser(graph, text.trigrams.occurrence_matrix, settings, crf)
    if not settings.sharpness:
        return smoothing
    # The labelled tokens' tag proportions are noisy, and the CRF's are biased to frequent tags.
    predicted = crf.predict_marginals(weights).mean(axis=0, dtype=np.float64)
    counts = np.bincount(text.tag_ids[text.tag_ids >= 0])
    proportions = 0.7 * counts / counts.sum() + 0.3 * predicted
    return add_sharpness_term(smoothing, settings.sharpness, proportions)


@dataclass(frozen=True, repr=False)
class Posterior:
    """q on this rank's sentences."""

    factors: Factors
    marginals: Marginals
    gradient: np.ndarray  # of R, with respect to the tag marginals
    value: float  # R(q) minus q's entropy, over all ranks: the terms of J that are independent of θ


class JointModel:
    """Holds q and p_θ. No step increases J. `tag_ids` is -1 for an unlabelled token."""

    def __init__(
        self, crf: Crf, regulariser: Regulariser, tag_ids: np.ndarray, weights: np.ndarray
    ) -> None:
        self.crf, self._regulariser, self._tag_ids = crf, regulariser, tag_ids[crf.local_tokens]
        self.p, self.step_size = crf.compute_state(weights), _INITIAL_STEP_SIZE
        self.q = self.infer_posterior(self.p.factors._replace(scores=self.p.factors.scores.copy()))
        self.history = [self.compute_objective(self.q)]  # J at the start, and after each round

    def infer_posterior(self, factors: Factors) -> Posterior:
        """Return the q that has these factors, after clamping their scores in place."""
        clamp_scores(factors.scores, self._tag_ids)
        marginals = self.crf.inference.compute_marginals(factors)
        all_marginals = self.crf.gather_rows(marginals.tags)
        value, gradient = self._regulariser(all_marginals)
        if np.shape(gradient) != all_marginals.shape or not np.isfinite(value + np.sum(gradient)):
            expected = "a finite value, and a finite gradient in the shape of the marginals"
            raise ArithmeticError(f"a regulariser must return {expected}")
        local_value = value * (self.crf.world.rank == 0) - marginals.compute_entropy(factors)
        gradient = np.asarray(gradient[self.crf.local_tokens], np.float32)
        return Posterior(factors, marginals, gradient, self.crf.sum_over_ranks(float(local_value)))

    def compute_objective(self, q: Posterior) -> float:
        return q.value + self.crf.compute_loss(self.p, q.marginals)

    def run_e_step(self, step_count: int) -> None:
        """Take exponentiated-gradient steps in q's factors r, halving η until J decreases.

        Each step is r ← (1 − η) r + η (p_θ's factors − ∂R/∂marginals).
        """
        value = self.compute_objective(self.q)
        for _ in range(step_count):
            target = self.p.factors._replace(scores=self.p.factors.scores - self.q.gradient)
            for eta in self.step_size / 2 ** np.arange(_MAX_BACKTRACKS):
                pairs = zip(self.q.factors, target, strict=True)
                factors = Factors(*(r + np.float32(eta) * (t - r) for r, t in pairs))
                trial = self.infer_posterior(factors)
                if (trial_value := self.compute_objective(trial)) < value:
                    break
            else:
                return
            self.q, value = trial, trial_value
            self.step_size = min(1.0, _STEP_GROWTH_FACTOR * float(eta))

    def run_m_step(self, max_iter: int) -> None:
        """Fit θ to q by L-BFGS. This completes a round, so J is appended to `history`."""
        self.p = self.crf.fit(self.p, lambda _: (self.q.marginals, 0.0), max_iter)
        self.history.append(self.compute_objective(self.q))
