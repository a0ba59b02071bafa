"""Runs disk work beside computation, to keep the cores busy while a file is read or written."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from kmeans_core.base.threads import parallel_map

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")
Other = TypeVar("Other")

AT_ONCE = 6  # how many blocks of a file are held in memory at a time


def run_alongside(
    chore: Callable[[], Other], work: Callable[[_Item], _Answer], items: Sequence[_Item]
) -> tuple[Other, list[_Answer]]:
    """Run `chore`, such as reading ahead, beside `work` on each item. Return both results."""
    tasks: list[Callable[[], Any]] = [chore, *(partial(work, item) for item in items)]
    other, *answers = parallel_map(operator.call, tasks)
    return other, answers
