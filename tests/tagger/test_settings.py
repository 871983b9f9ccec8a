"""The validation and the stored form of `TaggerSettings`."""

from dataclasses import fields

import pytest

from lexprop import InputError, TaggerSettings


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "hmm"}, "method must be one of joint, crf, gp, gp-crf, not 'hmm'"),
        ({"order": 3}, "order must be one of 1, 2, not 3"),
        ({"sigma": 0}, "sigma must be a number above 0, not 0"),
        ({"lam": float("nan")}, "lam must be a number, 0 or more, not nan"),
    ],
)
def test_settings_with_invalid_value_raise(arguments, message):
    with pytest.raises(InputError, match=message):
        TaggerSettings(**arguments)


def test_stored_form_has_key_for_every_field():
    # A checkpoint could otherwise be resumed with another value of the missing field.
    assert len(TaggerSettings().to_json()) == len(fields(TaggerSettings))


def test_paper_settings_with_change_keep_other_constants():
    expected = TaggerSettings("joint", "paper", None, "laplacian", "cosine", 2, 100.0, 1.0, 0.0, 3)
    assert TaggerSettings.paper(rounds=3) == expected
