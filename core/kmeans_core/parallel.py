"""The threads that share out array work."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_THREAD_NAME = "kmeans-array"
_pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix=_THREAD_NAME)

_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_holders = 0


def parallel_map(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`work` for each item, in order, on all cores. It pays only where `work` frees the GIL."""
    if threading.current_thread().name.startswith(_THREAD_NAME):
        return [work(item) for item in items]  # waiting for the pool from inside it would deadlock
    return list(_pool.map(work, items))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold NumPy's matrix products to one thread each, so that they repeat and share the cores.

    The limit is the whole process's, so it lasts until the last holder, on any thread, leaves.
    """
    global _blas_holders
    with _blas_lock:
        if not _blas_holders:
            _blas_limit.enter_context(_blas().limit(limits=1))
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                _blas_limit.close()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")  # the search takes milliseconds
