"""A `Lexicon` to and from its tables."""

import random
from collections import defaultdict

import numpy as np
import pytest
from reference import create_random_entries

from lexprop.core.lexicon import Lexicon
from lexprop.errors import InputError
from lexprop.formats.lexicon_file import iter_lexicon_chunks, read_lexicon
from lexprop.formats.lexicon_table import write_lexicon

LABELS = ("0, which sorts first", *"ABCDEF")


@pytest.fixture
def unsorted_table(write_file, small_lexicon_chunks):
    """A table with shuffled and repeated rows, and the sums that it represents."""
    rng, sums = random.Random(0), defaultdict(lambda: defaultdict(int))
    rows = [
        (f"v{rng.randrange(300)}", rng.choice(LABELS[1:]), rng.randint(1, 5)) for _ in range(999)
    ]
    rows.append(("v0", LABELS[0], 1))
    for vertex, label, score in rows:
        sums[vertex][label] += score
    return write_file("lexicon.tsv", "".join("{}\t{}\t{}\n".format(*row) for row in rows)), sums


def test_read_lexicon_with_unsorted_rows_sums_repeats(unsorted_table):
    path, expected = unsorted_table
    lexicon = read_lexicon(path)
    assert lexicon.to_dict() == expected
    assert lexicon.names.to_pylist() == list(expected)
    assert lexicon.labels == LABELS


def test_iter_lexicon_chunks_with_unsorted_rows_yields_each_vertex_once(unsorted_table):
    path, expected = unsorted_table
    chunks = list(iter_lexicon_chunks(path))
    assert {chunk.labels for chunk in chunks} == {LABELS}
    assert max(chunk.scores.nnz for chunk in chunks) < 200
    assert sum(len(chunk.names) for chunk in chunks) == len(expected)
    assert {name: row for chunk in chunks for name, row in chunk.to_dict().items()} == expected


def test_read_lexicon_with_zero_scores_drops_them_and_warns(write_file, caplog):
    lexicon = read_lexicon(write_file("seeds.csv", "Word,Tag,Count\na,X,0\nb,X,0\nb,Y,2\n"))
    assert lexicon.names.to_pylist() == ["b"]
    assert lexicon.labels == ("Y",)
    assert "2 of 3" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"), [("a,X,0\n", "every score is 0"), ("a,X,1e308\n" * 2, "too large")]
)
def test_read_lexicon_with_unusable_scores_raises(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_lexicon(write_file("seeds.csv", text))


def test_write_lexicon_prints_ten_digits_in_descending_order(tmp_path):
    rng = np.random.default_rng(0)
    boundaries = [1, 0.1, 1e-4, 1e-5, 0.99999999999, 120, 1e9, 9999999999.9, 1e10, 5e-324, 1e308]
    values = [*boundaries, *10 ** rng.uniform(-300, 300, 500), *rng.random(500), *[0.5] * 100]
    row = {f"y{y}": float(value) for y, value in enumerate(rng.permutation(values))}
    write_lexicon(path := tmp_path / "lexicon.tsv", Lexicon.from_dict({"v": row | {"zero": 0}}))
    header, *lines = (line.split("\t") for line in path.read_text().splitlines())
    assert header == ["vertex", "label", "score"]
    assert [label for _, label, _ in lines] == sorted(row, key=lambda label: -row[label])
    for _, label, score in lines:
        mantissa, _, exponent = f"{row[label]:.10g}".partition("e")
        assert score == (f"{mantissa}e{int(exponent)}" if exponent else mantissa)


@pytest.mark.parametrize("is_empty", [False, True])
@pytest.mark.parametrize("suffix", ["tsv", "csv", "csv.gz", "parquet"])
def test_write_lexicon_round_trips(tmp_path, suffix, is_empty, small_lexicon_chunks):
    punctuation = {"# a b": {"-LRB-": 0.25, ",": 0.75}, '"': {"''": 1}, "=1+1": {'"': 2}}
    entries = {} if is_empty else punctuation | create_random_entries(0, "ABCDE")
    write_lexicon(path := tmp_path / f"lexicon.{suffix}", Lexicon.from_dict(entries))
    assert read_lexicon(path).to_dict() == entries
