"""Read a corpus: CoNLL-U, CoNLL-X, word/TAG lines, tokenised text or raw text."""

import gzip
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexprop.core.arrow import match_pattern
from lexprop.core.corpus import Corpus
from lexprop.errors import InputError, format_parameter
from lexprop.formats.atomic import StrPath
from lexprop.formats.input_file import decode_text
from lexprop.progress import log
from lexprop.text.tokenise import tokenise_text

TAG_FIELDS = {"upos": 3, "xpos": 4}
_FORM = 1
_ID = r"^\d+([-.]\d+)?"
_CONLL_ROW = _ID + r"\t[^\t]+\t[^\t]*\t[^\t]*\t"
_MANGLED_ROW = _ID + r"[ ,;\t].*[ ,;\t]_[ ,;\t]+_([ ,;\t]|$)"
_COLUMN_ROW = r"^[^\t]+\t *[^\t ]+$"
_TAGGED_TOKEN = r"^(?P<form>.+)/(?P<tag>[^/]+)$"
_SAMPLE_LINES = 5000
# With the no-break space: pasted text has it between words, where nobody can see it.
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))


class CorpusFile(NamedTuple):
    """A corpus, and where in its file each token stands."""

    path: StrPath
    format: str
    corpus: Corpus
    lines: pa.LargeStringArray
    line_of_token: np.ndarray | None  # from 0; None for raw text


def read_corpus(path: StrPath, column: str | None = None, format: str = "auto") -> Corpus:
    """Read a corpus.

    Parameters
    ----------
    path
        UTF-8 text, plain or gzipped.
    column
        `upos` or `xpos`, to read tags too. Only CoNLL has a separate column for each.
    format
        `conll`, `tagged`, `columns`, `tokenised` or `raw`; or `auto`, to detect it.

    Returns
    -------
    Corpus
        The tokens and, with `column`, their tags.

    Raises
    ------
    InputError
        If a line is malformed, or the file has no tokens, or no tags for `column`.
    """
    return read_corpus_file(path, column, format).corpus


def read_corpus_file(path: StrPath, column: str | None = None, format: str = "auto") -> CorpusFile:
    """Read a corpus and keep its lines, for `write_tagged` or for error messages.

    Parameters
    ----------
    path, column, format
        As for `read_corpus`.

    Returns
    -------
    CorpusFile
        The `corpus`, the file's `path`, `format` and `lines`, and each token's `line_of_token`.

    Raises
    ------
    InputError
        As for `read_corpus`.
    """  # noqa: DOC501 (ruff takes `at` for the class)
    if column is not None and column not in TAG_FIELDS:
        raise InputError(f"unknown column {column!r}; choose upos or xpos")
    lines = _lines(path)
    if _blank(lines).all():
        raise InputError.at(path, None, "the corpus has no tokens")
    if format == "auto":
        format = _format(lines)
    token_lines: np.ndarray | None = None
    if format == "conll":
        corpus, token_lines = _conll(path, lines, column)
    elif format == "columns":
        corpus, token_lines = _columns(path, lines)
    elif format == "tagged":
        corpus, token_lines = _tagged(path, lines)
    elif format == "tokenised":
        corpus, token_lines = _split(lines)
    elif format == "raw":
        log.info("%s: raw text, split by Unicode's rules for sentences and words", path)
        corpus = tokenise_text("\n".join(lines.to_pylist()))
    else:
        raise InputError(f"unknown corpus format {format!r}")
    if not len(corpus.forms):
        raise InputError.at(path, None, "the corpus has no tokens")
    if column is None:
        corpus = Corpus(corpus.forms, corpus.starts)
    elif corpus.tags is None or token_lines is None:
        raise InputError.at(path, None, "plain text has no tags; give CoNLL or word/TAG lines")
    elif corpus.tags.null_count == len(corpus.tags):
        cause = f"this tag is _, and so is every tag in the {column} column"
        raise InputError.at(path, token_lines[0] + 1, cause)
    return CorpusFile(path, format, corpus, lines, token_lines)


def _lines(path: StrPath) -> pa.LargeStringArray:
    data = Path(path).read_bytes()
    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError.at(path, None, "the gzip file is truncated or damaged") from error
    lines = pc.split_pattern(pa.array([decode_text(data, path)], pa.large_string()), "\n").flatten()
    return pc.utf8_trim(lines, _SPACES + "\x1a\ufeff")


