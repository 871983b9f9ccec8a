"""The one DuckDB database, with no extensions and no temporary files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import duckdb

_MAX_THREAD_COUNT = 4  # each holds a read buffer, and the consumer of the rows is the bottleneck


@cache
def _get_connection() -> duckdb.DuckDBPyConnection:
    import duckdb

    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,  # its keys are names, and descriptors are reused
            "arrow_large_buffer_size": True,
            "temp_directory": "",
            "threads": min(_MAX_THREAD_COUNT, os.cpu_count() or 1),
        }
    )


@contextmanager
def open_cursor(path: Path) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
    """Yield a cursor, and the SQL that names `path`.

    DuckDB would parse the real name as a glob, a URL or a partition, so it gets a file descriptor.
    """
    with path.open("rb") as file, _get_connection().cursor() as cursor:
        cursor.execute("SET enable_progress_bar = false")
        yield cursor, quote_literal(f"/dev/fd/{file.fileno()}")


def quote_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
