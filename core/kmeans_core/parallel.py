"""The threads that share out array work."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_THREAD_NAME = "kmeans-array"
_pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix=_THREAD_NAME)


def parallel_map(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`work` for each item, in order, on all cores. It pays only where `work` frees the GIL."""
    if threading.current_thread().name.startswith(_THREAD_NAME):
        return [work(item) for item in items]  # waiting for the pool from inside it would deadlock
    return list(_pool.map(work, items))
