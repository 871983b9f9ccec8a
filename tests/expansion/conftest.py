from pathlib import Path

import pytest

from lexprop import expand, read_corpus, read_lexicon

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture(scope="session")
def word_result(tmp_path_factory):
    """The path of the result of `expand` on the example text and word seeds."""
    path = tmp_path_factory.mktemp("expand") / "words.h5"
    expand(read_corpus(DATA / "text.txt"), read_lexicon(DATA / "seeds.tsv")).save(path)
    return path
