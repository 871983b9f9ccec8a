"""Compare predicted tags with gold tags."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexprop.core.corpus import Corpus
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.corpus import CorpusFile, read_corpus_file

_MAX_CONFUSIONS, _MAX_EXAMPLES = 10, 3


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    token_count: int
    examples: list[str]  # the most frequent words with this confusion

    def to_json(self) -> dict[str, Any]:
        tags = {"gold": self.gold, "tagged": self.predicted}
        return tags | {"tokens": self.token_count, "examples": self.examples}


@dataclass(frozen=True)
class Evaluation:
    """Over the tokens that have a gold tag. Error rates are in per cent, or None for no tokens."""

    token_count: int
    error: float | None
    confusions: list[Confusion]  # most frequent first
    known_count: int | None = None
    known_error: float | None = None
    unknown_count: int | None = None
    unknown_error: float | None = None

    def to_json(self) -> dict[str, Any]:
        overall = {"tokens": self.token_count, "error": self.error}
        known = {"known_tokens": self.known_count, "known_error": self.known_error}
        unknown = {"unknown_tokens": self.unknown_count, "unknown_error": self.unknown_error}
        return overall | known | unknown | {"confusions": [c.to_json() for c in self.confusions]}


def evaluate_tags(tags: pa.Array, gold: Corpus, known: pa.Array | None = None) -> Evaluation:
    """Compute the token error rate and the most frequent confusions.

    Parameters
    ----------
    tags, gold
        One predicted tag for each token, and the corpus with the gold tags.
    known
        The words that were labelled in training, for separate error rates on them and on the rest.

    Returns
    -------
    Evaluation
        With `error`, `known_error` and `unknown_error` in per cent, and `confusions`.

    Raises
    ------
    InputError
        If `gold` has no tags, or its token count differs from the length of `tags`.
    """
    if gold.tags is None or len(tags) != len(gold.forms):
        raise InputError("the gold corpus needs tags, and as many tokens as were tagged")
    table = pa.table({"word": gold.forms, "gold": gold.tags, "tag": tags.fill_null("_")})
    table = table.drop_null()
    is_error = pc.not_equal(table["gold"], table["tag"]).to_numpy()
    overall = *_count_errors(is_error), _find_confusions(table.filter(is_error))
    if known is None:
        return Evaluation(*overall)
    is_known = pc.is_in(table["word"], known).to_numpy()
    by_subset = *_count_errors(is_error[is_known]), *_count_errors(is_error[~is_known])
    return Evaluation(*(overall + by_subset))


def _count_errors(is_error: np.ndarray) -> tuple[int, float | None]:
    """Return the token count and the error rate."""
    return len(is_error), 100 * float(is_error.mean()) if len(is_error) else None


def _find_confusions(errors: pa.Table) -> list[Confusion]:
    word_counts = defaultdict[tuple[str, str], Counter[str]](Counter)
    for word, gold, predicted in zip(*errors.to_pydict().values(), strict=True):
        word_counts[gold, predicted][word] += 1
    confusions = [
        Confusion(*pair, counts.total(), [word for word, _ in counts.most_common(_MAX_EXAMPLES)])
        for pair, counts in word_counts.items()
    ]
    return sorted(confusions, key=lambda confusion: -confusion.token_count)[:_MAX_CONFUSIONS]


def evaluate_tagged_file(
    path: StrPath, gold_path: StrPath, known: pa.Array | None = None, column: str = "upos"
) -> Evaluation:
    """Apply `evaluate_tags` to two files, which must have the same tokens."""
    tagged, gold = read_corpus_file(path, column), read_corpus_file(gold_path, column)
    shorter, longer = sorted([tagged, gold], key=lambda file: len(file.corpus.forms))
    count = len(shorter.corpus.forms)
    token = pc.index(pc.equal(shorter.corpus.forms, longer.corpus.forms[:count]), False).as_py()
    if token >= 0:
        actual, expected = (file.corpus.forms[token].as_py() for file in (tagged, gold))
        line, gold_line = (_get_line_number(file, token) for file in (tagged, gold))
        cause = f"the token is {actual!r}, but {gold_path} has {expected!r} at line {gold_line}"
        raise InputError.at(path, line, cause)
    if len(longer.corpus.forms) > count:
        cause = f"{shorter.path} ends before this token"
        raise InputError.at(longer.path, _get_line_number(longer, count), cause)
    return evaluate_tags(tagged.corpus.tags, gold.corpus, known)


def _get_line_number(file: CorpusFile, token: int) -> int | None:
    return None if file.line_of_token is None else int(file.line_of_token[token]) + 1
