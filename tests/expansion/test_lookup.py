import json

import pytest

from lexprop import Lexicon, lookup, read_lexicon
from lexprop.core.arrow import from_strings
from lexprop.expansion.lookup import Answer, predict_by_backoff


def test_lookup_answers_known_word_unknown_word_and_trigram(cli, word_result):
    output = cli("lookup", word_result, "river", "galloped", "the old mill", "--json").out
    river, galloped, trigram = json.loads(output)["answers"]
    assert river["labels"] == pytest.approx(read_lexicon(word_result)["river"])
    assert galloped["source"] == "spelling"
    assert next(iter(galloped["labels"])) == "VERB"
    assert trigram["name"] == "old"
    assert trigram["source"] == "word"


def test_lookup_of_unknown_word_prints_its_source(cli, word_result):
    assert "from its spelling" in cli("lookup", word_result, "galloped").out


def test_lookup_escapes_control_characters(cli, word_result):
    assert "\x1b" not in cli("lookup", word_result, "a\x1b[2J", "caf\udce9", "", " ").out


def test_lookup_treats_string_as_one_query(word_result):
    assert lookup(word_result, "river") == lookup(word_result, ["river"])


def test_answer_to_json_has_released_keys():
    expected = {"query": "bank", "name": "bank.n", "source": "vertex", "labels": {"N": 1.0}}
    assert Answer("bank", "bank.n", "vertex", {"N": 1.0}).to_json() == expected


def test_backoff_predicts_from_shape_and_suffix():
    known = {"Anna": "NAME", "Tom": "NAME", "walked": "V", "talked": "V", "12": "NUM", "9": "NUM"}
    lexicon = predict_by_backoff(from_strings(["Zoë", "stalked", "345"]), Lexicon.from_dict(known))
    assert [next(iter(row)) for row in lexicon.to_dict().values()] == ["NAME", "V", "NUM"]
