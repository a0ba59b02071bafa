"""K-Means Studio without a window: `kmeans` for an array, `cluster` for a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kmeans_core.api import cluster
    from kmeans_core.base.notices import UserError
    from kmeans_core.methods.kmeans.fit import kmeans
    from kmeans_core.store.export import export

__all__ = ["UserError", "cluster", "export", "kmeans"]

_HOMES = {
    "UserError": "base.notices",
    "cluster": "api",
    "export": "store.export",
    "kmeans": "methods.kmeans.fit",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the window can show before the table libraries are imported.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
