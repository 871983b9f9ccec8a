from lexprop import FrameIdentifier, Lexicon


def test_candidates_are_seen_frames_then_lexicon_then_all(corpora):
    lexicon = Lexicon.from_dict({"buy.v": {"Food": 1}, "blick.v": {"Food": 1, "Gladness": 1e-9}})
    results = FrameIdentifier.train(corpora, lexicon).identify("I [bought], [blicked], [zorped].")
    seen, listed, unlisted = (prediction for _, prediction in results)
    assert seen == ("Buying", 1, "seen")
    assert (listed.frame, listed.source) == ("Food", "lexicon")
    assert unlisted.source == "all"
    assert unlisted.probability < 0.9


def test_unlisted_target_backs_off_to_spelling_variants(identifier):
    text = "A [x|road-side tavern.n], a [x|grill.n] and a [x|goat cheeses.n]"
    predictions = [prediction for _, prediction in identifier.identify(text)]
    assert [prediction.frame for prediction in predictions] == ["Premises", "Cooking", "Food"]
    assert {prediction.source for prediction in predictions} == {"all"}
