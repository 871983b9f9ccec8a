"""Matching a prior to the graph and to the seeds' labels."""

import pytest
from reference import create_random_case

from lexprop import InputError, Lexicon, propagate


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"v0001": {"other": 1}}, "labels that no seed has: 'other'"),
        ({"absent": {"y00": 1}}, "prior names no vertex"),
    ],
)
def test_prior_with_unknown_labels_or_no_vertices_raises(prior, message):
    case = create_random_case(0)
    with pytest.raises(InputError, match=message):
        propagate(case.graph, case.seeds, prior=Lexicon.from_dict(prior))
