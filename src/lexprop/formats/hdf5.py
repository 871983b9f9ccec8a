"""The layout that all HDF5 files share: a kind, a version, settings and appendable datasets."""

import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from lexprop.core.arrow import from_utf8, to_utf8
from lexprop.core.sparse import build_csr
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath, replace_atomically

FORMAT_VERSION = 1
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_CHUNK_BYTE_RANGE = (1 << 12, 1 << 20)  # a dataset's chunk size is that of its first write, clipped


def has_hdf5_suffix(path: StrPath) -> bool:
    return Path(path).suffix.lower() in (".h5", ".hdf5")


def is_hdf5(path: StrPath) -> bool:
    """Return whether an input has HDF5's suffix or signature."""
    if has_hdf5_suffix(path) or not Path(path).is_file():
        return has_hdf5_suffix(path)
    with Path(path).open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


class _DeferredErrorFile(io.FileIO):
    """A file that records its first write error without raising it, since HDF5 can crash on one."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        remaining = memoryview(data).cast("B")
        size = len(remaining)
        try:
            while remaining and self.error is None:
                remaining = remaining[super().write(remaining) :]
        except OSError as error:
            self.error = error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0


@contextmanager
def create_file(path: StrPath, kind: str, settings: dict[str, Any]) -> Iterator[h5py.File]:
    """Yield a new file, which replaces `path` if the block succeeds."""
    with replace_atomically(path) as temporary, overwrite_file(temporary, kind, settings) as file:
        yield file


@contextmanager
def overwrite_file(path: StrPath, kind: str, settings: dict[str, Any]) -> Iterator[h5py.File]:
    """Yield a new file at `path` itself, which should come from `replace_atomically`."""
    with _DeferredErrorFile(path, "w+") as raw:
        try:
            with h5py.File(raw, "w") as file:
                file.attrs["kind"] = kind
                file.attrs["format_version"] = FORMAT_VERSION
                write_settings(file, settings)
                yield file
        finally:
            if raw.error is not None:  # also the cause of any later exception
                raise OSError(raw.error.errno, raw.error.strerror, os.fspath(path))


@contextmanager
def open_file(path: StrPath, kind: str | None = None) -> Iterator[h5py.File]:
    """Yield a file of the given kind, or of any, for reading. It takes no lock."""
    Path(path).open("rb").close()  # h5py's errors do not carry the file's name
    try:
        file = _open_unlocked(path)
    except OSError as error:
        is_truncated = "truncated" in str(error)
        cause = "the file is truncated" if is_truncated else "not an HDF5 file, or a damaged one"
        raise InputError.at(path, None, cause) from error
    with file:
        with translate_read_errors(path):
            file_kind, version = file.attrs.get("kind"), file.attrs.get("format_version")
        if not isinstance(file_kind, str) or not isinstance(version, np.integer):
            raise InputError.at(path, None, "an HDF5 file, but not one of lexprop's")
        if version > FORMAT_VERSION:
            cause = f"format version {version} is newer than this lexprop reads; upgrade lexprop"
            raise InputError.at(path, None, cause)
        if kind is not None and file_kind != kind:
            raise InputError.at(path, None, f"expected a {kind} file, but it holds a {file_kind}")
        yield file


def _open_unlocked(path: StrPath) -> h5py.File:
    try:
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        if "locking flag" not in str(error):
            raise
    return h5py.File(path, "r")  # this process already has it open with a lock, as in a notebook


@contextmanager
def translate_read_errors(path: StrPath) -> Iterator[None]:
    """Report any error in a block that only reads and validates `path` as damage to the file."""
    try:
        yield
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, RuntimeError) as error:
        raise InputError.at(path, None, f"the file is damaged: {error}") from error


@contextmanager
def read_file(path: StrPath, kind: str | None = None) -> Iterator[h5py.File]:
    """Combine `open_file` and `translate_read_errors`."""
    with open_file(path, kind) as file, translate_read_errors(path):
        yield file


def read_file_settings(path: StrPath, kind: str | None = None) -> dict[str, Any]:
    with read_file(path, kind) as file:
        return read_settings(file)


def read_kind(path: StrPath) -> str:
    """Read a file's `kind` attribute: `graph`, `result`, ..."""
    with open_file(path) as file:
        return str(file.attrs["kind"])


def write_settings(group: h5py.Group, settings: dict[str, Any]) -> None:
    group.attrs["settings"] = encode_json(settings)


