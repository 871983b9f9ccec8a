"""A solve in progress, as an HDF5 file that does not depend on the number of ranks."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexprop.formats import hdf5
from lexprop.formats.atomic import StrPath

KIND = "checkpoint"


def write_checkpoint(
    path: StrPath, state: dict[str, Any], chunks: Iterable[tuple[csr_array, np.ndarray]]
) -> None:
    """Write `chunks` of vertices: their finished labels, sparse, and the current ones, dense."""
    with hdf5.create_file(path, KIND, {}) as file:
        # Not an attribute, since those are limited in size and the tuning trials are long.
        file["record"] = np.frombuffer(hdf5.encode_json(state).encode(), np.uint8)
        for finished, current in chunks:
            hdf5.append_csr(file, "finished", finished, np.float32)
            hdf5.append_values(file, "current", current.ravel())


def read_checkpoint_state(path: StrPath) -> dict[str, Any]:
    with hdf5.read_file(path, KIND) as file:
        return dict(json.loads(file["record"][:].tobytes()))


def read_finished_measures(
    path: StrPath, row_ranges: Iterable[range], label_count: int
) -> Iterator[csr_array]:
    with hdf5.read_file(path, KIND) as file:
        for rows in row_ranges:
            yield hdf5.read_csr(file["finished"], rows.start, rows.stop, label_count)


def read_current_iterate(
    path: StrPath, row_ranges: Iterable[range], label_count: int, signed: bool = False
) -> Iterator[np.ndarray]:
    with hdf5.read_file(path, KIND) as file:
        for rows in row_ranges:
            values = file["current"][rows.start * label_count : rows.stop * label_count]
            is_valid = np.isfinite(values) & (signed | (values >= 0))
            if len(values) != len(rows) * label_count or not is_valid.all():
                raise ValueError("/current is too short, or has a negative, infinite or NaN value")
            yield values.reshape(len(rows), label_count)
