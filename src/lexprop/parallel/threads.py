"""Threads inside a rank. Kernels release the GIL, so they run in parallel on ordinary threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache


def get_usable_cores() -> set[int]:
    """Return this process's CPU affinity."""
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def get_requested_thread_count() -> int | None:
    """Return the number of threads for each rank that the environment specifies, if any."""
    for variable in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"):
        if os.environ.get(variable, "").isdecimal():
            return max(1, int(os.environ[variable]))
    return None


@cache
def _get_pool(thread_count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count, thread_name_prefix="lexprop")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_get_pool.cache_clear)  # a child has none of the threads


def map_on_threads[Item, Out](
    function: Callable[[Item], Out], items: Iterable[Item], thread_count: int
) -> list[Out]:
    items = list(items)
    if thread_count == 1 or len(items) < 2:
        return [function(item) for item in items]
    return list(_get_pool(thread_count).map(function, items))


def map_with_prefetch[Item, Out](
    function: Callable[[Item], Out], items: Iterable[Item], thread_count: int, buffer_size: int
) -> Iterator[Out]:
    """Map lazily on worker threads. `items` is iterated by the caller, so it may use MPI."""
    pending: deque[Future[Out]] = deque()
    with ThreadPoolExecutor(thread_count) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > buffer_size:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
