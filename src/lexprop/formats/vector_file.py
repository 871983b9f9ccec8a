"""Read named vectors from `.npy`, from word2vec or GloVe text, or from a table."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import to_numpy
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.plain_text import check_distinct, create_index_names, read_row_names
from lexprop.formats.tables.cells import Column, is_number
from lexprop.formats.tables.dialect import Dialect
from lexprop.formats.tables.opening import open_table
from lexprop.formats.tables.table import Table
from lexprop.formats.tables.text_table import TextTable
from lexprop.progress import log

_NAME_HEADING = re.compile(r"vertex|name|word|token|term|item|node|key|id", re.IGNORECASE)
_INDEX_HEADING = re.compile(r"|id|index|unnamed: ?0", re.IGNORECASE)
_INTEGER = re.compile(r" *[+-]?\d+ *")


class _Layout(NamedTuple):
    first_row: int  # of data
    column_count: int
    name_column: int | None
    first_column: int = 0  # after any column of row indices
    declared_count: int | None = None  # of vectors, in word2vec's first line


def read_vectors(
    path: StrPath, names_path: StrPath | None = None
) -> tuple[pa.LargeStringArray, np.ndarray]:
    """Read distinct names, and a matrix of finite numbers with a row for each.

    `names_path` has one name a line, for vectors that have none. Without it they are 0, 1, 2, ...
    """
    if _is_npy(path):
        names, vectors = None, _read_npy(path)
    else:
        with open_table(path) as table:
            names, vectors = _read_table(_detect_glove(table), may_have_names=names_path is None)
    if names_path is not None:
        names = read_row_names(names_path, len(vectors), f"vectors of {path}")
    return create_index_names(len(vectors)) if names is None else names, vectors


def _is_npy(path: StrPath) -> bool:
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            return file.read(6) == b"\x93NUMPY"
    return False


def _read_npy(path: StrPath) -> np.ndarray:
    try:
        vectors = np.asarray(np.load(path, mmap_mode="r"))
    except (ValueError, EOFError) as error:
        cause = "the array is ragged, holds Python objects, or is truncated"
        raise InputError.at(path, None, cause) from error
    if vectors.ndim != 2 or vectors.size == 0 or vectors.dtype.kind not in "fiub":
        actual = f"{vectors.dtype} of shape {vectors.shape}"
        raise InputError.at(path, None, f"expected a matrix of real numbers, but found {actual}")
    for row in np.flatnonzero(~np.isfinite(vectors).all(axis=1))[:1]:
        raise InputError.at(path, None, f"row {row}, counting from 0, has a NaN or an infinity")
    return vectors


def _detect_glove(table: Table) -> Table:
    """Split GloVe text on spaces. Its first words, such as `,` and `"`, make it look like CSV."""
    if not isinstance(table, TextTable) or table.file.dialect.delimiter in "\t ":
        return table
    rows = [text.split() for _, text in islice(table.file.lines(), 3)]
    if all(len(cells) > 1 and all(map(is_number, cells[1:])) for cells in rows):
        return TextTable(replace(table.file, dialect=Dialect(" ")))
    return table


def _read_table(table: Table, may_have_names: bool) -> tuple[pa.Array | None, np.ndarray]:
    layout = _detect_layout(table, may_have_names)
    first_row, column_count, name_column, first_column, declared_count = layout
    positions = [p for p in range(first_column, column_count) if p != name_column]
    if not positions or first_row >= len(table.head):
        raise InputError.at(table.name, None, "the file has no vectors")
    columns = [Column(f"coordinate {i}", p, "number") for i, p in enumerate(positions, 1)]
    if name_column is not None:
        columns.append(Column("name", name_column))
        table.warn_about_names(first_row, [name_column])
    name_chunks, blocks = [], []
    for batch in table.iter_batches(columns, first_row, column_count):
        name_chunks += batch.columns[len(positions) :]
        blocks.append(_downcast(np.array([to_numpy(c) for c in batch.columns[: len(positions)]])))
    vectors = np.concatenate([block.T for block in blocks])
    if declared_count not in (None, len(vectors)):
        cause = f"{declared_count:,} vectors are declared, but {len(vectors):,} follow"
        raise table.create_error(0, cause)
    if name_column is None:
        return None, vectors
    names = pa.concat_arrays(name_chunks)
    check_distinct(names, lambda row, cause: table.create_error(first_row + row, cause))
    return names, vectors


def _downcast(columns: np.ndarray) -> np.ndarray:
    """Convert to float32, unless a column would lose precision, as timestamps do."""
    with np.errstate(over="ignore"):
        rounded = columns.astype(np.float32)
        is_lossy = np.abs(rounded - columns).max(axis=1) > 1e-6 * np.ptp(columns, axis=1)
    return columns if is_lossy.any() else rounded


def _detect_layout(table: Table, may_have_names: bool) -> _Layout:
    if not (rows := [row.cells for row in table.head]):
        raise InputError.at(table.name, None, "the file has no vectors")
    first, second = rows[0], rows[1] if len(rows) > 1 else []
    uses_spaces = isinstance(table, TextTable) and table.file.dialect.delimiter == " "
    is_shape = len(first) == 2 and all(cell.isdecimal() for cell in first)  # word2vec's header
    if is_shape and (len(second) > 2 or (uses_spaces and first[1] == "1" and len(second) == 2)):
        if not may_have_names:
            raise table.create_error(0, "these vectors have their own names")
        return _Layout(1, int(first[1]) + 1, 0, declared_count=int(first[0]))

    title_count = next((i for i, cells in enumerate(rows) if len(cells) > 1), 0)
    header, *body = rows[title_count:]
    if table.always_has_header or _is_header(header, uses_spaces):
        has_index = bool(_INDEX_HEADING.fullmatch(header[0]))
        name_column = _find_name_column(header, body, has_index) if may_have_names else None
        first_column = int(has_index and name_column != 0)
        layout = _Layout(title_count + 1, len(header), name_column, first_column)
    else:
        layout = _Layout(0, len(header), 0 if may_have_names else None)
    column = [cells[0] for cells in rows[layout.first_row :]]
    is_fractional = all(map(is_number, column)) and not all(map(_INTEGER.fullmatch, column))
    if layout.name_column == 0 and is_fractional and not _NAME_HEADING.fullmatch(header[0]):
        log.info("%s has no names, so the vectors are named 0, 1, 2, ...", table.name)
        return layout._replace(name_column=None)
    return layout


def _find_name_column(header: list[str], body: list[list[str]], has_index: bool) -> int:
    """Prefer a known heading, then a text column after the row indices, then the first column."""
    matches = (i for i, cell in enumerate(header) if i and _NAME_HEADING.fullmatch(cell.strip()))
    return next(matches, int(has_index and bool(body) and not all(map(is_number, body[0][1:2]))))


def _is_header(cells: list[str], uses_spaces: bool) -> bool:
    """Headings are words or, as pandas writes them, the column indices."""
    if not (numbers := [cell for cell in cells if is_number(cell)]):
        return True
    words = [cell for cell in cells if not is_number(cell)]
    are_indices = any(numbers == [str(i + base) for i in range(len(numbers))] for base in (0, 1))
    are_known = all(_NAME_HEADING.fullmatch(w) or _INDEX_HEADING.fullmatch(w) for w in words)
    return are_indices and are_known and not uses_spaces and (bool(words) or len(numbers) > 2)