def _format(lines: pa.LargeStringArray) -> str:
    filled = lines.filter(pc.greater(pc.binary_length(lines), 0))[:_SAMPLE_LINES]
    sample = filled.filter(~match_pattern(filled, "^#"))
    if not len(sample):
        return "conll" if match_pattern(filled, "^#( |$)").all() else "tokenised"
    if match_pattern(sample, f"{_CONLL_ROW}|{_MANGLED_ROW}").mean() >= 0.5:
        return "conll"
    if match_pattern(sample, r"\t").mean() > 0.5:  # read as text, a table's tags would become words
        return "columns"
    tokens = pc.utf8_split_whitespace(sample).flatten()
    if match_pattern(tokens, _TAGGED_TOKEN).mean() > 0.5:
        return "tagged"
    # Tokenised text sets its punctuation apart; raw text leaves it on the words.
    glued, apart = (
        match_pattern(tokens, pattern).sum() for pattern in (r"\pL\pM*\pP+$", r"^\pP+$")
    )
    return "raw" if glued > apart else "tokenised"


def _starts(sentence_of_token: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(sentence_of_token, prepend=-1, append=-1))


def _require(path: StrPath, lines: pa.Array, good: np.ndarray, expected: str) -> None:
    if not good.all():
        line = int(good.argmin())
        cause = f"expected {expected}, not {lines[line].as_py()[:60]!r}"
        raise InputError.at(path, line + 1, cause)


def _blank(lines: pa.Array) -> np.ndarray:
    return pc.binary_length(lines).to_numpy() == 0


def _tags(cells: pa.Array) -> pa.LargeStringArray:
    return pc.if_else(match_pattern(cells, "^_?$"), None, cells)


def _require_equal_widths(path: StrPath, rows: pa.Array, token_lines: np.ndarray) -> None:
    """A tab too many or too few would put another column's text in the tag's position."""
    widths = pc.count_substring(rows, "\t").to_numpy() + 1
    usual = np.bincount(widths, minlength=1).argmax()
    for odd in np.flatnonzero(widths != usual)[:1]:
        cause = f"{widths[odd]} columns, where other rows have {usual}; an empty one must hold _"
        raise InputError.at(path, token_lines[odd] + 1, cause)


def _conll(
    path: StrPath, lines: pa.LargeStringArray, column: str | None
) -> tuple[Corpus, np.ndarray]:
    blank, comment = _blank(lines), match_pattern(lines, "^#")
    expected = "a CoNLL row, with tabs between its id, form, lemma and two tags"
    _require(path, lines, blank | comment | match_pattern(lines, _CONLL_ROW), expected)
    is_word = match_pattern(lines, r"^\d+\t")  # neither a range, 2-3, nor an empty node, 5.1
    token_lines, rows = np.flatnonzero(is_word), lines.filter(is_word)
    _require_equal_widths(path, rows, token_lines)
    fields = pc.split_pattern(rows, "\t", max_splits=5)
    # A sentence also starts at id 1: joining files and sorting rows can lose the blank lines.
    sentence = np.cumsum(blank)[is_word] + np.cumsum(
        match_pattern(pc.list_element(fields, 0), "^1$")
    )
    tags = _tags(pc.list_element(fields, TAG_FIELDS[column])) if column else None
    return Corpus(pc.list_element(fields, _FORM), _starts(sentence), tags), token_lines


def _columns(path: StrPath, lines: pa.LargeStringArray) -> tuple[Corpus, np.ndarray]:
    blank, is_word = _blank(lines), match_pattern(lines, _COLUMN_ROW)
    option = format_parameter("format", "tokenised")
    expected = f"a word, a tab and a tag (for text with tabs, use {option})"
    _require(path, lines, blank | is_word | match_pattern(lines, "^# "), expected)
    fields = pc.split_pattern(lines.filter(is_word), "\t")
    starts = _starts(np.cumsum(blank)[is_word])
    forms, tags = (pc.utf8_trim_whitespace(pc.list_element(fields, field)) for field in (0, 1))
    return Corpus(forms, starts, _tags(tags)), np.flatnonzero(is_word)


def _split(lines: pa.LargeStringArray) -> tuple[Corpus, np.ndarray]:
    """A sentence from each line that has tokens, and each token's line."""
    filled = np.flatnonzero(~_blank(lines))
    tokens = pc.utf8_split_whitespace(lines.take(filled))
    starts = tokens.offsets.to_numpy().astype(np.int64)
    return Corpus(tokens.flatten(), starts), np.repeat(filled, np.diff(starts))


def _tagged(path: StrPath, lines: pa.LargeStringArray) -> tuple[Corpus, np.ndarray]:
    corpus, line_of_token = _split(lines)
    parts = pc.extract_regex(corpus.forms, _TAGGED_TOKEN)
    if parts.null_count:
        token = pc.index(parts.is_null(), True).as_py()
        cause = (
            f"expected word/TAG, not {corpus.forms[token].as_py()[:60]!r}; "
            f"for text without tags, use {format_parameter('format', 'tokenised')}"
        )
        raise InputError.at(path, line_of_token[token] + 1, cause)
    return Corpus(parts.field("form"), corpus.starts, _tags(parts.field("tag"))), line_of_token
