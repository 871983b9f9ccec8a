"""The ranks of a job, and their collective operations. With no MPI, the world is one rank."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from lexprop.parallel.threads import get_requested_thread_count, get_usable_cores, map_on_threads

if TYPE_CHECKING:
    import numpy as np

_STREAM_TAG = 1
_yield_core = getattr(os, "sched_yield", lambda: None)


def are_requests_complete(requests: list[Any]) -> bool:
    """Test MPI requests. MPI makes progress only inside such calls."""
    return not requests or requests[0].Testall(requests)


def wait_for_requests(requests: list[Any]) -> None:
    """Wait, yielding the core. `MPI_Waitall` spins, which starves a rank on the same core."""
    while not are_requests_complete(requests):
        _yield_core()


class World:
    """The ranks and threads that run a job.

    Except for `map` and `get_local_range`, the methods are collective: every rank must call them
    in the same order.

    Parameters
    ----------
    comm
        An mpi4py communicator. By default the world is this process alone.
    threads
        The number of threads of this rank. By default, the node's cores are divided evenly.
    """

    def __init__(self, comm: Any = None, threads: int | None = None) -> None:
        self.rank: int = 0 if comm is None else comm.rank
        self.size: int = 1 if comm is None else comm.size
        self.comm: Any = None
        self.node_rank, self.node_size = 0, 1
        cores, ranks_on_cores = get_usable_cores(), 1
        if self.size > 1:
            from mpi4py import MPI
            from mpi4py.util import pkl5

            # pkl5 sends arrays without copying them, and splits messages of over 2 GiB.
            self.comm = pkl5.Intracomm(comm.Dup())
            node = comm.Split_type(MPI.COMM_TYPE_SHARED)
            self.node_rank, self.node_size = node.rank, node.size
            ranks_on_cores = sum(not cores.isdisjoint(other) for other in node.allgather(cores))
            node.Free()
        default = get_requested_thread_count() or max(1, len(cores) // ranks_on_cores)
        self.threads: int = threads or default

    def map[Item, Out](self, function: Callable[[Item], Out], items: Iterable[Item]) -> list[Out]:
        """Apply `function` to `items` on this rank's threads."""
        return map_on_threads(function, items, self.threads)

    def get_local_range(self, count: int) -> range:
        """Return this rank's block of an even partition of `range(count)`."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def allreduce_sum(self, values: np.ndarray) -> np.ndarray:
        """Return the elementwise sum of every rank's `values`."""
        if self.comm is None:
            return values
        total = values.copy()
        wait_for_requests([self.comm.Iallreduce(values, total)])
        return total

    def allgather[Item](self, item: Item) -> list[Item]:
        """Return every rank's `item`, in rank order."""
        return [item] if self.comm is None else self.comm.allgather(item)

    def alltoall[Item](self, items: Sequence[Item]) -> list[Item]:
        """Send `items[r]` to rank r, and return what each rank sent to this one."""
        return list(items) if self.comm is None else self.comm.alltoall(items)

    def barrier(self) -> None:
        """Sleep until all ranks arrive. `MPI_Barrier` spins, which slows a working rank."""
        if self.comm is not None:
            request, delay = self.comm.Ibarrier(), 1e-5
            while not request.Test():
                time.sleep(delay)
                delay = min(2 * delay, 2e-3)

    def run_on_root[Out](self, function: Callable[[], Out]) -> Out:
        """Run `function` on rank 0. Every rank returns its value, or raises its exception."""
        if self.comm is None:
            return function()
        value: Any = None
        error = None
        if self.rank == 0:
            try:
                value = function()
            except Exception as raised:
                error = raised
        self.barrier()
        value, received_error = self.comm.bcast((value, error))
        if received_error is not None:
            raise error or received_error
        return value

    def stream_from_root[Item](self, produce: Callable[[], Iterable[Item]]) -> Iterator[Item]:
        """Iterate `produce()` on rank 0, and yield each item on every rank."""

        def iter_items() -> Iterator[Item]:
            yield from produce()

        source = iter_items()
        while (item := self.run_on_root(lambda: next(source, None))) is not None:
            yield item

    def stream_to_root[Item, Out](
        self, items: Iterable[Item], consume: Callable[[Iterator[Item]], Out]
    ) -> Out:
        """Let rank 0 `consume` every rank's `items` in rank order, holding one at a time."""
        if self.comm is None:
            return consume(iter(items))

        def receive_items() -> Iterator[Item]:
            yield from items
            for rank in range(1, self.size):
                while (item := self.comm.recv(source=rank, tag=_STREAM_TAG)) is not None:
                    yield item

        def consume_all() -> Out:
            stream = receive_items()
            try:
                return consume(stream)
            finally:
                for _ in stream:  # or the senders would block
                    pass

        if self.rank > 0:
            for item in items:
                self.comm.ssend(item, dest=0, tag=_STREAM_TAG)
            self.comm.ssend(None, dest=0, tag=_STREAM_TAG)
        return self.run_on_root(consume_all)

    @contextmanager
    def run_on_node_root_first(self) -> Iterator[None]:
        """Run the block on one rank of each node, then on the others: to fill a cache."""
        if self.node_rank > 0:
            self.barrier()
        yield
        if self.node_rank == 0:
            self.barrier()
