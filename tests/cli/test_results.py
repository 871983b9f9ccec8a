import json

import pytest


@pytest.fixture
def evaluate_command(write_file):
    lexicon = "a\tX\t5\na\tY\t3\na\tZ\t2\nb\tY\t1\nb\tX\t1\nc\tW\t1\nd\tZ\t1\nd\tY\t2\n"
    gold = "a\tY\na\tZ\nb\tX\nc\tX\nd\tY\ne\tY\n"
    return "evaluate", write_file("lexicon.tsv", lexicon), write_file("gold.tsv", gold)


def test_evaluate_json_has_ranked_and_per_label_scores(cli, evaluate_command):
    scores = json.loads(cli(*evaluate_command, "--at", 1, 2, 9, "--json").out)
    assert scores["mrr"] == pytest.approx((1 / 2 + 1 / 2 + 0 + 1 + 0) / 5)  # b's tie goes to Y
    assert scores["precision_at"] == pytest.approx({"1": 1 / 5, "2": 3 / 10, "9": 4 / 45})
    expected = {"precision": 1 / 2, "recall": 1 / 3, "f1": 0.4, "vertices": 3}
    assert scores["per_label"]["Y"] == pytest.approx(expected)
    assert list(scores["per_label"]) == [*"WXYZ"]


def test_evaluate_per_label_prints_row(cli, evaluate_command):
    assert "0.5000  0.3333  0.4000         3  Y" in cli(*evaluate_command, "--per-label").out
