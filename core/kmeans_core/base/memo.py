"""Remembers the answers of slow methods."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from kmeans_core.base.progress import SILENT, Progress

Method = TypeVar("Method", bound=Callable[..., Any])


def kept(method: Method) -> Method:
    """Like `cached_property`, for a method whose one argument is a `Progress`.

    Two threads that ask at once both work the answer out, so that neither waits on cancelled work.
    """
    key = f"_kept_{method.__name__}"

    @wraps(method)
    def remembered(self: Any, progress: Progress = SILENT) -> Any:
        if key not in vars(self):
            vars(self)[key] = method(self, progress)
        return vars(self)[key]

    return cast(Method, remembered)
