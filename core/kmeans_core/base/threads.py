"""Runs array work on all cores, and limits the threads of NumPy's matrix library (BLAS)."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

# Import NumPy now, so that its linear algebra library (BLAS) is loaded before threadpoolctl looks
# for it.
import numpy  # noqa: F401
from threadpoolctl import ThreadpoolController

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")

# A container or a job scheduler may grant fewer cores than the machine has.
_threads = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
_pool = ThreadPoolExecutor(_threads, thread_name_prefix="kmeans-array")

_blas_lock = threading.Lock()
# Each BLAS library's own thread count, to be restored when the limit ends.
_blas_counts: list[int] = []
_blas_holders = 0


def parallel_map(work: Callable[[_Item], _Answer], items: Iterable[_Item]) -> list[_Answer]:
    """Return `work(item)` for each item, in order, using all cores.

    It is faster only where `work` releases the GIL, as NumPy does. The calling thread works too, so
    a call never waits behind another's items, and calls may nest. After an exception, items that
    have not begun are dropped.
    """
    waiting = deque(enumerate(items))
    answers: list[Any] = [None] * len(waiting)

    def drain() -> None:
        while True:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return
            try:
                answers[place] = work(item)
            except BaseException:
                waiting.clear()
                raise

    helpers = [_pool.submit(drain) for _ in range(min(_threads, len(waiting)) - 1)]
    try:
        drain()
    finally:
        begun = [helper for helper in helpers if not helper.cancel()]
        # Wait for every worker thread, so that no work goes on after the call returns.
        errors = [helper.exception() for helper in begun]
    for error in filter(None, errors):
        raise error
    return answers


@contextmanager
def thread_count(count: int) -> Iterator[None]:
    """Make the whole process use this many worker threads, in place of one for each core."""
    global _threads, _pool
    before = _threads, _pool
    with ThreadPoolExecutor(count) as pool:
        _threads, _pool = count, pool
        try:
            yield
        finally:
            _threads, _pool = before


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit each matrix product to one thread, so that results repeat and our threads get the
    cores.

    The limit applies to the whole process, so it lasts until the last thread leaves this context.
    """
    global _blas_holders
    with _blas_lock:
        if not _blas_holders:
            _blas_counts[:] = [library.num_threads for library in _blas()]
            _set_blas_threads([1] * len(_blas_counts))
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                _set_blas_threads(_blas_counts)


def _set_blas_threads(counts: list[int]) -> None:
    for library, count in zip(_blas(), counts, strict=True):
        library.set_num_threads(count)
        # Release this thread's control of OpenBLAS. From threadpoolctl 3.8 on, OpenBLAS obeys only
        # the first thread that set its limit, and another thread may be the one to restore it.
        getattr(library, "clear_controlling_thread", lambda: None)()


@cache
def _blas() -> list[Any]:
    # The list of linear algebra (BLAS) libraries is cached, since finding them takes milliseconds.
    return ThreadpoolController().select(user_api="blas").lib_controllers
