"""Writes settings back as `kmeans-cli` options."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from kmeans_core.base.notices import Fix
from kmeans_core.prepare.defaults.advice import advise_alone
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.result import Result

_PLAIN_SETTINGS = ("scale", "missing", "distance", "method", "k_max", "seed")
_MOST_ROWS_IN_HINT = 20


def command_for(result: Result, *, with_folder: bool = True) -> str:
    """The line that gives `result` again."""
    table, recipe, defaults = result.table, result.recipe, Recipe(())
    file = str(table.path) if table.path and with_folder else table.name
    words = ["kmeans-cli", "cluster", f"./{file}" if file.startswith("-") else file]
    words += _flag("--columns", [choice.name for choice in recipe.used])
    words += _flag("--log", [c.name for c in recipe.used if c.transform == "log"]) or ["--no-log"]
    words += _flag("--sqrt", [c.name for c in recipe.used if c.transform == "sqrt"])
    words += _flag("--weight", [f"{c.name}={c.weight!r}" for c in recipe.used if c.weight != 1])
    words += _flag("--kind", [f"{c.name}={c.kind}" for c in recipe.columns if c.kind])
    marks = [f"{c.name}={value}" for c in recipe.columns for value in c.missing_values]
    unmarked = (table.column(c.name) for c in recipe.used if not c.missing_values)
    marks += [f"{column.name}=" for column in unmarked if advise_alone(column).missing_values]
    words += _flag("--missing-value", marks)
    changed = {
        s: getattr(recipe, s) for s in _PLAIN_SETTINGS if getattr(recipe, s) != getattr(defaults, s)
    }
    k = recipe.k if recipe.method == "bayesian" else result.k  # there it is only a ceiling
    words += _options(
        {"k": k, **changed, "excluded_rows": recipe.excluded_rows, **asdict(table.options)}
    )
    return _joined(words)


def option_words(fix: Fix) -> str:
    """The options that make a notice's fix, or nothing where no short option does."""
    too_long = len(fix.changes.get("excluded_rows", ())) > _MOST_ROWS_IN_HINT
    if fix.target == "action" or "columns" in fix.changes or too_long:
        return ""
    return _joined(_options(fix.changes))


def _options(settings: Mapping[str, Any]) -> list[str]:
    """For fields of a `Recipe` and of `ReadOptions`."""
    words = []
    for name, value in settings.items():
        flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
        if name == "excluded_rows":
            words += _flag("--set-aside", [str(row + 1) for row in value])
        elif value is False:
            words += ["--month-first"] if name == "day_first" else []
        elif value is not None:
            words += (
                [flag] if value is True else _flag(flag, ["tab" if value == "\t" else str(value)])
            )
    return words


def _flag(flag: str, values: Sequence[str]) -> list[str]:
    if any(value.startswith("-") for value in values):  # it would be taken for an option
        return [f"{flag}={value}" for value in values]
    return [flag, *values] if values else []


def _joined(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
