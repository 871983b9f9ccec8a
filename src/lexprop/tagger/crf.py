"""A conditional random field p_θ on one rank's sentences, and the fitting of its weights θ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexprop.parallel.world import World
from lexprop.progress import report_progress
from lexprop.tagger.chain import ChainInference, Factors, Marginals
from lexprop.tagger.design import DesignMatrix, FeatureBlock, select_tokens
from lexprop.tagger.lbfgs import minimise_lbfgs
from lexprop.tagger.settings import TaggerSettings

_FORBIDDEN_SCORE = np.float32(-100)
# Added to each feature's count in the preconditioner. With larger steps, rare features would
# overfit their few tokens before the frequent features had been fitted.
_PSEUDOCOUNT = 500


@dataclass(frozen=True, repr=False)
class CrfState:
    """θ, and p_θ on this rank's sentences."""

    weights: np.ndarray  # flat
    factors: Factors
    marginals: Marginals


type Target = Callable[[CrfState], tuple[Marginals, float]]  # the distribution to fit, its entropy


class Crf:
    """The sentences are partitioned across ranks by token count, and θ is replicated.

    θ has a column for each tag, and a row for each feature, for each previous tag and, in second
    order, for each pair of previous tags. `starts` has the sentences' token offsets.
    """

    def __init__(
        self,
        blocks: Sequence[FeatureBlock],
        starts: np.ndarray,
        tag_count: int,
        settings: TaggerSettings,
        world: World,
    ) -> None:
        self.tag_count, self.world = tag_count, world
        self._order, self._sigma = settings.order, settings.sigma
        local_range = world.get_local_range(starts[-1])
        first, last = np.searchsorted(starts, [local_range.start, local_range.stop])
        self.local_tokens = slice(starts[first], starts[last])
        self._design = DesignMatrix([select_tokens(block, self.local_tokens) for block in blocks])
        self.inference = ChainInference(starts[first : last + 1] - starts[first], world)
        self._history_counts = [tag_count**length for length in range(1, self._order + 1)]
        self.weight_count = (self._design.feature_count + sum(self._history_counts)) * tag_count

    def sum_over_ranks(self, value: float) -> float:
        return sum(self.world.allgather(value))

    def gather_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return every token's row, given the rows of this rank's tokens."""
        return rows if self.world.size == 1 else np.concatenate(self.world.allgather(rows))

    def compute_state(self, weights: np.ndarray | None = None) -> CrfState:
        """Run inference with `weights`, which are zero by default."""
        weights = np.zeros(self.weight_count, np.float32) if weights is None else weights
        feature_weights, transitions = split_weights(weights, self.tag_count, self._order)
        factors = Factors(self._design.multiply(feature_weights), transitions)
        return CrfState(weights, factors, self.inference.compute_marginals(factors))

    def predict_marginals(self, weights: np.ndarray) -> np.ndarray:
        """Return the tag marginals of all ranks' tokens."""
        return self.gather_rows(self.compute_state(weights).marginals.tags)

    def compute_loss(self, state: CrfState, target: Marginals) -> float:
        """Return the regularised cross-entropy −E_target[ln p_θ] + ‖θ‖²/2σ², over all ranks."""
        rows = state.weights.reshape(-1, self.tag_count)
        squares = np.einsum("fk,fk->f", rows, rows).sum(dtype=np.float64) * (self.world.rank == 0)
        cross_entropy = state.marginals.log_z - target.compute_expected_score(state.factors)
        return self.sum_over_ranks(cross_entropy + float(squares) / (2 * self._sigma**2))

    def compute_gradient(self, state: CrfState, target: Marginals) -> np.ndarray:
        """Return the gradient of `compute_loss` with respect to θ."""
        feature_rows = self._design.multiply_transposed(state.marginals.tags - target.tags)
        residuals = state.marginals.transitions - target.transitions
        rows = [residuals[:, 0]] if self._order == 1 else [residuals.sum(axis=0), *residuals]
        local = np.vstack([*feature_rows, *rows], dtype=np.float32).ravel()
        return self.world.allreduce_sum(local) + state.weights / np.float32(self._sigma**2)

    @cached_property
    def _preconditioner(self) -> np.ndarray:
        """The inverse of each weight's feature count. The counts span five orders of magnitude."""
        token_count = self.local_tokens.stop - self.local_tokens.start
        uniform_counts = [np.full(count, token_count / count) for count in self._history_counts]
        counts = np.concatenate([*self._design.compute_gram_diagonal(), *uniform_counts])
        diagonal = self.world.allreduce_sum(counts) + _PSEUDOCOUNT + self._sigma**-2
        return np.repeat(1 / diagonal, self.tag_count).astype(np.float32)

    def fit(self, start: CrfState, target: Target, max_iter: int, tol: float = 0.0) -> CrfState:
        """Minimise Σ KL(target‖p_θ) + ‖θ‖²/2σ² by L-BFGS."""
        cached = start

        def get_state(weights: np.ndarray) -> CrfState:
            nonlocal cached
            cached = cached if weights is cached.weights else self.compute_state(weights)
            return cached

        def evaluate_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            marginals, entropy = target(state := get_state(weights))
            value = self.compute_loss(state, marginals) - entropy
            return value, self.compute_gradient(state, marginals)

        problem = evaluate_loss, start.weights, self._preconditioner
        return get_state(minimise_lbfgs(*problem, max_iter=max_iter, tol=tol, world=self.world))

    def fit_tags(self, tag_ids: np.ndarray, max_iter: int, tol: float = 0.0) -> np.ndarray:
        """Return the weights that fit `tag_ids`, starting from zero."""
        target = self.create_target(tag_ids)
        with report_progress("fitting the CRF") as advance:

            def get_target(state: CrfState) -> tuple[Marginals, float]:
                advance()
                return target(state)

            return self.fit(self.compute_state(), get_target, max_iter, tol).weights

    def create_target(self, tag_ids: np.ndarray) -> Target:
        """Return p_θ conditioned on `tag_ids`. A token whose id is -1 is marginalised out."""

        def condition_on_tags(state: CrfState) -> tuple[Marginals, float]:
            scores = clamp_scores(state.factors.scores.copy(), tag_ids[self.local_tokens])
            factors = state.factors._replace(scores=scores)
            marginals = self.inference.compute_marginals(factors)
            return marginals, self.sum_over_ranks(marginals.compute_entropy(factors))

        if tag_ids.min() < 0:
            return condition_on_tags
        observed = condition_on_tags(self.compute_state())
        return lambda _: observed


def split_weights(weights: np.ndarray, tag_count: int, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the (features, tags) weight matrix and the transition scores."""
    rows = weights.reshape(-1, tag_count)
    if order == 1:
        return rows[:-tag_count], rows[-tag_count:, None]
    features, pairs, triples = np.split(rows, [-tag_count - tag_count**2, -(tag_count**2)])
    return features, pairs + triples.reshape(tag_count, tag_count, tag_count)


def clamp_scores(scores: np.ndarray, tag_ids: np.ndarray) -> np.ndarray:
    """Modify and return `scores`, so that a token whose tag id is not -1 can only have that tag."""
    tokens = np.flatnonzero(tag_ids >= 0)
    scores[tokens] = _FORBIDDEN_SCORE
    scores[tokens, tag_ids[tokens]] = 0
    return scores
