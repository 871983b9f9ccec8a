"""The interface that streams validated columns from a table, and its Parquet implementation."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.tables.cells import Column, count_valid, fault, find_name_warnings
from lexprop.formats.tables.engine import open_cursor
from lexprop.formats.tables.text import SAMPLE_LINES, Row
from lexprop.progress import log

BATCH_CELL_COUNT = 3 << 18


class Table(ABC):
    """`head` holds the first rows as text, from which a caller chooses the columns to read."""

    name: StrPath
    head: list[Row]
    always_has_header = False

    @abstractmethod
    def iter_batches(
        self, columns: Sequence[Column], first: int, width: int
    ) -> Iterator[pa.RecordBatch]:
        """Yield the non-blank rows from `head[first]` on, which have at most `width` cells."""

    @abstractmethod
    def create_error(self, index: int, cause: str) -> InputError:
        """Create an error for a row, which is indexed as in `head`."""

    @abstractmethod
    def _read_cells(self, index: int) -> list[str]: ...

    def warn(self, row: Row, cause: str) -> None:
        line = None if self.always_has_header else row.line
        log.warning("%s", InputError.at(self.name, line, cause))

    def warn_about_names(self, first: int, positions: Sequence[int]) -> None:
        """Warn about the first name in `head` that is probably unintended."""
        rows = [row for row in self.head[first:] if len(row.cells) > max(positions)]
        for position in positions:
            for index, cause in find_name_warnings([row.cells[position] for row in rows]):
                self.warn(rows[index], cause)
                return

    def _iter_validated(
        self, cursor: Any, values: list[str], source: str, columns: Sequence[Column], index: int
    ) -> Iterator[pa.RecordBatch]:
        """Select the SQL `values` from `source`, which starts at row `index`, and validate them."""
        query = f"SELECT {', '.join(values)} FROM {source}"
        for batch in cursor.sql(query).to_arrow_reader(max(1, BATCH_CELL_COUNT // len(columns))):
            valid_counts = list(map(count_valid, columns, batch.columns, strict=True))
            if (row := min(valid_counts)) < len(batch):
                column = columns[valid_counts.index(row)]
                cell = "".join(self._read_cells(index + row)[column.position : column.position + 1])
                raise self.create_error(index + row, fault(column, cell))
            index += len(batch)
            yield batch.rename_columns([column.name for column in columns])


class ParquetTable(Table):
    always_has_header = True

    def __init__(self, name: StrPath, path: Path) -> None:
        self.name, self._path = name, path
        self.head = [Row(*row) for row in enumerate(self._read_as_text(0, SAMPLE_LINES))]

    def iter_batches(
        self, columns: Sequence[Column], first: int, width: int
    ) -> Iterator[pa.RecordBatch]:
        values = [
            f"nullif(#{i + 1}::VARCHAR, '')" if kind == "name" else f"TRY_CAST(#{i + 1} AS DOUBLE)"
            for _, i, kind in columns
        ]
        with self._open_source() as (cursor, source):
            yield from self._iter_validated(cursor, values, source, columns, 1)

    def create_error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.name}{f', row {index}' if index else ''}: {cause}")

    def _read_cells(self, index: int) -> list[str]:
        return self._read_as_text(index - 1, 1)[1]

    def _read_as_text(self, offset: int, limit: int) -> list[list[str]]:
        """Return the header, and up to `limit` rows from `offset` on."""
        with self._open_source() as (cursor, source):
            query = f"SELECT COLUMNS(*)::VARCHAR FROM {source} LIMIT {limit} OFFSET {offset}"
            rows = cursor.sql(query)
            return [rows.columns, *([cell or "" for cell in row] for row in rows.fetchall())]

    @contextmanager
    def _open_source(self) -> Iterator[tuple[Any, str]]:
        import duckdb

        with open_cursor(self._path) as (cursor, name):
            try:
                yield cursor, f"read_parquet({name})"
            except (duckdb.Error, OSError) as error:
                cause = "the Parquet file is truncated or damaged"
                raise InputError.at(self.name, None, cause) from error
