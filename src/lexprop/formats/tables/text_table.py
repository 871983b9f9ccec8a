"""A text table, read by DuckDB in its strict mode.

Its lenient mode drops surplus cells, and the text after a quote, without a word. So a table that
it refuses is read again line by line, which either finds the fault or makes a regular copy.
"""

import csv
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import pyarrow as pa

from lexprop.errors import InputError
from lexprop.formats.tables.cells import Column, decimal_mark, name_sql, number_sql
from lexprop.formats.tables.dialect import Dialect
from lexprop.formats.tables.engine import open_cursor, quote_literal
from lexprop.formats.tables.table import Table
from lexprop.formats.tables.text import LONGEST_LINE, SAMPLE_LINES, Row, TextFile


class TextTable(Table):
    def __init__(self, file: TextFile) -> None:
        self.name, self.file = file.name, file

    @cached_property
    def head(self) -> list[Row]:  # type: ignore[override]
        return list(islice(self.file.rows(), SAMPLE_LINES))

    def with_quotes(self) -> TextTable:
        return TextTable(replace(self.file, dialect=replace(self.file.dialect, quoted=True)))

    def iter_batches(
        self, columns: Sequence[Column], first: int, width: int
    ) -> Iterator[pa.RecordBatch]:
        import duckdb

        if first == len(self.head):
            return
        file, line, index = self.file, self.head[first].line, first
        values = self._values(columns, first)
        if file.is_regular(line):
            try:
                with open_cursor(file.path) as (cursor, name):
                    source = _csv_source(name, file.dialect, width, line - 1, file.compressed)
                    for batch in self._iter_validated(
                        cursor, values, _filled(source, width), columns, index
                    ):
                        index += len(batch)
                        yield batch
                file.check_whole()
                return
            except duckdb.Error, OSError:  # Arrow passes DuckDB's errors on as OSError
                pass
        # What is left is either wrong, and copying finds the line, or only irregular: mixed line
        # endings, short rows, columns aligned with spaces.
        with self._regular_copy(columns, index, width) as copy, open_cursor(copy) as (cursor, name):
            source = _csv_source(name, Dialect(",", quoted=True), width, 0, False)
            yield from self._iter_validated(cursor, values, source, columns, index)

    def _values(self, columns: Sequence[Column], first: int) -> list[str]:
        dialect = self.file.dialect
        numbers = {column.position for column in columns if column.kind != "name"}
        sample = (c for row in self.head[first:] for i, c in enumerate(row.cells) if i in numbers)
        mark = decimal_mark(sample, dialect.delimiter)
        return [
            name_sql(f"c{position}", dialect.guarded)
            if kind == "name"
            else number_sql(f"c{position}", mark)
            for _, position, kind in columns
        ]

    @contextmanager
    def _regular_copy(self, columns: Sequence[Column], index: int, width: int) -> Iterator[Path]:
        last = max(columns, key=lambda column: column.position)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as copy:
            writer = csv.writer(copy, quoting=csv.QUOTE_ALL)
            for line, cells in islice(self.file.rows(), index, None):
                if len(cells) <= last.position or "".join(cells[width:]).strip(" "):
                    missing = f"the {last.name} is missing: " if len(cells) < width else ""
                    cause = f"{missing}expected {width} columns, but found {len(cells)}"
                    raise InputError.at(self.name, line, cause)
                writer.writerow(cells[:width] + [""] * (width - len(cells)))
            copy.flush()
            yield Path(copy.name)

    def _row(self, index: int) -> Row:
        return next(islice(self.file.rows(), index, None))

    def _read_cells(self, index: int) -> list[str]:
        return self._row(index).cells

    def create_error(self, index: int, cause: str) -> InputError:
        return InputError.at(self.name, self._row(index).line, cause)


def _csv_source(file: str, dialect: Dialect, width: int, skip: int, compressed: bool) -> str:
    """SQL for the text columns c0, c1, ... of a file. It guesses nothing and forgives nothing."""
    quote = quote_literal('"' if dialect.quoted else "")
    columns = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
    return (
        f"read_csv({file}, auto_detect = false, header = false, strict_mode = true, "
        f"delim = {quote_literal(dialect.delimiter)}, quote = {quote}, escape = {quote}, "
        f"skip = {skip}, columns = {{{columns}}}, max_line_size = {LONGEST_LINE}, "
        f"buffer_size = {4 * LONGEST_LINE}, compression = '{'gzip' if compressed else 'none'}')"
    )


def _filled(source: str, width: int) -> str:
    cells = ", ".join(f"c{position}" for position in range(width))
    return f"{source} WHERE CASE WHEN c0 >= '!' THEN true ELSE trim(concat({cells})) <> '' END"
