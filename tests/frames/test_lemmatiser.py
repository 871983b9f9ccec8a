import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They were [baking] it", "bake.v"),
        ("Two [bakeries] shut", "bakery.n"),
        ("She [fried] it", "fry.v"),
        ("He [bought] it", "buy.v"),
        ("I am [gladder] now", "glad.a"),
        ("[Picks up] the pie", "pick up.v"),
        ("Some [guest houses]", "guest house.n"),
    ],
)
def test_lemmatiser_maps_inflected_form_to_target(identifier, text, expected):
    [(annotation, _)] = identifier.identify(text)
    assert annotation.target == expected
