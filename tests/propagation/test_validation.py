"""Held-out seeds and their scores."""

import numpy as np
import pytest
from reference import create_planted_case

from lexprop import Lexicon, Settings, evaluate, propagate, tune, tune_grid
from lexprop.propagation.trial import CurvePoint
from lexprop.propagation.validation import FOLD_COUNT, compute_precision_curve, split_seeds


@pytest.fixture
def seeds():
    return create_planted_case(0)[0].seeds


def test_split_seeds_holds_out_each_seed_once(seeds):
    held_out = [name for fold in range(FOLD_COUNT) for name in split_seeds(seeds, fold)[1]]
    assert sorted(held_out) == sorted(seeds)


def test_split_seeds_trains_on_all_other_seeds(seeds):
    training, held_out = split_seeds(seeds, 2)
    expected = {name: row for name, row in seeds.to_dict().items() if name not in held_out}
    assert training.to_dict() == expected


def test_split_seeds_is_invariant_to_row_order(seeds):
    reversed_seeds = Lexicon.from_dict(dict(reversed(seeds.to_dict().items())))
    assert split_seeds(reversed_seeds, 2)[1].to_dict() == split_seeds(seeds, 2)[1].to_dict()


def test_validation_with_shuffled_labels_scores_near_random():
    case, gold = create_planted_case(0)
    assert tune(case.graph, case.seeds).winner.accuracy > 0.9
    case.seed_scores = np.random.default_rng(0).permutation(gold) * case.is_seed[:, None]
    # A random label scores 0.25. Held-out labels that leaked into the solve would score 1.
    assert tune(case.graph, case.seeds).winner.accuracy < 0.45


def test_validation_on_development_set_matches_scores_of_solve():
    (case, gold), settings = create_planted_case(1), Settings(mu=0.05, lam=1e-3)
    (trial,) = tune_grid(case.graph, case.seeds, settings, development=case.build_lexicon(gold))
    lexicon = propagate(case.graph, case.seeds, settings).lexicon()
    scores = evaluate(lexicon, case.build_lexicon(gold * ~case.is_seed[:, None]))
    assert trial.held_out == 520  # the development set's 80 seeds are excluded
    assert trial.prauc == pytest.approx(scores.prauc, abs=1e-4)
    assert trial.accuracy == pytest.approx(scores.accuracy, abs=1e-4)


def test_precision_curve_matches_hand_computed_points():
    lexicon = Lexicon.from_dict({"a": {"X": 0.75, "Y": 0.25}, "b": {"X": 0.5, "Z": 0.5}, "c": {}})
    gold = Lexicon.from_dict({"a": {"X": 1}, "b": {"Y": 1}, "c": {"X": 1}})
    curve = compute_precision_curve(lexicon, gold)
    assert curve[25] == CurvePoint(0.25, 0.25, 0.6667)
    assert curve[26] == CurvePoint(0.26, 0.3333, 0.6667)
    assert curve[51:] == tuple(CurvePoint(percent / 100, 1.0, 0.3333) for percent in range(51, 76))
