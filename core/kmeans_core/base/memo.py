"""Remembers the answers of slow methods."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from kmeans_core.base.progress import Progress

Slow = TypeVar("Slow", bound=Callable[..., Any])


def memoize(method: Slow) -> Slow:
    """Cache a method's result on its instance, for each set of positional arguments.

    A `Progress` argument is no part of the key. A plain function works too: its results are stored
    on its first argument, and live as long as that object.

    There is no lock. Two threads that ask at once both do the work, so that the window never waits
    for a worker, nor one job for another that is being cancelled.
    """

    @wraps(method)
    def remembered(self: Any, *arguments: Any) -> Any:
        answers = vars(self).setdefault("_kept_answers", {})
        key = method, *(argument for argument in arguments if not isinstance(argument, Progress))
        if key not in answers:
            answers[key] = method(self, *arguments)
        return answers[key]

    return cast(Slow, remembered)
