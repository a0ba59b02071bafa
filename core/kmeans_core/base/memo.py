"""Remembers the answers of slow methods."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from kmeans_core.base.progress import Progress

Slow = TypeVar("Slow", bound=Callable[..., Any])


def memoize(method: Slow) -> Slow:
    """Works a method out once for each instance and set of arguments; a `Progress` does not count.

    It also suits a function whose first argument is an object: the answers live as long as that.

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