def read_settings(group: h5py.Group) -> dict[str, Any]:
    return dict(json.loads(group.attrs["settings"]))


def encode_json(values: dict[str, Any]) -> str:
    return json.dumps(values, default=_convert_to_builtin)


def _convert_to_builtin(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else os.fspath(value)


def append_values(group: h5py.Group, name: str, values: np.ndarray) -> None:
    """Add `values` to the end of a one-dimensional dataset. The first call fixes its dtype."""
    if name not in group:
        size = int(np.clip(values.nbytes, *_CHUNK_BYTE_RANGE)) // values.itemsize
        group.create_dataset(
            name, (0,), values.dtype, maxshape=(None,), chunks=(size,), fletcher32=True
        )
    dataset = group[name]
    end = len(dataset)
    dataset.resize((end + len(values),))
    dataset[end:] = values


def append_offsets(group: h5py.Group, name: str, offsets: np.ndarray) -> None:
    """Append a chunk's `offsets`, shifted to continue an int64 dataset."""
    offsets = offsets.astype(np.int64) - int(offsets[0])
    append_values(group, name, offsets[1:] + group[name][-1] if name in group else offsets)


def append_names(group: h5py.Group, name: str, names: pa.Array) -> None:
    """Append to a string column: `name/bytes` holds its UTF-8, delimited by `name/offsets`."""
    offsets, data = to_utf8(names)
    column = group.require_group(name)
    append_offsets(column, "offsets", offsets)
    append_values(column, "bytes", data)


def count_names(group: h5py.Group, name: str) -> int:
    return len(group[name]["offsets"]) - 1


def read_names(
    group: h5py.Group, name: str, start: int = 0, stop: int | None = None
) -> pa.LargeStringArray:
    """Read the names from `start` to `stop` of a column that `append_names` wrote."""
    column = group[name]
    offsets = column["offsets"][start : None if stop is None else stop + 1]
    names = from_utf8(offsets - offsets[0], column["bytes"][offsets[0] : offsets[-1]])
    names.validate(full=True)
    return names


def append_csr(parent: h5py.Group, name: str, rows: csr_array, dtype: Any) -> None:
    """Append `rows`, sorted, to the CSR matrix in the group `name`."""
    group = parent.require_group(name)
    rows = rows if rows.has_sorted_indices else rows.sorted_indices()
    append_offsets(group, "indptr", rows.indptr)
    append_values(group, "indices", rows.indices.astype(np.min_scalar_type(rows.shape[1])))
    append_values(group, "data", rows.data.astype(dtype, copy=False))


def read_csr(group: h5py.Group, start: int, stop: int, column_count: int) -> csr_array:
    """Read the rows from `start` to `stop`, and validate them, since kernels check no bounds."""
    indptr = group["indptr"][start : stop + 1]
    indices, data = (group[name][indptr[0] : indptr[-1]] for name in ("indices", "data"))
    if not len(indices) == len(data) == indptr[-1] - indptr[0] or np.any(np.diff(indptr) < 0):
        raise ValueError(f"{group.name}/indptr does not match the entries")
    if len(data) and not 0 <= indices.min() <= indices.max() < column_count:
        raise ValueError(f"{group.name} has an unknown label")
    if len(data) and not 0 <= data.min() <= data.max() < np.inf:
        raise ValueError(f"{group.name} has a negative, infinite or NaN value")
    return build_csr(indptr - indptr[0], indices.astype(np.int32), data, column_count)


def write_columns(
    path: StrPath, kind: str, settings: dict[str, Any], columns: Mapping[str, Any]
) -> None:
    """Write a file of named columns: numeric NumPy arrays, or Arrow string arrays."""
    with create_file(path, kind, settings) as file:
        for name, column in columns.items():
            if isinstance(column, pa.Array):
                append_names(file, name, column)
            else:
                file.create_dataset(name, data=column, fletcher32=column.size > 0)


def read_columns(path: StrPath, kind: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Read the settings and the columns that `write_columns` wrote."""
    with read_file(path, kind) as file:
        columns = {}
        for name, item in file.items():
            if isinstance(item, h5py.Group):
                columns[name] = read_names(file, name)
            else:
                columns[name] = item[()]
                if not np.isfinite(columns[name]).all():
                    raise ValueError(f"/{name} has an infinite or NaN value")
        return read_settings(file), columns
