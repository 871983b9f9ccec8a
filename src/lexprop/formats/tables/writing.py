"""Write a table of two string columns and a numeric one, in the format of the file's suffix."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import from_strings, to_utf8
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath, check_writable, replace_atomically
from lexprop.formats.tables.cells import FORMULA
from lexprop.formats.tables.dialect import is_csv
from lexprop.parallel.threads import map_with_prefetch

_THREAD_COUNT = 2  # each holds a batch and its text
_NON_TABLE_SUFFIXES = (
    *(".h5", ".hdf5", ".xlsx", ".xls", ".ods", ".json"),
    *(".zip", ".bz2", ".xz", ".zst", ".h5.gz", ".parquet.gz"),
)


def is_parquet(path: StrPath) -> bool:
    return Path(path).suffix.lower() == ".parquet"


def check_table_output(path: StrPath, *inputs: StrPath | None) -> None:
    """Fail early if `path` cannot be written, or has the suffix of another format."""
    check_writable(path, *inputs)
    if Path(path).name.lower().endswith(_NON_TABLE_SUFFIXES):
        cause = "a table is written as .tsv, .csv, either with .gz, or .parquet"
        raise InputError.at(path, None, cause)


class TextOutput(NamedTuple):
    path: StrPath
    file: Any
    delimiter: str

    def escape_cells(self, names: pa.Array) -> pa.LargeStringArray:
        """Quote `names`, and escape spreadsheet formulas, so that they read back unchanged."""
        import pyarrow.compute as pc

        text = to_utf8(names)[1].tobytes()
        if self.delimiter == "\t":
            if any(character in text for character in b"\t\r\n"):
                name = names.filter(pc.match_substring_regex(names, "[\t\r\n]"))[0].as_py()
                cause = f"TSV cannot hold the tab or line break in {name!r}; write .csv or .parquet"
                raise InputError.at(self.path, None, cause)
            return names
        if any(character in text for character in b"=+-@\t\r"):
            names = pc.replace_substring_regex(names, f"^{FORMULA}", r"'\0")
        # A semicolon too, since some spreadsheets would start a new, unescaped cell after it.
        if any(character in text for character in b'",;|\t\r\n'):
            names = pc.replace_substring(names, '"', '""')
            names = pc.replace_substring_regex(names, '(?s)^.*[",;|\t\r\n].*$', r'"\0"')
        return names


@contextmanager
def open_text_output(path: StrPath, header: Sequence[str]) -> Iterator[TextOutput]:
    """Yield a TSV or CSV file with its header written. It replaces `path` if the block succeeds."""
    check_table_output(path)
    delimiter = "," if is_csv(path) else "\t"
    with replace_atomically(path) as temporary, ExitStack() as stack:
        file: Any = stack.enter_context(temporary.open("wb"))
        if Path(path).suffix.lower() == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", 2, file, mtime=0))
        file.write(f"{delimiter.join(header)}\n".encode())
        yield TextOutput(path, file, delimiter)


def write_table(path: StrPath, header: Sequence[str], batches: Iterable[pa.RecordBatch]) -> None:
    """Write numbers with the fewest digits that read back exactly."""
    import pyarrow.compute as pc

    text = pa.large_string()
    schema = pa.schema(zip(header, (text, text, pa.float64()), strict=True))
    batches = (batch.rename_columns(header).cast(schema) for batch in batches)
    if is_parquet(path):
        from pyarrow.parquet import ParquetWriter

        with (
            replace_atomically(path) as temporary,
            temporary.open("wb") as file,
            ParquetWriter(file, schema) as writer,
        ):
            for batch in batches:
                writer.write_batch(batch)
        return
    with open_text_output(path, header) as output:
        delimiter, newline, empty = from_strings([output.delimiter, "\n", ""])

        def format_lines(batch: pa.RecordBatch) -> np.ndarray:
            first, second = map(output.escape_cells, batch.columns[:2])
            cells = first, delimiter, second, delimiter, batch.column(2).cast(text), newline
            return to_utf8(pc.binary_join_element_wise(*cells, empty))[1]

        lines = map_with_prefetch(format_lines, batches, _THREAD_COUNT, _THREAD_COUNT)
        output.file.writelines(lines)
