import pytest

from lexprop.frames.annotations import frame_counts, normalise_target


@pytest.mark.parametrize(
    ("lexical_unit", "expected"),
    [("take_(time).v", "take.v"), (" Prime Minister.n", "prime minister.n")],
)
def test_normalise_target_removes_qualifier_and_case(lexical_unit, expected):
    assert normalise_target(lexical_unit) == expected


def test_frame_counts_sums_documents_and_exemplars(corpora):
    assert frame_counts(corpora.training)["run.v"] == {"Managing": 5, "Walking": 4}
