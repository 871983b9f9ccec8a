"""Das and Smith's experiment: how much a lexicon improves frame identification."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lexprop.core.lexicon import Lexicon
from lexprop.core.result import prune_result
from lexprop.errors import InputError, format_parameter
from lexprop.frames.corpora import Corpora
from lexprop.frames.settings import FrameSettings
from lexprop.frames.similarity import WordVectors
from lexprop.frames.validation import FOLD_COUNT, build_fold, tune_hyperparameters
from lexprop.parallel.world import World

_RESAMPLE_COUNT = 10_000


class Credits(NamedTuple):
    """A row of exact credit and a row of partial credit, for each of three sets of targets."""

    held_out: np.ndarray  # training targets that were removed from the seeds and the classifier
    unknown: np.ndarray  # test targets that have no training annotation
    all: np.ndarray  # all test targets

    def compute_percentages(self) -> dict[str, float | None]:
        return {key: 100 * float(row.mean()) if len(row) else None for key, row in self._get_rows()}

    def compute_p_values(self, baseline: Credits) -> dict[str, float | None]:
        pairs = zip(self._get_rows(), baseline._get_rows(), strict=True)
        return {key: bootstrap_p_value(a - b) if len(a) else None for (key, a), (_, b) in pairs}

    def _get_rows(self) -> list[tuple[str, np.ndarray]]:
        return [
            *zip(("hidden_exact", "hidden_partial"), self.held_out, strict=True),
            *zip(("unknown_exact", "unknown_partial"), self.unknown, strict=True),
            *zip(("all_exact", "all_partial"), self.all, strict=True),
        ]


def bootstrap_p_value(differences: np.ndarray) -> float:
    """Return the fraction of resamples of paired `differences` whose sum is not positive."""
    values, counts = np.unique(differences, return_counts=True)
    size, rng = len(differences), np.random.default_rng(0)
    resamples = rng.multinomial(size, counts / size, _RESAMPLE_COUNT)
    return (np.count_nonzero(resamples @ values <= 1e-9) + 1) / (_RESAMPLE_COUNT + 1)


class Evaluation(NamedTuple):
    settings: FrameSettings  # with every value set
    entry_count: int
    credits: Credits
    supervised: Credits  # of the same classifier with no lexicon

    def to_json(self) -> dict[str, Any]:
        settings, credits = self.settings, self.credits
        return {
            "model": settings.model,
            "mu": settings.mu,
            "lambda": settings.lam,
            "top": settings.top,
            "threshold": settings.threshold,
            "min_mass": settings.min_mass,
            "entries": self.entry_count,
            "targets": credits.all.shape[1],
            "unknown_targets": credits.unknown.shape[1],
            "hidden_targets": credits.held_out.shape[1],
            **credits.compute_percentages(),
            "supervised": self.supervised.compute_percentages(),
            "p_values": credits.compute_p_values(self.supervised),
        }


class FrameExperiment:
    """Evaluates any number of settings on the same graphs. Under MPI, every rank must call this.

    Parameters
    ----------
    corpora
        Must have test documents.
    folds
        How many of the training targets' seven folds to tune on. One other fold is reported.
    vectors, world
        As in `target_graph`.

    Raises
    ------
    InputError
        If `folds` is not from 1 to 6, a corpus is missing, or there are too few targets.
    """

    def __init__(
        self,
        corpora: Corpora,
        folds: int = 1,
        vectors: WordVectors | None = None,
        world: World | None = None,
    ) -> None:
        if not 1 <= folds < FOLD_COUNT:
            raise InputError(f"{format_parameter('folds', folds)} must be 1 to {FOLD_COUNT - 1}")
        corpora.check_installed("lin_thesaurus", "wordnet")
        self.world = world = world or World()
        if not world.run_on_root(lambda: len(corpora.test)):
            raise InputError("no test document has an annotated target")
        if world.run_on_root(lambda: len({a.target for a in corpora.training})) < FOLD_COUNT:
            raise InputError(f"holding out training targets needs at least {FOLD_COUNT} of them")
        get_fold = cache(lambda index: build_fold(corpora, index, vectors, world))
        self.held_out, self.test = get_fold(0), get_fold(None)
        self._get_tuning_folds = lambda: [get_fold(index) for index in range(1, 1 + folds)]

    def score_lexicons(self, held_out: Lexicon | None, test: Lexicon | None) -> Credits:
        """Score the two reported folds, each with its own lexicon or with none."""
        credit, is_seen = self.test.compute_credit(test), self.test.context_scores.is_seen
        return Credits(self.held_out.compute_credit(held_out), credit[:, ~is_seen], credit)

    def evaluate(self, settings: FrameSettings = FrameSettings()) -> Evaluation:
        """Tune the unset `settings`, then score the classifier with and without the lexicon."""
        best, lexicons = tune_hyperparameters(settings, self._get_tuning_folds, self.world), []
        for fold in self.held_out, self.test:
            result = fold.propagate_seeds(best.settings, self.world)
            cut = best.resolve_cut(result)
            lexicons.append(prune_result(result, cut))
            del result  # free it before the next solve
        settings = replace(settings, mu=best.settings.mu, lam=best.settings.lam, top=cut.top)
        settings = replace(settings, threshold=cut.threshold, min_mass=cut.min_mass)
        credits, supervised = self.score_lexicons(*lexicons), self.score_lexicons(None, None)
        return Evaluation(settings, lexicons[1].scores.nnz, credits, supervised)
