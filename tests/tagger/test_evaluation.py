"""The comparison of tagged files with gold files."""

import pytest

from lexprop import InputError
from lexprop.tagger.evaluation import evaluate_tagged_file


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x/A y/B\nw/A\n", r"tagged.txt, line 2: the token is 'w', but .* has 'z' at line 2"),
        ("x/A y/B\n", r"gold.txt, line 2: .*tagged.txt ends before this token"),
    ],
    ids=["different", "truncated"],
)
def test_evaluate_file_with_mismatched_tokens_names_line(write_file, content, message):
    with pytest.raises(InputError, match=message):
        evaluate_tagged_file(
            write_file("tagged.txt", content), write_file("gold.txt", "x/A y/B\nz/A\n")
        )
