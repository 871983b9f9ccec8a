"""Halo exchange: update each rank's copies of the rows that other ranks own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from lexprop.parallel.world import World, wait_for_requests

MAX_MESSAGE_BYTES = 2**30  # counts are 32-bit in MPI before version 4


class Halo:
    """The exchange plan for arrays that have a row for each owned vertex, then for each ghost.

    `rank_offsets[r]` is rank r's first vertex. `ghosts` are the sorted vertices of other ranks
    that this one reads.
    """

    def __init__(self, rank_offsets: np.ndarray, ghosts: np.ndarray, world: World) -> None:
        start, stop = rank_offsets[world.rank : world.rank + 2]
        ghost_offsets = np.searchsorted(ghosts, rank_offsets)
        requested = world.alltoall(np.split(ghosts, ghost_offsets[1:-1]))
        self._comm = world.comm
        self._send_rows = np.concatenate(requested).astype(np.intp) - start
        self._send_offsets = np.cumsum([0, *map(len, requested)])
        self._receive_offsets = ghost_offsets + (stop - start)
        self._send_buffer = np.empty(0, np.uint8)

    @contextmanager
    def begin_exchange(self, rows: np.ndarray) -> Iterator[list[Any]]:
        """Start to update the ghosts in `rows`, and yield the receive requests."""
        row_count = len(self._send_rows)
        if len(self._send_buffer) < (size := row_count * rows[:1].nbytes):
            self._send_buffer = np.empty(size, np.uint8)
        buffer = self._send_buffer[:size].view(rows.dtype).reshape(row_count, *rows.shape[1:])
        receives = [self._comm.Irecv(*m) for m in _iter_messages(rows, self._receive_offsets)]
        np.take(rows, self._send_rows, axis=0, out=buffer, mode="clip")  # "raise" makes a copy
        sends = [self._comm.Isend(*m) for m in _iter_messages(buffer, self._send_offsets)]
        yield receives
        wait_for_requests(receives + sends)

    def exchange(self, rows: np.ndarray) -> None:
        """Update the ghosts in `rows`."""
        with self.begin_exchange(rows):
            pass


def _iter_messages(rows: np.ndarray, offsets: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    for rank in np.flatnonzero(np.diff(offsets)):
        data = rows[offsets[rank] : offsets[rank + 1]].reshape(-1).view(np.uint8)
        for first in range(0, len(data), MAX_MESSAGE_BYTES):
            yield data[first : first + MAX_MESSAGE_BYTES], int(rank)
