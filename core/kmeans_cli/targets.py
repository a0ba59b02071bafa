"""Checks all the files that a command will write, before it writes the first."""

import os
from argparse import Namespace
from pathlib import Path

from kmeans_cli.reporting import check_template
from kmeans_core.base.atomic import check_writable
from kmeans_core.base.notices import UserError
from kmeans_core.run.result import Result
from kmeans_core.store.overwriting import protect_before_saving

_HOLDS = {
    "output": "rows",
    "save": "project",
    "save_model": "model",
    "report": "report",
    "typing_tool": "typing tool",
}


def _targets(options: Namespace) -> dict[str, Path]:
    """Return the files to write, keyed by what they will hold."""
    return {holds: path for key, holds in _HOLDS.items() if (path := getattr(options, key, None))}


def check_targets(options: Namespace) -> None:
    """Raise `UserError` if an output cannot be written, or two outputs have the same path."""
    taken: dict[str, str] = {}
    for holds, path in _targets(options).items():
        check_writable(path)
        other = taken.setdefault(os.path.normcase(os.path.realpath(path)), holds)
        if other != holds:
            raise UserError(f"The {holds} would replace the {other} in {path}. Use two names.")
    check_template(options)


def check_saving(options: Namespace, result: Result) -> None:
    """Raise `UserError` if a project or model would replace a file that the result came from."""
    for holds, path in _targets(options).items():
        if holds in ("project", "model") and not options.overwrite_source:
            protect_before_saving(result, path, holds)
