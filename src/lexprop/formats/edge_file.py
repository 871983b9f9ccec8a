"""Edge lists: tables, Matrix Market, and the `.npz` of `scipy.sparse.save_npz`.

Matrix Market is read as a table. SciPy's reader parses `1,5` as 1, and can crash on a last line
that has no line ending.
"""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array, load_npz

from lexprop.core.arrow import to_numpy
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.plain_text import create_index_names, read_row_names
from lexprop.formats.tables.cells import Column
from lexprop.formats.tables.dialect import Dialect
from lexprop.formats.tables.layout import own_names, read_triples
from lexprop.formats.tables.text import TextFile
from lexprop.formats.tables.text_table import TextTable
from lexprop.formats.tables.writing import write_table
from lexprop.parallel.memory import check_memory
from lexprop.progress import log

_BYTES_PER_VERTEX, _BYTES_PER_ENTRY = 150, 100  # at the peak of building the graph
_NPZ_ERRORS = (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)
_INDEX_COLUMNS = [Column("row", 0, "number"), Column("column", 1, "number")]
_BANNER = re.compile(
    r"%%?matrixmarket matrix (coordinate|array) (real|double|integer|pattern) (general|symmetric)"
)
HEADINGS = (
    "source from src fromnodeid sourceid fromid node1 vertex1 word1 id1 nodea",
    "target to dst dest destination tonodeid targetid toid node2 vertex2 word2 id2 nodeb",
    "weight weights similarity sim score value count strength w",
)


def has_matrix_suffix(path: StrPath) -> bool:
    return Path(path).name.lower().endswith((".mtx", ".mtx.gz", ".npz"))


def read_matrix(
    path: StrPath, budget: int, names_path: StrPath | None = None
) -> tuple[pa.LargeStringArray, np.ndarray, np.ndarray, np.ndarray]:
    """Read names, sources, targets and weights, unless their graph needs over `budget` bytes.

    Without `names_path`, rows are named by their index in the format: from 1, or in `.npz` from 0.
    """
    read, base = (_read_npz, 0) if Path(path).suffix.lower() == ".npz" else (_read_matrix_market, 1)
    matrix = read(path, budget)
    if names_path:
        names = read_row_names(names_path, matrix.shape[0], f"rows of {path}")
    else:
        names = create_index_names(matrix.shape[0], base)
        log.info("%s: the vertices are named %d to %d", path, base, base + len(names) - 1)
    return names, matrix.row, matrix.col, matrix.data


def _read_matrix_market(path: StrPath, budget: int) -> coo_array:
    file = TextFile.sniff(path, Path(path), comment="%")
    banner = _BANNER.fullmatch(" ".join(next(file.lines(), (1, ""))[1].lower().split()))
    if banner is None:
        cause = "expected '%%MatrixMarket matrix' of real numbers, general or symmetric"
        raise InputError.at(path, 1, cause)
    dialect = file.dialect if file.dialect.delimiter == "\t" else Dialect(" ")
    table = TextTable(replace(file, dialect=dialect))
    is_dense, is_symmetric = banner[1] == "array", banner[3] == "symmetric"
    sizes = " ".join(table.head[0].cells).split() if table.head else []
    if len(sizes) != 3 - is_dense or not all(map(str.isdecimal, sizes)):
        raise InputError.at(path, None, "the matrix's size must follow the comments")
    n, column_count, entry_count = map(int, [*sizes, "0"][:3])
    if is_dense:
        entry_count = n * (n + 1) // 2 if is_symmetric else n * n
    _check_size(path, (n, column_count), entry_count, budget)

    if is_dense:  # column-major, but the transpose is the same undirected graph
        (weights,) = _read_entries(table, [Column("weight", 0, "amount")], entry_count)
        coordinates = np.triu_indices(n) if is_symmetric else np.divmod(np.arange(entry_count), n)
        return coo_array((weights[weights > 0], np.array(coordinates)[:, weights > 0]), (n, n))
    weight_columns = [] if banner[2] == "pattern" else [Column("weight", 2, "amount")]
    values = _read_entries(table, _INDEX_COLUMNS + weight_columns, entry_count)
    indices, weights = values[:2], values[2] if weight_columns else np.ones(entry_count)
    for row in np.flatnonzero((indices != indices.round().clip(1, n)).any(axis=0))[:1].tolist():
        raise table.create_error(1 + row, f"row and column indices must be from 1 to {n}")
    return coo_array((weights, indices.astype(np.int64) - 1), (n, n))


def _read_entries(table: TextTable, columns: list[Column], count: int) -> np.ndarray:
    blocks = [list(map(to_numpy, b.columns)) for b in table.iter_batches(columns, 1, len(columns))]
    values = np.concatenate([np.empty((len(columns), 0)), *blocks], axis=1)
    if (actual_count := values.shape[1]) != count:
        raise table.create_error(0, f"{count:,} entries are declared, but {actual_count:,} follow")
    return values


def _read_npz(path: StrPath, budget: int) -> coo_array:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
        if "format.npy" not in sizes:
            raise ValueError(f"it holds {', '.join(list(sizes)[:5]) or 'nothing'}")
        _check_size(path, (1, 1), sum(sizes.values()) // 12, budget)  # before decompressing
        matrix = load_npz(path)
        _check_size(path, matrix.shape, matrix.nnz, budget)
        if hasattr(matrix, "check_format"):
            matrix.check_format()  # SciPy's conversions check no bounds
    except InputError:
        raise
    except _NPZ_ERRORS as error:
        cause = f"not a matrix from scipy.sparse.save_npz: {error}"
        raise InputError.at(path, None, cause) from error
    matrix = coo_array(matrix)
    if (weights := matrix.data).dtype.kind not in "fiub":
        raise InputError.at(path, None, f"the weights must be real numbers, not {weights.dtype}")
    for entry in np.flatnonzero(~((weights >= 0) & np.isfinite(weights)))[:1]:
        location = f"row {matrix.row[entry]}, column {matrix.col[entry]}"
        cause = "negative" if weights[entry] < 0 else "not finite"
        raise InputError.at(path, None, f"the weight {weights[entry]:g} in {location} is {cause}")
    return matrix


def _check_size(path: StrPath, shape: tuple[int, ...], entry_count: int, budget: int) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        actual = " × ".join(f"{size:,}" for size in shape)
        raise InputError.at(path, None, f"an adjacency matrix is square, but this one is {actual}")
    required_bytes = _BYTES_PER_VERTEX * int(shape[0]) + _BYTES_PER_ENTRY * entry_count
    remedy = "use an edge table, which can be of any size"
    check_memory(f"{path}: the matrix and its graph", required_bytes, budget, remedy)


def iter_edge_batches(path: StrPath) -> Iterator[pa.RecordBatch]:
    """Yield the validated rows of an edge table: two `large_string` columns and a `float64` one."""
    batch = None
    for batch in read_triples(path, HEADINGS):
        yield batch
    if batch is None:
        raise InputError.at(path, None, "the table has a header, but no rows")


def write_edges(path: StrPath, batches: Iterable[pa.RecordBatch]) -> None:
    """Write batches of source, target and weight. The weights read back exactly."""
    write_table(path, own_names(HEADINGS), batches)
