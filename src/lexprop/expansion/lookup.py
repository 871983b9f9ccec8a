"""Query a saved result for vertices, for words, and for out-of-vocabulary words."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from lexprop.core.arrow import from_strings, match_names
from lexprop.core.encoding import encode_tuples
from lexprop.core.lexicon import Lexicon
from lexprop.core.result import Cut, LabelScoreMap, Result, prune_result, select_entries
from lexprop.core.sparse import build_membership_matrix
from lexprop.expansion.pooling import average_by_word, drop_small_scores
from lexprop.formats.atomic import StrPath
from lexprop.formats.result_file import (
    iter_result_chunks,
    read_cut,
    read_result,
    read_result_settings,
)
from lexprop.text.word_features import OrthographicFeatures

_MAX_SUFFIX_LENGTH = 5
_PSEUDOCOUNT = 2.0  # the weight, in words, of the previous back-off level's estimate
_CASE_PSEUDOCOUNT = 0.25  # smaller, since a word in another case is nearly the same word


class Answer(NamedTuple):
    """One match of a query."""

    query: str
    name: str  # the query, a trigram's centre, or the query with a part of speech
    source: str  # `vertex`, `word` (a mean over its trigrams), `spelling` or `unknown`
    labels: LabelScoreMap  # empty for a vertex that is unreached or zeroed

    def to_json(self) -> dict[str, Any]:
        """Return the form that `lookup --json` prints."""
        return dict(zip(("query", "name", "source", "labels"), self, strict=True))


def lookup(result: StrPath, queries: str | Sequence[str]) -> list[Answer]:
    """Return the labels of words or other vertices, pruned by the result's own cut.

    Parameters
    ----------
    result
        The path of a result file.
    queries
        One name or several. If the graph was built from text, they need not occur in it.

    Returns
    -------
    list[Answer]
        One or more for each query, in order, with `query`, `name`, `source` and `labels`.

    Raises
    ------
    InputError
        If `result` is not a result file.
    """
    queries = [queries] if isinstance(queries, str) else queries
    settings, cut = read_result_settings(result), read_cut(result)
    builder = settings.get("graph", {}).get("builder")
    # Words fit in memory. Trigrams are streamed, and a second time only if they must be pooled.
    words = read_result(result) if settings.get("unit") == "word" else None
    chunks = [words] if words else iter_result_chunks(result)
    answers = _find_vertices(chunks, cut, queries, match_lemmas=builder == "frames")
    missing = [query for query in queries if query not in answers]
    if missing and builder == "trigrams":
        pruned = (prune_result(chunk, cut) for chunk in iter_result_chunks(result))
        lexicon = prune_result(words, cut) if words else average_by_word(pruned)
        answers |= _find_words(lexicon, missing)
    return [answer for q in queries for answer in answers.get(q, [Answer(q, q, "unknown", {})])]


def _find_vertices(
    chunks: Iterable[Result], cut: Cut, queries: Sequence[str], match_lemmas: bool
) -> dict[str, list[Answer]]:
    """Match vertex names. With `match_lemmas`, `bank` also matches `bank.n` and `bank.v`."""
    requested = from_strings(queries)
    answers: dict[str, list[Answer]] = {}
    for chunk in chunks:
        lemmas = [pc.replace_substring_regex(chunk.names, r"\.[^.]*$", "")] if match_lemmas else []
        for rows, indices in (match_names(keys, requested) for keys in [chunk.names, *lemmas]):
            entries = select_entries(chunk, rows, cut).items()
            for query, (name, labels) in zip((queries[i] for i in indices), entries, strict=True):
                answers.setdefault(query, []).append(Answer(query, name, "vertex", labels))
    return answers


def _find_words(lexicon: Lexicon, queries: list[str]) -> dict[str, list[Answer]]:
    """Match words, or else predict their labels. A trigram gets the answer for its centre."""
    centres = {q: words[1] if len(words := q.split()) == 3 else "_".join(words) for q in queries}
    names = from_strings(set(centres.values()) - {""})
    known = lexicon.select_rows(match_names(lexicon.names, names)[0])
    entries = known.to_dict()
    matches = {word: ("word", entries.get(word, {})) for word in known}
    if len(matches) < len(names) and lexicon.scores.nnz:
        predicted = predict_by_backoff(names, lexicon.drop_empty_rows()).to_dict()
        matches = {word: ("spelling", labels) for word, labels in predicted.items()} | matches
    return {q: [Answer(q, word, *matches[word])] for q, word in centres.items() if word in matches}


def predict_by_backoff(words: pa.LargeStringArray, known: Lexicon) -> Lexicon:
    """Interpolate the means of `known` words with the same shape, suffixes and lower-case form."""
    orthography = OrthographicFeatures(pa.concat_arrays([known.names, words]))
    suffixes = map(orthography.encode_suffixes, range(1, _MAX_SUFFIX_LENGTH + 1))
    classes = [orthography.shape_ids, *(encode_tuples(orthography.shape_ids, s) for s in suffixes)]
    levels = [(ids, _PSEUDOCOUNT) for ids in classes]
    levels.append((orthography.folded_ids, _CASE_PSEUDOCOUNT))
    estimate, known_count = np.tile(known.scores.mean(axis=0), (len(words), 1)), len(known.names)
    for ids, pseudocount in levels:
        same_class = build_membership_matrix(ids[:known_count], ids.max() + 1)[ids[known_count:]]
        sums = (same_class @ known.scores).toarray() + pseudocount * estimate
        estimate = sums / (same_class.sum(axis=1)[:, None] + pseudocount)
    return Lexicon(words, known.labels, drop_small_scores(csr_array(estimate)))
