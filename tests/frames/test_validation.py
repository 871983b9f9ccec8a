import pytest

from lexprop import Cut, Settings, World
from lexprop.core.result import prune_result
from lexprop.frames.validation import (
    FOLD_COUNT,
    CreditScorer,
    Hyperparameters,
    build_fold,
    hold_out_targets,
)


def test_hold_out_targets_puts_each_target_in_one_fold(corpora):
    folds = [hold_out_targets(corpora.training, index)[1] for index in range(FOLD_COUNT)]
    held_out = [annotation.target for fold in folds for annotation in fold]
    assert sorted(held_out) == sorted({annotation.target for annotation in corpora.training})


def test_build_fold_removes_held_out_targets_from_seeds(corpora):
    scores = build_fold(corpora, 0, None, World()).context_scores
    assert not scores.is_seen.any()
    assert set(scores.targets).isdisjoint(scores.counts)


@pytest.mark.parametrize("extra_entry_count", [0, 5, 12])
def test_resolve_cut_leaves_requested_entry_count(result, extra_entry_count):
    max_entries = result.seeds.nnz + extra_entry_count
    cut = Hyperparameters(Settings(), Cut(top=1), max_entries).resolve_cut(result)
    assert max_entries - 2 <= prune_result(result, cut).scores.nnz <= max_entries


def test_partial_credit_decays_with_path_length(corpora):
    pairs = [("Buying", "Buying"), ("Buying", "Trade"), ("Selling", "Buying"), ("Food", "Buying")]
    pairs += [("Walking", "Managing"), ("Walking", "Walking")]
    exact, partial = CreditScorer(corpora.relations)(*zip(*pairs, strict=True))
    assert exact.tolist() == [1, 0, 0, 0, 0, 1]
    assert partial == pytest.approx([1, 0.8, 0.64, 0, 0, 1])
