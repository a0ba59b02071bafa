"""K-Means Studio without a window: `kmeans` for an array, `cluster` for a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kmeans_core.api import (
        alternatives,
        apply,
        cluster,
        fit_table,
        load,
        lock,
        profiles,
        refresh,
        replicate,
        rules,
        save,
        sql,
        typing_tool,
        verdict,
    )
    from kmeans_core.base.notices import UserError
    from kmeans_core.methods.kmeans.fit import kmeans
    from kmeans_core.store.export.write import export
    from kmeans_core.store.model_file import save_model
    from kmeans_core.tables.formats.databases.access import database

__all__ = [
    "UserError",
    "alternatives",
    "apply",
    "cluster",
    "database",
    "export",
    "fit_table",
    "kmeans",
    "load",
    "lock",
    "profiles",
    "refresh",
    "replicate",
    "rules",
    "save",
    "save_model",
    "sql",
    "typing_tool",
    "verdict",
]

# For each public name that is not defined in `api`, the module that defines it.
_HOMES = {
    "UserError": "base.notices",
    "database": "tables.formats.databases.access",
    "export": "store.export.write",
    "kmeans": "methods.kmeans.fit",
    "save_model": "store.model_file",
}


def __getattr__(name: str) -> Any:
    # Public names are loaded on first use, so that the window can show before the table libraries
    # are imported.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)
