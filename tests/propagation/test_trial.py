from dataclasses import replace

from lexprop.propagation.trial import Trial, select_best_trial


def test_select_best_trial_among_ties_prefers_smallest_lexicon():
    most_accurate = Trial("ugf-l1", {"mu": 1, "lam": 1}, 0.9, 0.9, 8.0, 100, ())
    tied = replace(most_accurate, prauc=0.899, entries_per_vertex=3.0)
    worse = replace(most_accurate, prauc=0.88, entries_per_vertex=1.0)
    assert select_best_trial([most_accurate, tied, worse]) is tied
