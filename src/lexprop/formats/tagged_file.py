"""Write a corpus with new tags, as CoNLL-U."""

import gzip
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexprop.core.arrow import from_numpy, from_strings, take_rows, to_utf8
from lexprop.core.corpus import Corpus
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath, replace_atomically
from lexprop.formats.corpus import TAG_FIELDS, CorpusFile

_COLUMN_COUNT = 10
_TAB, _NEWLINE, _EMPTY, _BAR = from_strings(["\t", "\n", "", "|"])


def write_tagged(
    path: StrPath,
    source: CorpusFile,
    tags: pa.LargeStringArray,
    column: str = "upos",
    confidences: np.ndarray | None = None,
) -> None:
    """Write a corpus with new tags, as CoNLL-U. The other content of a CoNLL source is kept.

    Parameters
    ----------
    path
        The output, gzipped if it ends in `.gz`. It is replaced atomically.
    source
        What `read_corpus_file` returned.
    tags
        One for each token.
    column
        `upos` or `xpos`.
    confidences
        One for each token, from 0 to 1, written to the MISC column.

    Raises
    ------
    InputError
        If there are `confidences`, and `source` has more than ten columns.
    """
    lines, token_lines = source.lines, source.line_of_token
    if source.format != "conll" or token_lines is None:
        lines, token_lines = _create_untagged_lines(source.corpus)
    field = TAG_FIELDS[column]
    fields = _split_fields(take_rows(lines, token_lines), max_splits=field + 1)
    rows = _join_fields(*fields[:field], tags, *fields[field + 1 :])
    if confidences is not None:
        rows = _add_confidences(source, rows, confidences)
    order = np.arange(len(lines))
    order[token_lines] = len(lines) + np.arange(len(rows))
    # Every line but the last is followed by a line break, and the last sentence by a blank line.
    padding = from_strings([""] * max(0, token_lines[-1] + 3 - len(lines)))
    order = np.append(order, len(lines) + len(rows) + np.arange(len(padding)))
    lines = take_rows(pa.concat_arrays([lines, rows, padding]), order)
    text = to_utf8(_join_fields(lines, _EMPTY, separator=_NEWLINE))[1][:-1].data
    with replace_atomically(path) as temporary:
        is_gzip = Path(path).suffix.lower() == ".gz"
        temporary.write_bytes(gzip.compress(text, 2, mtime=0) if is_gzip else text)


def _join_fields(*columns: pa.Array | pa.Scalar, separator: pa.Scalar = _TAB) -> pa.Array:
    return pc.binary_join_element_wise(*columns, separator)


def _split_fields(lines: pa.Array, max_splits: int | None = None) -> list[pa.LargeStringArray]:
    """Split `lines`, which have equal numbers of tabs, into columns."""
    rows = pc.split_pattern(lines, "\t", max_splits=max_splits)
    cells, width = rows.flatten(), len(rows[0])
    return [take_rows(cells, np.arange(field, len(cells), width)) for field in range(width)]


def _create_untagged_lines(corpus: Corpus) -> tuple[pa.LargeStringArray, np.ndarray]:
    """Return CoNLL-U lines with only ids and forms, and each token's line index."""
    tokens = np.arange(len(corpus.forms))
    sentence_ids = np.repeat(np.arange(corpus.sentence_count), np.diff(corpus.starts))
    ids = from_numpy(tokens - corpus.starts[sentence_ids] + 1).cast(pa.large_string())
    rows = _join_fields(ids, corpus.forms, *from_strings("_" * (_COLUMN_COUNT - 2)))
    order = np.full(len(tokens) + corpus.sentence_count, len(tokens))
    order[token_lines := tokens + sentence_ids] = tokens
    return take_rows(pa.concat_arrays([rows, from_strings([""])]), order), token_lines


def _add_confidences(source: CorpusFile, rows: pa.Array, confidences: np.ndarray) -> pa.Array:
    fields = _split_fields(rows)
    if len(fields) > _COLUMN_COUNT:
        cause = f"it has {len(fields)} columns, so none is known to be MISC, for the confidences"
        raise InputError.at(source.path, None, cause)
    *kept, misc = fields + list(from_strings("_" * (_COLUMN_COUNT - len(fields))))
    annotations = from_strings(f"Confidence={n / 1000:.3f}" for n in range(1001))
    other_items = pc.replace_substring_regex(misc, r"(^|\|)Confidence=[^|]*", "")
    annotations = take_rows(annotations, np.rint(1000 * confidences).astype(int))
    misc = _join_fields(other_items, annotations, separator=_BAR)
    return _join_fields(*kept, pc.replace_substring_regex(misc, r"^_?\|", ""))
