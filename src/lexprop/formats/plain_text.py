"""Lists of distinct names, for rows that have none."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import from_numpy, from_strings, to_numpy
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.tables.cells import find_name_warnings
from lexprop.formats.tables.text import TextFile
from lexprop.progress import log


def read_name_list(path: StrPath) -> pa.LargeStringArray:
    """Read a file with one name on each line."""
    lines = [text.rstrip("\r\n") for _, text in TextFile(path, Path(path), False).lines()]
    while lines and not lines[-1].strip():
        lines.pop()
    for line, name in enumerate(lines, 1):
        if not name.strip():
            raise InputError.at(path, line, "the name is missing")
    for row, cause in islice(find_name_warnings(lines), 1):
        log.warning("%s", InputError.at(path, row + 1, cause))
    names = from_strings(lines)
    check_distinct(names, lambda row, cause: InputError.at(path, row + 1, cause))
    return names


def read_row_names(path: StrPath, row_count: int, description: str) -> pa.LargeStringArray:
    """Read exactly `row_count` names. `description` names the rows in the error message."""
    if len(names := read_name_list(path)) != row_count:
        raise InputError.at(path, None, f"{len(names):,} names for the {row_count:,} {description}")
    return names


def check_distinct(names: pa.Array, create_error: Callable[[int, str], InputError]) -> None:
    """Raise `create_error(row, cause)` for the first duplicate in `names`."""
    ids = to_numpy(names.dictionary_encode().indices)
    for row in np.flatnonzero(ids != np.arange(len(names)))[:1].tolist():
        raise create_error(row, f"the name {names[row].as_py()!r} is given twice")


def create_index_names(count: int, first: int = 0) -> pa.LargeStringArray:
    return from_numpy(np.arange(first, first + count)).cast(pa.large_string())
