"""The lines and rows of a text file, by line number.

DuckDB reads the bulk of a table, but cannot say which line a row came from. `TextFile.rows` can,
slowly: it serves the first rows, the place of an error, and files too irregular for DuckDB.
"""

import csv
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from io import TextIOWrapper
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple

from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.tables.dialect import TSV, Dialect, sniff_dialect

SAMPLE_LINES = 100
LONGEST_LINE = 2_000_000

_COMMENT = r"#( |\s*$)|sep=.\s*$"  # the second is Excel's note of the delimiter
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_NOT_TEXT_CAUSE = "not UTF-8 text, or it has a NUL byte; save the file as UTF-8"
_UNCLOSED_CAUSE = 'a quoted cell is not closed, or text follows it; inside one, write " as ""'


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class TextFile:
    name: StrPath  # for messages
    path: Path
    compressed: bool
    dialect: Dialect = TSV
    comment: str = _COMMENT  # a pattern for the lines to skip above the first row

    @classmethod
    def sniff(cls, name: StrPath, path: Path, comment: str = _COMMENT) -> TextFile:
        with path.open("rb") as raw:
            file = cls(name, path, raw.read(2) == b"\x1f\x8b", comment=comment)
        body = (text for _, text in file._body() if text.strip())
        return replace(file, dialect=sniff_dialect(list(islice(body, SAMPLE_LINES)), name))

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with gzip.open(self.path) if self.compressed else self.path.open("rb") as file:
            try:
                yield file
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                cause = "the gzip file is truncated or damaged"
                raise InputError.at(self.name, None, cause) from error

    def check_whole(self) -> None:
        """Verify gzip's checksum, which DuckDB ignores."""
        with self._open() as file:
            while self.compressed and file.read(1 << 20):
                pass

    def lines(self) -> Iterator[tuple[int, str]]:
        """Every line, with its number and its ending."""
        with self._open() as raw, TextIOWrapper(raw, "utf-8-sig", "surrogateescape", "") as file:
            for line, text in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
                if _NOT_TEXT.search(text):
                    raise InputError.at(self.name, line, _NOT_TEXT_CAUSE)
                if len(text) == LONGEST_LINE:
                    raise InputError.at(self.name, line, "the line is longer than 2 MB")
                yield line, text

    def comments(self) -> Iterator[Row]:
        """The comments above the first row, cut into cells like rows, but with no quoting."""
        for line, text in self.lines():
            if not self._is_preamble(text):
                return
            yield Row(line, text.rstrip("\r\n").split(self.dialect.delimiter))

    def _is_preamble(self, text: str) -> bool:
        return not text.strip() or bool(re.match(self.comment, text))

    def _body(self) -> Iterator[tuple[int, str]]:
        return dropwhile(lambda numbered: self._is_preamble(numbered[1]), self.lines())

    def rows(self) -> Iterator[Row]:
        """The rows that are not blank, without the empty cells at their ends."""
        body = self._body()
        for line, text in body:
            try:
                cells = self.dialect.cells(text, (more for _, more in body))
            except csv.Error as error:
                raise InputError.at(self.name, line, _UNCLOSED_CAUSE) from error
            if any(cell.strip(" ") for cell in cells):
                while not cells[-1]:
                    cells.pop()
                yield Row(line, cells)

    def is_regular(self, first: int) -> bool:
        """Whether DuckDB can be trusted to skip to line `first`, and to cut the lines after it."""
        texts = [text for _, text in islice(self.lines(), first + SAMPLE_LINES)]
        endings = {text[len(text.rstrip("\r\n")) :] for text in texts} - {""}
        quoted_above = (re.sub('"[^"\r\n]*"', "", text) for text in texts[: first - 1])
        return not (
            len(endings) > 1
            or self.dialect.networkx
            or (self.dialect.quoted and any('"' in text for text in quoted_above))
        )
