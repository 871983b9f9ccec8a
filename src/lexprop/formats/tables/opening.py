"""Detect a table's format and open it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.tables.table import ParquetTable, Table
from lexprop.formats.tables.text import TextFile
from lexprop.formats.tables.text_table import TextTable

_UNSUPPORTED_SIGNATURES = {
    b"PK\x03\x04": "a workbook or a zip archive; save the table as CSV or TSV",
    b"\xd0\xcf\x11\xe0": "a workbook; save the table as CSV or TSV",
    b"\x89HDF": "an HDF5 file, where a table is expected",
    b"\x93NUM": "a NumPy array, where a table is expected; for a graph, use scipy.sparse.save_npz",
    b"<?xm": "XML, such as GraphML or GEXF, where a table is expected; export its edges as CSV",
    **dict.fromkeys((b"BZh9", b"\xfd7zX", b"(\xb5/\xfd"), "compressed, but only gzip is supported"),
    b"%%Ma": "a Matrix Market file, where a table is expected; for a graph, name it .mtx",
}


@contextmanager
def open_table(name: StrPath) -> Iterator[Table]:
    """Open a table. The format is detected from the content, so `name` may be a pipe."""
    path = Path(name)
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        if not file.seekable():
            copy = stack.enter_context(tempfile.NamedTemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.flush()
            path = Path(copy.name)
            file = stack.enter_context(path.open("rb"))
        signature = file.read(5)
        if signature[:4] in _UNSUPPORTED_SIGNATURES:
            raise InputError.at(name, None, _UNSUPPORTED_SIGNATURES[signature[:4]])
        if signature == b"PAR1\x15" or Path(name).suffix.lower() == ".parquet":
            yield ParquetTable(name, path)
        else:
            yield TextTable(TextFile.sniff(name, path))
