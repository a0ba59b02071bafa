"""Keeps the cores busy, and Cancel heard, while a file is read or written."""

import operator
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from threading import Thread
from typing import Any, TypeVar

from kmeans_core.parallel import parallel_map
from kmeans_core.progress import Progress

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Other = TypeVar("Other")

AT_ONCE = 6  # blocks or windows in memory at a time


def alongside(
    chore: Callable[[], Other], work: Callable[[Item], Answer], items: Sequence[Item]
) -> tuple[Other, list[Answer]]:
    """`work` for each item, while one core does the `chore` of reading ahead or writing behind."""
    tasks: list[Callable[[], Any]] = [chore, *(partial(work, item) for item in items)]
    other, *answers = parallel_map(operator.call, tasks)
    return other, answers


def give_way() -> None:
    """Let the window's thread run.

    Python asks a busy thread to give way only after 5 ms without a break. Work that reads or writes
    a little every millisecond is never asked, and takes the lock back before anyone else has woken.
    """
    time.sleep(0.0002)


def awaited(work: Callable[[], Answer], progress: Progress) -> Answer:
    """For a library call that cannot be interrupted: on Cancel it is left to finish alone."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not wait([future], timeout=0.02).done:
        progress.check()
    return future.result()
