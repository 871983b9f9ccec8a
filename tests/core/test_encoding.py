"""String encoding, against a dict and `sorted`."""

from random import Random

import pytest

from lexprop.core import encoding
from lexprop.core.arrow import from_strings


@pytest.fixture(params=[False, True], ids=["real hashes", "colliding hashes"])
def columns(request, monkeypatch):
    """Columns of strings with long common prefixes, NUL bytes and empty strings."""
    if request.param:  # so that only the comparison of bytes distinguishes strings
        monkeypatch.setattr(encoding, "compute_hashes", lambda _, hashes: hashes.fill(7))
    rng = Random(0)

    def create_string():
        stem = "".join(rng.choices("ab\0é", k=rng.randint(0, 2)))
        return "x" * rng.randrange(18) + stem + "y" * rng.choice([0, 0, 9])

    return [[create_string() for _ in range(size)] for size in (1, 0, 3, 500, 40, 900)] + [[""]]


def test_string_index_assigns_ids_in_order_of_appearance(columns):
    index, expected = encoding.StringIndex(), {}
    for strings in columns:
        ids = index.encode(from_strings(["skipped", *strings])[1:])
        assert ids.tolist() == [expected.setdefault(string, len(expected)) for string in strings]
    assert index.keys.to_pylist() == list(expected)


def test_encode_strings_in_chunks_assigns_ids_in_sorted_order(columns, monkeypatch):
    monkeypatch.setattr(encoding, "_CHUNK_SIZE", 64)
    strings = [string for column in columns for string in column]
    ids, keys = encoding.encode_strings(*map(from_strings, columns))
    assert keys.to_pylist() == sorted(set(strings))
    assert keys.take(ids).to_pylist() == strings


def test_encode_strings_of_empty_column_is_empty():
    assert list(map(len, encoding.encode_strings(from_strings([])))) == [0, 0]
